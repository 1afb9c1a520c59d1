/** The list of runs: tick to compare, rename, delete. */
import { api } from "../../shared/api.js";
import { iconButton } from "../../shared/controls.js";
import { el, fill, find } from "../../shared/dom.js";
import { count, number } from "../../shared/format.js";
import { attempt } from "../../shared/messages.js";
import { place } from "../../shared/place.js";
import { confirmDelete, runName, tag, when } from "../words.js";

/** @import {Summary} from "../types.js" */

const PAGE = 50;
const FILTER_FROM = 8;

/** @param {Summary} run */
function details({ epoch, test, train, divergence, spec, estimate_rows }) {
  const result = divergence
    ? "diverged"
    : `${test ? "test" : "train"} ${estimate_rows ? "≈" : ""}${number((test ?? train).loss)}`;
  return `epoch ${count(epoch)} · ${result} · η ${spec.training.learning_rate}`;
}

/** @param {{toggle: (id: string) => void, reload: () => Promise<void>}} actions */
export function mountList({ toggle, reload }) {
  const list = find("#run-list");
  const filter = /** @type {HTMLInputElement} */ (find("#filter"));
  /** @type {{runs: Summary[], slots: string[]}} */
  let shown = { runs: [], slots: [] };
  let most = PAGE;
  /** @type {Map<string, HTMLElement>} Rows that are being renamed, so that typing is not lost. */
  const editors = new Map();

  /** @param {Summary} run */
  function rename(run) {
    const input = el("input", { value: run.name, placeholder: runName(run), maxlength: 200 });
    input.ariaLabel = "Name";
    const finish = () => {
      editors.delete(run.id);
      draw();
      document.getElementById(`rename-${run.id}`)?.focus();
    };
    /** @param {Event} event */
    const onsubmit = (event) => {
      event.preventDefault();
      attempt(async () => {
        await api.patch(`networks/${run.id}`, { name: input.value.trim() });
        await reload();
        finish();
      }, find("#list-error"));
    };
    input.onkeydown = ({ key }) => void (key === "Escape" && finish());
    const save = iconButton("check", "Save the name", { type: "submit" });
    editors.set(run.id, el("li", {}, el("form", { onsubmit }, input, save)));
    draw();
    input.focus();
    input.select();
  }

  /** @param {Summary} run */
  function remove(run) {
    const question = `“${runName(run)}” and its past will be gone for good. Its forks stay.`;
    confirmDelete("run", question, async () => {
      const slots = shown.slots.map((id) => (id === run.id ? "" : id));
      // Its picture is closed first, or the server would report it missing.
      place.set({ runs: slots.join() });
      await api.delete(`networks/${run.id}`);
      if (place.run === run.id) place.set({ run: null, at: null });
      await reload();
    });
  }

  /** @param {Summary} run */
  function row(run) {
    const [name, slot] = [runName(run), shown.slots.indexOf(run.id)];
    const onchange = () => toggle(run.id);
    const box = el("input", {
      type: "checkbox",
      id: `tick-${run.id}`,
      checked: slot >= 0,
      onchange,
    });
    const words = [el("b", {}, name), el("span", { class: "hint" }, details(run))];
    const title = `Compare “${name}”, begun ${when(run.created)}.`;
    /** @type {(icon: string, verb: string, action: (run: Summary) => void) => HTMLElement} */
    const button = (icon, verb, action) =>
      iconButton(icon, `${verb} ${name}`, {
        id: `${verb.toLowerCase()}-${run.id}`,
        class: "quiet square small",
        title: `${verb} this run.`,
        onclick: () => action(run),
      });
    return el(
      "li",
      {},
      el(
        "label",
        { class: "entry", title },
        box,
        el("span", { class: "words" }, words),
        slot >= 0 && tag(slot),
      ),
      button("pencil", "Rename", rename),
      button("trash", "Delete", remove),
    );
  }

  function draw() {
    const wanted = filter.value.trim().toLowerCase();
    const found = shown.runs.filter((run) =>
      `${runName(run)} ${details(run)}`.toLowerCase().includes(wanted),
    );
    const focused = /** @type {HTMLElement} */ (document.activeElement);
    const listed = found.filter(({ id }, i) => i < most || shown.slots.includes(id));
    const rows = listed.map((run) => editors.get(run.id) ?? row(run));
    fill(
      list,
      rows.length ? rows : el("li", { class: "hint" }, wanted ? "None matches." : "None yet."),
    );
    (document.getElementById(focused.id) ?? focused).focus({ preventScroll: true });
    find("#more-runs").hidden = found.length === listed.length;
    filter.hidden = shown.runs.length < FILTER_FROM && !wanted;
  }

  filter.oninput = draw;
  find("#more-runs").onclick = () => {
    most += PAGE;
    draw();
  };
  /** @type {(runs: Summary[], slots: string[]) => void} */
  return (runs, slots) => {
    if (JSON.stringify([runs, slots]) === JSON.stringify([shown.runs, shown.slots])) {
      for (const box of list.querySelectorAll("input")) box.checked = box.defaultChecked;
      if (list.children.length) return;
    }
    shown = { runs, slots };
    draw();
  };
}
