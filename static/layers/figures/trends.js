/** Each layer's vital signs over time: every column runs from the first step to the one on show. */
import { token } from "../../shared/colors.js";
import { count, number, percent } from "../../shared/format.js";
import { columnLayout, powerTicks, remarks } from "./columns.js";

/** @import {History, Sign} from "../types.js" */

const INSET = 0.06;

/**
 * @param {History} history
 * @param {{series: [Sign, string][], title: string, log: boolean, width: number}} options
 *   each series with the token of its colour
 */
export function trendFigure({ points }, { series, title, log, width }) {
  const last = points[points.length - 1];
  const layers = last.dead.map((_, i) => i);
  const words = log ? number : percent;
  const across = (/** @type {number} */ step) =>
    last.step ? INSET + ((1 - 2 * INSET) * step) / last.step : 0.5;
  const height = (/** @type {number | null} */ value) =>
    log ? (value ? Math.log10(value) : null) : value;

  const data = series.flatMap(([sign, color]) => {
    const cells = layers.flatMap((i) => [
      ...points.map((point) => ({ x: i + across(point.step), value: point[sign][i], point })),
      { x: null, value: null, point: last }, // a gap between the columns
    ]);
    const style = { color: token(color), width: 1.5, size: 5 };
    const line = {
      mode: "lines",
      x: cells.map((cell) => cell.x),
      y: cells.map((cell) => height(cell.value)),
      text: cells.map((cell) => `step ${count(cell.point.step)}: ${words(cell.value)}`),
      line: style,
    };
    const ends = {
      mode: "markers",
      x: layers.map((i) => i + across(last.step)),
      y: last[sign].map(height),
      text: last[sign].map((value) => `step ${count(last.step)}: ${words(value)}`),
      marker: style,
    };
    return [line, ends].map((trace) => ({ ...trace, hoverinfo: "text" }));
  });

  const heights = data.flatMap((trace) => trace.y.filter((y) => y !== null));
  const shares = { range: [-0.04, 1.04], tickvals: [0, 0.5, 1], tickformat: ".0%" };
  const layout = columnLayout(
    { depth: layers.length, width },
    {
      x: `steps 0 to ${count(last.step)} in each layer`,
      y: title,
      yaxis: log ? powerTicks(heights) : shares,
      notes: layers.map((i) => series.map(([sign]) => words(last[sign][i])).join(" and ")),
    },
  );
  const zeros = last[series[0][0]].map((value) => log && value === 0 && "now 0");
  return { data, layout: { ...layout, annotations: remarks(zeros) } };
}
