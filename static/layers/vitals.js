/** The table of each layer's vital signs now. It needs no Plotly, so it is there at once. */
import { el, fill } from "../shared/dom.js";
import { count, number } from "../shared/format.js";
import { layerName } from "./names.js";

/** @import {Statistics} from "./types.js" */

const CROWDED_LAYERS = 9;
const LEAST_DECADES = 3;

/**
 * @param {string} text
 * @param {number} share how much of the cell its bar fills
 * @param {string} kind
 */
const cell = (text, share, kind) =>
  el("td", { class: kind, style: { "--share": `${share}` } }, el("span", {}, text));

/**
 * Bars on a log scale, as long for the largest as the cell.
 * @param {(number | null)[]} values
 * @param {number} digits
 */
function sizeCells(values, digits) {
  const logs = values.flatMap((value) => (value ? [Math.log10(value)] : []));
  const top = Math.max(...logs);
  const decades = Math.max(LEAST_DECADES, 1.1 * (top - Math.min(...logs)));
  return values.map((value) =>
    value === null
      ? cell("∞", 1, "alarm")
      : cell(number(value, digits), value && 1 + (Math.log10(value) - top) / decades, "size"),
  );
}

/** @param {number | null} share */
const shareCell = (share) =>
  cell(share === null ? "–" : `${Math.round(100 * share)}%`, share ?? 0, "alarm");

/**
 * @param {HTMLTableElement} table
 * @param {Statistics} statistics
 */
export function drawVitals(table, { layers }) {
  const isCrowded = layers.length >= CROWDED_LAYERS;
  const digits = isCrowded ? 1 : 3;
  const heads = layers.map(({ layer, units, activation }) => {
    const kind = `${count(units)} ${activation.replace("_", " ")}`;
    const name = el("b", {}, layerName(layer, layers.length, isCrowded));
    return el("th", { scope: "col", title: kind }, name, el("span", {}, isCrowded ? units : kind));
  });
  /** @type {(name: string, title: string, cells: HTMLElement[]) => HTMLElement} */
  const row = (name, title, cells) => el("tr", {}, el("th", { scope: "row", title }, name), cells);
  const norms = layers.map((it) => it.gradient_norm);
  const ratios = layers.map((it) => it.update_ratio);
  table.classList.toggle("crowded", isCrowded);
  fill(
    table,
    el("thead", {}, el("tr", {}, el("td"), heads)),
    el(
      "tbody",
      {},
      row("gradient", "The norm of ∇W on the next mini-batch.", sizeCells(norms, digits)),
      row(
        "update",
        "The next step's length, as a share of the weights'.",
        sizeCells(ratios, digits),
      ),
      row(
        "dead",
        "Units that are off for every row tried.",
        layers.map((it) => shareCell(it.dead)),
      ),
      row(
        "saturated",
        "Values where the activation is flat.",
        layers.map((it) => shareCell(it.saturated)),
      ),
    ),
  );
}
