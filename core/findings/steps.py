"""Faults in the steps: too long, too short, or in the wrong direction."""

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.findings.case import Case
from backprop_playground.core.findings.finding import Mend, Sighting, figure, rounded
from backprop_playground.core.findings.layers import exploding_gradients
from backprop_playground.core.findings.trial import Trial
from backprop_playground.core.network.backward import EXACT
from backprop_playground.core.network.mistakes import MISTAKES
from backprop_playground.core.runs.setup import with_defaults
from backprop_playground.core.spec import Spec, Training

HEADROOM = 50  # a rate is too low only if one this many times higher is better still


def divergence(case: Case) -> Sighting | None:
    failure, origin = case.run.divergence, case.origin
    if not failure or failure.step != case.moment.step + 1:
        return None
    if root := planted_mistake(case) or exploding_gradients(origin):
        cause, mend = root.cause, root.mend
    else:
        rate = case.spec.training.learning_rate
        cause = (
            f"At a learning rate of {figure(rate)} each step overshoots by more than the one "
            "before, until the numbers no longer fit."
        )
        mend = from_the_origin(case, rate)
    return Sighting(
        evidence=f"Step {failure.step:,} overflowed, first in {failure.tensor}. The loss had gone "
        f"from {figure(origin.loss)} to {figure(case.loss)}.",
        numbers={"step": failure.step, "first_loss": origin.loss, "last_loss": case.loss},
        cause=cause,
        mend=mend,
    )


def learning_rate_too_high(case: Case) -> Sighting | None:
    moment, guessing = case.moment, case.guessing_loss
    rate, setting = float(moment.learning_rates()[0]), case.spec.training.learning_rate
    losses = recent_losses(case)
    rises = np.diff(losses) > np.maximum(0.3 * losses[:-1], 0.05 * guessing)
    jumps = np.count_nonzero(rises) >= 3
    # Without a symptom, a run is spared the cost of a trial.
    worse = (np.diff(losses) > 0.02 * guessing).any() or case.loss > case.origin.loss
    if not (moment.step and rate and worse) or np.median(losses[-5:]) < 0.1 * guessing:
        return None
    trial, lower = Trial(moment), rounded(rate / 10)
    if not trial.loss(lower) < case.loss:
        lower = trial.lowered(lower)
    kept, calmer = trial.loss(rate), trial.loss(lower)
    if min(kept, case.loss) > 1.5 * max(guessing, case.origin.loss):
        evidence = (
            f"The loss has grown from {figure(case.origin.loss)} to {figure(case.loss)} at a rate "
            f"of {figure(rate)}."
        )
    elif calmer < min(0.75 * kept, kept - 0.15 * guessing) and kept > 0.7 * case.loss:
        evidence = comparison(trial, rate, lower)
    elif jumps and (calmer < 0.8 * kept or np.median(losses) > 0.5 * guessing):
        evidence = (
            f"At a rate of {figure(rate)} the loss jumps between {figure(losses.min())} and "
            f"{figure(losses.max())}; guessing would give {figure(guessing)}."
        )
    else:
        return None
    if calmer > 0.5 * guessing and case.origin is not case:
        mend = from_the_origin(case, setting)
    else:
        setting = rounded(setting * lower / rate)
        mend = with_rate(f"Lower the learning rate to {figure(setting)}", moment.step, setting)
    return Sighting(
        evidence=evidence,
        numbers=trial_numbers(trial, rate, lower) | {"first_loss": case.origin.loss},
        cause="The steps are so long that they jump across the valley instead of down into it.",
        mend=mend,
    )


def recent_losses(case: Case) -> Array:
    """Per row, under the present settings, up to now."""
    points = case.points_since_change(lambda spec: (spec.training, spec.data))[-12:]
    rows = case.moment.train_rows if case.spec.training.reduction == "sum" else 1
    return np.array([point.train_loss / rows for point in points] or [case.loss])


