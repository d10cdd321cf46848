"""Whether more samples will pay for a regression, judged by its fits so far."""

import math
from typing import NamedTuple


class Record(NamedTuple):
    depth: float  # samples for each column
    error: float
    found: int  # interactions


class Prospects:
    """A sparse fit finds little until its samples pass a threshold, and then everything."""

    def __init__(self) -> None:
        self.records = [Record(0.1, 1.0, 0)]
        self.promise = 1.2  # the weight that the move asks for
        self.growth = 0.3  # of the sample before the next fit
        self.stalled = False

    @property
    def error(self) -> float:
        return self.records[-1].error

    def earlier(self, factor: float) -> Record:
        """The last fit that had at most this share of the samples."""
        limit = factor * self.records[-1].depth
        return next((r for r in reversed(self.records) if r.depth <= limit), self.records[0])

    def review(self, now: Record) -> None:
        self.records.append(now)
        lately = self.earlier(0.9)
        slope = math.log(lately.error / now.error) / max(math.log(now.depth / lately.depth), 0.1)
        most = 0.3 if now.depth < 6 else 0.14
        self.growth = max(min(0.22 / max(slope, 1e-9), most), 0.07) if now.depth > 3 else most
        self.stalled |= 0.8 * self.earlier(0.7).error < now.error < 0.05 or now.depth > 100
        if now.depth > 4 and slope > 1.3:
            self.promise = 6.0
        elif now.depth < 80 and now.found > 1.2 * self.earlier(0.5).found + 2:
            self.promise = 2.5
        else:
            self.promise = 1.2 if now.depth < 14 else 0.3 if now.depth < 30 else 0.03
