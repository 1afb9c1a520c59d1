"""The random numbers of JavaScript's seedrandom: an ARC4 stream, read as 53-bit fractions."""

import math
from collections.abc import Iterator
from itertools import count, islice


def arc4(key: list[int]) -> Iterator[int]:
    state, j = list(range(256)), 0
    for i in range(256):
        j = (j + state[i] + key[i % len(key)]) % 256
        state[i], state[j] = state[j], state[i]
    j = 0
    for position in count(1):
        i = position % 256
        j = (j + state[i]) % 256
        state[i], state[j] = state[j], state[i]
        yield state[(state[i] + state[j]) % 256]


class Stream:
    def __init__(self, seed: str) -> None:
        self._bytes = islice(arc4([ord(character) for character in seed]), 256, None)

    def fraction(self) -> float:
        number, bits = 0, 0
        while number < 2**52:
            number, bits = number * 256 + next(self._bytes), bits + 8
        excess = number.bit_length() - 53
        return math.ldexp(number >> excess, excess - bits)

    def uniform(self, low: float, high: float) -> float:
        return low + (high - low) * self.fraction()

    def normal(self, mean: float, variance: float) -> float:
        """Marsaglia's polar method, of whose two numbers only the first is used."""
        while True:
            p, q = self.uniform(-1, 1), self.uniform(-1, 1)
            if 0 < (s := p * p + q * q) <= 1:
                return mean + math.sqrt(variance) * p * math.sqrt(-2 * math.log(s) / s)