def learning_rate_too_low(case: Case) -> Sighting | None:
    rate = float(case.moment.learning_rates()[0])
    if case.moment.step < 10 or not 0.2 < case.unlearnt < np.inf or rate > usual_rate(case) / 11:
        return None
    trial = Trial(case.moment)
    gain = case.loss - trial.loss(rate)
    if not abs(gain) < 5e-4 * trial.steps * case.loss:
        return None
    best = trial.raised(10 * rate)
    if best <= HEADROOM * rate or case.loss - trial.loss(best) < max(0.05 * case.loss, 3 * gain):
        return None
    higher = rounded(best / 3)  # the best rate for a few steps is too bold for many
    decayed = rate < case.spec.training.learning_rate / HEADROOM
    training = {"learning_rate": higher, "schedule": "constant"}
    return Sighting(
        evidence=comparison(trial, rate, best),
        numbers=trial_numbers(trial, rate, best),
        cause="The schedule has run down before the network has learnt."
        if decayed
        else "The steps point the right way, but are too short to get anywhere.",
        mend=Mend(
            label=f"Raise the learning rate to {figure(higher)}",
            at=case.moment.step,
            changes={"training": training},
        ),
    )


def usual_rate(case: Case) -> float:
    """Within ten times this, slow progress is most often a plateau that the run will cross."""
    bare = Spec(training=Training(optimizer=case.spec.training.optimizer))
    return with_defaults(bare, case.moment.data).training.learning_rate


def planted_mistake(case: Case) -> Sighting | None:
    """Only where it does harm: many mistakes still train, and are planted to show just that."""
    name, origin = case.spec.training.backward, case.origin
    if name == "exact" or case.loss <= 1.5 * max(origin.loss, case.guessing_loss):
        return None
    wrong, right = (origin.moment.trace(rule=it).gradient for it in (case.moment.rule, EXACT))
    error = float(np.linalg.norm(wrong - right) / np.linalg.norm(right))
    if not error > 0.1:
        return None
    return Sighting(
        evidence=f"The gradient was {error:.0%} off at step {origin.moment.step:,}, and the loss "
        f"has grown from {figure(origin.loss)} to {figure(case.loss)}.",
        numbers={"relative_error": error, "first_loss": origin.loss, "last_loss": case.loss},
        cause=f"The backward pass has a planted mistake: {MISTAKES[name].label}.",
        mend=Mend(
            label="Start again with the exact gradient",
            at=origin.moment.step,
            changes={"training": {"backward": "exact"}},
        ),
    )


def from_the_origin(case: Case, rate: float) -> Mend:
    """The present weights are past saving."""
    origin = case.run.fork(case.origin.moment.step)
    origin.change_training(case.spec.training.model_dump())
    trial = Trial(origin.now)
    lower = trial.lowered(rounded(rate / 10))
    if trial.loss(lower) > 0.9 * trial.loss(safer := rounded(lower / 3)):
        lower = safer
    return with_rate(f"Start again at a learning rate of {figure(lower)}", origin.now.step, lower)


def with_rate(label: str, step: int, rate: float) -> Mend:
    return Mend(label=label, at=step, changes={"training": {"learning_rate": rate}})


def comparison(trial: Trial, rate: float, other: float) -> str:
    return (
        f"In a trial of {trial.steps} steps the loss went from {figure(trial.start_loss())} to "
        f"{figure(trial.loss(rate))} at this rate of {figure(rate)}, but to "
        f"{figure(trial.loss(other))} at {figure(other)}."
    )


def trial_numbers(trial: Trial, rate: float, other: float) -> dict[str, float | None]:
    return {
        "loss": trial.start_loss(),
        "trial_steps": trial.steps,
        "learning_rate": rate,
        "trial_loss": trial.loss(rate),
        "other_learning_rate": other,
        "other_trial_loss": trial.loss(other),
    }
