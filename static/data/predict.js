/** Asking the network on show about a typed row, or about a whole file. */
import { address, api, newestOnly } from "../shared/api.js";
import { field, select } from "../shared/controls.js";
import { el, fill, find, icon } from "../shared/dom.js";
import { number, plural, shorten } from "../shared/format.js";
import { attempt } from "../shared/messages.js";
import { classBars, givesShares } from "./figures.js";
import { readingForm } from "./table/reading.js";
import { acceptDrops, fileButton, upload } from "./upload.js";

/** @import {Live} from "../shared/live/live.js" */
/** @import {Columns, Prediction, Table} from "./types.js" */

const MOST_FIELDS = 40;
const ROWS_SHOWN = 6;
const COLUMNS_SHOWN = 4;
const REST_MS = 150;

/**
 * @param {HTMLElement} panel
 * @param {Live} live
 * @returns {() => void} brings the panel up to date
 */
export function mountPrediction(panel, live) {
  /** @type {import("../shared/live/types.js").Scene | undefined} */
  let scene;
  let layout = "";
  /** @type {() => (string | null)[] | null} */
  let typedRow = () => null;
  /** @type {Table | undefined} */
  let table;
  let tableStep = -1;

  /** @type {(body: object) => Promise<Prediction>} */
  const ask = (body) => api.post(`networks/${live.id}/predict`, body, { query: { at: live.at } });
  /** @type {(name: string, query?: {table: string}) => string} */
  const link = (name, query) =>
    address(`api/networks/${live.id}/${name}.csv`, { ...query, at: live.at }).href;

  async function followColumns() {
    /** @type {Columns} */
    const { columns } = await api.get(`networks/${live.id}/columns`, { at: live.at });
    const names = JSON.stringify(columns.map(({ name, levels }) => [name, levels]));
    if (names === layout) return;
    [layout, table] = [names, undefined];
    typedRow = mountRow(find("#row"), columns, refresh);
    fill(find("#file-answers"));
    fill(find("#file-error"));
  }

  const refresh = newestOnly(async () => {
    const frame = live.frame;
    if (!frame || panel.hidden) return;
    const source = frame.spec.data.name ?? "your data";
    fill(find("#asked"), `The current network, on ${source}, after ${plural(frame.step, "step")}`);
    find("#own-data").setAttribute("href", link("data"));
    find("#own-predictions").setAttribute("href", link("predictions"));
    const answer = await attempt(async () => {
      if (scene !== frame.scene) await followColumns();
      [scene, tableStep] = [frame.scene, scene === frame.scene ? tableStep : -1];
      const row = typedRow();
      return row ? rowAnswer(await ask({ inputs: [row] }), frame.spec) : [];
    }, find("#row-error"));
    fill(find("#row-answer"), answer);
    if (!table || live.playing || tableStep === frame.step) return;
    const shown = table;
    tableStep = frame.step;
    const first = await attempt(() => ask({ table: shown.id, limit: ROWS_SHOWN }), error);
    const href = link("predictions", { table: shown.id });
    fill(find("#file-answers"), first && fileAnswers(shown, first, href));
    if (!first) table = undefined;
  }, REST_MS);

  const error = find("#file-error");
  /** @type {(file: File, options?: import("./types.js").ReadOptions) => Promise<void>} */
  async function onFile(file, options = {}) {
    fill(find("#file-answers"));
    table = await attempt(() => upload(file, options, find("#file-status")), error);
    const again = (/** @type {typeof options} */ mended) => onFile(file, mended);
    if (!table && error.textContent) fill(find("#file-status"), readingForm(options, again));
    tableStep = -1;
    refresh();
  }
  const title = "Choose a file that has the same columns; the target may be absent.";
  fill(find("#file-choose"), fileButton("Choose rows to predict", { title }, onFile));
  acceptDrops(find("#predict-file"), onFile);
  live.on("frame", refresh).on("state", refresh);
  return refresh;
}

/**
 * @param {HTMLElement} element
 * @param {Columns["columns"]} columns
 * @param {() => void} onChange
 * @returns {() => (string | null)[] | null} the typed values, if there are any to ask about
 */
function mountRow(element, columns, onChange) {
  if (columns.length > MOST_FIELDS) {
    const placeholder = `Paste ${columns.length} values, with commas or tabs between`;
    const text = el("textarea", { rows: 4, placeholder, oninput: onChange });
    const label = field("Values", text, { title: "One raw row, without its target." });
    fill(element, label);
    element.className = "";
    const cells = () => text.value.trim().split(/ *[,;\t] *|\s+/);
    return () => (text.value.trim() ? cells() : null);
  }
  const controls = columns.map(({ levels, typical }) => {
    const choices = levels.map((level) => ({ value: level, label: shorten(level, 60) }));
    if (typeof typical === "string") return select(choices, typical, onChange);
    const value = Number(typical.toPrecision(4));
    return el("input", { type: "number", step: "any", value, oninput: onChange });
  });
  const title = "A raw value, in the column's own units. Left empty, it is filled in.";
  const fields = columns.map(({ name }, i) => field(shorten(name, 40), controls[i], { title }));
  fill(element, fields);
  element.className = "fields";
  return () => controls.map(({ value }) => value || null);
}

/** @type {(prediction: Prediction, spec: {output: string}) => HTMLElement[]} */
function rowAnswer(prediction, spec) {
  const { classes, values, output_names: names, notes } = prediction;
  /** @type {(label: string, text: string) => HTMLElement} */
  const stat = (label, text) =>
    el("div", { class: "stat" }, el("span", {}, label), el("b", {}, text));
  const numbers = (values?.[0] ?? []).slice(0, 10);
  return [
    ...(classes
      ? [stat("Predicted class", classes[0]), classBars(prediction, givesShares(spec))]
      : numbers.map((value, i) => stat(`Predicted ${names[i]}`, number(value, 4)))),
    ...notes.slice(0, 3).map((note) => el("p", { class: "hint" }, note)),
  ];
}

/** @type {(table: Table, prediction: Prediction, href: string) => HTMLElement[]} */
function fileAnswers(table, { classes, values, notes }, href) {
  const answers = classes ?? (values ?? []).map(([value]) => number(value, 4));
  const columns = table.columns.slice(0, COLUMNS_SHOWN);
  const headings = ["Predicted", ...columns.map(({ name }) => shorten(name, 20))];
  const rows = answers.map((answer, row) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, shorten(answer, 24)),
      columns.map(({ first }) => el("td", {}, shorten(first[row] ?? "–", 20))),
    ),
  );
  const head = el("tr", {}, ...headings.map((text) => el("th", { scope: "col" }, text)));
  const grid = el("table", { class: "table" }, el("thead", {}, head), el("tbody", {}, rows));
  const title = "Every row of your file, followed by the network's answer, as CSV.";
  const label = `Download ${plural(table.rows, "prediction")}`;
  return [
    el("div", { class: "scrolls", tabindex: 0 }, grid),
    el("ul", { class: "notes" }, ...[...table.notes, ...notes].map((note) => el("li", {}, note))),
    el("a", { class: "button primary", href, download: true, title }, icon("download"), label),
  ];
}
