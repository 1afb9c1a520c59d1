/** The walkthrough of a live network: the rail of stages, the diagram, and the stage beside it. */
import { ApiError, api, newestOnly } from "../../shared/api.js";
import { onThemeChange } from "../../shared/colors.js";
import { el, fill, icon, loadStyles } from "../../shared/dom.js";
import { tex } from "../../shared/math.js";
import { attempt } from "../../shared/messages.js";
import { chainRule } from "./chain.js";
import { equations } from "./equation.js";
import { PicturePane } from "./pane.js";
import { Rail } from "./rail.js";
import { DIGITS, prose } from "./text.js";
import { openZoom } from "./zoom.js";

/** @import {Live} from "../../shared/live/live.js" */
/** @import {Address, ChainRule, Choice, Manner, Walkthrough} from "../types.js" */

const REST_WHILE_TRAINING_MS = 250;

loadStyles(import.meta.resolve("./stage.css"));

/** @type {Choice} */
export const START = { stage: "x", sample: null, follow: 0, digits: DIGITS, parameter: null };
/** A choice that the server refuses, as it may once the network changes, goes back to START. */
const REFUSABLE = /** @type {const} */ (["stage", "sample", "follow", "digits"]);

/**
 * @typedef {object} Options
 * @property {boolean} [diagram]
 * @property {boolean} [rail]
 * @property {(choice: Choice) => void} [onChoice] after any change to what is shown
 * @property {(answer: Walkthrough) => void} [onAnswer] after new numbers are drawn
 */

export class StageView {
  /** @type {Walkthrough | null} */
  answer = null;
  rail = new Rail((stage) => this.show({ stage, parameter: null }));
  #drawn = "";
  #life = new AbortController();
  #panel = el("div", { class: "stage" });
  #error = el("p", { class: "error", role: "alert" });
  #spoken = el("p", { class: "visually-hidden", "aria-live": "polite" });
  #pane;
  #refresh = newestOnly(() => attempt(() => this.#load(), this.#error));

