/** The calls that rebuild the step on screen, for a terminal or for Python. */
import { address, api } from "../shared/api.js";
import { el } from "../shared/dom.js";
import { copyButton, copyable, notices } from "./copying.js";

const LANGUAGES = { curl: "curl", python: "Python" };

/** @param {import("./main.js").Subject} subject */
export async function codePanel({ id, at, key }) {
  const server = address("").href;
  const answers = await Promise.all(
    Object.keys(LANGUAGES).map((language) =>
      api.get(`networks/${id}/code`, { at, language, server }),
    ),
  );
  const preview = el("textarea", { readonly: true, "aria-label": "The code" }, answers[0].code);
  const buttons = Object.values(LANGUAGES).map((label, i) =>
    copyButton(`Copy as ${label}`, preview, () => (preview.value = answers[i].code)),
  );
  const about =
    "These calls rebuild this step bit for bit on the same machine, with every change and hand edit on the way, and print the new run’s address.";
  const secret = key && [
    el("p", { class: "hint" }, "Run this first. Keep it to yourself: it opens all your runs."),
    copyable("Your key", `export BACKPROP_KEY=${key}`),
  ];
  if (secret) secret[1].querySelector("input")?.style.setProperty("-webkit-text-security", "disc");
  return [
    el("p", { class: "hint" }, about),
    el("div", { class: "row" }, buttons),
    preview,
    el("div", { class: "notes" }, notices(answers[0].notes)),
    ...(secret || []),
  ];
}
