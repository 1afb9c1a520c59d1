/** The painting tools, out of the way until they are asked for. */
import { canPaint, mountPainting } from "../../data/paint.js";
import { find } from "../../shared/dom.js";

/**
 * @param {import("../../shared/views/plane.js").PlaneView} plane
 * @param {import("../../shared/live/live.js").Live} live
 */
export function mountPaintDrawer(plane, live) {
  const [button, drawer] = [find("#paint"), find("#paint-drawer")];
  mountPainting(find("#painting"), plane, live);
  button.addEventListener("click", () => {
    const isOpen = !drawer.toggleAttribute("hidden");
    button.ariaPressed = `${isOpen}`;
    // Opening picks the first brush up, and closing puts down whichever is held.
    const brush = drawer.querySelector(isOpen ? "[data-brush]" : "[aria-pressed=true]");
    if (brush instanceof HTMLElement) brush.click();
  });
  live.on("frame", (frame) => {
    const isUseless = button.toggleAttribute("hidden", !canPaint(frame));
    if (isUseless && !drawer.hidden) button.click();
  });
}
