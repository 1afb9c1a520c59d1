/** Runs side by side. The URL's `runs=` names them; an empty place keeps the others' letters. */
import { api, newestOnly, server } from "../../shared/api.js";
import { find } from "../../shared/dom.js";
import { attempt, toast } from "../../shared/messages.js";
import { place } from "../../shared/place.js";
import { mountCharts } from "./charts.js";
import { showDifferences } from "./differences.js";
import { mountList } from "./list.js";
import { Output } from "./output.js";

/** @import {Summary} from "../types.js" */

const MOST_COMPARED = 8;
const AT_FIRST = 3;
const EXAMPLE_RATES = [0.003, 0.03, 0.3];
const EXAMPLE_EPOCHS = 100;

export async function mountRuns() {
  /** @type {Summary[]} */
  let runs = [];
  /** @type {Map<string, Output>} */
  const outputs = new Map();
  const drawCharts = mountCharts();
  const showList = mountList({ toggle, reload });

  /** @returns {string[]} an id or "" for each slot */
  function slots() {
    const known = new Set(runs.map(({ id }) => id));
    const current = place.run ?? place.lastRun ?? "";
    const trained = runs.filter((run) => run.latest_step).map(({ id }) => id);
    const usual = [...trained.filter((id) => id === current), ...trained];
    const ids = place.get("runs")?.split(",") ?? [...new Set(usual)].slice(0, AT_FIRST);
    return ids.slice(0, MOST_COMPARED).map((id) => (known.delete(id) ? id : ""));
  }

  /** @param {string} id */
  function toggle(id) {
    const ids = slots();
    const slot = [...ids, ""].indexOf(ids.includes(id) ? id : "");
    if (slot === MOST_COMPARED) {
      toast(`Up to ${MOST_COMPARED} runs can be compared at once. Untick one first.`, "warn");
      return show();
    }
    ids[slot] = ids[slot] ? "" : id;
    place.set({ runs: ids.join().replace(/,+$/, "") }, { push: true });
  }

  function drawAll() {
    const compared = [...outputs.values()].flatMap((output) => output.compared ?? []);
    compared.sort((a, b) => a.slot - b.slot);
    drawCharts(compared);
    showDifferences(find("#differences"), compared);
  }

  function show() {
    const ids = slots();
    for (const [id, output] of outputs) {
      if (ids[output.slot] === id) continue;
      output.close();
      outputs.delete(id);
    }
    ids.forEach((id, slot) => {
      if (!id || outputs.has(id)) return;
      const output = new Output(id, slot, { onChange: drawAll, onGone: reload });
      const next = ids.slice(slot + 1).find((other) => outputs.has(other)) ?? "";
      find("#outputs").insertBefore(output.element, outputs.get(next)?.element ?? null);
      outputs.set(id, output);
    });
    find("#comparison").hidden = !outputs.size;
    find("#no-runs").hidden = outputs.size > 0;
    showList(runs, ids);
    drawAll();
  }

  async function reload() {
    runs = (await attempt(() => api.get("networks"), find("#list-error"))) ?? runs;
    for (const output of outputs.values())
      if (runs.some(({ id }) => id === output.id)) output.load();
    show();
  }

  const examples = /** @type {HTMLButtonElement} */ (find("#examples"));
  examples.onclick = async () => {
    examples.disabled = true;
    examples.classList.add("busy");
    const ids = await attempt(trainExamples);
    examples.disabled = false;
    examples.classList.remove("busy");
    if (ids) place.set({ runs: ids.join(), run: ids[1], at: null }, { push: true });
    await reload();
  };

  await reload();
  const named = place.get("runs")?.split(",").filter(Boolean).length ?? 0;
  if (named > outputs.size) toast("Some runs in this address are not on this server.", "warn");
  // Share, Export and the other pages need a current run: one that is on show will do.
  const [first] = outputs.keys();
  if (first) place.set({ runs: slots().join(), run: place.run ?? place.lastRun ?? first });
  place.onChange(show);
  // Runs are trained in other tabs, and over REST.
  const catchUp = newestOnly(reload);
  addEventListener("focus", () => catchUp());
  server.addEventListener("back", () => catchUp());
}

async function trainExamples() {
  const ids = [];
  for (const learning_rate of EXAMPLE_RATES) {
    const query = { name: `Learning rate ${learning_rate}` };
    const { id } = await api.post("networks", { training: { learning_rate } }, { query });
    await api.post(`networks/${id}/step`, { epochs: EXAMPLE_EPOCHS });
    ids.push(id);
  }
  return ids;
}
