/** The bar that plays a live network: reset, play, step, speed, counters and the timeline. */
import { field, iconButton } from "../controls.js";
import { el, fill, icon, setText } from "../dom.js";
import { count, number } from "../format.js";
import { attempt } from "../messages.js";
import { restrict } from "../place.js";

/** @import {Live} from "./live.js" */

/** @type {[string, import("./types.js").Pace][]} */
const SPEEDS = [
  ["1 step/s", { steps: 1 }],
  ["5 steps/s", { steps: 5 }],
  ["1 epoch/s", { epochs: 1 }],
  ["5 epochs/s", { epochs: 5 }],
  ["30 epochs/s", { epochs: 30 }],
  ["120 epochs/s", { epochs: 120 }],
  ["600 epochs/s", { epochs: 600 }],
  ["flat out", null],
];

/** @type {Record<string, number>} Which way each key moves the timeline. */
const KEYS = { ArrowLeft: -1, ArrowDown: -1, PageDown: -1, Home: -1, ArrowRight: 1, ArrowUp: 1, PageUp: 1 };

/**
 * @param {HTMLElement} element
 * @param {Live} live
 * @param {{compact?: boolean}} [options] compact leaves out new weights, speed and the timeline
 */
export function mountTransport(element, live, { compact = false } = {}) {
  element.classList.add("transport");
  element.classList.toggle("compact", compact);
  Object.assign(element, { role: "group", ariaLabel: "Training" });
  fill(
    element,
    buttons(live, compact),
    !compact && restrict("speed", speed(live)),
    counters(live),
    scheduledRate(live),
    divergence(live),
    !compact && timeline(live),
  );
}

/**
 * @param {Live} live
 * @param {boolean} compact
 */
function buttons(live, compact) {
  /** @type {(name: string, label: string, title: string, action: () => Promise<void>) => HTMLElement} */
  const button = (name, label, title, action) =>
    iconButton(name, label, { title, onclick: () => live.id && attempt(action) });
  const play = button("play", "Play", "Train, or pause the training.", async () =>
    live.playing ? live.pause() : live.play(),
  );
  play.className = "primary play";
  live.on("state", () => {
    const label = live.playing ? "Pause" : "Play";
    if (play.ariaLabel !== label) fill(play, icon(label.toLowerCase()));
    play.ariaLabel = label;
  });
  const step = button("step", "One step", "Train on one mini-batch.", () =>
    live.step({ steps: 1 }),
  );
  const epoch = button("epoch", "One epoch", "Train once over all the training rows.", () =>
    live.step({ epochs: 1 }),
  );
  if (!compact) {
    step.append("Step");
    epoch.append("Epoch");
    step.className = epoch.className = "quiet";
  }
  const reseed = button("dice", "New weights", "Start again from new random weights.", () =>
    live.reseed(),
  );
  return el(
    "div",
    { class: "transport-buttons" },
    button("reset", "Reset", "Start again from the first weights, before any edit.", () => live.reset()),
    !compact && restrict("weights", reseed),
    play,
    step,
    epoch,
  );
}

/** @param {Live} live */
function speed(live) {
  const slider = el("input", {
    type: "range",
    max: SPEEDS.length - 1,
    "aria-label": "Speed",
    oninput: () => live.setPace(SPEEDS[slider.valueAsNumber][1]),
  });
  const reading = el("output", { "aria-hidden": "true" });
  function show() {
    const index = SPEEDS.findIndex(
      ([, pace]) => JSON.stringify(pace) === JSON.stringify(live.pace),
    );
    slider.value = `${index}`;
    reading.value = slider.ariaValueText = SPEEDS[index]?.[0] ?? "";
  }
  live.on("state", show);
  show();
  const label = field("Speed", slider, {
    inline: true,
    title: "How fast Play trains, from slow motion to flat out.",
  });
  label.classList.add("transport-speed");
  label.append(reading);
  return label;
}

/** @param {Live} live */
function counters(live) {
  const [epoch, step] = ["epoch", "step"].map((name) => el("b", { "data-count": name }, "0"));
  live.on("frame", (frame) => {
    setText(epoch, count(Math.floor(frame.epoch)));
    setText(step, count(frame.step));
  });
  return el(
    "div",
    { class: "transport-counts" },
    el("div", { class: "transport-count" }, el("span", {}, "Epoch"), epoch),
    el("div", { class: "transport-count" }, el("span", {}, "Step"), step),
  );
}

/** @param {Live} live */
function scheduledRate(live) {
  const title = "The learning rate of the next step, as the schedule has lowered it.";
  const badge = el("span", { class: "badge", title, hidden: true });
  live.on("frame", ({ learning_rate: rate, spec: { training }, divergence }) => {
    setText(badge, rate ? `Rate now ${number(rate, 2)}` : "Rate now 0: the schedule is over");
    badge.classList.toggle("warn", !rate);
    const isScheduled = training.schedule !== "constant" && training.learning_rate > 0;
    badge.toggleAttribute("hidden", !isScheduled || Boolean(divergence));
  });
  return badge;
}

/** @param {Live} live */
function divergence(live) {
  const title =
    "The numbers overflowed, so training stopped at the last step where they were finite.";
  const badge = el("span", { class: "badge bad", role: "status", title, hidden: true });
  live.on("frame", ({ divergence }) => {
    if (divergence)
      setText(badge, `Diverged at step ${count(divergence.step)}, in ${divergence.tensor}`);
    badge.toggleAttribute("hidden", !divergence);
  });
  return badge;
}

/** @param {Live} live */
function timeline(live) {
  let toward = 0;
  /** The slider has its true length only while paused. @param {number} direction */
  function grab(direction) {
    toward = direction;
    if (live.playing) live.pause();
  }
  const slider = el("input", {
    type: "range",
    max: 1,
    value: 1,
    oninput: () => {
      const isLatest = slider.value === slider.max || !live.frame?.latest_step;
      live.seek(isLatest ? null : slider.valueAsNumber, toward);
    },
    onpointerdown: () => grab(0),
    onkeydown: (/** @type {KeyboardEvent} */ { key }) => key in KEYS && grab(KEYS[key]),
  });
  const latest = el(
    "button",
    {
      type: "button",
      class: "small",
      disabled: true,
      title: "Go back to the newest step; training from an earlier one starts a new run.",
      onclick: () => live.seek(null),
    },
    "Latest",
  );
  function show() {
    latest.toggleAttribute("disabled", live.at === null);
    // While it plays the thumb rests at the end, and the slider need not be touched.
    if (!live.playing) slider.max = `${live.frame?.latest_step || 1}`;
    const value = `${live.at ?? slider.max}`;
    if (slider.value !== value) slider.value = value;
  }
  live.on("frame", show).on("state", show);
  const title = "Drag back to see any earlier step.";
  const label = restrict("timeline", field("Timeline", slider, { inline: true, title }));
  latest.hidden = label.hidden;
  return el("div", { class: "transport-timeline" }, label, latest);
}
