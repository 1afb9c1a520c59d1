/** Costs over time, and the gradient's size in each layer. */
import { token } from "../../shared/colors.js";
import { el } from "../../shared/dom.js";
import { number } from "../../shared/format.js";
import { Chart, plain } from "../../shared/views/chart.js";

/** @import {Bench} from "../bench.js" */
/** @import {Mount} from "./pictures.js" */

const DASHES = ["solid", "dash", "dot", "dashdot"];

/** @param {Bench} bench */
function curves({ networks }) {
  return networks.flatMap(({ label, live: { frame } }) => {
    if (!frame?.history) return [];
    const { epochs: x, train_loss, test_loss } = frame.history;
    const about = frame.estimate_rows ? "≈" : "";
    const train = {
      x,
      y: train_loss,
      name: `${plain(label) || "train"} ${about}${number(frame.train.loss)}`,
    };
    if (networks.length > 1 || !frame.test) return [train];
    return [train, { x, y: test_loss, name: `test ${about}${number(frame.test.loss)}` }];
  });
}

/** @type {Mount} Training and test cost; of several networks, each one's training cost. */
export function loss(element, bench) {
  const chart = new Chart(element.appendChild(el("div")), "The cost against the epoch");
  const several = bench.networks.length > 1;
  const colors = several ? ["accent", "backward", "forward", "muted"] : ["muted", "accent"];
  function figure() {
    const data = curves(bench).map((curve, i) => ({
      ...curve,
      mode: curve.x.length > 1 ? "lines" : "markers",
      cliponaxis: false,
      line: { width: 2, color: token(colors[i]), dash: several ? DASHES[i] : "solid" },
    }));
    const costs = data.flatMap(({ y }) => Array.from(y)).filter(Number.isFinite);
    const [least, most] = [Math.min(...costs), Math.max(...costs)];
    const isWide = most > (most > 10 ? 10 : 1000) * least;
    const last = Math.max(bench.epochs, ...data.map(({ x }) => x[x.length - 1]));
    const layout = {
      showlegend: true,
      margin: { l: 48, r: 12, t: 24, b: 36 },
      xaxis: { title: { text: "epoch" }, range: [0, last], fixedrange: true, showgrid: false },
      yaxis: {
        title: { text: several ? "training cost" : "cost" },
        ticklabelstandoff: 4,
        fixedrange: true,
        ...(isWide ? { type: "log", nticks: 6 } : { type: "linear", rangemode: "tozero" }),
      },
    };
    return { data, layout };
  }
  for (const { live } of bench.networks) live.on("frame", () => chart.draw(figure));
}

/** @type {Mount} The scale stays put, so that one start can be compared with another. */
export function gradientSizes(element, { live }) {
  const chart = new Chart(element.appendChild(el("div")), "The size of each layer's gradient");
  live.on("frame", ({ history }) => {
    const y = (history?.gradient_norms ?? []).map((sizes) => sizes[sizes.length - 1]);
    const x = y.map((_, k) => (k + 1 < y.length ? `${k + 1}` : "output"));
    const logs = y.map(Math.log10).filter(Number.isFinite);
    const range = [Math.min(-8, ...logs) - 0.5, Math.max(5, ...logs) + 0.5];
    const bars = { type: "bar", x, y, hovertemplate: "%{y:.3g}<extra></extra>" };
    chart.draw(() => ({
      data: [{ ...bars, marker: { color: token("backward") } }],
      layout: {
        xaxis: { title: { text: "layer" }, type: "category", fixedrange: true },
        yaxis: { title: { text: "length of ∇W" }, type: "log", range, nticks: 8, fixedrange: true },
      },
    }));
  });
}

/** @type {(values: number[]) => {trace: object, yaxis: object}} */
function asBars(values) {
  const logs = values.map(Math.log10).filter(Number.isFinite);
  const range = [Math.min(-6, ...logs) - 0.5, Math.max(0, ...logs) + 0.2];
  const marker = { color: token("backward") };
  return {
    trace: { type: "bar", x0: 1, y: values, marker, hovertemplate: "%{y:.3g}<extra></extra>" },
    yaxis: { type: "log", range, nticks: 7 },
  };
}

/** @type {(rows: number[][]) => {trace: object, yaxis: object}} */
function asHeatMap(rows) {
  const most = Math.max(...rows.flat().map(Math.abs)) || 1;
  const isSigned = rows.flat().some((it) => it < 0);
  const colors = [...(isSigned ? ["negative"] : []), "surface", "positive"];
  const colorscale = colors.map((name, i) => [i / (colors.length - 1), token(name)]);
  const scale = { zmin: isSigned ? -most : 0, zmax: most, colorscale, colorbar: { thickness: 10 } };
  const hovertemplate = "%{z:.3g}<extra></extra>";
  return {
    trace: { type: "heatmap", x0: 1, y0: 1, z: rows, xgap: 1, ygap: 1, hovertemplate, ...scale },
    yaxis: { autorange: "reversed", showgrid: false },
  };
}

/** @type {(block: import("../types.js").ChartBlock, bench: Bench) => HTMLElement} */
export function formulaChart({ formula, across, up }, bench) {
  const chart = new Chart(el("div"), `${up}, by ${across}`);
  bench.on("reading", () => {
    const values = /** @type {any} */ (bench.reading?.values[formula]);
    if (!Array.isArray(values)) return;
    chart.draw(() => {
      const { trace, yaxis } = Array.isArray(values[0]) ? asHeatMap(values) : asBars(values);
      const xaxis = { title: { text: plain(across) }, fixedrange: true, showgrid: false };
      const title = { text: plain(up) };
      return { data: [trace], layout: { xaxis, yaxis: { ...yaxis, title, fixedrange: true } } };
    });
  });
  return el("div", { class: "view", "data-view": "chart" }, chart.element);
}
