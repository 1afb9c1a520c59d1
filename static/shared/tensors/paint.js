/** Painting one sample's way through a network, back to front. */
import { inNotation } from "../../notation/chosen.js";
import { largest, token, translucent } from "../colors.js";
import { paintSkip } from "../diagram/edges.js";
import { number, percent, shorten } from "../format.js";
import { LETTER, boundsOf, exists } from "./layout.js";
import { cellBox, paintGlow, paintSheet, shownShape, tileBox } from "./sheet.js";

/** @import {Box, Column, Entry, Flow, Layer, Layout, Pointed, Sheet} from "./types.js" */
/** @typedef {CanvasRenderingContext2D} Pen */

const FADED = 0.45;
const MOST_WINDOWS = 16;
/** The least height of a line of text. Rows of a long sequence are lower than this. */
const LINE = 11;
const LEAST_LETTERED_CELL = 5;

/** @type {(pen: Pen, layout: Layout, flow: Flow, hovered: Entry | null) => void} */
export function paint(pen, layout, flow, hovered) {
  const { layers, highlight } = flow;
  // While the pointer moves, the answer about the entry before stays, so that nothing flickers.
  const pointed =
    hovered && flow.pointed && exists(layout, flow.pointed.entry) ? flow.pointed : null;
  const goesBack = flow.gradients || pointed?.entry.tensor === "loss";
  const color = token(highlight?.direction ?? (goesBack ? "backward" : "forward"));

  pen.fillStyle = token("surface");
  pen.fillRect(0, 0, layout.width + 1, layout.height + 1);
  Object.assign(pen, { font: `11px ${token("font")}`, textBaseline: "middle" });
  layout.columns.forEach((column, k) => {
    const [map] = column.inner;
    const first = map ? { ...map, x: map.x - (flow.symbols ? LETTER : 0) } : column.values;
    if (k) paintBand(pen, layout.columns[k - 1].values, first, flow.gradients);
    for (const [i, sheet] of column.inner.entries()) {
      paintBand(pen, sheet, column.inner[i + 1] ?? column.values, flow.gradients);
    }
    const from = layers[k].skip_from;
    if (from === null) return;
    const ends = [layout.columns[from].values, column.values];
    const tops = ends.map(({ x, y, width }) => ({ x: x + width / 2, y }));
    paintSkip(pen, tops, layout.top, flow.gradients);
  });
  layout.columns.forEach((column, k) => {
    const lit = pointed?.lit[k];
    pen.globalAlpha = highlight && highlight.layer !== k ? FADED : 1;
    paintColumn(pen, column, layers[k], layout.foot, flow.gradients);
    for (const sheet of column.inner) paintLetters(pen, sheet, flow.symbols ?? []);
    if (column.isList && k) {
      paintAnswers(pen, column.values, flow);
      const [value, gradient] = flow.symbols
        ? ["answer’s chance", "loss"]
        : ["output", "output − target"];
      write(pen, flow.gradients ? gradient : value, column.x, layout.foot + 10, "center");
    } else if (column.isList) paintSymbols(pen, column.values, flow.symbols ?? [], pointed, color);
    else {
      if (lit) pen.globalAlpha = FADED;
      paintSheet(pen, column.values, layers[k].values.shades);
      pen.globalAlpha = 1;
      if (lit) paintGlow(pen, column.values, lit, color);
      if (flow.symbols) partRows(pen, column.values);
    }
  });
  pen.globalAlpha = 1;
  if (pointed?.window) paintWindows(pen, layout, pointed, pointed.window, color);
  if (!hovered) return;
  const { x, y, width, height } = boundsOf(layout, hovered);
  Object.assign(pen, { strokeStyle: token("ink"), lineWidth: 1.5 });
  pen.strokeRect(x - 1, y - 1, width + 2, height + 2);
}

/**
 * From one tensor to the next, with an arrow that points the way the numbers go.
 * @type {(pen: Pen, from: Box, to: Box, backward: boolean) => void}
 */
