/** The view of the data as each layer sees it. */
import { ramp, swatch } from "../shared/controls.js";
import { el, fill } from "../shared/dom.js";
import { number, shorten } from "../shared/format.js";
import { Chart } from "../shared/views/chart.js";
import { Feed } from "./feed.js";
import { panelGrid, projectionFigure } from "./figures/projections.js";

/** @import {Views} from "./types.js" */

const MOST_CLASSES_NAMED = 10;

/**
 * @param {Views} views
 * @param {import("../shared/live/types.js").Scene} scene
 */
function key({ targets }, { class_names, output_names }) {
  if (targets) {
    const [low, high] = [Math.min(...targets), Math.max(...targets)].map((it) => number(it));
    return [ramp(`${shorten(output_names[0], 30)}: ${low}`, high)];
  }
  const named = class_names.slice(0, MOST_CLASSES_NAMED);
  const entries = named.map((name, i) => swatch(`var(--class-${i})`, shorten(name, 30)));
  return [
    ...entries,
    named.length < class_names.length && el("span", {}, "then the colours repeat"),
  ];
}

/**
 * @param {HTMLElement} element
 * @param {import("../shared/live/live.js").Live} live
 */
export function mountProjections(element, live) {
  const [legend, picture] = [el("div", { class: "legend" }), el("div")];
  const error = el("p", { class: "error" });
  const chart = new Chart(picture, "The training rows as each layer sees them, in two dimensions");
  element.classList.add("layer-projections");
  fill(element, picture, legend, error);

  let panels = 1;
  function fit() {
    picture.style.height = `${panelGrid(panels, element.clientWidth).height}px`;
  }
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(element);

  /** @type {Feed<Views>} */
  const feed = new Feed(live, "layers/views", { restMs: 400, error });
  feed.show(element, (views, { scene }) => {
    panels = views.layers.length;
    fit();
    fill(legend, key(views, scene));
    chart.draw(() => projectionFigure(views, scene, picture.clientWidth));
  });
}
