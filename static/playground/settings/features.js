/** The inputs that can be computed from a point, as buttons that stay pressed. */
import { el, fill, find } from "../../shared/dom.js";
import { restrict } from "../../shared/place.js";

/** @param {import("../experiment.js").Experiment} experiment */
export function mountFeatures(experiment) {
  const section = find("#feature-settings");
  const errors = el("p", { class: "error", role: "alert" });
  /** @type {{name: string, label: string, about: string, columns_needed: number}[]} */
  const features = experiment.catalogue.features;

  /** @param {string} toggled */
  function toggle(toggled) {
    experiment.rebuild((spec) => {
      const names = features.map(({ name }) => name);
      spec.data.features = names.filter(
        (name) => spec.data.features.includes(name) !== (name === toggled),
      );
      spec.parameters = null;
    }, errors);
  }
  const buttons = features.map(({ name, label, about }) =>
    el(
      "button",
      { type: "button", class: "small", title: about, onclick: () => toggle(name) },
      label,
    ),
  );
  fill(find("#features"), buttons);
  section.append(errors);

  experiment.onSpec(({ data }, { column_names }) => {
    section.hidden = !data.features;
    features.forEach(({ name, columns_needed }, i) => {
      const isUsed = Boolean(data.features?.includes(name));
      buttons[i].ariaPressed = `${isUsed}`;
      buttons[i].hidden = columns_needed > column_names.length;
      buttons[i].disabled = isUsed && data.features.length === 1;
    });
    restrict("features", section);
  });
}
