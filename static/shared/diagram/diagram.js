/** The network as a picture on a canvas, for pointer and keyboard. See types.d.ts for its input. */
import { onThemeChange } from "../colors.js";
import { el, fill } from "../dom.js";
import { number } from "../format.js";
import { hideTooltip, showTooltip } from "../messages.js";
import { boundsOf, layOut, targetAt } from "./layout.js";
import { exists, isFlowing, paint } from "./paint.js";

/** @import {Layout, Options, Picture, Target} from "./types.js" */

const KEYS =
  "Arrow keys move between units, W goes through a unit's bias and weights, Enter opens one.";
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/**
 * "Weight from x₁ to unit 2 of layer 1". People count units from 1.
 * @param {Picture} picture
 * @param {Target} target
 */
export function nameOf({ columns }, { kind, layer, unit, source = 0 }) {
  /** @type {(k: number, i: number) => string} */
  const name = (k, i) =>
    k ? `unit ${i + 1} of layer ${k}` : (columns[0].names?.[i] ?? `input ${i + 1}`);
  if (kind === "weight") return `Weight from ${name(layer - 1, source)} to ${name(layer, unit)}`;
  if (kind === "bias") return `Bias of ${name(layer, unit)}`;
  return layer ? `Unit ${unit + 1} of layer ${layer}` : `Input ${name(0, unit)}`;
}

/**
 * @param {Target | null} one
 * @param {Target | null} other
 */
export function isSame(one, other) {
  const keys = /** @type {const} */ (["kind", "layer", "unit", "source"]);
  return keys.every((key) => (one?.[key] ?? 0) === (other?.[key] ?? 0));
}

export class Diagram {
  /** @type {Picture | null} */
  picture = null;
  /** @type {Target | null} */
  hovered = null;
  /** @type {Layout | null} */
  #layout = null;
  #shape = "";
  #room = { width: 0, height: 0 };
  #animation = 0;
  #life = new AbortController();
  #heads = el("div");
  #spoken = el("span", { class: "visually-hidden", "aria-live": "polite" });

