/** The Check page: four views of the current run. */
import { delay, newestOnly } from "../shared/api.js";
import { field, segmented } from "../shared/controls.js";
import { el, fill, find } from "../shared/dom.js";
import { followRun } from "../shared/live/current.js";
import { attempt } from "../shared/messages.js";
import { numberInput } from "../shared/numbers.js";
import { place } from "../shared/place.js";
import { shapeOf } from "./parts.js";
import { challengeView } from "./views/challenge.js";
import { gradientView } from "./views/gradient.js";
import { ownView } from "./views/own.js";
import { twinView } from "./views/twin.js";

const REST_WHILE_TRAINING_MS = 700;

/** @type {Record<string, import("./types.js").ViewEntry>} */
const VIEWS = {
  gradient: {
    label: "Gradient check",
    title: "Compare the backward pass with finite differences.",
    create: gradientView,
    follows: true,
    samples: true,
  },
  own: {
    label: "Your gradients",
    title: "Paste the gradients that your own code gives, and have its mistake named.",
    create: ownView,
    samples: true,
  },
  twin: {
    label: "Plant a mistake",
    title: "Train a faulty network beside its correct twin.",
    create: twinView,
  },
  challenge: {
    label: "Challenge",
    title: "Find a hidden mistake from the evidence.",
    create: challengeView,
  },
};

const live = followRun(find("#transport"), {});
const stage = find("#check-view");
/** @type {Record<string, import("./types.js").View>} */
const created = {};
/** @type {import("../shared/live/types.js").Frame | null} */
let frame = null;
let asking = new AbortController();
let shownPlace = "";
let isBehind = false;

const viewName = () => Object.keys(VIEWS).find((it) => it === place.get("view")) ?? "gradient";

const tabs = segmented(
  "What to check",
  Object.entries(VIEWS).map(([value, { label, title }]) => ({ value, label, title })),
  viewName(),
  // A mistake belongs to the view in which it was chosen.
  (view) => view === viewName() || place.set({ view, mistake: null }, { push: true }),
);
const network = el("p", { class: "hint network" });
const sample = numberInput(
  { min: 0, whole: true, optional: true },
  el("input", { placeholder: "next batch" }),
);
sample.addEventListener("change", () => sample.validity.valid && place.set({ sample: sample.read() }));
const sampleField = field("Sample", sample, {
  inline: true,
  title: "One training row's loss alone; leave it empty for the next mini-batch.",
});
fill(find("#check-bar"), tabs, network, sampleField);

const update = newestOnly(async () => {
  if (!frame) return;
  const name = viewName();
  const view = (created[name] ??= VIEWS[name].create(live));
  if (stage.firstChild !== view.element) {
    // The control that asked for this view is about to go.
    if (stage.contains(document.activeElement)) find("#check-bar [aria-pressed=true]").focus();
    fill(stage, view.element);
  }
  isBehind = live.playing && !VIEWS[name].follows;
  stage.classList.toggle("behind", isBehind);
  view.element.inert = isBehind;
  if (isBehind) return;

  asking = new AbortController();
  const query = { at: frame.step, sample: VIEWS[name].samples ? place.sample : null };
  const subject = { frame, path: `networks/${frame.id}`, query, signal: asking.signal };
  stage.ariaBusy = `${!live.playing}`;
  const shown = await attempt(() => view.update(subject).then(() => true), find("#check-error"));
  stage.classList.toggle("failed", !shown && !subject.signal.aborted);
  stage.ariaBusy = "false";
  if (live.playing) await delay(REST_WHILE_TRAINING_MS);
});

function showPlace() {
  // The run and its step arrive as frames.
  const own = [...new URLSearchParams(location.search)].filter(
    ([it]) => !["run", "at"].includes(it),
  );
  if (`?${own}` === shownPlace) return;
  shownPlace = `?${own}`;
  tabs.press(viewName());
  sample.show(place.sample);
  sampleField.hidden = !VIEWS[viewName()].samples;
  asking.abort();
  update();
}

live.on("moment", (next) => {
  frame = next;
  const { hidden, output, loss } = next.spec;
  const kinds = new Set(hidden.map((/** @type {any} */ it) => it.kind ?? it.activation));
  network.textContent = [shapeOf(next), ...kinds, output, loss].join(" · ").replaceAll("_", " ");
  sample.bounds.max = next.scene.train_rows - 1;
  update();
});
live.on("state", () => isBehind && !live.playing && update());
place.onChange(showPlace);
showPlace();
