/** Numbers as text. Significant digits, never fixed places: a vanishing gradient is not zero. */

const grouped = new Intl.NumberFormat("en");

/**
 * 0.0312, −1.50, 3.20e−7. A missing value is a dash.
 * @param {number | null | undefined} value
 * @param {number} [digits] significant
 */
export function number(value, digits = 3) {
  if (value === null || value === undefined || Number.isNaN(value)) return "–";
  if (value === 0) return "0";
  const size = Math.abs(value);
  const text =
    size < 1e-3 || size >= 1e6
      ? value.toExponential(digits - 1)
      : size >= 10 ** digits - 0.5
        ? value.toFixed(0)
        : value.toPrecision(digits);
  return text.replace("e+", "e").replaceAll("-", "−").replace("Infinity", "∞");
}

/**
 * The same for a formula: 3.20\times10^{-7}.
 * @param {number} value
 * @param {number} [digits]
 */
export function texNumber(value, digits = 3) {
  return number(value, digits).replaceAll("−", "-").replace(/e(.+)/, "{\\times}10^{$1}");
}

/** @param {number} value 12,000 */
export const count = (value) => grouped.format(value);

/** @param {number | null | undefined} share 0.975 gives 97.5% */
export function percent(share) {
  return share === null || share === undefined ? "–" : `${(100 * share).toFixed(1)}%`;
}

/**
 * "1 unit", "4 units".
 * @param {number} amount
 * @param {string} noun
 */
export const plural = (amount, noun) => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/**
 * @param {string} text
 * @param {number} length
 */
export const shorten = (text, length) =>
  text.length > length ? `${text.slice(0, length - 1)}…` : text;