  /**
   * @param {HTMLElement} element its height comes from CSS: `--height`, or your own rule
   * @param {Options} [options]
   */
  constructor(element, options = {}) {
    this.options = options;
    this.canvas = el("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label": `${options.label ?? "Network diagram"}. ${KEYS}`,
      onpointermove: (/** @type {PointerEvent} */ event) => this.#hover(this.#under(event)),
      onpointerleave: () => this.#hover(null),
      onblur: () => this.#hover(null),
      // A click must not take the focus, or the page's own arrow keys would stop working.
      onmousedown: (/** @type {Event} */ event) => event.preventDefault(),
      onclick: (/** @type {MouseEvent} */ event) => this.#select(this.#under(event)),
      onkeydown: (/** @type {KeyboardEvent} */ event) => this.#key(event),
    });
    element.classList.add("diagram");
    fill(element, this.canvas, this.#heads, this.#spoken);
    const size = new ResizeObserver(([{ contentRect }]) => {
      this.#room = { width: Math.floor(contentRect.width), height: Math.floor(contentRect.height) };
      // Not at once: a new scroll bar would resize the element inside its own observer.
      requestAnimationFrame(() => this.#render());
    });
    size.observe(element);
    this.#life.signal.addEventListener("abort", () => size.disconnect());
    onThemeChange(() => this.#render(), this.#life.signal);
  }

  /** @param {Picture} picture */
  draw(picture) {
    this.picture = picture;
    this.#render();
    this.#explain();
  }

  /** @param {Target} target where it is in the window */
  anchorOf(target) {
    const { x, y } = this.canvas.getBoundingClientRect();
    const box = this.#layout ? boundsOf(this.#layout, target) : new DOMRect();
    return new DOMRect(x + box.x, y + box.y, box.width, box.height);
  }

  destroy() {
    this.#life.abort();
    this.picture = null;
  }

  #render() {
    const { picture } = this;
    cancelAnimationFrame(this.#animation);
    if (!picture || !this.#room.width) return;
    const layout = this.#arrange(picture);
    const pen = /** @type {CanvasRenderingContext2D} */ (
      this.canvas.getContext("2d", { alpha: false })
    );
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    paint(pen, layout, picture, this.hovered);
    if (isFlowing(picture) && !stillness.matches) {
      this.#animation = requestAnimationFrame(() => this.#render());
    }
  }

  /** @param {Picture} picture */
  #arrange(picture) {
    const { columns, numbers } = picture;
    const outline = columns.map(({ units, title, subtitle, names, bars }) => [
      bars?.[0].length,
      units,
      title,
      subtitle,
      names?.slice(0, 16),
    ]);
    const shape = JSON.stringify([outline, numbers, this.#room, devicePixelRatio]);
    if (this.#layout && shape === this.#shape) return this.#layout;

    const titled = columns.some(({ title }) => title);
    const layout = layOut(picture, {
      ...this.#room,
      top: this.options.headHeight ?? (titled ? 38 : 6),
    });
    [this.#layout, this.#shape] = [layout, shape];
    if (this.hovered && !exists(layout, this.hovered)) this.#hover(null);
    for (const side of /** @type {const} */ (["width", "height"])) {
      this.canvas[side] = Math.round(layout[side] * devicePixelRatio);
      this.canvas.style[side] = `${layout[side]}px`;
    }
    const focused = this.#heads.querySelector(":focus")?.id;
    const heads = columns.map(({ title, subtitle }, k) => {
      const standard = layout.gap < 60 ? [el("b", {}, k || "x")] : [el("b", {}, title), subtitle];
      const content = this.options.head?.(k, layout.gap) ?? (titled && standard);
      return el(
        "div",
        { class: "diagram-head", style: { left: `${layout.slots[k].x}px` } },
        content,
      );
    });
    fill(this.#heads, heads);
    if (focused) document.getElementById(focused)?.focus();
    return layout;
  }

  /** @param {MouseEvent} event */
  #under({ offsetX: x, offsetY: y }) {
    return this.#layout && this.picture && targetAt(this.#layout, this.picture, { x, y });
  }

  /** @param {Target | null} target */
  #hover(target) {
    if (isSame(target, this.hovered)) return;
    this.hovered = target;
    this.canvas.style.cursor = target && this.options.onSelect ? "pointer" : "";
    this.options.onHover?.(target);
    this.#render();
    if (target) this.#explain();
    else hideTooltip();
  }

  #explain() {
    const text = this.hovered && this.#describe(this.hovered);
    if (this.hovered && text) showTooltip(text, this.anchorOf(this.hovered));
  }

  /** @param {Target} target */
  #describe(target) {
    if (this.options.describe) return this.options.describe(target);
    const picture = /** @type {Picture} */ (this.picture);
    const { kind, layer, unit, source = 0 } = target;
    const { values, biases } = picture.columns[layer];
    const matrix = picture.edges[layer - 1];
    const isWhole =
      matrix?.length === picture.columns[layer].units &&
      matrix[0].length === picture.columns[layer - 1].units;
    const weight = isWhole ? matrix[unit][source] : undefined;
    const value = { unit: values?.[unit], bias: biases?.[unit], weight }[kind];
    return nameOf(picture, target) + (value === undefined ? "" : `\n${number(value, 4)}`);
  }

  /** @param {Target | null} target */
  #select(target) {
    if (target) this.options.onSelect?.(target, this.anchorOf(target));
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const target = this.picture && moved(this.picture, this.hovered, event.key);
    if (!target && event.key !== "Enter") return;
    event.preventDefault();
    event.stopPropagation();
    if (!target) return this.#select(this.hovered);
    this.#heads.children[target.layer].scrollIntoView({ block: "nearest", inline: "center" });
    this.#hover(target);
    this.#explain();
    this.#spoken.textContent = this.#describe(target);
  }
}

/**
 * Where a key leads, or null if it is not one of the diagram's.
 * @param {Picture} picture
 * @param {Target | null} from
 * @param {string} key
 * @returns {Target | null}
 */
function moved({ columns }, from, key) {
  const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[key];
  if (!move && key.toLowerCase() !== "w") return null;
  if (!from) return { kind: "unit", layer: 1, unit: 0 };
  if (move) {
    const layer = Math.max(0, Math.min(columns.length - 1, from.layer + move[0]));
    return {
      kind: "unit",
      layer,
      unit: Math.max(0, Math.min(columns[layer].units - 1, from.unit + move[1])),
    };
  }
  const { kind, layer, unit, source = -1 } = from;
  if (kind === "unit" && columns[layer].biases) return { kind: "bias", layer, unit };
  const more = layer > 0 && source + 1 < columns[layer - 1].units;
  return more ? { kind: "weight", layer, unit, source: source + 1 } : { kind: "unit", layer, unit };
}
