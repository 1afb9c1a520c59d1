"""The settings in a link's `#key=value&…` part. The link is only parsed, never fetched."""

import math
import re
from collections.abc import Iterable
from urllib.parse import unquote

from backprop_playground.core import limits
from backprop_playground.core.errors import InputError

MAX_LENGTH = 5_000
EXAMPLE = "https://playground.tensorflow.org/#dataset=xor&seed=0.5"
_SETTING = re.compile(r"\b(dataset|regDataset|problem|networkShape|activation|seed)=")


class Link:
    """As on the original page, a value that makes no sense gives the default; here, with a note."""

    def __init__(self, url: str) -> None:
        address, _, fragment = url.strip().replace("&amp;", "&").partition("#")
        is_known = "playground.tensorflow.org" in address.lower() or _SETTING.search(fragment)
        if not is_known or len(url) > MAX_LENGTH:
            message = (
                f"is not a TensorFlow Playground link; paste its whole address, as in {EXAMPLE}"
            )
            raise InputError("url", message)
        pairs = (setting.partition("=") for setting in fragment.split("&"))
        self.values = {key: unquote(value) for key, _, value in pairs}
        self.notes: list[str] = []

    def choice(self, key: str, choices: Iterable[str]) -> str:
        """The first choice is the default."""
        default, *others = choices
        value = self.values.get(key) or default
        if value != default and value not in others:
            self._ignore(key, default)
            return default
        return value

    def flag(self, key: str, default: bool = False) -> bool:
        return self.values[key] != "false" if self.values.get(key) else default

    def number(
        self, key: str, default: float, low: float = -math.inf, high: float = math.inf
    ) -> float:
        try:
            value = float(self.values.get(key) or default)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            self._ignore(key, default)
            return default
        if not low <= value <= high:
            raise InputError("url", f"{key} is {value:g}; set it between {low:g} and {high:g}")
        return value

    def shape(self) -> list[int]:
        text = self.values.get("networkShape", "4,2")
        if not re.fullmatch(r"([0-9]{1,9}(,[0-9]{1,9})*)?", text):
            self._ignore("networkShape", "4,2")
            return [4, 2]
        units = [int(count) for count in text.split(",") if count]
        if len(units) > limits.HIDDEN_LAYERS or not all(1 <= count <= 64 for count in units):
            message = f"networkShape may have up to {limits.HIDDEN_LAYERS} layers of 1 to 64 units"
            raise InputError("url", f"{message}; shorten it")
        return units

    def seed(self) -> str:
        """Text, not a number: 0.50 and 0.5 give different points."""
        if len(seed := self.values.get("seed", "")) > 256:
            raise InputError("url", "the seed is over 256 characters; copy the link again")
        if not seed:
            self.notes.append("The link has no seed, so its page draws new points at every visit.")
        return seed or "0"

    def _ignore(self, key: str, default: object) -> None:
        self.notes.append(f"{key}={self.values[key][:40]!r} is unknown, so {default} is used.")
