"""NumPy's elementwise functions on whole registers, accurate to a few units in the last place.

The C library's work on one number at a time, which would take most of a small network's step.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from backprop_playground.core.compiled.values import (
    FLOAT32,
    FLOAT64,
    FUNCTIONS,
    INT32,
    INT64,
    Value,
    converted,
    smaller,
    where,
)

LN2_REMAINDER = 2.3190468138462996e-17  # what float64 leaves out of ln 2
PI_REMAINDER = 1.2246467991473532e-16  # and of π


def by_precision(x: Value, single: Any, double: Any) -> Any:
    return single if x.dtype == np.float32 else double


def larger(left: Value, right: Any) -> Value:
    return where(left < right, right, left)  # a NaN on the left comes through


def polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    """Lowest power first. Even and odd terms run as two chains, which halves the latency."""
    square, halves = x * x, []
    for half in (coefficients[0::2], coefficients[1::2]):
        result = x.like(half[-1])
        for coefficient in reversed(half[:-1]):
            result = result * square + coefficient
        halves.append(result)
    return halves[0] + x * halves[1]


def remainder(x: Value, count: Value, period: float, left_out: float) -> Value:
    """x − count·period, with the period carried to twice the precision."""
    rounded = float(x.dtype.type(period))
    return count.intrinsic("fma", -rounded, x) - count * (period - rounded + left_out)


def exp_parts(x: Value) -> tuple[Value, Value]:
    """2ᵏ and eʳ − 1, where x = k ln 2 + r."""
    info = np.finfo(x.dtype)
    x = smaller(larger(x, (info.minexp - 1) * math.log(2)), info.maxexp * math.log(2))
    # Adding this rounds to a whole number, and leaves the exponent of 2ᵏ in the lowest bits.
    shift = 1.5 * 2**info.nmant + info.maxexp - 1
    shifted = x * (1 / math.log(2)) + shift
    bits = shifted.reinterpreted(by_precision(x, INT32, INT64)) << info.nmant
    r = remainder(x, shifted - shift, math.log(2), LN2_REMAINDER)
    series = [1 / math.factorial(n) for n in range(2, by_precision(x, 8, 14))]
    return bits.reinterpreted(by_precision(x, FLOAT32, FLOAT64)), r + r * r * polynomial(r, series)


def exp(x: Value) -> Value:
    scale, growth = exp_parts(x)
    return scale * (growth + 1)


def expm1(x: Value) -> Value:
    scale, growth = exp_parts(x)
    return scale * growth + (scale - 1)


def tanh(x: Value) -> Value:
    e = expm1(2 * smaller(x, 20))
    return e / (e + 2)


def log(x: Value) -> Value:
    """For normal positive x = 2ᵏm, with m near 1: k ln 2 + 2 artanh((m − 1)/(m + 1))."""
    info, integer = np.finfo(x.dtype), by_precision(x, INT32, INT64)
    biased = (x * math.sqrt(2)).reinterpreted(integer) >> info.nmant
    k = biased - (info.maxexp - 1)
    m = (x.reinterpreted(integer) - (k << info.nmant)).reinterpreted(x.ir.type.element)
    s = (m - 1) / (m + 1)
    series = [2 / (2 * n + 1) for n in range(by_precision(x, 5, 11))]
    return x.like(k) * math.log(2) + s * polynomial(s * s, series) + 0 * x  # NaN stays NaN


def log1p(x: Value) -> Value:
    rounded = 1 + x
    return log(rounded) + (x - (rounded - 1)) / rounded


def wave(x: Value, phase: float) -> Value:
    """sin(x + phase·π), through the series around the nearest zero."""
    turns = (x * (1 / math.pi) + phase).intrinsic("rint")
    r = remainder(x, turns - phase, math.pi, PI_REMAINDER)
    r = smaller(larger(r, -2), 2)  # only for an x too large to have a meaningful phase
    series = [(-1) ** n / math.factorial(2 * n + 1) for n in range(by_precision(x, 7, 12))]
    value = r * polynomial(r * r, series)
    return where((0.5 * turns).intrinsic("floor") < 0.5 * turns, -value, value)


def normal_cdf(x: Value) -> Value:
    """The tail is t·P(t)·exp(−z²) with t = 2/(2 + z), and P interpolates SciPy's erfcx."""
    from scipy.special import erfcx  # slow to import, and not needed once this is compiled

    fit = Chebyshev.interpolate(lambda u: erfcx(4 / (u + 1) - 2) / (u + 1), by_precision(x, 10, 24))
    z = x.intrinsic("fabs") * math.sqrt(0.5)
    t = 2 / (2 + z)
    coefficients = [float(it) for it in fit.convert(kind=Polynomial).coef]
    tail = t * polynomial(2 * t - 1, coefficients) * exp(-0.5 * x * x)
    return where(x < 0, tail, 1 - tail)


FUNCTIONS.update(
    absolute=lambda x: x.intrinsic("fabs"),
    cos=lambda x: wave(x, 0.5),
    exp=exp,
    expm1=expm1,
    log=log,
    log1p=log1p,
    maximum=larger,
    minimum=smaller,
    ndtr=normal_cdf,
    ones_like=lambda x: Value(converted(1, x.ir.type)),
    sign=lambda x: where(x > 0, 1, where(x < 0, -1, x)),
    sin=lambda x: wave(x, 0),
    sqrt=lambda x: x.intrinsic("sqrt"),
    square=lambda x: x * x,
    tanh=tanh,
    where=where,
)
