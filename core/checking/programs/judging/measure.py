"""The truth: slopes by centred differences along random directions, at random parameters."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from backprop_playground.core.arrays import Array
from backprop_playground.core.checking.programs.judging.anatomy import Anatomy, NotCheckable
from backprop_playground.core.checking.programs.judging.claims import (
    Claim,
    TracedParameter,
    laid_out,
)
from backprop_playground.core.checking.programs.judging.objectives import CandidateLoss, Samples
from backprop_playground.core.checking.programs.reading.sites import SITES
from backprop_playground.core.checking.programs.running.effort import EFFORT, FIT
from backprop_playground.core.checking.programs.running.state import StoredVariable
from backprop_playground.core.checking.programs.running.step import Point, TracedStep
from backprop_playground.core.checking.programs.running.watchers import Nudge, Sampler, Stopped

POINTS = 5
EPSILON = 1e-6
TOLERANCE = 3e-4  # an ε in a logarithm or under a root is no mistake
SATURATING = {"exp", "tanh", "expit", "sigmoid", "softmax", "cosh"}
SCALES = (0.8, 0.4, 0.15, 0.05, 0.01, 0.002, 0.0003)


class Fit(NamedTuple):
    """How claimed slopes compare with measured ones."""

    is_right: bool
    factor: float
    error: float
    decays: bool = False  # once a multiple of the parameter itself is allowed for


class Slopes(NamedTuple):
    values: Array  # one for each point
    blur: Array  # how far rounding or a kink may have moved each

    @property
    def usable(self) -> Any:
        sound = np.isfinite(self.values) & np.isfinite(self.blur)
        size = np.abs(self.values[sound]).max(initial=0)
        return sound & (self.blur < 0.01 * size)

    @property
    def is_measured(self) -> bool:
        usable = self.usable
        clear = np.abs(self.values) > 10 * self.blur
        return bool(usable.sum() >= 3 and clear[usable].sum() >= 2)


def fit(claimed: Array, slopes: Slopes, own: Array | None, tolerance: float = TOLERANCE) -> Fit:
    """Up to a factor. `own` is the parameter's own share of each direction, for weight decay."""
    EFFORT.spent += FIT
    count = len(claimed)
    usable = slopes.usable[:count]
    claimed, true, blur = (
        claimed[usable],
        slopes.values[:count][usable],
        slopes.blur[:count][usable],
    )
    if not np.isfinite(claimed).all() or not claimed.any() or not true.any():
        return Fit(False, 0, 1)
    terms = [true] if own is None else [true, own[:count][usable]]
    factors = np.linalg.lstsq(np.transpose(terms), claimed)[0]
    misses, share = np.abs(claimed - factors @ terms), np.abs(factors[0] * true).max()
    allowed = tolerance * share + 3 * abs(factors[0]) * blur
    is_right = bool(share and (misses <= allowed).all())
    error = float(np.linalg.norm(misses) / np.linalg.norm(claimed))
    return Fit(is_right, float(factors[0]), error, own is not None)


def spread_of(variable: StoredVariable) -> float:
    """Of a parameter that gives its units sums of order one."""
    shape, box = variable.shape, variable.places[0].box
    if not variable.is_array:
        fan = len(box) if isinstance(box, list) else 1
    else:
        fan = (
            1
            if len(shape) < 2 or min(shape) == 1
            else int(np.prod(shape)) // min(shape[0], shape[-1])
        )
    return float(min(1, (4 / fan) ** 0.5))


def draw(parameters: Sequence[TracedParameter], scale: float, seed: int) -> Point:
    """Zero biases, gains of one and tiny weights hide mistakes. A scale of 0 stays near them."""
    random, point = np.random.default_rng([seed, 7]), []
    for it in parameters:
        own, noise = it.variable.read(), random.normal(size=it.variable.shape)
        if it.is_input or not scale:
            point.append((it.variable, own * (1 + 0.2 * noise * (own.size == 1 or not scale))))
        else:
            point.append((it.variable, scale * spread_of(it.variable) * noise))
    return point


def calm_scale(step: TracedStep, anatomy: Anatomy) -> float:
    """The largest at which nothing saturates, so that no guard against overflow acts."""
    sites = [SITES[it] for it in anatomy.trace.seen]
    watched = {i for it in sites if it.operation in SATURATING for i in it.operands[:1]}
    ends = {it.site for it in anatomy.objectives if not it.is_apart}
    peaks = {}
    for scale in SCALES:
        sampler = Sampler(watched | ends)
        error = step.run(sampler, draw(anatomy.parameters, scale, 0))
        values = [np.abs(it) for at in watched for it in sampler.values[at]]
        is_finite = any(np.isfinite(it).all() for at in ends for it in sampler.values[at])
        if is_finite and type(error) is type(anatomy.error):
            peaks[scale] = max((it[it < 1e5].max(initial=0) for it in values), default=0)
            if peaks[scale] < 7:
                return scale
    return next((it for it, peak in peaks.items() if peak < 1.5 * min(peaks.values())), 0)


