"""The direction of imports, and what stays unloaded."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import linkmix

SOURCE = Path(linkmix.__file__).parent
LAYERS = [
    "errors tolerance",
    "fingerprint importing space storage",
    "writing",
    "objective compiled",
    "workers",
    "problems",
    "formats",
    "history",
    "linkage",
    "engine",
    "surrogates explaining",
    "algorithms",
    "api",
    "offline",
    "studies",
    "plots integrations",
    "cli",
    "__init__ __main__",
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names.split()}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, "compiled code is renewed by following absolute imports"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("linkmix."))


def test_imports_point_downward():
    upward = []
    for path in SOURCE.rglob("*.py"):
        own = path.relative_to(SOURCE).parts[0].removesuffix(".py")
        others = set(imported_parts(path)) - {own}
        upward += [(path, part) for part in others if HEIGHT.get(part, 99) >= HEIGHT[own]]
    assert upward == []


@pytest.mark.parametrize("arguments", [["--help"], ["solve", "--help"]])
def test_help_loads_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "linkmix", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Usage: linkmix" in done.stdout
    assert not [name for name in ("numba", "scipy", "matplotlib") if name in done.stderr]


def test_every_public_name_loads():
    assert all(getattr(linkmix, name) is not None for name in linkmix.__all__)
