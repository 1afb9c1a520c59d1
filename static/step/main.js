/** Step through has two views: the current run, and an exercise typed by hand. */
import { segmented } from "../shared/controls.js";
import { find } from "../shared/dom.js";
import { attempt } from "../shared/messages.js";
import { place } from "../shared/place.js";
import { mountRun } from "./run.js";

const VIEWS = {
  run: mountRun,
  hand: (/** @type {HTMLElement} */ section) =>
    attempt(async () => (await import("./hand/view.js")).mountByHand(section)),
};
const mounted = new Set();

const tabs = segmented(
  "View",
  [
    { value: "run", label: "This run", title: "Follow the next step of the current network." },
    { value: "hand", label: "By hand", title: "Type a textbook exercise, or check your own sums." },
  ],
  "run",
  (view) => place.set({ view: view === "run" ? null : view }, { push: true }),
);
find("#views").append(tabs);

function show() {
  const view = place.get("view") === "hand" ? "hand" : "run";
  tabs.press(view);
  for (const part of document.querySelectorAll("[data-view]")) {
    part.toggleAttribute("hidden", part.getAttribute("data-view") !== view);
  }
  if (mounted.has(view)) return;
  mounted.add(view);
  VIEWS[view](find(`section[data-view=${view}]`));
}
place.onChange(show);
show();
