"""The pages of the manual, and their fenced examples."""

from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text("utf-8"))


def blocks(page, language):
    return [it.content for it in tokens(page) if it.type == "fence" and it.info == language]


def each_page(having=lambda page: True):
    return pytest.mark.parametrize("page", list(filter(having, PAGES)), ids=lambda page: page.name)
