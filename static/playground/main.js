/** The Playground screen. Each part listens to the one live network. */
import { mountFindings } from "../findings/strip.js";
import { api, server } from "../shared/api.js";
import { find } from "../shared/dom.js";
import { followRun } from "../shared/live/current.js";
import { attempt } from "../shared/messages.js";
import { isRestricted, restrict } from "../shared/place.js";
import { Experiment } from "./experiment.js";
import { mountNetwork } from "./network/panel.js";
import { mountPaintDrawer } from "./output/paint-drawer.js";
import { mountOutput } from "./output/panel.js";
import { mountProgress } from "./progress.js";
import { mountSettings } from "./settings/panel.js";

const live = followRun(find("#transport"), { diagram: "weights", output: true, history: true });
const plane = mountOutput(live);
mountProgress(live);
if (!isRestricted("data")) mountPaintDrawer(plane, live);
mountFindings(restrict("findings", find("#findings")), live);

const catalogue = await attempt(() => api.get("catalogue"));
if (catalogue) {
  const experiment = new Experiment(live, catalogue);
  mountNetwork(experiment);
  mountSettings(experiment);
  live.refresh();
} else server.addEventListener("back", () => location.reload());

// The space bar plays and pauses, unless a control has the focus and wants it.
document.addEventListener("keydown", (event) => {
  if (event.key !== " " || !document.activeElement?.matches("body, main")) return;
  event.preventDefault();
  find(".transport .play").click();
});
