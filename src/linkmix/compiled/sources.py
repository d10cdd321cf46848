"""The source files that a compiled function depends on."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[2]
# Parsing every file would slow the start, so a test checks this pattern against the parser.
_IMPORT = re.compile(
    r"^[ \t]*(?:from (linkmix[\w.]*) import (\([^)]*\)|.*)|import (linkmix[\w.]*))", re.MULTILINE
)


def stamp(path: Path) -> str:
    """A digest of a source file, and of all that it imports from linkmix, directly or not."""
    paths, digest = [path], hashlib.sha256()
    for each in paths:
        own, imported = _scan(each)
        digest.update(own)
        paths += [other for other in imported if other not in paths]
    return digest.hexdigest()


def imported_names(source: str) -> Iterator[str]:
    """The dotted names that a source imports from linkmix. Some of them are modules."""
    for package, members, module in _IMPORT.findall(source):
        yield package or module
        yield from (f"{package}.{member}" for member in re.findall(r"\w+", members))


@cache
def _scan(path: Path) -> tuple[bytes, list[Path]]:
    """A file is read once, so a later edit cannot lend its digest to the code that was loaded."""
    source = path.read_bytes()
    modules, names = _modules(_ROOT), imported_names(source.decode(errors="replace"))
    imported = dict.fromkeys(modules[name] for name in names if name in modules)
    return hashlib.sha256(source).digest(), list(imported)


@cache
def _modules(root: Path) -> dict[str, Path]:
    return {
        ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (root / "linkmix").rglob("*.py")
    }
