/** The bench beside the text: training, the lesson's controls, its views, and links out. */
import { iconButton, segmented } from "../shared/controls.js";
import { el, fill, icon, setText } from "../shared/dom.js";
import { count, plural } from "../shared/format.js";
import { pageLinks } from "./links.js";
import { view } from "./views/index.js";

/** @import {Bench} from "./bench.js" */

/** @param {Bench} bench */
export function panel(bench) {
  const { controls, views } = bench.lesson;
  return el(
    "aside",
    { class: "bench", "aria-label": "The live network" },
    transport(bench),
    controls.length > 0 &&
      el(
        "div",
        { class: "bench-controls" },
        controls.map((it) => control(it, bench)),
      ),
    el(
      "div",
      { class: "bench-views", role: "group", "aria-label": "Views", tabindex: 0 },
      views.map((name) => view(name, bench)),
    ),
    pageLinks(bench),
  );
}

/** @param {Bench} bench */
function transport(bench) {
  const train = el("button", {
    class: "primary train",
    title: "Train for the lesson's number of epochs, or pause.",
    onclick: () => (bench.training ? bench.pause() : bench.train()),
  });
  bench.on("state", () => {
    const label = bench.training ? "Pause" : `Train ${plural(bench.epochs, "epoch")}`;
    if (train.textContent !== label) fill(train, icon(bench.training ? "pause" : "play"), label);
  });
  const counter = el("span", { class: "muted counter" });
  for (const { live } of bench.networks) {
    live.on("frame", () => {
      const frames = bench.networks.map((it) => it.live.frame ?? { step: 0, epoch: 0 });
      const { epoch, step } = frames.reduce((one, other) => (other.step > one.step ? other : one));
      setText(counter, `epoch ${count(Math.floor(epoch))} · step ${count(step)}`);
    });
  }
  function onclick() {
    bench.pause();
    bench.advance(1);
  }
  return el(
    "div",
    { class: "row" },
    train,
    el("button", { title: "Train on one mini-batch.", onclick }, icon("step"), "One step"),
    iconButton("reset", "Reset", {
      title: "Start again from the same weights.",
      onclick: () => bench.restart(),
    }),
    counter,
  );
}

/** @type {(control: import("./types.js").Control, bench: Bench) => HTMLElement} */
function control({ name, label, about, options, start }, bench) {
  const choices = options.map((value) => ({ value, label: value, title: about }));
  const buttons = segmented(label, choices, start, (value) => bench.choose({ [name]: value }));
  bench.on("state", () => buttons.press(`${bench.choices[name] ?? start}`));
  return el("div", { class: "field" }, el("span", {}, label), buttons);
}