function paintBand(pen, from, to, backward) {
  const [left, right] = [from.x + from.width + 2, to.x - 2];
  const [middle, level] = [(left + right) / 2, from.y + from.height / 2];
  pen.beginPath();
  pen.moveTo(left, from.y);
  pen.bezierCurveTo(middle, from.y, middle, to.y, right, to.y);
  pen.lineTo(right, to.y + to.height);
  pen.bezierCurveTo(
    middle,
    to.y + to.height,
    middle,
    from.y + from.height,
    left,
    from.y + from.height,
  );
  pen.fillStyle = translucent(token(backward ? "backward" : "forward"), 0.07);
  pen.fill();
  const tip = backward ? -2 : 2;
  pen.beginPath();
  for (const side of [-1, 0, 1]) pen.lineTo(middle + (side ? -tip : tip), level + 4 * side);
  Object.assign(pen, { strokeStyle: token(backward ? "backward" : "forward"), lineWidth: 1.5 });
  pen.stroke();
}

/** @type {(pen: Pen, text: string, x: number, y: number, align: CanvasTextAlign, color?: string) => void} */
export function write(pen, text, x, y, align, color = token("muted")) {
  Object.assign(pen, { textAlign: align, fillStyle: color });
  pen.fillText(inNotation(text), x, y);
}

/**
 * All of a column but its values.
 * @type {(pen: Pen, column: Column, layer: Layer, foot: number, gradients: boolean) => void}
 */
function paintColumn(pen, column, { values, inner, parameters, spread }, foot, gradients) {
  /** @type {(sheet: Box, text: string) => void} */
  const caption = ({ x, width }, text) => write(pen, text, x + width / 2, foot + 10, "center");
  if (!column.isList) {
    caption(column.values, gradients ? `±${number(values.scale, 2)}` : values.shape.join("×"));
  }
  column.inner.forEach((sheet, i) => {
    paintSheet(pen, sheet, inner[i].shades);
    caption(sheet, shorten(inner[i].label.toLowerCase(), 12));
  });
  column.parameters.forEach((sheet, i) => {
    paintSheet(pen, sheet, parameters[i].shades);
    write(pen, parameters[i].label, sheet.x - 4, sheet.y + sheet.height / 2, "right");
  });
  if (spread && column.spread) paintSpread(pen, column.spread, spread);
}

/**
 * Names the rows and columns of maps of position against position, where there is room.
 * @type {(pen: Pen, sheet: Sheet, symbols: string[]) => void}
 */
function paintLetters(pen, sheet, symbols) {
  const { count, across, rows, columns, cellWidth: cell } = sheet;
  const fits = cell >= LEAST_LETTERED_CELL && symbols.every((it) => it.length === 1);
  if (!fits || rows !== symbols.length || columns !== rows) return;
  pen.save();
  pen.font = `${Math.min(LINE, cell + 2)}px ${token("mono")}`;
  for (let tile = 0; tile < count; tile++) {
    const { x, y, height } = tileBox(sheet, tile);
    symbols.forEach((symbol, t) => {
      const along = (t + 0.5) * cell;
      if (tile % across === 0) write(pen, symbol, x - 2, y + along, "right", token("ink"));
      if (tile + across >= count) write(pen, symbol, x + along, y + height + 6, "center", token("ink"));
    });
  }
  pen.restore();
}

/** @type {(pen: Pen, sheet: Sheet) => void} so that a position can be followed across the page */
function partRows(pen, { x, y, width, rows, cellHeight }) {
  if (cellHeight < 12) return;
  pen.fillStyle = token("surface");
  for (let row = 0; row <= rows; row++) pen.fillRect(x - 1, y + row * cellHeight - 1, width + 2, 2);
}

/** @type {(pen: Pen, box: Box, spread: NonNullable<Layer["spread"]>) => void} */
export function paintSpread(pen, { x, y, width, height }, { before, after }) {
  for (const [i, counts] of [before, after].entries()) {
    const [floor, most] = [y + ((i + 1) * height) / 2, largest([counts])];
    const bar = width / counts.length;
    pen.fillStyle = token(i ? "forward" : "line-strong");
    Array.from(counts).forEach((count, j) =>
      pen.fillRect(x + j * bar, floor, bar + 0.3, -0.5 - ((height / 2 - 3) * count) / most),
    );
    write(pen, i ? "out" : "in", x - 2, floor - height / 4, "right");
  }
}

