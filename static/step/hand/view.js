/** By hand: an exercise on the left, and its worked solution or its quiz on the right. */
import { ApiError, api, newestOnly } from "../../shared/api.js";
import { field, segmented, select } from "../../shared/controls.js";
import { download, el, fill, find, icon } from "../../shared/dom.js";
import { attempt } from "../../shared/messages.js";
import { place } from "../../shared/place.js";
import { equations } from "../stage/equation.js";
import { DIGITS, digitsMenu, prose } from "../stage/text.js";
import { ExerciseForm } from "./form.js";
import { Quiz } from "./quiz.js";

/** @import {Exercise, Preset, Solution} from "../types.js" */

const TYPING_PAUSE_MS = 250;
const OWN = "own";
const MODES = [
  { value: "solution", label: "Worked solution", title: "Every step, with its numbers." },
  { value: "quiz", label: "Quiz", title: "Write your own numbers, and see the first wrong one." },
];

/**
 * @param {Solution} solution
 * @param {number} digits
 */
function worked({ stages, credit }, digits) {
  const sections = stages.map((stage, i) =>
    el(
      "section",
      { class: "stage", "data-phase": stage.phase, "data-shows": stage.id },
      el("header", {}, el("h2", {}, el("span", {}, i + 1), stage.title)),
      prose(stage.why, "why"),
      equations(stage, { digits, everyEntry: true }),
      stage.notes.map((note) => prose(note, "notice")),
    ),
  );
  const source = credit && el("p", { class: "print-only" }, `Exercise: ${credit}.`);
  return el("div", { class: "solution" }, source, sections);
}

/**
 * The exercise that the address names. One that was typed is there in full, so it can be shared.
 * @param {Preset[]} presets
 * @returns {Exercise}
 */
function exerciseInAddress(presets) {
  const { exercise } = presets.find(({ name }) => name === place.get("preset")) ?? presets[0];
  try {
    const typed = { ...exercise, ...JSON.parse(place.get("exercise") ?? "{}") };
    return { ...typed, layers: typed.layers.map((/** @type {object} */ layer) => ({ ...layer })) };
  } catch {
    return exercise;
  }
}

/** @param {HTMLElement} section */
export async function mountByHand(section) {
  /** @type {[Preset[], any]} */
  const [presets, catalogue] = await Promise.all([
    api.get("by-hand/presets"),
    api.get("catalogue"),
  ]);
  const [sheet, credit] = [find("#sheet", section), el("p", { class: "hint" })];
  let digits = DIGITS;
  let timer = 0;
  /** @type {Solution | null} */
  let solution = null;
  /** @type {Quiz | null} */
  let quiz = null;

  const form = new ExerciseForm(exerciseInAddress(presets), catalogue, () => {
    clearTimeout(timer);
    timer = setTimeout(solve, TYPING_PAUSE_MS);
  });
  const currentPreset = () =>
    presets.find(({ exercise }) => JSON.stringify(exercise) === JSON.stringify(form.exercise));

  const solve = newestOnly(async () => {
    const preset = currentPreset();
    examples.value = preset?.name ?? OWN;
    fill(credit, preset && `${preset.credit}. ${preset.about}`);
    place.set({ preset: preset?.name, exercise: preset ? null : JSON.stringify(form.exercise) });
    try {
      solution = await api.post("by-hand/solution", form.exercise, { query: { digits } });
      form.blame(null);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      solution = null;
      form.blame(error);
    }
    draw();
  });

  // Numbers that took long to type outlive a reload, or a look at another page.
  const saveKey = () => `quiz ${JSON.stringify(form.exercise)}`;
  const savedAnswers = () => JSON.parse(sessionStorage.getItem(saveKey()) ?? "{}");
  addEventListener("pagehide", () => {
    if (quiz) sessionStorage.setItem(saveKey(), JSON.stringify(quiz.answers));
  });

  function draw() {
    const isQuiz = place.get("mode") === "quiz";
    modes.press(isQuiz ? "quiz" : "solution");
    for (const button of actions) button.disabled = !solution;
    if (!solution)
      return fill(
        sheet,
        el("p", { class: "empty" }, "Mend the marked field, and the solution appears here."),
      );
    if (!isQuiz) return fill(sheet, worked(solution, digits));
    quiz = new Quiz(solution, {
      written: quiz?.answers ?? savedAnswers(),
      published: currentPreset()?.published,
      mark: (answers) =>
        api.post("by-hand/quiz", { exercise: form.exercise, answers }, { query: { digits } }),
    });
    fill(sheet, quiz.element);
  }

  const choices = presets.map(({ name, label, about }) => ({ value: name, label, title: about }));
  const examples = select([...choices, { value: OWN, label: "Your own" }], OWN, (name) => {
    const preset = presets.find((it) => it.name === name);
    if (!preset) return find("textarea", form.element).focus();
    form.set(preset.exercise);
    quiz = null;
    solve();
  });
  const modes = segmented("Mode", MODES, "solution", (mode) => {
    place.set({ mode: mode === "quiz" ? mode : null });
    draw();
  });

  /** @type {(name: string, label: string, title: string, act: (it: Solution) => unknown) => HTMLButtonElement} */
  const action = (name, label, title, act) => {
    const onclick = () => attempt(async () => solution && act(solution));
    return el(
      "button",
      { type: "button", class: "small", title, onclick },
      name && icon(name),
      label,
    );
  };
  const actions = [
    action("", "Print", "Print the solution, or the quiz as a worksheet.", () => print()),
    action("download", "LaTeX", "Download the solution as a LaTeX document.", ({ latex }) =>
      download("backprop-by-hand.tex", latex),
    ),
    action("download", "Markdown", "Download the solution as Markdown.", ({ markdown }) =>
      download("backprop-by-hand.md", markdown),
    ),
    action(
      "play",
      "Open as a run",
      "Follow it on the diagram, and train it on.",
      async ({ spec }) => {
        const { id } = await api.post("networks", spec, { query: { draft: true } });
        location.assign(place.link("step", { run: id, at: null, sample: null }));
      },
    ),
  ];
  const precision = digitsMenu(digits, (value) => {
    digits = value;
    solve();
  });

  const example = field("Exercise", examples, { title: "Start from a published worked example." });
  fill(find("#exercise", section), example, credit, form.element);
  fill(find("#sheet-tools", section), modes, precision, el("div", { class: "row" }, actions));
  await solve();
}
