import { el } from "../../shared/dom.js";

/**
 * A small form that floats over the diagram, and closes on Escape or a click outside.
 * @param {string} label
 */
export function editorPopover(label) {
  const attributes = { class: "popover editor", popover: "auto", role: "dialog" };
  return document.body.appendChild(el("div", { ...attributes, "aria-label": label }));
}
