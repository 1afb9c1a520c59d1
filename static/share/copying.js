/** Text to take away, and notes about it. */
import { el, fill, icon } from "../shared/dom.js";

const CONFIRM_MS = 1800;

/**
 * @param {string} label
 * @param {HTMLInputElement | HTMLTextAreaElement} source
 * @param {() => Promise<unknown> | unknown} [prepare] puts the text into `source` first
 */
export function copyButton(label, source, prepare) {
  const rest = () => fill(button, icon("copy"), label);
  async function onclick() {
    await prepare?.();
    // A class's server is plain HTTP, where browsers have no `navigator.clipboard`.
    source.select();
    const isCopied = document.execCommand("copy");
    if (!isCopied) return fill(button, "Selected: press Ctrl+C");
    source.setSelectionRange(0, 0);
    button.focus();
    fill(button, icon("check"), "Copied");
    setTimeout(rest, CONFIRM_MS);
  }
  const button = el("button", { type: "button", onclick, "aria-live": "polite" });
  button.title = "Put it on the clipboard.";
  rest();
  return button;
}

/**
 * One line of text beside its Copy button.
 * @param {string} label
 * @param {string} [value]
 */
export function copyable(label, value) {
  const input = el("input", { readonly: true, value, "aria-label": label });
  const button = copyButton("Copy", input);
  return Object.assign(el("div", { class: "copyable" }, input, button), { input, button });
}

/** @param {string[]} notes */
export const notices = (notes) => notes.map((note) => el("p", { class: "notice" }, note));
