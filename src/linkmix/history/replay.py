"""A seeded run's way through the journal of an earlier one."""

from collections.abc import Iterator

from linkmix.history.journal import Entry, Journal


class Replay:
    """Numbers the trials as they are submitted, and finds what is stored under each number."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self._number, self._last = 0, journal.last_number
        self._entries = journal.entries()
        self._ahead = next(self._entries, None)

    @property
    def unfinished(self) -> bool:
        return self._number < self._last

    def advance(self) -> tuple[int, Entry | None]:
        """The next trial's number, and what an earlier run stored under it."""
        self._number += 1
        if self._ahead and self._ahead.number < self._number:
            self._ahead = next(self._entries, None)
        stored = self._ahead and self._ahead.number == self._number
        return self._number, self._ahead if stored else None

    def turn(self) -> Iterator[Entry]:
        """Leave the path of an earlier run, and give its other entries. New ones go after them."""
        return self.skip(self.journal.turn(self._number, self._last))

    def skip(self, last: int | None = None) -> Iterator[Entry]:
        """Give the entries up to `last`, by default all, instead of replaying them."""
        self._number = last or self._last
        while self._ahead and self._ahead.number <= self._number:
            yield self._ahead
            self._ahead = next(self._entries, None)
