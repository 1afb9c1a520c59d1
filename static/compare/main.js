/** Compare: runs side by side, and sweeps. A view loads when it is first shown. */
import { segmented } from "../shared/controls.js";
import { fill, find, setText } from "../shared/dom.js";
import { attempt } from "../shared/messages.js";
import { place } from "../shared/place.js";

const VIEWS = [
  {
    value: "runs",
    label: "Runs",
    title: "Put the runs that you have trained side by side.",
    mount: async () => (await import("./runs/view.js")).mountRuns(),
  },
  {
    value: "sweep",
    label: "Sweep",
    title: "Train a grid of settings from several seeds.",
    mount: async () => (await import("./sweep/view.js")).mountSweep(),
  },
];

const mounted = new Set();
const tabs = segmented("View", VIEWS, "runs", (view) => place.set({ view }, { push: true }));
fill(find("#views"), tabs);

function show() {
  const shown = VIEWS.find(({ value }) => value === place.get("view")) ?? VIEWS[0];
  tabs.press(shown.value);
  setText(find("#about"), shown.title);
  for (const view of VIEWS) find(`#${view.value}`).hidden = view !== shown;
  if (mounted.has(shown)) return;
  mounted.add(shown);
  attempt(shown.mount);
}
place.onChange(show);
show();
