/** The data as each layer sees it: small square panels, in rows, on a single pair of axes. */
import { classColor, diverging, token } from "../../shared/colors.js";
import { number, shorten } from "../../shared/format.js";
import { plain } from "../../shared/views/chart.js";
import { layerName, unitName } from "../names.js";

/** @import {Scene} from "../../shared/live/types.js" */
/** @import {Views} from "../types.js" */

const PANEL_PX = { least: 160, most: 280 };
const GUTTER_PX = { left: 8, right: 8, top: 22, bottom: 22 };
const PADDING_PX = 8;

/**
 * @param {number} panels
 * @param {number} width
 */
export function panelGrid(panels, width) {
  const rows = Math.ceil(panels / Math.max(1, Math.floor(width / PANEL_PX.least)));
  const across = Math.ceil(panels / rows);
  const cell = Math.min(PANEL_PX.most, width / across);
  const side = cell - GUTTER_PX.left - GUTTER_PX.right;
  const pitch = side + GUTTER_PX.top + GUTTER_PX.bottom;
  /** @param {number} i */
  const corner = (i) => ({
    left: (width - across * cell) / 2 + (i % across) * cell + GUTTER_PX.left,
    top: Math.floor(i / across) * pitch + GUTTER_PX.top,
  });
  return { side, corner, height: Math.ceil(rows * pitch) };
}

/**
 * From 0 to 1; a layer that sends all rows to one place has them in the middle.
 * @param {number[]} values
 */
function stretched(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return values.map((value) => (high > low ? (value - low) / (high - low) : 0.5));
}

/**
 * @param {Views["layers"][number]} view
 * @param {Scene} scene
 */
function axisNames({ layer, units, variance_shown }, scene) {
  if (units > 2) return `→ PC 1  ↑ PC 2  (${Math.round(100 * variance_shown)}%)`;
  const name = (/** @type {number} */ unit) => plain(shorten(unitName(scene, layer, unit), 13));
  if (units === 2) return `→ ${name(0)}  ↑ ${name(1)}`;
  return `→ ${name(0)}${scene.task === "regression" ? "  ↑ target" : ""}`;
}

/**
 * @param {Views} views
 * @param {Scene} scene
 * @param {number} width
 */
export function projectionFigure({ rows, classes, targets, before_softmax, layers }, scene, width) {
  const { side, corner, height } = panelGrid(layers.length, width);
  const inner = side - 2 * PADDING_PX;
  const colors =
    classes?.map(classColor) ?? stretched(targets ?? []).map((t) => diverging(2 * t - 1));
  const labels =
    classes?.map((it) => plain(scene.class_names[it])) ?? targets?.map((it) => number(it));
  const points = layers.flatMap((view, i) => {
    const heights = view.units === 1 && targets ? targets : view.y;
    const [{ left, top }, x, y] = [corner(i), stretched(view.x), stretched(heights)];
    return x.map((_, row) => ({
      x: left + PADDING_PX + inner * x[row],
      y: top + PADDING_PX + inner * (1 - y[row]),
      color: colors[row],
      text: `row ${rows[row]}, ${labels?.[row]}: (${number(view.x[row])}, ${number(heights[row])})`,
    }));
  });
  const edge = { color: token(classes ? "surface" : "line-strong"), width: 0.5 };
  const dots = {
    mode: "markers",
    x: points.map((point) => point.x),
    y: points.map((point) => point.y),
    text: points.map((point) => point.text),
    hoverinfo: "text",
    marker: { color: points.map((point) => point.color), size: side > 180 ? 6 : 5, line: edge },
  };

  const corners = layers.map((_, i) => corner(i));
  const frames = {
    mode: "lines",
    x: corners.flatMap(({ left: l }) => [l, l + side, l + side, l, l, null]),
    y: corners.flatMap(({ top: t }) => [t, t, t + side, t + side, t, null]),
    line: { color: token("line"), width: 1 },
    hoverinfo: "skip",
  };
  // One trace of text draws many times faster than as many annotations.
  const captions = {
    mode: "text",
    x: corners.flatMap(({ left }) => [left + side / 2, left + side / 2]),
    y: corners.flatMap(({ top }) => [top - 9, top + side + 10]),
    text: layers.flatMap((view) => [
      `<b>${layerName(view.layer, layers.length - 1)}</b>` +
        (before_softmax && view === layers.at(-1) ? ", before softmax" : ""),
      view.x.length ? axisNames(view, scene) : "overflows",
    ]),
    hoverinfo: "skip",
  };
  const hidden = { visible: false, fixedrange: true };
  const layout = {
    margin: { l: 0, r: 0, t: 0, b: 0 },
    showlegend: false,
    hovermode: "closest",
    xaxis: { ...hidden, range: [0, width] },
    yaxis: { ...hidden, range: [height, 0] },
  };
  return { data: [frames, captions, dots], layout };
}
