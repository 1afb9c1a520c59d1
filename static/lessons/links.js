/** Links that open a lesson's network on another page. */
import { api } from "../shared/api.js";
import { options } from "../shared/controls.js";
import { el } from "../shared/dom.js";
import { attempt } from "../shared/messages.js";
import { place } from "../shared/place.js";

/** @import {Live} from "../shared/live/live.js" */
/** @import {Bench} from "./bench.js" */

const PAGES = { Playground: "", "Step through": "step", Layers: "layers", Check: "check" };

/**
 * A click opens a copy: unlike the lesson's own network, that is kept once it is trained.
 * @type {(link: HTMLAnchorElement, bench: Bench, network: () => Live) => void}
 */
export function carryNetwork(link, bench, network) {
  /** @param {string} run */
  function addressFor(run) {
    const url = new URL(link.href);
    url.searchParams.set("run", run);
    url.searchParams.set("sample", `${bench.reading?.sample ?? ""}`);
    if (!url.searchParams.get("sample")) url.searchParams.delete("sample");
    return url.href;
  }
  link.addEventListener("pointerdown", () => (link.href = addressFor(network().id)));
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    attempt(async () => {
      const copy = await api.post(`networks/${network().id}/fork`, {}, { query: { draft: true } });
      location.assign(addressFor(copy.id));
    });
  });
}

/** @param {Bench} bench */
export function pageLinks(bench) {
  const choices = bench.networks.map(({ label }, value) => ({ value, label }));
  const about = { "aria-label": "Network to open", title: "Which network the links open." };
  const which = el("select", about, options(choices));
  const links = Object.entries(PAGES).map(([label, page]) => {
    const link = el("a", { href: place.link(page, { at: null }) }, label);
    carryNetwork(link, bench, () => bench.networks[which.selectedIndex].live);
    return link;
  });
  const subject = choices.length > 1 ? ["Open", which, "in"] : ["Open in"];
  return el("div", { class: "row hint bench-links" }, subject, links);
}
