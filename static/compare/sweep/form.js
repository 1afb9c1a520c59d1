/** The form for a new sweep. Its settings and their usual values come from the server. */
import { ApiError, api } from "../../shared/api.js";
import { field, select } from "../../shared/controls.js";
import { el, fill, find, setText } from "../../shared/dom.js";
import { plural } from "../../shared/format.js";
import { currentRun } from "../../shared/live/current.js";
import { attempt } from "../../shared/messages.js";
import { isRestricted, place } from "../../shared/place.js";
import { runName } from "../words.js";

/** @import {Setting} from "../types.js" */
/** @typedef {{element: HTMLElement, values: () => (string | number)[]}} Values */

/** The teacher's group of each setting that is not a group itself. @type {Record<string, string>} */
const GROUPS = { depth: "network", activation: "network", init: "more" };

/** @param {Setting} setting @returns {Values} */
function numbers({ usual, label }) {
  const title = "The values to try, with commas or spaces between them.";
  const input = el("input", { value: usual.join(", "), "aria-label": `${label}: values`, title });
  const words = () => input.value.split(/[\s,;]+/).filter(Boolean);
  // What is no number is sent as it is, for the server to refuse in words.
  return {
    element: input,
    values: () => words().map((it) => (Number.isFinite(Number(it)) ? Number(it) : it)),
  };
}

/** @param {Setting} setting @returns {Values} */
function names({ usual, choices, label }) {
  const buttons = Object.entries(choices ?? {}).map(([value, text]) => {
    const pressed = `${usual.includes(value)}`;
    const onclick = () => (button.ariaPressed = `${button.ariaPressed !== "true"}`);
    const attributes = { type: "button", class: "small", title: "Include this, or leave it out." };
    const button = el("button", { ...attributes, value, onclick, "aria-pressed": pressed }, text);
    return button;
  });
  return {
    element: el(
      "div",
      { class: "choices", role: "group", "aria-label": `${label}: values` },
      buttons,
    ),
    values: () => buttons.filter((it) => it.ariaPressed === "true").map((it) => it.value),
  };
}

/**
 * One setting and its values.
 * @param {string} label
 * @param {Setting[]} settings
 * @param {string} first the name chosen at first; "" offers to choose none
 */
function axis(label, settings, first) {
  const choices = settings.map(({ name, label, about }) => ({ value: name, label, title: about }));
  const menu = select(
    first ? choices : [{ value: "", label: "Nothing else" }, ...choices],
    first,
    choose,
  );
  const element = el("div", { class: "axis" });
  const head = element.appendChild(
    field(label, menu, { title: "A setting to try several values of." }),
  );
  /** @type {Values | undefined} */
  let chosen;
  /** @param {string} name */
  function choose(name) {
    const setting = settings.find((it) => it.name === name);
    chosen = setting && (setting.choices ? names : numbers)(setting);
    while (head.nextSibling) head.nextSibling.remove();
    if (chosen) element.append(chosen.element, el("p", { class: "hint" }, setting?.about));
  }
  choose(first);
  return {
    element,
    entries: () => (chosen ? [{ name: menu.value, values: chosen.values() }] : []),
  };
}

export async function mountForm() {
  const [all, run] = await Promise.all([api.get("sweep-settings"), currentRun()]);
  const settings = /** @type {Setting[]} */ (all).filter(
    ({ name }) => !isRestricted(GROUPS[name] ?? name),
  );
  if (!settings.length) {
    return fill(
      find("#plan"),
      el("p", { class: "hint" }, "The link that you opened locks all that a sweep could vary."),
    );
  }
  const { spec } = await api.get(`networks/${run.id}`, { at: place.at });
  const link = el("a", { href: place.link("") }, runName(run));
  fill(find("#base"), "All other settings are those of ", link, ". Each seed draws new weights.");

  const form = /** @type {HTMLFormElement} */ (find("#plan"));
  const axes = [axis("Vary", settings, settings[0].name), axis("And also", settings, "")];
  fill(
    find("#axes"),
    axes.map(({ element }) => element),
  );
  const varied = () => axes.flatMap(({ entries }) => entries());

  function countRuns() {
    const runs = varied().reduce(
      (product, { values }) => product * values.length,
      form.seeds.valueAsNumber,
    );
    setText(find("#start span"), runs > 0 ? `Start ${plural(runs, "run")}` : "Start");
  }
  for (const type of ["input", "change", "click"]) form.addEventListener(type, countRuns);
  countRuns();

  async function start() {
    const vary = Object.fromEntries(varied().map(({ name, values }) => [name, values]));
    if (Object.keys(vary).length < varied().length)
      throw new ApiError("Choose two different settings.", 422);
    if (varied().some(({ values }) => !values.length))
      throw new ApiError("Choose at least one value.", 422);
    const [seeds, epochs] = [form.seeds.valueAsNumber, form.epochs.valueAsNumber];
    const { id } = await api.post("sweeps", {
      spec: { ...spec, parameters: null },
      vary,
      seeds,
      epochs,
    });
    place.set({ sweep: id, cell: null }, { push: true });
  }
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(start, find("#plan-error"));
  };
  find("#start").removeAttribute("disabled"); // Any sooner, it would submit the form as a page.
}
