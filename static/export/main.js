/** The Export dialog: the network as a file, and a file as a network. */
import { address, request } from "../shared/api.js";
import { openDialog } from "../shared/controls.js";
import { download, el, icon } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { currentRun } from "../shared/live/current.js";
import { attempt } from "../shared/messages.js";
import { place } from "../shared/place.js";
import { loadSection } from "./load.js";

const FORMATS = [
  ["numpy", "NumPy script", "Forward pass, backward pass and training loop, short enough to read."],
  ["pytorch", "PyTorch script", "The same network as an nn.Sequential, with its training loop."],
  ["onnx", "ONNX", "From raw columns to predictions, in any ONNX runtime."],
  ["safetensors", "safetensors", "The weights, which load back here and into PyTorch."],
  ["project", "Project", "The whole run with its past and its data, for another install."],
];

const stylesheet = new Promise((onload) => {
  const href = address("static/export/main.css");
  document.head.append(el("link", { rel: "stylesheet", href, onload, onerror: onload }));
});

/**
 * @param {string} id
 * @param {string} format
 * @param {AbortSignal} signal
 */
async function save(id, format, signal) {
  const options = { query: { format, at: place.at }, signal };
  const response = await request("GET", `networks/${id}/export`, undefined, options);
  const name = response.headers.get("Content-Disposition")?.split('"')[1] ?? format;
  download(name, await response.blob());
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
function saveSection(id, signal) {
  const error = el("p", { class: "error", role: "alert" });
  const buttons = FORMATS.map(([format, label, about], index) => {
    const words = el("span", {}, el("b", {}, label), el("span", { class: "hint" }, about));
    const onclick = async () => {
      button.classList.add("busy");
      await attempt(() => save(id, format, signal), error);
      button.classList.remove("busy");
    };
    const attributes = { type: "button", autofocus: index === 0, onclick };
    const button = el("button", attributes, icon("download"), words);
    return button;
  });
  const contents =
    "Each carries the input preparation and the class names. " +
    "The scripts also hold up to 100 training rows, so that they run as they are.";
  return [el("div", { class: "formats" }, buttons), error, el("p", { class: "hint" }, contents)];
}

export async function open() {
  const [run] = await Promise.all([currentRun(), stylesheet]);
  const step = place.at === null ? "at its latest step" : `at step ${count(place.at)}`;
  const closing = new AbortController();
  const dialog = openDialog(
    "Export",
    el("p", { class: "muted" }, `${run.name ?? "This network"} (${run.sizes.join("–")}), ${step}.`),
    ...saveSection(run.id, closing.signal),
    await loadSection(run.id, closing.signal),
  );
  dialog.classList.add("export");
  dialog.addEventListener("close", () => closing.abort());
}
