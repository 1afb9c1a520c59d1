/** A mistake is hidden. The page holds only the challenge's number; the server knows the rest. */
import { api } from "../../shared/api.js";
import { el, fill, icon } from "../../shared/dom.js";
import { attempt } from "../../shared/messages.js";
import { place } from "../../shared/place.js";
import { CheckPanel } from "../check-panel.js";
import { card, mistakeAccount, verdict } from "../parts.js";
import { TwinPanel } from "../twin-panel.js";

/** @typedef {import("../types.js").Mistake} Mistake */

const MOST_CHALLENGES = 1e6;
const ADVICE =
  "Start at the output layer and work back to the first wrong tensor. Is it the weights, the " +
  "biases or both? Points on a straight line mean a wrong factor; a cloud means a wrong term.";

const newChallenge = () => Math.floor(Math.random() * MOST_CHALLENGES);

/** @returns {import("../types.js").View} */
export function challengeView() {
  const [check, twins] = [new CheckPanel(), new TwinPanel()];
  const list = el("div", { class: "choices", role: "group", "aria-label": "Your guess" });
  const feedback = el("p", { class: "hint", role: "status" });
  const result = el("div", { class: "stack", role: "status" });
  const giveUp = el("button", { title: "Give up, and see the mistake." }, "Show me");
  const another = el(
    "button",
    {
      class: "primary",
      title: "Hide another mistake.",
      onclick: () => place.set({ challenge: newChallenge() }, { push: true }),
    },
    icon("dice"),
    "Another",
  );
  const sidebar = card(
    "Which is it?",
    [],
    el("div", { class: "stack" }, list, feedback, el("div", { class: "row" }, giveUp, another)),
  );
  const evidence = el(
    "div",
    { class: "stack" },
    el("section", { class: "card" }, result),
    check.element,
    twins.element,
  );

  return {
    element: el("div", { class: "with-sidebar" }, sidebar, evidence),
    async update(subject) {
      if (!/^\d{1,9}$/.test(place.get("challenge") ?? ""))
        return place.set({ challenge: newChallenge() });
      const challenge = Number(place.get("challenge"));
      const { path, query } = subject;

      /** @type {(guess?: Mistake, button?: HTMLElement) => Promise<void>} */
      async function submit(guess, button) {
        const { right, mistake } = await api.post(
          `${path}/guess`,
          { challenge, backward: guess?.name },
          { query },
        );
        button?.classList.add(right ? "found" : "ruled-out");
        feedback.textContent = mistake ? "" : `Not “${guess?.label}”: that gives other numbers.`;
        if (!mistake) return;
        const tie =
          right && mistake.name !== guess?.name
            ? ["Yours gives the same numbers as this one."]
            : [];
        fill(
          result,
          right && verdict("good", "You found it", tie),
          mistakeAccount(mistake, "Planted"),
        );
        result.scrollIntoView({ block: "nearest" });
      }

      /** @type {Mistake[]} */
      const mistakes = await api.get(`${path}/mistakes`, { at: query.at });
      const buttons = mistakes
        .filter((it) => !it.cannot_show)
        .map((it) => {
          const button = el("button", { class: "quiet", title: it.about }, it.label);
          button.onclick = () => attempt(() => submit(it, button));
          return button;
        });
      fill(list, buttons);
      fill(result, verdict("warn", "One mistake is hidden in this backward pass", [ADVICE]));
      feedback.textContent = "";
      giveUp.onclick = () => attempt(submit);
      await check.update(subject, { challenge });
      await twins.update(subject, { challenge });
    },
  };
}
