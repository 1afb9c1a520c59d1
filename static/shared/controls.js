/** Labelled controls, dialogs and keys. A `title` is the one sentence that says what a control does. */
import { el, icon } from "./dom.js";

/** @typedef {{value: string | number, label: string, title?: string}} Choice */

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {{title?: string, inline?: boolean}} [options]
 */
export function field(label, control, { title, inline } = {}) {
  const name = el("span", {}, label);
  return el("label", { class: inline ? "field inline" : "field", title }, name, control);
}

/** @param {Choice[]} choices */
export function options(choices) {
  return choices.map(({ value, label, title }) => el("option", { value, title }, label));
}

/**
 * @param {Choice[]} choices
 * @param {string | number} value
 * @param {(value: string) => void} onChange
 */
export function select(choices, value, onChange) {
  const menu = el("select", { onchange: () => onChange(menu.value) }, options(choices));
  menu.value = `${value}`;
  return menu;
}

/**
 * A row of buttons of which one is pressed.
 * @param {string} label
 * @param {Choice[]} choices
 * @param {string | number} value
 * @param {(value: any) => void} onChange
 */
export function segmented(label, choices, value, onChange) {
  const buttons = choices.map((choice) => {
    const onclick = () => {
      press(choice.value);
      onChange(choice.value);
    };
    return el("button", { type: "button", title: choice.title, onclick }, choice.label);
  });
  /** @param {string | number} chosen */
  function press(chosen) {
    buttons.forEach((button, i) => (button.ariaPressed = `${choices[i].value === chosen}`));
  }
  press(value);
  const group = el("div", { class: "segmented", role: "group", "aria-label": label }, buttons);
  return Object.assign(group, { press });
}

/**
 * A button that shows only an icon.
 * @param {string} name
 * @param {string} label
 * @param {Record<string, any>} attributes
 */
export function iconButton(name, label, attributes) {
  const defaults = { type: "button", class: "quiet square", "aria-label": label, title: label };
  return el("button", { ...defaults, ...attributes }, icon(name));
}

/**
 * Opens a modal dialog, which removes itself when closed.
 * @param {string} title
 * @param {...Node} content
 */
export function openDialog(title, ...content) {
  const close = iconButton("close", "Close", { title: null, onclick: () => dialog.close() });
  const dialog = el(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    el("header", {}, el("h2", {}, title), close),
    el("div", { class: "stack" }, content),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * One entry of a `.legend`.
 * @param {string} color
 * @param {string} label
 * @param {{hollow?: boolean}} [options]
 */
export function swatch(color, label, { hollow } = {}) {
  const dot = el("i", { class: hollow ? "swatch hollow" : "swatch", style: { color } });
  return el("span", {}, dot, label);
}

/**
 * The key to the diverging scale, as one entry of a `.legend`.
 * @param {string} low
 * @param {string} high
 */
export function ramp(low, high) {
  return el("span", {}, low, el("i", { class: "ramp" }), high);
}
