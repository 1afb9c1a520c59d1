/** Where a table comes from: a new file, pasted text, or an earlier upload. */
import { api, request } from "../../shared/api.js";
import { iconButton } from "../../shared/controls.js";
import { el, fill, find } from "../../shared/dom.js";
import { count, plural } from "../../shared/format.js";
import { attempt } from "../../shared/messages.js";
import { place } from "../../shared/place.js";
import { readingForm } from "./reading.js";
import { acceptDrops, fileButton, pastedFile, upload } from "../upload.js";

/** @import {ReadOptions} from "../types.js" */

const error = find("#upload-error");
const mend = find("#upload-mend");
const text = /** @type {HTMLTextAreaElement} */ (find("#pasted"));

/** @type {Map<string, File>} The file behind each table that was uploaded from this page. */
export const files = new Map();

/**
 * Uploads a file and shows its table, or says why not and offers to read it another way.
 * @param {File} file
 * @param {ReadOptions} [options]
 * @param {string} [replaces] the table that this reading corrects
 */
export async function read(file, options = {}, replaces) {
  fill(error);
  fill(mend);
  const table = await attempt(() => upload(file, options, find("#upload-status")), error);
  if (!table) {
    if (error.textContent) {
      const again = readingForm(options, (mended) => read(file, mended, replaces));
      fill(mend, again);
      error.scrollIntoView({ block: "nearest" });
    }
    return;
  }
  files.set(table.id, file);
  place.set({ view: null, table: table.id }, { push: !replaces });
  if (replaces) await forgetIfUnused(replaces);
}

/** @param {string} id */
async function forgetIfUnused(id) {
  /** @type {{spec: any}[]} */
  const runs = (await attempt(() => api.get("networks"))) ?? [];
  if (!runs.some(({ spec }) => spec.data.table === id)) {
    await attempt(() => api.delete(`tables/${id}`));
  }
}

export async function listTables() {
  /** @type {{id: string, name: string, rows: number, columns: number}[]} */
  const tables = (await attempt(() => api.get("tables"), error)) ?? [];
  const items = tables.map(({ id, name, rows, columns }) => {
    const onclick = () => attempt(() => api.delete(`tables/${id}`).then(listTables), error);
    return el(
      "li",
      {},
      el("a", { href: place.link("data", { table: id }) }, name),
      el("span", { class: "muted" }, `${count(rows)} rows, ${plural(columns, "column")}`),
      iconButton("trash", `Delete ${name}`, { onclick }),
    );
  });
  find("#earlier").hidden = !items.length;
  fill(find("#earlier ul"), items);
}

async function readExample() {
  const spec = { data: { name: "penguins" } };
  const { id } = await api.post("networks", spec, { query: { draft: true } });
  const response = await request("GET", `networks/${id}/data.csv`);
  await read(new File([await response.blob()], "penguins.csv"));
}

export function mountSource() {
  find("#example").onclick = () => attempt(readExample, error);
  const title = "Choose a CSV, TSV, text or xlsx file.";
  fill(find("#choose"), fileButton("Choose a file", { class: "primary", title }, read));
  acceptDrops(document.body, read);
  find("#paste-form").addEventListener("submit", (event) => {
    event.preventDefault();
    read(pastedFile(text.value));
  });
  document.addEventListener("paste", ({ clipboardData, target }) => {
    if (find("#source").hidden || target === text || target instanceof HTMLInputElement) return;
    // A spreadsheet puts a picture of the cells on the clipboard too, so text comes first.
    const pasted = clipboardData?.getData("text/plain");
    const file = pasted ? pastedFile(pasted) : clipboardData?.files[0];
    if (file) read(file);
  });
}
