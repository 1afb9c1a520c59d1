"""Its six data sets. Every draw is made in its order, even when there is no noise to use it."""

import math
from collections.abc import Callable, Iterator

from backprop_playground.core.imports.tensorflow_playground.stream import Stream

Point = tuple[float, float, float]  # x, y and the target
Generator = Callable[[Stream, float], Iterator[Point]]

PER_CLASS = 250
REGRESSION_POINTS = 1200
CONES = [(-4, 2.5, 1), (0, 2.5, -1), (4, 2.5, 1), (-4, -2.5, -1), (0, -2.5, 1), (4, -2.5, -1)]


def _jittered(
    stream: Stream, x: float, y: float, reach: float, noise: float
) -> tuple[float, float]:
    return x + noise * stream.uniform(-reach, reach), y + noise * stream.uniform(-reach, reach)


def circle(stream: Stream, noise: float) -> Iterator[Point]:
    for radii in [(0, 2.5)] * PER_CLASS + [(3.5, 5)] * PER_CLASS:
        r, t = stream.uniform(*radii), stream.uniform(0, 2 * math.pi)
        x, y = r * math.sin(t), r * math.cos(t)
        yield x, y, 1 if math.hypot(*_jittered(stream, x, y, 5, noise)) < 2.5 else -1


def xor(stream: Stream, noise: float) -> Iterator[Point]:
    for _ in range(2 * PER_CLASS):
        x, y = (
            u + (0.3 if u > 0 else -0.3) for u in (stream.uniform(-5, 5), stream.uniform(-5, 5))
        )
        yield x, y, 1 if math.prod(_jittered(stream, x, y, 5, noise)) >= 0 else -1


def gauss(stream: Stream, noise: float) -> Iterator[Point]:
    variance = 0.5 + 7 * noise
    for label in [1] * PER_CLASS + [-1] * PER_CLASS:
        yield stream.normal(2 * label, variance), stream.normal(2 * label, variance), label


def spiral(stream: Stream, noise: float) -> Iterator[Point]:
    for phase, label in ((0, 1), (math.pi, -1)):
        for i in range(PER_CLASS):
            r, t = 5 * i / PER_CLASS, 3.5 * math.pi * i / PER_CLASS + phase
            yield *_jittered(stream, r * math.sin(t), r * math.cos(t), 1, noise), label


def _surface(height: Callable[[float, float], float]) -> Generator:
    def points(stream: Stream, noise: float) -> Iterator[Point]:
        for _ in range(REGRESSION_POINTS):
            x, y = stream.uniform(-6, 6), stream.uniform(-6, 6)
            yield x, y, height(*_jittered(stream, x, y, 6, noise))

    return points


def _cones(x: float, y: float) -> float:
    return max((sign * max(0, 1 - math.hypot(x - u, y - v) / 2) for u, v, sign in CONES), key=abs)


CLASSIFICATION: dict[str, Generator] = {
    "circle": circle,
    "xor": xor,
    "gauss": gauss,
    "spiral": spiral,
}
REGRESSION = {"reg-plane": _surface(lambda x, y: (x + y) / 10), "reg-gauss": _surface(_cones)}


def shuffled(generator: Generator, stream: Stream, noise: float) -> list[Point]:
    points = list(generator(stream, noise))
    for left in range(len(points), 0, -1):
        other = int(stream.fraction() * left)
        points[left - 1], points[other] = points[other], points[left - 1]
    return points
