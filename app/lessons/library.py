"""The lessons on offer: the built-in ones, then a teacher's. A faulty file harms only itself."""

from functools import lru_cache
from pathlib import Path

from backprop_playground.app.lessons.lesson import Lesson, read_lesson
from backprop_playground.core.errors import InputError

BUILT_IN = Path(__file__).parents[2] / "templates" / "lessons"
MAX_BYTES = 200_000


def lesson_files(data_dir: Path) -> dict[str, Path]:
    """By name. A teacher's file takes the place of a built-in one of the same name."""
    folders = BUILT_IN, data_dir / "lessons"
    return {path.stem: path for folder in folders for path in sorted(folder.glob("[!.]*.md"))}


def load(path: Path) -> Lesson:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(path.name, f"is longer than {MAX_BYTES:,} bytes; split it")
        source = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(path.name, "is not UTF-8 text; save it as that") from None
    except OSError as error:
        raise InputError(path.name, f"cannot be opened: {error.strerror}") from None
    return _read(path.name, source)


_read = lru_cache(maxsize=128)(read_lesson)
