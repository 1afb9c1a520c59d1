/** Opening a TensorFlow Playground link, once its quirks have been shown. */
import { api } from "../shared/api.js";
import { el, fill } from "../shared/dom.js";
import { attempt } from "../shared/messages.js";
import { place } from "../shared/place.js";
import { notices } from "./copying.js";

export async function importPanel() {
  const placeholder = "https://playground.tensorflow.org/#activation=tanh&…";
  const input = el("input", {
    required: true,
    placeholder,
    "aria-label": "TensorFlow Playground link",
  });
  const [error, outcome] = [
    el("p", { class: "error", role: "alert" }),
    el("div", { class: "notes" }),
  ];

  async function read() {
    fill(outcome);
    const { id, sizes, notes } = await api.post("imports/tensorflow-playground", {
      url: input.value.trim(),
    });
    const href = place.link("", { run: id, at: null, sample: null });
    const open = el("a", { class: "button primary", href }, `Open the ${sizes.join("–")} network`);
    fill(outcome, notices(notes), open);
    open.focus();
  }
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(read, error);
  };
  const button = el(
    "button",
    { title: "Build the experiment, and list what differs." },
    "Read the link",
  );
  const about =
    "Paste its address to get the same points and starting weights, now with the gradients visible. The link is only read, never fetched.";
  const form = el("form", { class: "copyable", onsubmit }, input, button);
  return [el("p", { class: "hint" }, about), form, error, outcome];
}
