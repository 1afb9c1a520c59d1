/** A column for each layer: its values above, and its parameters below. */
import { SKIP_ROOM } from "../diagram/layout.js";
import { cellBox, fit, indexAt, shownShape } from "./sheet.js";

/** @import {Point} from "../diagram/types.js" */
/** @import {Box, Column, Entry, Flow, Layer, Layout, Tensor} from "./types.js" */

const [NARROWEST, SCROLLING, WIDEST] = [60, 70, 210];
const GUTTER = 14;
const CAPTION = 18;
const TALLEST_ROW = 26;
const THIN_ROW = 7;
const LABEL_WIDTH = 17;
export const LETTER = 9;

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((total, it) => total + it);

/** @type {(box: Box) => Box} what is left beside letters on the left and below */
const withinLetters = ({ x, y, width, height }) => ({
  x: x + LETTER,
  y,
  width: width - LETTER,
  height: height - LETTER,
});

/** @param {Tensor} tensor how much of the width it deserves */
function breadth(tensor) {
  const [count] = shownShape(tensor);
  if (tensor.shape.length < 3) return 1;
  return count > 8 ? 1.9 : count > 4 ? 1.6 : 1.25;
}

/**
 * @param {Flow} flow
 * @param {{width: number, height: number, top?: number}} room
 * @returns {Layout}
 */
export function layOut({ layers, symbols, answers }, { width, height, top = 38 }) {
  const last = layers.length - 1;
  top += layers.some((it) => it.skip_from !== null) ? SKIP_ROOM : 4;
  const below = Math.round(Math.min(110, Math.max(44, 0.25 * (height - top))));
  const foot = height - below - CAPTION - 4;
  const isList = layers.map((_, k) => Boolean(k ? k === last && answers : symbols));
  const own = layers.map(({ values }, k) => (isList[k] ? (k ? 1.5 : 0.8) : breadth(values)));
  // Maps of position against position take what room is left, so that their letters fit.
  const maps = layers.flatMap(({ inner }) => inner).length;
  const ofMap = Math.min(2, Math.max(1, (width / (NARROWEST + 3) - sum(own)) / maps));
  const breadths = layers.map(({ inner }, k) => [...inner.map(() => ofMap), own[k]]);
  const total = sum(breadths.flat());
  const narrowest = (Math.max(1, Math.min(...breadths.flat())) * width) / total;
  const unit = narrowest < NARROWEST ? SCROLLING : Math.min(WIDEST, width / total);
  const spare = Math.max(0, width - unit * total) / layers.length;

  let x = spare / 2;
  const columns = layers.map((layer, k) => {
    const start = x;
    const boxes = breadths[k].map((share) => {
      const gutter = Math.max(GUTTER, 0.2 * unit);
      x += share * unit;
      return {
        x: x - share * unit + gutter / 2,
        y: top,
        width: share * unit - gutter,
        height: foot - top,
      };
    });
    const room = x - start;
    x += spare;
    const shelf = { x: start + 4, y: foot + CAPTION + 2, width: room - 10, height: below };
    return {
      x: start + room / 2,
      room,
      values: fitValues(
        k,
        layer.values,
        boxes[layer.inner.length],
        isList[k] ? (k ? answers : symbols) : null,
      ),
      inner: layer.inner.map((it, i) => fit(k, it, symbols ? withinLetters(boxes[i]) : boxes[i])),
      isList: isList[k],
      ...stack(k, layer, shelf),
    };
  });
  return { width: Math.max(width, Math.round(unit * total)), height, top, foot, columns };
}

/**
 * The positions of a sequence are rows, at the same height in every layer.
 * @param {number} k
 * @param {Tensor} values
 * @param {Box} box
 * @param {unknown[] | null} list what is written in its place, a row each
 */
function fitValues(k, values, box, list) {
  const rows = list?.length ?? shownShape(values)[0];
  const rowHeight = Math.min(TALLEST_ROW, box.height / rows);
  if (!list) return fit(k, values, box, values.shape.length === 2 ? rowHeight : undefined);
  const name = k && values.shape.length === 2 ? "loss" : values.name;
  const sheet = fit(k, { ...values, name, shape: [rows], steps: [1] }, box, rowHeight);
  return { ...sheet, x: box.x, width: box.width, cellWidth: box.width };
}

/**
 * Parameters one under another: vectors are thin rows, and the others share what is left.
 * @param {number} k
 * @param {Layer} layer
 * @param {Box} shelf
 * @returns {Pick<Column, "parameters" | "spread">}
 */
function stack(k, { parameters, spread }, shelf) {
  const thin = parameters.filter(({ shape }) => shape.length === 1).length;
  const large = parameters.length - thin + (spread ? 1 : 0);
  const share = (shelf.height - thin * (THIN_ROW + 4)) / large - 4;
  const width = Math.min(170, shelf.width - LABEL_WIDTH);
  const x = shelf.x + (shelf.width - width + LABEL_WIDTH) / 2;
  let { y } = shelf;
  /** @param {number} height */
  const next = (height) => ({ x, width, height, y: (y += height + 4) - height - 4 });
  return {
    spread: spread && next(share),
    parameters: parameters.map((it) =>
      fit(k, it, next(it.shape.length === 1 ? THIN_ROW : Math.max(4, share))),
    ),
  };
}

/** @param {Column} column */
const sheetsOf = ({ values, inner, parameters }) => [values, ...inner, ...parameters];

/**
 * @param {Layout} layout
 * @param {Entry} entry
 */
function sheetOf({ columns }, { layer, tensor }) {
  return columns[layer] && sheetsOf(columns[layer]).find(({ name }) => name === tensor);
}

/** @type {(layout: Layout, entry: Entry) => boolean} */
export function exists(layout, entry) {
  const shape = sheetOf(layout, entry)?.shape;
  return shape?.length === entry.index.length && entry.index.every((at, axis) => at < shape[axis]);
}

/** @type {(layout: Layout, entry: Entry) => DOMRect} */
export function boundsOf(layout, entry) {
  const sheet = sheetOf(layout, entry);
  return DOMRect.fromRect(sheet && cellBox(sheet, entry.index));
}

/** @type {(layout: Layout, flow: Flow, point: Point) => Entry | null} */
export function targetAt({ columns }, _, point) {
  const column = columns.find(({ x, room }) => Math.abs(point.x - x) <= room / 2);
  for (const sheet of column ? sheetsOf(column) : []) {
    const index = indexAt(sheet, point);
    if (index) return { layer: sheet.layer, tensor: sheet.name, index };
  }
  return null;
}
