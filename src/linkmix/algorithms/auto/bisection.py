"""Group testing: shrink a set that shows an effect to a minimal set that still shows it."""

from collections import deque
from collections.abc import Callable

import numpy as np

from linkmix.engine import Search

Test = Callable[[np.ndarray], Search[bool]]
LARGEST = 12  # a minimal set beyond this size is no small term
_USUAL_SIZES, _REMEMBERED = (1, 2, 3, 5), 6  # of finds: those expected at first, and how many count


class Bisection:
    """Finds minimal sets, splitting where the sizes of recent finds say that the odds are even."""

    def __init__(self) -> None:
        self.sizes = deque(_USUAL_SIZES, maxlen=_REMEMBERED)

    def shrink(
        self, items: np.ndarray, shows: Test, recheck: bool = False
    ) -> Search[list[int] | None]:
        """A minimal subset of the shuffled `items`, or None if it would be too large.

        The last item of the shortest prefix that shows the effect is needed. Keep it, and
        search the rest of that prefix in the same way. With `recheck`, the effect may vanish
        meanwhile, and the result is then empty.
        """
        kept = 0  # items at the front that are known to be needed
        while kept < len(items):
            clean, dirty = (-1 if kept else 0), len(items) - kept
            while dirty - clean > 1:
                middle = self._split(clean, dirty, kept)
                if (yield from shows(items[: kept + middle])):
                    dirty = middle
                else:
                    clean = middle
            items = items[: kept + dirty]
            if dirty:
                items, kept = np.concatenate([items[-1:], items[:-1]]), kept + 1
            if recheck and not (yield from shows(items)):
                return []
            if kept > LARGEST:
                return None
        self.sizes.append(kept)
        return items.tolist()

    def _split(self, clean: int, dirty: int, kept: int) -> int:
        """The prefix length, between `clean` and `dirty`, that is as likely to show as not."""
        missing = [size - kept for size in self.sizes if size >= kept]
        if clean < 0 and 2 * missing.count(0) >= len(missing):
            return 0
        missing = sorted(size for size in missing if size) or [1]
        power = missing[len(missing) // 2]
        middle = ((max(clean, 0) ** power + dirty**power) / 2) ** (1 / power)
        return min(max(round(middle), clean + 1), dirty - 1)
