/** A sweep's charts: the median as a line, the lowest and highest seed as its range. */
import { layerColor, translucent } from "../../shared/colors.js";
import { shorten } from "../../shared/format.js";
import { EPOCH_AXIS, MEASURES, isAccuracy, scoreAxis, seriesColor } from "../words.js";
import { divergedIn, ending, lines } from "./cells.js";

/** @import {Measure, Sweep} from "../types.js" */
/** @import {Figure} from "../../shared/views/chart.js" */

/** A loss this many times the starting one is on its way to overflow, and may leave the chart. */
const RUNAWAY = 100;
const LEGEND = {
  orientation: "v",
  x: 1.02,
  xanchor: "left",
  y: 1,
  yanchor: "top",
  tracegroupgap: 0,
};

/** @type {(axis: Sweep["axes"][0] | undefined, i: number) => string} */
function colorOf(axis, i) {
  const values = axis?.values ?? [""];
  if (typeof values[0] === "string") return seriesColor(i);
  return layerColor(1 + values.filter((it) => it < values[i]).length, values.length);
}

/** @type {(sweep: Sweep, measure: Measure, values: (number | null)[]) => object} */
function axisFor({ cells }, measure, values) {
  const start = Math.min(...cells.map(({ curves }) => curves[measure]?.high[0] ?? Infinity));
  const sane = values.filter((it) => isAccuracy(measure) || (it ?? 0) <= RUNAWAY * start);
  return scoreAxis(measure, MEASURES[measure].toLowerCase(), sane.length ? sane : values);
}

/** @type {(sweep: Sweep, measure: Measure) => Figure} */
export function endsFigure(sweep, measure) {
  const [across, down] = sweep.axes;
  const all = lines(sweep);
  const ends = sweep.cells.map((cell) => ending(cell, measure));
  const data = all.flatMap(({ label, cells }, j) => {
    const color = colorOf(down, j);
    // Side by side, so that the ranges do not hide each other.
    const x = cells.map((_, i) => i + (0.4 * (j - (all.length - 1) / 2)) / all.length);
    const reach = (/** @type {"low" | "high"} */ end) =>
      cells.map((i) => Math.abs((ends[i][end] ?? 0) - (ends[i].median ?? 0)));
    const medians = {
      name: shorten(label, 22),
      x,
      y: cells.map((i) => ends[i].median),
      mode: typeof across.values[0] === "number" ? "lines+markers" : "markers",
      line: { color, width: 1.6 },
      marker: { color, size: 7 },
      error_y: { array: reach("high"), arrayminus: reach("low"), color, thickness: 1.2, width: 3 },
      hoverinfo: down ? "y+name" : "y",
    };
    const crosses = {
      x: x.filter((_, i) => divergedIn(sweep.cells[cells[i]])),
      y: x.map(() => 0.5),
      yaxis: "y2",
      mode: "markers",
      marker: { color, symbol: "x", size: 8 },
      hovertemplate: "some seeds diverged<extra></extra>",
      showlegend: false,
    };
    return [medians, crosses].map((trace) => ({ ...trace, legendgroup: `${j}` }));
  });
  const diverged = sweep.cells.some(divergedIn);
  const strip = { domain: [0.92, 1], range: [0, 1], tickvals: [0.5], ticktext: ["diverged"] };
  const values = ends.flatMap(({ low, high }) => [low, high]);
  const layout = {
    showlegend: Boolean(down),
    legend: { ...LEGEND, title: { text: down?.label } },
    xaxis: {
      title: { text: across.label.toLowerCase() },
      range: [-0.5, across.values.length - 0.5],
      tickvals: [...across.values.keys()],
      ticktext: across.labels.map((label) => shorten(label, 18)),
      fixedrange: true,
      showgrid: false,
      zeroline: false,
    },
    yaxis: { ...axisFor(sweep, measure, values), domain: [0, diverged ? 0.9 : 1] },
    yaxis2: { ...strip, visible: diverged, fixedrange: true, zeroline: false },
  };
  return { data, layout };
}

/** @type {(sweep: Sweep, measure: Measure, cells: number[]) => Figure} */
export function curvesFigure(sweep, measure, cells) {
  const [across] = sweep.axes;
  const spreads = cells.map(
    (i) => sweep.cells[i].curves[measure] ?? { median: [], low: [], high: [] },
  );
  const bands = spreads.map(({ low, high }, i) => {
    const known = [...low.keys()].filter((k) => low[k] !== null);
    const back = [...known].reverse();
    return {
      x: [...known, ...back].map((k) => sweep.epochs[k]),
      y: [...known.map((k) => low[k]), ...back.map((k) => high[k])],
      mode: "none",
      fill: "toself",
      fillcolor: translucent(colorOf(across, i), 0.13),
      legendgroup: `${i}`,
      showlegend: false,
      hoverinfo: "skip",
    };
  });
  const medians = spreads.map(({ median }, i) => ({
    name: shorten(across.labels[i], 22) + (median.at(-1) === null ? " (diverged)" : ""),
    x: sweep.epochs,
    y: median,
    mode: "lines",
    line: { color: colorOf(across, i), width: 1.8 },
    legendgroup: `${i}`,
  }));
  const layout = {
    showlegend: true,
    legend: { ...LEGEND, title: { text: across.label } },
    xaxis: { ...EPOCH_AXIS, range: [0, sweep.plan.epochs] },
    yaxis: axisFor(
      sweep,
      measure,
      bands.flatMap(({ y }) => y),
    ),
  };
  return { data: [...bands, ...medians], layout };
}
