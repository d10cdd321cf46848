"""Whole files as text, compressed or not, within a size limit."""

import bz2
import gzip
import lzma
import os
import tomllib
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any, TextIO

from linkmix.errors import InputError
from linkmix.writing import replacing

FilePath = str | os.PathLike[str]

MAX_BYTES = 500_000_000
MAX_TOML_BYTES = 1_000_000


def _open_lzma(path: FilePath, mode: str, **settings: Any) -> IO[Any]:
    """Write the legacy container. Read either, as python-sat gives xz files this name too."""
    container = lzma.FORMAT_ALONE if "w" in mode else lzma.FORMAT_AUTO
    return lzma.open(path, mode, format=container, **settings)


COMPRESSED: dict[str, Callable[..., IO[Any]]] = {
    ".gz": gzip.open,
    ".xz": lzma.open,
    ".bz2": bz2.open,
    ".lzma": _open_lzma,
}


def suffix(path: FilePath) -> str:
    """The file's extension in lower case, not counting that of its compression."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSED else name.suffix


def open_text(path: FilePath, mode: str, **settings: str) -> IO[str]:
    return COMPRESSED.get(Path(path).suffix.lower(), open)(path, mode, **settings)


def read_text(path: FilePath, limit: int, errors: str = "strict") -> str:
    """The file's text with Unix line ends. Decompression stops at the limit."""
    pieces: list[str] = []
    try:
        size = os.path.getsize(path)
        with open_text(path, "rt", encoding="utf-8-sig", errors=errors) as file:
            unpacked = 0
            while max(size, unpacked) <= limit and (piece := file.read(1 << 20)):
                if "\0" in piece:
                    raise UnicodeError
                pieces.append(piece)
                unpacked += len(piece)
    except UnicodeError:
        raise InputError(
            f"{path}: not UTF-8 text; save it as UTF-8, or from a spreadsheet as 'CSV UTF-8'. "
            f"The name of a compressed file must end in one of {', '.join(COMPRESSED)}"
        ) from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path}: cannot read it: {_reason(error)}") from None
    if max(size, unpacked) > limit:
        raise InputError(f"{path}: larger than the limit of {limit / 1e6:g} MB of text")
    return "".join(pieces)


def write_lines(lines: Iterable[str], target: FilePath | TextIO) -> None:
    """Write to a stream or a path. A file is replaced only once the new one is whole."""
    text = "".join(f"{line}\n" for line in lines)
    if not isinstance(target, str | os.PathLike):
        target.write(text)
        return
    with replacing(target) as draft, open_text(draft, "wt", encoding="utf-8", newline="\n") as file:
        file.write(text)


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


def read_toml(path: FilePath) -> dict[str, Any]:
    """The tables of a TOML file."""
    text = read_text(path, MAX_TOML_BYTES)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: its values are nested too deeply") from None
