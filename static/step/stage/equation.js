/** An equation twice, in symbols and in numbers, and the arithmetic of the entry pointed at. */
import { el, fill, find } from "../../shared/dom.js";
import { tex } from "../../shared/math.js";
import { matrix, parameterAt } from "./matrix.js";
import { tall, wide } from "./text.js";

/** @import {Target} from "../../shared/diagram/types.js" */
/** @import {Equation, Manner, Stage, Tensor} from "../types.js" */

const MATRIX_PRODUCT = "\\cdot";
const UNIT_SUM = "\\sum_j";
const MOST_WORKED_AT_ONCE = 12;

/** @param {Equation} equation */
export function symbols({ formula, definition }) {
  return wide(
    "symbols",
    tall(formula),
    definition && el("span", { class: "definition" }, "where ", tall(definition)),
  );
}

/** @param {string} source */
function operator(source) {
  return el("span", { class: "operator" }, tex(source.replace(/(?<!\\big)[()]/g, "\\Big$&")));
}

/**
 * Whether an operand's entry goes into an entry of the result.
 * @param {Equation} equation
 * @param {number} place of the operand among the terms
 * @param {number} row of the result
 * @param {number} column
 * @returns {(i: number, j: number) => boolean}
 */
function feeds({ terms, result, definition }, place, row, column) {
  const [rows, columns] = /** @type {Tensor} */ (terms[place]).shape;
  if (terms[place + 1] === MATRIX_PRODUCT) return (i) => i === row;
  if (terms[place - 1] === MATRIX_PRODUCT) return (_, j) => j === column;
  if (definition.includes(UNIT_SUM)) {
    return (i, j) => (result.axes[1] === "samples" ? j === column : i === row);
  }
  // An axis that the result lacks is summed over, or broadcast.
  return (i, j) =>
    (rows !== result.shape[0] || i === row) && (columns !== result.shape[1] || j === column);
}

/**
 * @param {HTMLElement} figure
 * @param {(i: number, j: number) => boolean} isLit
 */
function light(figure, isLit) {
  figure.querySelectorAll("tr").forEach((row, i) => {
    [...row.cells].forEach((entry, j) => entry.classList.toggle("lit", isLit(i, j)));
  });
}

/**
 * The line that works out one entry: the one under the pointer, or reached with ↑ and ↓.
 * @param {Equation} equation
 * @param {string[][]} working
 * @param {HTMLElement[]} terms
 * @param {HTMLElement} result
 * @param {Manner} manner
 */
function pointedEntry(equation, working, terms, result, { onPoint }) {
  const [rows, columns] = equation.result.shape;
  const line = wide("working");
  const table = find("table", result);
  const entries = [...table.querySelectorAll("td")];
  let current = 0;
  /** @param {number} index */
  function point(index) {
    current = (index + entries.length) % entries.length;
    const [row, column] = [Math.floor(current / columns), current % columns];
    light(result, (i, j) => i === row && j === column);
    equation.terms.forEach((term, place) => {
      if (typeof term !== "string") light(terms[place], feeds(equation, place, row, column));
    });
    fill(line, tall(working[row][column]));
    const [layer] = equation.result.axes;
    /** @type {Target | null} */
    const unit = typeof layer === "number" ? { kind: "unit", layer, unit: row } : null;
    return parameterAt(equation.result, row, column) ?? unit;
  }
  /** @param {number} index */
  function choose(index) {
    const target = point(index);
    onPoint?.(target);
  }
  point(0);
  if (rows * columns === 1) return line;
  entries.forEach((entry, index) => (entry.onpointerenter = () => choose(index)));
  table.onpointerleave = table.onblur = () => onPoint?.(null);
  table.tabIndex = 0;
  table.ariaLabel = "Result. The up and down arrows choose the entry that is worked out below.";
  table.onfocus = () => (line.ariaLive = "polite");
  table.onkeydown = (event) => {
    const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (move) choose(current + move);
    else if (event.key === "Enter") entries[current].click();
    else return;
    event.preventDefault();
  };
  return line;
}

/**
 * @param {Equation} equation
 * @param {Manner} manner
 */
function equationView(equation, manner) {
  const { caption, working, planted } = equation;
  const terms = equation.terms.map((term) =>
    typeof term === "string" ? operator(term) : matrix(term, manner),
  );
  const result = matrix(equation.result, manner, { named: true });
  result.classList.add("result");
  const lines = working?.flat() ?? [];
  return el(
    "section",
    { class: terms.length ? "equation" : "equation given" },
    caption && el("h3", {}, caption),
    terms.length > 0 && symbols(equation),
    wide(
      "numbers",
      terms,
      el("div", { class: "outcome" }, terms.length > 0 && operator("="), result),
      planted &&
        el(
          "div",
          { class: "outcome planted" },
          el("span", { class: "operator" }, "but the mistake gives"),
          matrix(planted, manner),
        ),
    ),
    working &&
      (manner.everyEntry && lines.length <= MOST_WORKED_AT_ONCE
        ? wide(
            "working",
            lines.map((line) => el("div", {}, tall(line))),
          )
        : pointedEntry(equation, working, terms, result, manner)),
  );
}

/**
 * @param {Stage} stage
 * @param {Manner} manner
 */
export function equations(stage, manner) {
  const views = stage.equations.map((equation) => equationView(equation, manner));
  return el("div", { class: "equations" }, views);
}
