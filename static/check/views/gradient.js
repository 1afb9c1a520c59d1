/** The gradient check of the run's own backward pass, or of one with a mistake in it. */
import { api } from "../../shared/api.js";
import { field, options, select } from "../../shared/controls.js";
import { el, fill } from "../../shared/dom.js";
import { place, restrict } from "../../shared/place.js";
import { CheckPanel } from "../check-panel.js";

const EPSILONS = [
  { value: "", label: "chosen for each probe" },
  ...[1, 2, 3, 5, 7, 9, 11, 13].map((power) => ({ value: `1e-${power}`, label: `1e−${power}` })),
];

/** @returns {import("../types.js").View} */
export function gradientView() {
  const panel = new CheckPanel();
  const backward = select([], "", (mistake) => place.set({ mistake: mistake || null }));
  const epsilon = select(EPSILONS, "", (value) => place.set({ epsilon: value || null }));
  const controls = el(
    "div",
    { class: "row" },
    restrict(
      "backward",
      field("Backward pass", backward, {
        title: "Check the run's own pass, or see how a mistake would look.",
      }),
    ),
    field("ε", epsilon, {
      title: "How far each parameter is nudged; a poor choice fails a right pass.",
    }),
  );
  const top = el("section", { class: "card verdict-card" }, panel.verdict, controls);

  return {
    element: el("div", { class: "stack" }, top, panel.element),
    async update(subject) {
      /** @type {import("../types.js").Mistake[]} */
      const mistakes = await api.get(`${subject.path}/mistakes`, { at: subject.query.at });
      const planted = mistakes.find((it) => it.name === subject.frame.spec.training.backward);
      const chosen = mistakes.find((it) => it.name === place.get("mistake") && !it.cannot_show);
      const choices = options([
        { value: "", label: `This run's: ${planted?.label ?? "exact"}` },
        ...mistakes.flatMap((it) =>
          it.cannot_show ? [] : [{ value: it.name, label: it.label, title: it.about }],
        ),
      ]);
      // An open menu would close if it were refilled on every frame.
      if (choices.map((it) => it.text).join("") !== backward.textContent) fill(backward, choices);
      backward.value = chosen?.name ?? "";
      epsilon.value = EPSILONS.find((it) => it.value === place.get("epsilon"))?.value ?? "";
      await panel.update(subject, { backward: chosen?.name }, Number(epsilon.value) || null);
    },
  };
}
