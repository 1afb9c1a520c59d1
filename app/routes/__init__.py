"""The API. Every module below has a `router`, and is mounted under /api without being listed."""

from importlib import import_module
from pkgutil import walk_packages

from fastapi import APIRouter

# The most used come first, both in /docs and when a path is matched.
FIRST = (".health", ".runs.networks", ".inspection.passes", ".runs.parameters")


def routers() -> list[APIRouter]:
    found = (it.name for it in walk_packages(__path__, f"{__name__}.") if not it.ispkg)
    names = dict.fromkeys([*(__name__ + name for name in FIRST), *found])
    return [import_module(name).router for name in names]
