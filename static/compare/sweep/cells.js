/** Finding one's way in a sweep's flat list of cells. */
import { isAccuracy } from "../words.js";

/** @import {Cell, Measure, Sweep} from "../types.js" */

/**
 * A line for each value of the second setting, with the cells along the first.
 * @param {Sweep} sweep
 */
export function lines({ axes: [first, second] }) {
  const labels = second?.labels ?? [""];
  return labels.map((label, j) => ({
    label,
    cells: first.values.map((_, i) => i * labels.length + j),
  }));
}

/** @type {(sweep: Sweep, cell: number) => string} */
export function labelsOf({ axes }, cell) {
  const across = axes[1]?.values.length ?? 1;
  const places = [Math.floor(cell / across), cell % across];
  return axes.map(({ label, labels }, i) => `${label} ${labels[places[i]]}`).join(", ");
}

/** @type {(cell: Cell, measure: Measure) => Record<"median" | "low" | "high", number | null>} */
export function ending({ curves }, measure) {
  const { median, low, high } = curves[measure] ?? {};
  return { median: median?.at(-1) ?? null, low: low?.at(-1) ?? null, high: high?.at(-1) ?? null };
}

/** @param {Cell} cell */
export const divergedIn = ({ runs }) => runs.filter((run) => run.divergence).length;

/**
 * Each cell's median by rank, from 0 for the worst to 1 for the best: one huge loss would
 * wash out a scale by value.
 * @param {Sweep} sweep
 * @param {Measure} measure
 */
export function merits({ cells }, measure) {
  const medians = cells.map((cell) => ending(cell, measure).median);
  const ranked = [...new Set(medians.filter((it) => it !== null))];
  ranked.sort((a, b) => (isAccuracy(measure) ? a - b : b - a));
  return medians.map((it) => (it === null ? 0 : (1 + ranked.indexOf(it)) / ranked.length));
}

/** @type {(sweep: Sweep, measure: Measure) => number} */
export function bestCell(sweep, measure) {
  return Math.max(0, merits(sweep, measure).indexOf(1));
}
