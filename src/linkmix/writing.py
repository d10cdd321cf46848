"""Writing an output file without losing what was there."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from linkmix.errors import InputError
from linkmix.storage import is_database


def refuse_database(path: str | os.PathLike) -> None:
    """No output may take the place of a database, or of the log that belongs to one."""
    target = str(Path(path).resolve())
    if any(is_database(target.removesuffix(end)) for end in ("-wal", "-journal")):
        raise InputError(f"{path}: this would overwrite a journal or another database")


@contextmanager
def replacing(path: str | os.PathLike) -> Iterator[Path]:
    """A path to write to. The file takes the place of `path` once it is whole."""
    target = Path(path).resolve()
    refuse_database(path)
    draft = target.with_name(f".{secrets.token_hex(4)}.{target.name[-200:]}")  # same extension
    try:
        if Path(path).exists() and not Path(path).is_file():  # a pipe or a device
            yield Path(path)
            return
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{path}: cannot write it: {error.strerror or error}") from None
    finally:
        if os.path.lexists(draft):
            draft.unlink()
