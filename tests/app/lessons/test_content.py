"""Every built-in lesson's experiments are run, and its claims asserted."""

import pytest

from backprop_playground.app.lessons.blocks import Goal, Predict, Try
from backprop_playground.app.lessons.lesson import read_lesson
from backprop_playground.app.lessons.library import BUILT_IN, load
from backprop_playground.app.lessons.rehearsal import faults

FILES = sorted(BUILT_IN.glob("*.md"))
each_lesson = pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)


@each_lesson
def test_claims_hold_and_goals_are_met_by_their_solutions_but_not_at_the_start(path):
    assert list(faults(load(path))) == []


@each_lesson
def test_there_is_something_to_predict_to_try_to_reach_and_to_verify(path):
    lesson = load(path)
    assert {Predict, Try, Goal} <= set(map(type, lesson.shown))
    assert lesson.claims
    assert lesson.live_formulas


@pytest.mark.parametrize(
    ("right", "wrong", "fault"),
    [
        ("same(loss, -log(f[y]))", "same(loss, log(f[y]))", "“same(loss, log(f[y]))” is false"),
        ('when = "train_cost < 0.1"', 'when = "train_cost < 9"', "met before anything is done"),
        ("train = true, steps = 280", "steps = 1", "its solution does not meet it"),
    ],
)
def test_a_rehearsal_catches_what_is_untrue(right, wrong, fault):
    source = FILES[0].read_text(encoding="utf-8").replace(right, wrong)
    [found] = faults(read_lesson("altered.md", source))
    assert fault in found
