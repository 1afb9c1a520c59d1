/** Draw a picture, and see the network's answer and the gradient with respect to each pixel. */
import { api, newestOnly } from "../shared/api.js";
import { largest, onThemeChange, token } from "../shared/colors.js";
import { field, options, ramp } from "../shared/controls.js";
import { paintCells, shade, signedPalette } from "../shared/diagram/pixels.js";
import { el, fill } from "../shared/dom.js";
import { number, shorten } from "../shared/format.js";
import { attempt } from "../shared/messages.js";
import { brushSheet } from "./brush.js";
import { classBars, givesShares, paintInk } from "./figures.js";
import { drawStrokes, toPixels } from "./strokes.js";

/** @import {Live} from "../shared/live/live.js" */
/** @import {Frame} from "../shared/live/types.js" */
/** @import {Columns, Prediction} from "./types.js" */

const PAD_SIDE = 480;
const PEN_WIDTH = 0.07;
const REST_MS = 60;
/** A first drawing, so that the pad explains itself. */
const EXAMPLE = [0.3, 0.3, 0.38, 0.19, 0.52, 0.16, 0.64, 0.22, 0.67, 0.35, 0.6, 0.5, 0.45, 0.66, 0.33, 0.8, 0.52, 0.8, 0.72, 0.8]; // prettier-ignore

/** @param {Frame} frame */
export const canDraw = ({ scene: { image_shape: shape, task } }) =>
  Boolean(shape && shape[0] === shape[1]) && task === "classification";

/**
 * @param {HTMLElement} element
 * @param {Live} live
 * @returns {() => void} brings the answer up to date
 */
export function mountDigitPad(element, live) {
  /** @type {import("./brush.js").Spot[][]} */
  let strokes = [EXAMPLE.flatMap((x, i) => (i % 2 ? [] : [[x, EXAMPLE[i + 1]]]))];
  let isExample = true;
  /** @type {Frame["scene"] | undefined} */
  let scene;
  /** @type {Columns} */
  let about;

  const pad = el("canvas", { width: PAD_SIDE, height: PAD_SIDE });
  const seen = el("canvas", { class: "pixels", role: "img", "aria-label": "The input pixels" });
  const map = el("canvas", { class: "pixels", role: "img", "aria-label": "Their gradient" });
  const answer = el("div", { class: "stack" });
  const scale = el("div", { class: "legend" });
  const error = el("p", { class: "error", role: "alert" });
  const truth = el("select", { onchange: () => refresh() });

  /** @param {Frame} frame */
  async function predict(frame) {
    if (scene !== frame.scene) {
      about = await api.get(`networks/${frame.id}/columns`, { at: live.at });
      scene = frame.scene;
      const classes = about.class_names.map((name, i) => ({ value: i, label: shorten(name, 24) }));
      fill(truth, options([{ value: "", label: "the predicted one" }, ...classes]));
    }
    const shape = about.image_shape ?? [1, 1];
    const [low, high] = about.pixel_range ?? [0, 1];
    const pixels = toPixels(strokes, shape[0]);
    paintInk(seen, shape, pixels);
    if (!strokes.length) {
      paintInk(map, shape, pixels);
      fill(scale);
      return fill(answer, el("p", { class: "empty" }, "Draw on the pad."));
    }
    const oneHot = about.class_names.map((_, i) => Number(`${i}` === truth.value));
    const inputs = [pixels.map((ink) => low + ink * (high - low))];
    const body = { inputs, gradient: true, targets: truth.value ? [oneHot] : null };
    /** @type {Prediction} */
    const result = await api.post(`networks/${frame.id}/predict`, body, { query: { at: live.at } });
    const [gradient] = result.gradients ?? [];
    const [most, colors] = [largest([gradient]), signedPalette()];
    map.classList.remove("ink");
    paintCells(map, shape[1], shape[0], (cell) => colors[shade(gradient[cell], most)]);
    fill(scale, ramp(number(-most, 2), number(most, 2)));
    const verdict = el("b", { class: "verdict" }, shorten(result.classes?.[0] ?? "", 24));
    fill(answer, verdict, classBars(result, givesShares(frame.spec)));
  }

  const refresh = newestOnly(async () => {
    const frame = live.frame;
    if (frame && canDraw(frame) && element.offsetParent) await attempt(() => predict(frame), error);
  }, REST_MS);

  function redraw() {
    drawStrokes(pad, strokes, PEN_WIDTH, token("ink"));
    refresh();
  }

  const sheet = brushSheet("The pad to draw on.", (spot, starts) => {
    if (isExample) [strokes, isExample] = [[], false];
    if (starts || !strokes.length) strokes.push([]);
    strokes.at(-1)?.push(spot);
    redraw();
  });
  const onclick = () => {
    strokes = [];
    redraw();
  };
  const clear = el("button", { class: "small", title: "Wipe the pad.", onclick }, "Clear");
  const title = "The class that the loss ℓ takes to be the true one.";
  /** @type {(heading: string, ...content: (Node | string)[]) => HTMLElement} */
  const part = (heading, ...content) => el("div", {}, el("h3", {}, heading), content);
  /** @param {string} text */
  const hint = (text) => el("p", { class: "hint" }, text);
  element.classList.add("digit-pad");
  fill(
    element,
    part("You draw", el("div", { class: "pad" }, pad, sheet), clear),
    part(
      "The network sees x",
      seen,
      hint("Centred and shrunk to the size of its training pictures."),
    ),
    part("It answers f(x)", answer, error),
    part(
      "The gradient ∇x ℓ",
      map,
      scale,
      field("True class", truth, { title, inline: true }),
      hint("More ink on an orange pixel lowers the loss; on a blue one it raises it."),
    ),
  );
  live.on("moment", refresh);
  onThemeChange(redraw);
  redraw();
  return refresh;
}
