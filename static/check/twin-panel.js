/** A faulty network beside its correct twin: both losses, and how their gradients line up. */
import { api } from "../shared/api.js";
import { segmented } from "../shared/controls.js";
import { el } from "../shared/dom.js";
import { count, number } from "../shared/format.js";
import { Chart } from "../shared/views/chart.js";
import { alignmentFigure, lossFigure } from "./figures.js";
import { card } from "./parts.js";

/** @typedef {import("./types.js").Twins} Twins */

const KINDS = [
  { value: "weights", label: "Weights", title: "Compare the weight gradients." },
  { value: "biases", label: "Biases", title: "Compare the bias gradients." },
];

/** @param {Twins} twins */
function outcome(twins) {
  /** @type {(name: string, losses: (number | null)[], divergedAt: number | null) => string} */
  const fate = (name, losses, divergedAt) =>
    divergedAt === null
      ? `the ${name} twin reaches ${number(losses.at(-1))}`
      : `the ${name} twin diverges at step ${count(divergedAt)}`;
  const steps = count((twins.steps.at(-1) ?? 0) - twins.steps[0]);
  return (
    `From a loss of ${number(twins.correct_loss[0])}, in ${steps} steps ` +
    `${fate("correct", twins.correct_loss, twins.correct_diverged_at)} and ` +
    `${fate("faulty", twins.faulty_loss, twins.faulty_diverged_at)}.` +
    (twins.out_of_time ? " They were stopped there, after a few seconds." : "")
  );
}

/** @type {(twins: Twins, kind: string) => boolean} */
const differs = ({ tensors }, kind) =>
  tensors.some(
    (it) =>
      it.kind === kind &&
      [...it.cosine, ...it.size_ratio].some((v) => Math.abs((v ?? 1) - 1) > 1e-5),
  );

export class TwinPanel {
  #loss = new Chart(el("div"), "Training loss of the correct and the faulty twin");
  #cosine = new Chart(el("div"), "Cosine between the faulty and the true gradient, by layer");
  #ratio = new Chart(el("div"), "Length of the faulty gradient over the true one, by layer");
  #outcome = el("p", { class: "outcome" });
  #kinds = segmented("Which gradients", KINDS, "weights", (kind) => this.#drawAlignment(kind));
  /** @type {Twins | null} */
  #twins = null;

  constructor() {
    const note = el("p", { class: "hint" }, "1 is right.");
    this.element = el(
      "div",
      { class: "twins" },
      card("Both losses", [], this.#loss.element),
      card("Direction", [this.#kinds], this.#cosine.element),
      card("Size", [note], this.#ratio.element),
      this.#outcome,
    );
  }

  /**
   * @param {import("./types.js").Subject} subject
   * @param {object} request
   */
  async update({ path, query, signal }, request) {
    this.#outcome.textContent = "Training both twins…";
    this.#outcome.classList.add("busy");
    /** @type {Twins} */
    const twins = await api
      .post(`${path}/twins`, request, { query: { at: query.at }, signal })
      .finally(() => {
        this.#outcome.textContent = "";
        this.#outcome.classList.remove("busy");
      });
    this.#twins = twins;
    this.#outcome.textContent = outcome(twins);
    this.#loss.draw(() => lossFigure(twins));
    this.#kinds.hidden = twins.tensors.every((it) => it.kind === "weights");
    this.#drawAlignment(
      differs(twins, "biases") && !differs(twins, "weights") ? "biases" : "weights",
    );
  }

  /** @param {import("./types.js").Kind} kind */
  #drawAlignment(kind) {
    const twins = this.#twins;
    if (!twins) return;
    this.#kinds.press(kind);
    this.#cosine.draw(() => alignmentFigure(twins, "cosine", kind));
    this.#ratio.draw(() => alignmentFigure(twins, "size_ratio", kind));
  }
}
