/**
 * A column per layer on a single pair of axes: layer k spans x = k − 1 … k. That draws far faster
 * than a subplot each, and puts all the layers on one scale.
 */
import { token } from "../../shared/colors.js";
import { layerName } from "../names.js";

/** The table of vital signs has the same margins, in views.css. */
const MARGIN = { l: 62, r: 4, t: 6, b: 36 };
const ROOMY_PX = 150;
const NAMED_PX = 64;

/** @typedef {{depth: number, width: number}} Columns */

/** @param {Columns} columns */
export const columnWidth = ({ depth, width }) => (width - MARGIN.l - MARGIN.r) / depth;

/**
 * @param {Columns} columns
 * @param {{x: string, y: string, yaxis?: object, notes?: string[]}} axes `notes` go beside the
 *   layers' names where there is room
 */
export function columnLayout(columns, { x, y, yaxis, notes = [] }) {
  const layers = Array.from({ length: columns.depth }, (_, i) => i + 1);
  const room = columnWidth(columns);
  const ticktext = layers.map((k) => {
    const name = layerName(k, columns.depth, room < NAMED_PX);
    return room >= ROOMY_PX && notes[k - 1] ? `<b>${name}</b> · ${notes[k - 1]}` : name;
  });
  const fixed = { fixedrange: true, automargin: false, ticks: "" };
  return {
    margin: MARGIN,
    showlegend: false,
    hovermode: "closest",
    xaxis: {
      ...fixed,
      title: { text: x, font: { size: 10.5 }, standoff: 4 },
      range: [0, columns.depth],
      tickvals: layers.map((k) => k - 0.5),
      ticktext,
      tickangle: 0,
      showgrid: false,
      zeroline: false,
      minor: { tickvals: layers.slice(0, -1), showgrid: true, gridcolor: token("line") },
    },
    yaxis: { ...fixed, title: { text: y }, nticks: 5, showgrid: true, ...yaxis },
  };
}

/**
 * Round powers of ten, for an axis whose values are their exponents.
 * @param {number[]} exponents
 */
export function powerTicks(exponents) {
  const known = exponents.length ? exponents : [0];
  const low = Math.floor(known.reduce((a, b) => Math.min(a, b)));
  const high = Math.max(low + 1, Math.ceil(known.reduce((a, b) => Math.max(a, b))));
  const stride = Math.ceil((high - low) / 4);
  const tickvals = [];
  for (let power = high; power >= low; power -= stride) tickvals.push(power);
  const ticktext = tickvals.map((power) => `10<sup>${power}</sup>`.replace("-", "−"));
  const pad = 0.05 * (high - low);
  return { range: [low - pad, high + pad], tickvals, ticktext, zeroline: false };
}

/**
 * Words in the middle of the columns that have nothing to draw.
 * @param {(string | false)[]} words one for each layer
 */
export function remarks(words) {
  return words.flatMap((text, i) =>
    text
      ? [{ text, x: i + 0.5, y: 0.5, yref: "paper", showarrow: false, bgcolor: token("surface") }]
      : [],
  );
}