/** @type {(pen: Pen, sheet: Sheet, symbols: string[], pointed: Pointed | null, color: string) => void} */
function paintSymbols(pen, sheet, symbols, pointed, color) {
  const most = largest([pointed?.reach]);
  pen.save();
  pen.font = `600 ${Math.min(15, Math.max(LINE, sheet.cellHeight + 1))}px ${token("mono")}`;
  symbols.forEach((_, t) => {
    const { x, y, width, height } = cellBox(sheet, [t]);
    const gap = Math.min(2, height / 8);
    pen.fillStyle = token("sunken");
    pen.fillRect(x, y + gap / 2, width, height - gap);
    if (pointed?.reach && most) {
      pen.fillStyle = translucent(color, 0.55);
      pen.fillRect(x + width, y + gap / 2, (-width * pointed.reach[t]) / most, height - gap);
    }
  });
  // In low rows the symbols take turns in a few lanes.
  const lanes = Math.ceil(LINE / sheet.cellHeight);
  symbols.forEach((symbol, t) => {
    const { x, y, width, height } = cellBox(sheet, [t]);
    const across = x + width / 2 + ((t % lanes) - (lanes - 1) / 2) * Math.min(14, width / lanes);
    write(pen, shorten(symbol, lanes > 1 ? 2 : 4), across, y + height / 2, "center", token("ink"));
  });
  pen.restore();
}

/** @type {(pen: Pen, sheet: Sheet, flow: Flow) => void} */
function paintAnswers(pen, sheet, { answers, gradients }) {
  const most = Math.max(gradients ? 1e-300 : 1, largest([answers?.map(({ value }) => value)]));
  pen.save();
  answers?.forEach(({ value, right }, i) => {
    const { x, y, width, height } = cellBox(sheet, [i]);
    const gap = Math.min(2, height / 8);
    const color = gradients ? (value < 0 ? "negative" : "positive") : right ? "forward" : "muted";
    pen.fillStyle = token("sunken");
    pen.fillRect(x, y + gap / 2, width, height - gap);
    pen.fillStyle = translucent(token(color), 0.45);
    pen.fillRect(x, y + gap / 2, (width * Math.abs(value)) / most, height - gap);
  });
  const every = Math.ceil(LINE / sheet.cellHeight);
  answers?.forEach(({ label, value, right }, i) => {
    if ((answers.length - 1 - i) % every) return;
    const { x, y, width, height } = cellBox(sheet, [i]);
    const size = Math.min(12, every * height + 1);
    pen.font = `${right ? 700 : 400} ${size}px ${token("font")}`;
    const name = shorten(label, Math.max(2, Math.floor((width - 46) / 6)));
    write(pen, name, x + 5, y + height / 2, "left", token("ink"));
    pen.font = `${size - 1}px ${token("font")}`;
    write(
      pen,
      gradients ? number(value, 2) : percent(value),
      x + width - 4,
      y + height / 2,
      "right",
      token("ink"),
    );
  });
  pen.restore();
}

/**
 * Outlines an entry's window on each map below that it draws on, and joins them to it.
 * @type {(pen: Pen, layout: Layout, pointed: Pointed, window: number[], color: string) => void}
 */
function paintWindows(pen, layout, { entry, lit }, [top, left, height, width], color) {
  const sheet = layout.columns[entry.layer - 1].values;
  const [, rows, columns] = shownShape(sheet);
  const target = boundsOf(layout, entry);
  const tiles = Array.from({ length: sheet.count }, (_, tile) => tile).filter((tile) =>
    lit[entry.layer - 1]
      ?.subarray(tile * rows * columns, (tile + 1) * rows * columns)
      .some(Boolean),
  );
  const [across, down] = [sheet.cellWidth / sheet.steps[2], sheet.cellHeight / sheet.steps[1]];
  for (const tile of tiles.slice(0, MOST_WINDOWS)) {
    const { x, y } = tileBox(sheet, tile);
    Object.assign(pen, { strokeStyle: color, lineWidth: 1.5 });
    pen.strokeRect(x + left * across, y + top * down, width * across, height * down);
    pen.beginPath();
    pen.moveTo(x + (left + width) * across, y + (top + height / 2) * down);
    pen.lineTo(target.x, target.y + target.height / 2);
    Object.assign(pen, {
      strokeStyle: translucent(color, tiles.length > 1 ? 0.45 : 0.9),
      lineWidth: 1,
    });
    pen.stroke();
  }
}
