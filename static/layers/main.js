/** The Layers page. */
import { mountFindings } from "../findings/strip.js";
import { el, find } from "../shared/dom.js";
import { followRun } from "../shared/live/current.js";
import { place, restrict } from "../shared/place.js";
import { mountLine, mountSurface } from "./landscape.js";
import { mountProjections } from "./projections.js";
import { ROWS, mountRow } from "./rows.js";

const DEEP_LAYERS = 9;

const live = followRun(find("#transport"), {});
live.on("frame", ({ scene }) => {
  find("#layers").classList.toggle("deep", scene.sizes.length > DEEP_LAYERS);
});

// The rows come first, so that their answer is the first to be asked for.
for (const name of Object.keys(ROWS)) {
  const row = el("div", { id: name });
  find("#rows").append(row);
  mountRow(row, live, name, (weight) => {
    pick(weight);
    find("#loss-surface").scrollIntoView({ block: "nearest" });
  });
}

mountFindings(restrict("findings", find("#findings")), live);
mountProjections(find("#projections"), live);
mountLine(find("#loss-line"), live);
const pick = mountSurface(find("#loss-surface"), live, {
  x: place.get("x"),
  y: place.get("y"),
  onChoose: (axes) => place.set(axes),
});