  /**
   * @param {HTMLElement} element
   * @param {Live} live
   * @param {Partial<Choice> & Options} [options]
   */
  constructor(element, live, { diagram = true, rail = true, onChoice, onAnswer, ...choice } = {}) {
    this.live = live;
    this.listeners = { onChoice, onAnswer };
    this.choice = { ...START, ...choice };
    const keys = rail ? " The ← and → keys change the stage." : "";
    this.#pane = new PicturePane(`Click a weight or a bias for its chain rule.${keys}`, {
      onParameter: (address) => this.#select(address),
      onLayer: (layer) => this.#goToLayer(layer),
    });
    const panes = el(
      "div",
      { class: "panes" },
      diagram && this.#pane.element,
      el("div", { class: "card" }, this.#error, this.#panel, this.#spoken),
    );
    element.classList.add("walkthrough");
    fill(element, rail && this.rail.element, panes);
    if (rail) element.addEventListener("keydown", (event) => this.key(event));

    live.on("moment", newestOnly(this.#refresh, REST_WHILE_TRAINING_MS)).on("state", this.#refresh);
    onThemeChange(() => {
      this.#drawn = "";
      this.#refresh();
    }, this.#life.signal);
    this.show({});
  }

  /** @param {Partial<Choice>} changes */
  show(changes) {
    this.choice = { ...this.choice, ...changes };
    this.rail.mark(this.choice.stage);
    if (Object.keys(changes).length) this.listeners.onChoice?.(this.choice);
    return this.#refresh();
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    if (event.key === "Escape" && this.choice.parameter) this.show({ parameter: null });
    else this.rail.key(event);
  }

  destroy() {
    this.#life.abort();
    this.rail.stop();
    this.#pane.destroy();
  }

  /** @param {Address} parameter */
  #select(parameter) {
    this.rail.stop();
    this.show({ parameter });
  }

  /** @param {number} layer its first stage, in the direction of the one on show */
  #goToLayer(layer) {
    const phase = this.answer?.stage.phase === "backward" ? "backward" : "forward";
    const stage = this.answer?.stages.find((it) => it.layer === layer && it.phase === phase);
    this.rail.stop();
    this.show({ stage: stage?.id ?? START.stage, parameter: null });
  }

  /** @type {(path: string, query: import("../../shared/api.js").Query) => Promise<any>} */
  #get(path, query) {
    const { id, at } = this.live;
    const { sample, follow } = this.choice;
    const about = { at, sample, follow: sample === null ? follow : null };
    return api.get(`networks/${encodeURIComponent(id)}/${path}`, { ...about, ...query });
  }

  async #load() {
    if (!this.live.id || this.#life.signal.aborted) return;
    const { stage, digits, parameter: it } = this.choice;
    try {
      const [answer, rule] = await Promise.all([
        // Beside a chain rule, the diagram holds the finished forward pass.
        this.#get("walkthrough", { stage: it ? "loss" : stage, digits }),
        it && this.#get("chain-rule", { ...it, index: it.index.join(), digits }),
      ]);
      const state = JSON.stringify([answer, rule, digits]);
      if (state !== this.#drawn) this.#draw(answer, rule, it);
      this.#drawn = state;
    } catch (error) {
      if (!(error instanceof ApiError) || error.status !== 422) throw error;
      const name = REFUSABLE.find((it) => it === error.field) ?? "parameter";
      if (this.choice[name] === START[name]) throw error;
      this.show({ [name]: START[name] });
    }
  }

  /** @type {(answer: Walkthrough, rule: ChainRule | null, selected: Address | null) => void} */
  #draw(answer, rule, selected) {
    const { stage, stages } = answer;
    const name = this.#pane.draw(answer, selected);
    const hasMoved = stage.id !== this.answer?.stage.id;
    const hadFocus = this.#panel.contains(document.activeElement);
    this.answer = answer;
    this.rail.setStages(stages);
    if (hasMoved) this.#pane.reveal((selected ?? stage).layer);

    const place = stages.findIndex(({ id }) => id === stage.id) + 1;
    const [eyebrow, title] = selected
      ? ["Chain rule", name]
      : [`${stage.phase} · stage ${place} of ${stages.length}`, stage.title];
    const heading = el("h2", { tabindex: -1 }, title);
    const onclick = () => this.show({ parameter: null });
    const back = { type: "button", class: "small", title: "Back to the stage (Esc).", onclick };
    Object.assign(this.#panel.dataset, {
      phase: selected ? "backward" : stage.phase,
      shows: selected ? "chain-rule" : stage.id,
    });
    fill(
      this.#panel,
      el(
        "header",
        {},
        el("div", {}, el("p", { class: "eyebrow" }, eyebrow), heading),
        rule && el("button", back, icon("close"), "Close"),
      ),
      rule ? chainRule(rule, this.choice.digits) : this.#stageContent(answer),
    );
    if (hadFocus) heading.focus({ preventScroll: true });
    if (this.#spoken.textContent !== title && selected)
      heading.scrollIntoView({ block: "nearest" });
    if (this.#spoken.textContent !== title) this.#spoken.textContent = title;
    this.listeners.onAnswer?.(answer);
  }

  /** @param {Walkthrough} answer */
  #stageContent({ stage, mistake }) {
    /** @type {Manner} */
    const manner = {
      digits: this.choice.digits,
      onParameter: (address) => this.#select(address),
      onPoint: this.#pane.point,
      workOut: ({ name }, row, column) => {
        const query = { stage: stage.id, tensor: name, row, column, digits: manner.digits };
        return attempt(() => this.#get("walkthrough/entry", query), this.#error);
      },
      onZoom: (tensor, row, column) => {
        this.rail.stop();
        const which = { stage: stage.id, tensor: tensor.name, digits: manner.digits };
        openZoom(tensor, [row, column], manner, (part) =>
          this.#get("walkthrough/window", { ...which, ...part }),
        );
      },
    };
    const altered =
      stage.altered &&
      el(
        "div",
        { class: "notice bad mistake" },
        el("p", {}, el("b", {}, `Planted mistake: ${mistake?.label}. `), mistake?.about),
        el("p", {}, "In place of the marked line, this run uses ", tex(stage.wrong_line)),
      );
    const notes = stage.notes.map((note) => prose(note, "notice"));
    return [prose(stage.why, "why"), altered, ...notes, equations(stage, manner)];
  }
}
