"""How a checked program's imports are answered: its own modules are watched too, and those that
are missing, or that would open a window, are stood in for."""

import ast
import builtins
import functools
import importlib
import math
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from backprop_playground.core.checking.programs.reading.absent import AbsentModule

NEVER_LOADED = {
    *("matplotlib", "mpl_toolkits", "pylab", "seaborn", "plotly", "bokeh", "graphviz", "IPython"),
    *("tkinter", "Tkinter", "turtle", "pygame", "cv2", "PyQt5", "PyQt6", "gym", "gymnasium"),
    *("tqdm", "numba", "wandb", "streamlit", "gradio", "tensorflow", "keras", "torchvision"),
    *("webbrowser", "pdb", "ipdb"),
}
RENAMED = {
    "cPickle": "pickle",
    "cupy": "numpy",
    "past.builtins": "builtins",
    "__builtin__": "builtins",
    "StringIO": "io",
}
OLD_NUMPY = {
    **{"float": float, "int": int, "object": object, "str": str, "float_": np.float64},
    **{"Inf": np.inf, "NaN": np.nan, "infty": np.inf, "product": np.prod, "mat": np.asmatrix},
    "asfarray": lambda it, dtype=float: np.asarray(it, float),
    "asscalar": lambda it: it.item(),
    "row_stack": np.vstack,
}


class Importer(MetaPathFinder, Loader):
    def __init__(self, folders: Sequence[Path], run: Callable[[Path, ModuleType], None]) -> None:
        self.folders, self.run = [str(it) for it in folders], run
        self.optional: set[str] = set()  # the program has a way to do without these

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        top = name.partition(".")[0]
        if top == "backprop_playground":  # a checkout may well lie near the program
            return None
        if top == "cupy" and top in self.optional:
            raise ImportError(name)
        if top in NEVER_LOADED or name in RENAMED or isinstance(sys.modules.get(top), AbsentModule):
            return ModuleSpec(name, self, is_package=True)
        inside = [it for it in path or self.folders if str(it).startswith(tuple(self.folders))]
        packages = [str(Path(it).parent) for it in self.folders if Path(it).name == name]
        if not path and packages and not Path(self.folders[0], f"{name}.py").exists():
            inside = packages  # and not a module of the same name inside the package
        own = PathFinder.find_spec(name, inside) if top not in sys.stdlib_module_names else None
        if own and own.origin and own.origin.endswith(".py") and "site-packages" not in own.origin:
            own.loader = self
            return own
        if not asked_by_the_program():
            return None
        others = (it.find_spec(name, path) for it in sys.meta_path if it is not self)
        if found := next(filter(None, others), own):
            return found
        return None if top in self.optional else ModuleSpec(name, self, is_package=True)

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return None if spec.origin or spec.name in RENAMED else AbsentModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ in RENAMED:
            sys.modules[module.__name__] = importlib.import_module(RENAMED[module.__name__])
        elif module.__spec__ and module.__spec__.origin:
            self.run(Path(module.__spec__.origin), module)


def asked_by_the_program() -> bool:
    """A library that tries an import of its own must be told the truth."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return "_is_checked" in frame.f_globals


def supply_old_names() -> None:
    """Of Python 2 and of NumPy 1. Using them is no mistake in a gradient."""
    old = {"xrange": range, "unicode": str, "basestring": str, "long": int}
    vars(builtins).update(old, reduce=functools.reduce, np=np)
    vars(time).setdefault("clock", time.perf_counter)
    for name, value in OLD_NUMPY.items():
        vars(np).setdefault(name, value)
    vars(np.lib).setdefault("pad", np.pad)
    vars(np).setdefault("math", math)
    warnings.simplefilter("ignore")


def optional_imports(tree: ast.Module) -> set[str]:
    tried = (it for node in tree.body if isinstance(node, ast.Try) for it in node.body)
    return {
        (getattr(it, "module", None) or it.names[0].name).partition(".")[0]
        for it in tried
        if isinstance(it, ast.Import | ast.ImportFrom)
    }
