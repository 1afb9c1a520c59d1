/** What a network predicts against the truth, for a Chart. */
import { diverging, token } from "../colors.js";
import { count, shorten } from "../format.js";
import { plain } from "./chart.js";

/** @import {Results, Scene} from "../live/types.js" */
/** @import {Figure} from "./chart.js" */

const MOST_CLASSES_COUNTED = 12;

/** @type {(results: Results, scene: Scene) => Figure} */
export const resultsFigure = (results, scene) =>
  results.confusion ? confusionFigure(results, scene) : scatterFigure(results, scene);

/** @type {(results: Results, scene: Scene) => string} */
const judged = ({ rows }, { test_rows }) =>
  `${count(rows)} ${test_rows ? "test" : "training"} rows`;

/** @type {(results: Results, scene: Scene) => Figure} */
function confusionFigure(results, scene) {
  const counts = (results.confusion ?? []).map((row) => Array.from(row));
  const names = scene.class_names.slice(0, counts.length).map((name) => plain(shorten(name, 10)));
  /** @param {string} text */
  const axis = (text) => ({
    title: { text },
    tickvals: [...names.keys()],
    ticktext: names,
    ticks: "",
    fixedrange: true,
    showgrid: false,
    zeroline: false,
  });
  const cells = {
    type: "heatmap",
    // The root lets a few errors show beside a full diagonal.
    z: counts.map((row) => row.map(Math.sqrt)),
    zmin: 0,
    text: counts.map((row) => row.map((amount) => `${amount || ""}`)),
    customdata: counts.map((row, i) =>
      row.map((amount, j) => `${amount} × ${names[i]} taken for ${names[j]}`),
    ),
    texttemplate: counts.length <= MOST_CLASSES_COUNTED ? "%{text}" : "",
    textfont: { color: token("ink"), size: counts.length > 5 ? 9.5 : 13 },
    hovertemplate: "%{customdata}<extra></extra>",
    // Pale enough for one colour of text to read on every cell.
    colorscale: [0, 1].map((end) => [end, diverging(0.55 * end)]),
    showscale: false,
    xgap: 1,
    ygap: 1,
  };
  const [xaxis, yaxis] = [
    axis(`predicted, of ${judged(results, scene)}`),
    { ...axis("true"), autorange: "reversed" },
  ];
  return { data: [cells], layout: { margin: { l: 32, r: 0, t: 2, b: 34 }, xaxis, yaxis } };
}

/** @type {(results: Results, scene: Scene) => Figure} */
function scatterFigure(results, scene) {
  const { truth: x = [], predicted: y = [] } = results;
  const ends = [Math.min(...x), Math.max(...x)];
  const target = plain(shorten(scene.output_names[0], 20));
  return {
    data: [
      {
        name: "perfect",
        x: ends,
        y: ends,
        mode: "lines",
        hoverinfo: "skip",
        line: { color: token("line-strong"), width: 1 },
      },
      {
        name: judged(results, scene),
        x,
        y,
        mode: "markers",
        marker: { color: token("positive"), size: 5, opacity: 0.7 },
      },
    ],
    layout: {
      margin: { l: 42, r: 2, t: 20, b: 34 },
      xaxis: { title: { text: `true ${target}` }, fixedrange: true },
      yaxis: { title: { text: "predicted" }, fixedrange: true },
    },
  };
}
