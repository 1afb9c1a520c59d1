"""The API. Every module here has a `router`, and is mounted under /api without being listed."""

from importlib import import_module
from pkgutil import iter_modules

from fastapi import APIRouter

# The most used come first, both in /docs and when a path is matched.
FIRST = ("health", "networks", "passes", "parameters")


def routers() -> list[APIRouter]:
    names = dict.fromkeys([*FIRST, *(module.name for module in iter_modules(__path__))])
    return [import_module(f"{__name__}.{name}").router for name in names]
