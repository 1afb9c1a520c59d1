/** What is wrong with a live network, in plain words, with a button that fixes it. */
import { Feed } from "../layers/feed.js";
import { api } from "../shared/api.js";
import { el, fill, icon, loadStyles, setText } from "../shared/dom.js";
import { attempt } from "../shared/messages.js";
import { isRestricted } from "../shared/place.js";

/**
 * @typedef {{label: string, at: number | null, changes: Record<string, any>, trial: string}} Fix
 * @typedef {{name: string, title: string, evidence: string, cause: string, mend: Fix | null}} Finding
 * @typedef {{step: number, findings: Finding[]}} Findings
 */

const REST_MS = 700;
const CALM =
  "None of the usual faults shows. One that does is named here, with its cause and a fix.";
const NO_FIX = "None of the usual fixes helped in a short trial.";
/** @type {Record<string, string>} The group of controls that a teacher locks to hold a field. */
const GROUPS = {
  data: "data",
  hidden: "network",
  output: "network",
  init: "weights",
  seed: "weights",
  learning_rate: "learning_rate",
  batch_size: "batch_size",
  schedule: "more",
  l1: "penalty",
  l2: "penalty",
  backward: "backward",
};

loadStyles(import.meta.resolve("./strip.css"));

/** @param {Fix} fix */
function isLocked({ changes }) {
  const fields = Object.keys({ ...changes, ...changes.training });
  return ["findings", ...fields.map((name) => GROUPS[name])].some((it) => it && isRestricted(it));
}

/** @param {Fix} fix */
function explanation(fix) {
  if (isLocked(fix)) return "Locked by the link that you opened.";
  const weights = fix.at === null ? "new weights" : `the weights of step ${fix.at}`;
  return `Opens a new run with this change and ${weights}; the present run is kept. ${fix.trial}`;
}

/**
 * @param {HTMLElement} element
 * @param {import("../shared/live/live.js").Live} live
 * @param {(summary: any) => void} [onFixed] by default, opens the new run
 */
export function mountFindings(element, live, onFixed) {
  /** @type {Findings & {id: string}} */
  let shown = { id: "", step: 0, findings: [] };
  let chosen = "";
  let isFixing = false;
  const current = () => shown.findings.find(({ name }) => name === chosen) ?? shown.findings[0];

  // The parts stay in place while their words change, so that a click or the focus is never lost.
  const title = el("b", { role: "status", tabindex: -1 });
  const others = el("div", { class: "findings-others" });
  const evidence = el("p", {});
  const cause = el("p", { class: "muted" });
  const error = el("p", { class: "error", role: "alert" });
  const button = el("button", { type: "button", class: "primary", hidden: true, onclick: applyFix });
  const signs = el("span", { class: "findings-sign" }, icon("check"), icon("warning"));
  const strip = el(
    "div",
    { class: "findings" },
    signs,
    el("div", { class: "findings-names" }, title, others),
    el("div", { class: "findings-words" }, evidence, cause, error),
    button,
  );
  fill(element, strip);

  function draw() {
    const finding = current();
    strip.dataset.finding = finding?.name ?? "";
    setText(title, finding?.title ?? "No findings");
    setText(evidence, finding?.evidence ?? "");
    const fix = finding?.mend;
    setText(cause, finding ? `${finding.cause} ${fix ? "" : NO_FIX}`.trim() : CALM);
    if (!fix && document.activeElement === button) title.focus({ preventScroll: true });
    button.hidden = !fix;
    if (fix) {
      setText(button, fix.label);
      button.title = explanation(fix);
      button.disabled = isLocked(fix);
    }
    const rest = shown.findings.filter((other) => other !== finding);
    if (others.textContent !== rest.map((other) => other.title).join("")) {
      fill(others, rest.map(link));
    }
  }

  /** @param {Finding} finding */
  function link(finding) {
    const onclick = () => {
      chosen = finding.name;
      draw();
      (button.hidden ? title : button).focus();
    };
    const attributes = { type: "button", class: "small", title: "Show this finding too.", onclick };
    return el("button", attributes, finding.title);
  }

  async function applyFix() {
    if (isFixing) return;
    const path = `networks/${shown.id}/findings/${current().name}/mend`;
    button.classList.toggle("busy", (isFixing = true));
    const summary = await attempt(() => api.post(path, undefined, { query: { at: shown.step } }));
    button.classList.toggle("busy", (isFixing = false));
    if (!summary) return;
    if (onFixed) onFixed(summary);
    else live.open(summary.id, { playing: live.playing });
  }

  /** @type {Feed<Findings>} It lets the scores go first, and the server uses them again. */
  const feed = new Feed(live, "findings", { restMs: REST_MS, error, follows: "train" });
  feed.show(element, (answer, { id }) => {
    shown = { ...answer, id };
    draw();
  });
}
