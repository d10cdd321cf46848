"""Telling the user's own modules from installed ones, and finding those imported late."""

import ast
import dis
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

_INSTALLED = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(Path(__file__).parents[1]),
)


def installed(module: Any) -> bool:
    """Whether a module belongs to Python or to a library, and not to the user."""
    file = getattr(sys.modules.get(module), "__file__", None)
    if file is None:
        return module in sys.builtin_module_names
    return module != "__main__" and _in_library(file)


def _in_library(file: str) -> bool:
    return any(map(Path(file).is_relative_to, _INSTALLED))


def imported_sources(function: FunctionType) -> dict[str, str | bytes]:
    """The user's modules that a function imports in its body, and all that those import.

    They are read and not run, so the answer is the same before and after the function's first call.
    """
    sources: dict[str, str | bytes] = {}
    names = list(_imports(function.__code__, function.__globals__.get("__package__")))
    for name in names:
        for spec in _own_specs(name):
            if spec.name in sources or not spec.has_location or not spec.origin:
                continue
            sources[spec.name] = source = Path(spec.origin).read_bytes()
            with suppress(SyntaxError, ValueError):  # a compiled module counts by its bytes
                tree = ast.parse(source)
                sources[spec.name] = ast.dump(tree)
                names += _imports(compile(tree, spec.origin, "exec"), spec.parent)
    return sources


def _imports(code: CodeType, package: str | None) -> Iterator[str]:
    """The names of the modules that code may import."""
    operations = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    for i, operation in enumerate(operations):
        if operation.opname == "IMPORT_NAME":
            level, members = operations[i - 2].argval, operations[i - 1].argval
            with suppress(ImportError):
                module = resolve_name("." * level + operation.argval, package)
                yield from [module, *(f"{module}.{member}" for member in members or ())]
    by_name = {"import_module", "__import__"} & set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _imports(constant, package)
        elif by_name and isinstance(constant, str):
            yield constant


def _own_specs(name: str) -> Iterator[ModuleSpec]:
    """Where a module of the user's and its packages are. Looking for them imports nothing."""
    top, *inner = name.split(".")
    spec = None
    with suppress(ImportError, ValueError):
        spec = find_spec(top) if top.isidentifier() and top != "__main__" else None
    while spec and not (spec.origin and _in_library(spec.origin)):
        yield spec
        if not inner or not (folders := spec.submodule_search_locations):
            return
        # A namespace package inside another cannot be looked up while its parent is not imported.
        child, qualified = inner[0], f"{spec.name}.{inner.pop(0)}"
        if spec := PathFinder.find_spec(child, list(folders)):
            spec.name = qualified
