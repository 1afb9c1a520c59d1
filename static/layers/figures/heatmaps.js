/** Each layer's weights, or their gradient, as a heat map in its column. */
import { divergingScale, largest } from "../../shared/colors.js";
import { number } from "../../shared/format.js";
import { plain } from "../../shared/views/chart.js";
import { unitName } from "../names.js";
import { columnLayout, columnWidth } from "./columns.js";

/** @import {Scene} from "../../shared/live/types.js" */
/** @import {Maps, Parameter} from "../types.js" */

const WIDEST_PX = 220;

/**
 * @param {Maps} maps
 * @param {Scene} scene
 * @param {{matrix: "weights" | "gradients", shared: boolean, width: number}} options
 */
export function heatmapFigure({ layers }, scene, { matrix, shared, width }) {
  const columns = { depth: layers.length, width };
  const own = layers.map((map) => largest(/** @type {number[][]} */ (map[matrix])));
  const sizes = own.map((size) => (shared ? Math.max(...own) : size));
  const breadth = Math.min(0.9, WIDEST_PX / columnWidth(columns));
  const data = layers.map(({ layer, units, inputs, [matrix]: z }, i) => {
    const from = inputs.map((input) => plain(unitName(scene, layer - 1, input)));
    const to = units.map((unit) => plain(unitName(scene, layer, unit)));
    return {
      type: "heatmap",
      z,
      x: edges(inputs.length, layer - 0.5 - breadth / 2, breadth),
      y: edges(units.length, 0, 1),
      zmin: -(sizes[i] || 1),
      zmax: sizes[i] || 1,
      colorscale: divergingScale(),
      showscale: false,
      text: to.map((target) => from.map((source) => `${source} → ${target}`)),
      hovertemplate: `%{text}: %{z:.4~g}<extra>±${number(sizes[i], 2)}</extra>`,
    };
  });
  const isThinned = layers.some(
    ({ shape, units, inputs }) => units.length < shape[0] || inputs.length < shape[1],
  );
  const layout = columnLayout(columns, {
    x: `each layer’s inputs${isThinned ? " (of a wide layer, an even sample)" : ""}`,
    y: "units",
    yaxis: {
      range: [1, 0],
      tickvals: [0.04, 0.96],
      ticktext: ["first", "last"],
      showgrid: false,
      zeroline: false,
    },
    notes: sizes.map((size) => `scale ±${number(size, 2)}`),
  });
  return { data, layout };
}

/**
 * @param {number} cells
 * @param {number} start
 * @param {number} length
 */
const edges = (cells, start, length) =>
  Array.from({ length: cells + 1 }, (_, i) => start + (length * i) / cells);

/**
 * The weight that a Plotly click landed on.
 * @param {Maps} maps
 * @param {{curveNumber: number, pointIndex: [number, number]}} point
 * @returns {Parameter}
 */
export function weightAt({ layers }, { curveNumber, pointIndex: [row, column] }) {
  const { layer, units, inputs } = layers[curveNumber];
  return { layer, unit: units[row], input: inputs[column] };
}
