"""Giving freed memory back to the system. The C library of most Linuxes keeps it until asked."""

import ctypes
import gc
import sys

ARENA_MAX = -8  # M_ARENA_MAX of malloc.h


def use_one_heap() -> None:
    """Before threads start. Each would get its own, whose free end cannot be given back."""
    _call_glibc("mallopt", ARENA_MAX, 1)


def give_back() -> None:
    gc.collect()
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), name):
        getattr(library, name)(*arguments)
