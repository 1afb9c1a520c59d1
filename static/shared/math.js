/** Formulas, by KaTeX. Only the pages that import this module load it. */
import katex from "../vendor/katex/katex.mjs";
import { address } from "./api.js";
import { el } from "./dom.js";

document.head.append(
  el("link", { rel: "stylesheet", href: address("static/vendor/katex/katex.min.css") }),
);

/**
 * A formula as an element. `\htmlClass{forward}{…}` and `\htmlData{cell=3}{…}` are allowed.
 * @param {string} source LaTeX; pass any user's text through `texText` first
 * @param {{display?: boolean}} [options]
 */
export function tex(source, { display = false } = {}) {
  const element = el(display ? "div" : "span");
  katex.render(source, element, {
    displayMode: display,
    throwOnError: false,
    strict: "ignore",
    trust: (/** @type {{command: string}} */ { command }) =>
      ["\\htmlClass", "\\htmlData"].includes(command),
  });
  return element;
}

/** @type {Record<string, string>} */
const SPELLED = {
  "\\": "\\textbackslash{}",
  "^": "\\textasciicircum{}",
  "~": "\\textasciitilde{}",
};

/** @param {string} text a name that must stay plain text inside a formula */
export function texText(text) {
  return `\\text{${text.replace(/[\\^~{}$&#%_]/g, (mark) => SPELLED[mark] ?? `\\${mark}`)}}`;
}
