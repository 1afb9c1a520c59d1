"""Markdown as HTML. Raw HTML stays text, and there are no images, so nothing is ever fetched."""

import re
from functools import cache
from typing import TYPE_CHECKING, Annotated

from pydantic import PlainSerializer

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

LIVE = re.compile(r"\\live\{([^{}]*)\}")


@cache
def markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    parser = MarkdownIt("js-default", {"typographer": True}).disable(["image", "replacements"])
    return parser.use(dollarmath_plugin, allow_labels=False)


def _html(source: str) -> str:
    return str(markdown().render(source))


def _inline_html(source: str) -> str:
    return str(markdown().renderInline(source))


Prose = Annotated[str, PlainSerializer(_html)]
Phrase = Annotated[str, PlainSerializer(_inline_html)]
