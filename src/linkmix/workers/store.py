"""The one store of finished work, from which studies and offline learning resume."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

from linkmix.storage import Database, Kind


class WorkStore:
    """Rows in SQLite, each under the key of the work that made it. Without a path it keeps none.

    Work that is started again makes the same decisions, and finds here what they led to. So it
    needs no saved state of its own.
    """

    def __init__(self, path: str | PathLike | None, kind: Kind) -> None:
        self._database = None if path is None else Database(path, kind)
        try:
            if self._database:
                self._database.begin()
        except BaseException:
            self.close()
            raise

    def find(self, table: str, **key: Any) -> list[tuple]:
        """The rows whose first columns have these values, without those columns."""
        conditions = " AND ".join([f"{column} = ?" for column in key] or ["TRUE"])
        query = f"SELECT * FROM {table} WHERE {conditions}"
        rows = self._database.query(query, *key.values()) if self._database else []
        return [row[len(key) :] for row in rows]

    def add(self, table: str, rows: Iterable[tuple], replace: bool = False) -> None:
        """Store all of these rows, or none. They then survive a kill."""
        if self._database:
            self._database.insert(table, list(rows), replace)

    def close(self) -> None:
        if self._database:
            self._database.close()