class Measurements:
    def __init__(self, step: TracedStep, anatomy: Anatomy, scale: float, seed: int = 0) -> None:
        self.step, self.parameters = step, anatomy.parameters
        self.objectives = anatomy.objectives
        self.sites = {at for it in self.objectives for at in (it.site, *it.helpers)}
        self.sites |= {claim.site for it in self.parameters for claim in it.claims}
        self.points = [draw(self.parameters, scale, seed + i) for i in range(POINTS)]
        self.points[0] = [(it.variable, it.variable.read()) for it in self.parameters]
        random = np.random.default_rng([seed, 11])
        self.directions = {
            it: [random.normal(size=it.variable.shape) for _ in self.points]
            for it in self.parameters
        }
        moving = anatomy.trace.descendants(i for it in self.parameters for i in it.sources)
        forward = (anatomy.trace.objects[it] for it in anatomy.forward & moving)
        is_rough = any("float32" in str(getattr(it, "dtype", "")) for it in forward)
        self.epsilon = (2e-3 if is_rough else EPSILON) * max(scale, 0.03)
        self.rounding = 1e-7 if is_rough else 1e-15
        self.baselines: list[dict[CandidateLoss, tuple[Sequence[Array], float]]] = []
        claimed = [self._baseline(i) for i in range(POINTS)]
        self.claimed = {key: np.array([it[key] for it in claimed]) for key in claimed[0]}
        self.slopes: dict[tuple[CandidateLoss, TracedParameter], Slopes] = {}
        for position, parameter in enumerate(self.parameters):
            rows = [self._along(i, position) for i in range(POINTS)]
            for it in self.objectives:
                self.slopes[it, parameter] = Slopes(*np.transpose([row[it] for row in rows]))

    def own_share(self, parameter: TracedParameter) -> Array:
        position = self.parameters.index(parameter)
        pairs = zip(self.points, self.directions[parameter], strict=True)
        return np.array([np.vdot(point[position][1], it) for point, it in pairs])

    def claims_at(self, i: int) -> dict[Claim, float]:
        """Each claim's share of its parameter's direction at one point."""
        return self._shares(i, self._run(self.points[i]))

    def claimed_array(self, parameter: TracedParameter, claim: Claim) -> Array | None:
        samples = self._run(self.points[0])
        return self._array(claim, samples, self.points[0][self.parameters.index(parameter)][1])

    def of_event(
        self, objective: CandidateLoss, at: int, turn: int, along: Array
    ) -> tuple[float, float]:
        """The slope by any value of the forward pass, at the first point."""
        ends = [
            self._values(0, self.points[0], Nudge(at, turn, sign * self.epsilon * along))[objective]
            for sign in (1, -1)
        ]
        return self._centred(ends[0], ends[1], self.baselines[0][objective][1])

    def of_entry(self, objective: CandidateLoss, parameter: TracedParameter, along: Array) -> float:
        return self._along(0, self.parameters.index(parameter), along)[objective][0]

    def _run(self, point: Point, nudge: Nudge | None = None) -> Samples:
        sampler = Sampler(self.sites, nudge)
        if isinstance(error := self.step.run(sampler, point), Stopped):
            raise NotCheckable(str(error))
        return sampler.values

    def _afterwards(self, point: Point) -> Samples:
        sampler = Sampler(self.sites)
        if self.step.afterwards:
            self.step.run_afterwards(sampler, point)
        return sampler.values

    def _array(self, claim: Claim, samples: Samples, start: Array) -> Array | None:
        with suppress(LookupError, TypeError, ValueError):
            return laid_out(claim.read(samples, start), start.shape)
        return None

    def _shares(self, i: int, samples: Samples) -> dict[Claim, float]:
        shares = {}
        for parameter, (_, start) in zip(self.parameters, self.points[i], strict=True):
            for claim in parameter.claims:
                array = self._array(claim, samples, start)
                along = self.directions[parameter][i]
                shares[claim] = np.nan if array is None else float(np.vdot(array, along))
        return shares

    def _baseline(self, i: int) -> dict[Claim, float]:
        during = self._run(self.points[i])
        shares, after = self._shares(i, during), self._afterwards(self.points[i])
        self.baselines.append({})
        for it in self.objectives:
            samples = after if it.is_apart else during
            weights = it.weights(samples)
            self.baselines[i][it] = weights, it.value(samples, weights)
        return shares

    def _values(
        self, i: int, point: Point, nudge: Nudge | None = None
    ) -> dict[CandidateLoss, float]:
        during, after = self._run(point, nudge), self._afterwards(point)
        return {
            it: it.value(after if it.is_apart else during, self.baselines[i][it][0])
            for it in self.objectives
        }

    def _along(
        self, i: int, position: int, along: Array | None = None
    ) -> dict[CandidateLoss, tuple[float, float]]:
        along = self.directions[self.parameters[position]][i] if along is None else along
        ends = []
        for sign in (1, -1):
            point = list(self.points[i])
            point[position] = point[position][0], point[position][1] + sign * self.epsilon * along
            ends.append(self._values(i, point))
        return {
            it: self._centred(ends[0][it], ends[1][it], self.baselines[i][it][1])
            for it in self.objectives
        }

    def _centred(self, above: float, below: float, middle: float) -> tuple[float, float]:
        """The slope and its blur. A kink, or chance that is not frozen, parts the two sides."""
        blur = abs(above - 2 * middle + below) / 2 + self.rounding * (abs(middle) + 0.1)
        return (above - below) / (2 * self.epsilon), blur / self.epsilon
