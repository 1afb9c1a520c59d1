/** Drawing on an element with a pointer or with the keyboard. */
import { el, loadStyles } from "../shared/dom.js";

/** @typedef {[number, number]} Spot across and down, each from 0 to 1 */

const KEY_STEP = 0.05;
/** @type {Record<string, Spot>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEYS = "Arrow keys move the brush, Space puts it down or lifts it.";

loadStyles(import.meta.resolve("./drawing.css"));

/**
 * A transparent sheet to lay over a picture.
 * @param {string} label
 * @param {(spot: Spot, starts: boolean) => void} onDraw
 */
export function brushSheet(label, onDraw) {
  const cursor = el("i", { class: "brush-cursor" });
  const attributes = { class: "brush-sheet", role: "application", tabindex: 0 };
  const sheet = el("div", { ...attributes, "aria-label": `${label} ${KEYS}` }, cursor);
  sheet.append(el("span", { class: "brush-keys" }, KEYS));
  /** @type {Spot} */
  let spot = [0.5, 0.5];
  let down = false;

  /** @type {(x: number, y: number, isDown: boolean) => void} */
  function move(x, y, isDown) {
    spot = [Math.max(0, Math.min(1, x)), Math.max(0, Math.min(1, y))];
    Object.assign(cursor.style, { left: `${100 * spot[0]}%`, top: `${100 * spot[1]}%` });
    cursor.classList.toggle("down", isDown);
    if (isDown) onDraw(spot, !down);
    down = isDown;
  }

  /** @type {(event: PointerEvent, isDown: boolean) => void} */
  function point({ clientX, clientY }, isDown) {
    const box = sheet.getBoundingClientRect();
    move((clientX - box.left) / box.width, (clientY - box.top) / box.height, isDown);
  }

  sheet.onpointerdown = (event) => {
    if (event.button) return;
    sheet.setPointerCapture(event.pointerId);
    down = false;
    point(event, true);
  };
  sheet.onpointermove = (event) => sheet.hasPointerCapture(event.pointerId) && point(event, true);
  sheet.onlostpointercapture = sheet.onblur = () => move(...spot, false);
  sheet.onkeydown = (event) => {
    const arrow = ARROWS[event.key];
    if (!arrow && event.key !== " ") return;
    event.preventDefault();
    event.stopPropagation();
    if (arrow) move(spot[0] + KEY_STEP * arrow[0], spot[1] + KEY_STEP * arrow[1], down);
    else move(...spot, !down);
  };
  return sheet;
}
