"""A user's own code, named in a file or on the command line."""

import importlib
import sys
from pathlib import Path, PureWindowsPath
from typing import Any

from linkmix.errors import InputError, unknown


def load_object(name: str, folder: Path) -> Any:
    """What `module:name` stands for. The folder becomes importable."""
    module_name, colon, path = name.rpartition(":")
    module_name = ".".join(PureWindowsPath(module_name.removesuffix(".py")).parts)  # either slash
    if not (colon and all(map(_is_name, module_name.split("."))) and path):
        raise InputError(f"expected MODULE:NAME, not {name!r}")
    sys.path.insert(0, str(folder.absolute()))
    try:
        found: Any = importlib.import_module(module_name)
    except (ImportError, SyntaxError) as error:
        raise InputError(f"cannot import {module_name}: {error}") from error
    for part in path.split("."):
        if not hasattr(found, part):
            public = [
                each for each in dir(found) if callable(getattr(found, each)) and each[0] != "_"
            ]
            raise unknown(f"name in {module_name}", part, public)
        found = getattr(found, part)
    return found


def _is_name(text: str) -> bool:
    return text.replace("-", "_").isidentifier()
