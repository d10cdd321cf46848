"""Whether more samples will pay for a regression, judged by its fits so far."""

import math
from typing import NamedTuple

_LATELY, _EARLIER, _LONG_AGO = 0.9, 0.7, 0.5  # shares of the samples at which fits are compared
_SHORTEST = 0.1  # logarithm of the growth over which a slope is taken; a shorter one is noise
# The next fit comes once the logarithm of the error should have fallen by so much.
_FALL, _LEAST_GROWTH = 0.22, 0.07
_EARLY_GROWTH, _LATE_GROWTH, _LATE = 0.3, 0.14, 6  # at most; from that depth, samples cost more
_SHALLOW, _DEEP, _DEEPEST = 4, 80, 100  # depths: slopes mean little, finds do, and samples do
_STUCK, _CLOSE = 0.8, 0.05  # a close fit that keeps so much of its error will not become exact
_STEEP, _NEAR_THRESHOLD = 1.3, 6.0  # a slope of the error that announces the threshold; the weight
_MORE_FOUND, _FINDING = 1.2, 2.5  # a growth of the interactions that shows progress; the weight
_WITHOUT_SIGNS = {14: 1.2, 30: 0.3, math.inf: 0.03}  # the weight below each depth


class Record(NamedTuple):
    depth: float  # samples for each column
    error: float
    found: int  # interactions


class Prospects:
    """A sparse fit finds little until its samples pass a threshold, and then everything."""

    def __init__(self) -> None:
        self.records = [Record(_SHORTEST, 1.0, 0)]
        self.promise = max(_WITHOUT_SIGNS.values())  # the weight that the move asks for
        self.growth = _EARLY_GROWTH  # of the sample before the next fit
        self.stalled = False

    @property
    def error(self) -> float:
        return self.records[-1].error

    def earlier(self, factor: float = _EARLIER) -> Record:
        """The last fit that had at most this share of the samples."""
        limit = factor * self.records[-1].depth
        return next((r for r in reversed(self.records) if r.depth <= limit), self.records[0])

    def review(self, now: Record) -> None:
        self.records.append(now)
        lately = self.earlier(_LATELY)
        span = max(math.log(now.depth / lately.depth), _SHORTEST)
        slope = math.log(lately.error / now.error) / span
        self.growth = _EARLY_GROWTH if now.depth < _LATE else _LATE_GROWTH
        if now.depth > _SHALLOW - 1 and slope > 0:
            self.growth = max(min(_FALL / slope, self.growth), _LEAST_GROWTH)
        self.stalled |= _STUCK * self.earlier().error < now.error < _CLOSE or now.depth > _DEEPEST
        if now.depth > _SHALLOW and slope > _STEEP:
            self.promise = _NEAR_THRESHOLD
        elif now.depth < _DEEP and now.found > _MORE_FOUND * self.earlier(_LONG_AGO).found + 2:
            self.promise = _FINDING
        else:
            self.promise = next(w for depth, w in _WITHOUT_SIGNS.items() if now.depth < depth)
