/** The map of the hovered unit, large, in place of the output. */
import { ramp } from "../../shared/controls.js";

import { paintCells, signedPalette } from "../../shared/diagram/pixels.js";
import { el, fill, find } from "../../shared/dom.js";
import { number } from "../../shared/format.js";

import { paintField } from "../../shared/views/plane.js";

/**
 * @param {HTMLElement} figure
 * @param {import("../../shared/live/types.js").Frame} frame
 */
export function magnify(figure, frame) {
  const { focus, scene, diagram } = frame;
  const { shades, scale = 0 } = focus?.field ?? {};
  figure.toggleAttribute("hidden", !shades);
  if (!focus || !shades) return;

  const canvas = /** @type {HTMLCanvasElement} */ (find("canvas", figure));
  const side = Math.sqrt(shades.length);
  const colors = signedPalette();
  if (scene.plane?.curve) paintField(canvas, { heights: shades }, [-140, 140]);
  else paintCells(canvas, side, side, (cell) => colors[128 + shades[cell]]);
  figure.classList.toggle("pixels", !scene.plane);

  const subjects = scene.plane
    ? [
        `Its value over ${scene.plane.names.slice(0, scene.plane.axes.length).join(" and ")}`,
        "Its deltas at the training points",
      ]
    : ["Its weights from the pixels", "The gradients of its weights"];

  fill(
    find("figcaption", figure),
    el("span", {}, subjects[diagram?.gradients ? 1 : 0]),
    ramp(number(-scale, 2), number(scale, 2)),
  );
}
