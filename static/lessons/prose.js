/** A lesson's HTML as elements, with its formulas typeset and its live numbers kept current. */
import { download, el, fill, icon, setText } from "../shared/dom.js";
import { count, texNumber } from "../shared/format.js";
import { tex } from "../shared/math.js";
import { toast } from "../shared/messages.js";

/** @import {Bench} from "./bench.js" */
/** @import {Value} from "./types.js" */

const LIVE = /\\live\{([^{}]*)\}/g;

/** @type {(value: Value) => string} A vector stands as a column. */
function asLatex(value) {
  if (value === null) return "\\text{–}";
  if (Array.isArray(value)) {
    const rows = value.map((row) => [row].flat().map(asLatex).join("&"));
    return `\\begin{bmatrix*}[r]${rows.join("\\\\")}\\end{bmatrix*}`;
  }
  const isCount = Number.isInteger(value) && Math.abs(value) < 1e6;
  const digits = isCount ? count(value || 0).replace(",", "{,}") : texNumber(value);
  return `\\htmlClass{live}{${digits}}`;
}

/** @param {Value} value */
const asCode = (value) => JSON.stringify(value).replaceAll("],", "],\n    ").replace(/,(?!\n)/g, ", ");

/**
 * Calls `draw` with the source, its live numbers written in, whenever they change.
 * @type {(bench: Bench, source: string, write: (value: Value) => string, draw: (text: string) => void) => void}
 */
function follow(bench, source, write, draw) {
  let drawn = "";
  function update() {
    const text = source.replace(LIVE, (_, formula) => write(bench.reading?.values[formula] ?? null));
    if (text !== drawn) draw((drawn = text));
  }
  update();
  if (source.search(LIVE) >= 0) bench.on("reading", update);
}

/** @param {Element} code */
function copyButton(code) {
  async function onclick() {
    const text = code.textContent ?? "";
    // A page that is served over plain HTTP to another machine has no clipboard.
    if (!navigator.clipboard) return download("lesson.txt", text);
    await navigator.clipboard.writeText(text);
    toast("Copied.", "good");
  }
  return el("button", { class: "small", title: "Copy this code.", onclick }, icon("copy"), "Copy");
}

/**
 * @param {string} html made by the server from Markdown, in which raw HTML stays text
 * @param {Bench} bench
 * @param {"div" | "span"} [tag]
 */
export function prose(html, bench, tag = "div") {
  const element = el(tag, { class: "passage" });
  element.innerHTML = html;
  for (const math of element.querySelectorAll(".math")) {
    const display = math.classList.contains("block");
    follow(bench, math.textContent ?? "", asLatex, (text) => fill(math, tex(text, { display })));
  }
  for (const code of element.querySelectorAll("pre > code")) {
    follow(bench, code.textContent ?? "", asCode, (text) => setText(code, text));
    const frame = el("div", { class: "listing" });
    const listing = /** @type {HTMLElement} */ (code.parentElement);
    listing.replaceWith(frame);
    fill(frame, listing, copyButton(code));
  }
  for (const wide of element.querySelectorAll(".math.block, pre, table")) {
    const reachable = () => wide.scrollWidth > wide.clientWidth;
    new ResizeObserver(() =>
      reachable() ? wide.setAttribute("tabindex", "0") : wide.removeAttribute("tabindex"),
    ).observe(wide);
  }
  for (const link of element.querySelectorAll("a")) {
    if (link.origin !== location.origin) continue;
    bench.on("start", () => {
      const url = new URL(link.href);
      url.searchParams.set("run", bench.live.id);
      link.href = url.href;
    });
  }
  return element;
}
