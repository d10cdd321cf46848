"""What `learn_linkage` returns, and how it prints."""

import math
from dataclasses import dataclass, field
from os import PathLike
from statistics import fmean

from linkmix.formats import write_linkage
from linkmix.offline.measuring import GIVE_UP, Gain, ratio


@dataclass(frozen=True)
class LearnedLinkage:
    """Pass it to `solve` as `linkage`, or `save` it. Printing it shows the gain and the cost."""

    sets: list[list[int]]
    tree: list[list[int]] = field(repr=False)  # of which `sets` is a subset
    length: int
    gains: list[Gain]  # on the instances that it was learned from
    held_out: list[Gain]
    nfev: int  # all that learning and measuring took
    seconds: float
    models: int  # how many distinct ones were scored
    seed: int

    @property
    def gain(self) -> float:
        """How many times fewer evaluations LTGA needs, on the held-out instances if any."""
        return 1 / fmean([1 / each.factor for each in self.held_out or self.gains])

    def save(self, path: str | PathLike) -> None:
        """Write one set a line, as `solve` and the gomea package read them."""
        write_linkage(self.sets, self.length, path)

    def __str__(self) -> str:
        rows = [("instance", "target", "online", "whole tree", "learned", "gain")]
        rows += [_row(each, "") for each in self.gains]
        rows += [_row(each, " (held out)") for each in self.held_out]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = [
            "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
            for name, *cells in rows
        ]
        runs = self.gains[0].online.runs
        lines = [f"Evaluations of ltga-2015 to the target, over {runs:,} fresh runs:", *table]
        if any(
            c.unsolved for g in self.gains + self.held_out for c in (g.online, g.tree, g.pruned)
        ):
            lines.append(f"With >, some runs gave up, at most at {GIVE_UP} times the online mean.")
        lines += [
            f"Kept {len(self.sets)} of the tree's {len(self.tree)} sets.",
            f"Learning took {self.nfev:,} evaluations and {self.seconds:.1f} s, "
            f"for {self.models:,} models (seed {self.seed}).",
            self._verdict(),
        ]
        return "\n".join(lines)

    def _verdict(self) -> str:
        gains = self.held_out or self.gains
        saved = fmean([each.online.mean - each.pruned.mean for each in gains])
        error = math.hypot(*(c.error for g in gains for c in (g.online, g.pruned))) / len(gains)
        if saved <= 2 * error or any(each.pruned.unsolved for each in gains):
            return "The learned sets show no clear gain over learning online."
        return f"That is repaid after about {math.ceil(self.nfev / saved):,} runs."


def _row(gain: Gain, note: str) -> tuple[str, str, str, str, str, str]:
    online, tree, pruned = map(str, (gain.online, gain.tree, gain.pruned))
    factor = "{:.2f}x ± {:.2f}".format(*ratio(gain.online, gain.pruned))
    return gain.name + note, f"{gain.target:.10g}", online, tree, pruned, factor
