"""The paper's claims, each decided by a rule from what was measured."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from linkmix.offline.measuring import Cost, ratio
from linkmix.offline.search import Learned
from linkmix.studies.estimates import exponent
from linkmix.studies.paper2015.cases import LARGE, NAMES, RANDOM, CaseResult, important_sets


class JudgedClaim(NamedTuple):
    """A statement of the paper, with whether the measurements bear it out."""

    text: str
    holds: bool
    evidence: str


def report(results: Sequence[CaseResult]) -> Iterator[str]:
    """The lines of a Markdown page. The results of each problem come by rising size."""
    heads = "Online", "Offline tree", "Pruned", "Pruned jointly", "Random half", "Sets kept"
    yield from _table(("Problem", "Seed", *heads), map(_costs, results))
    yield ""
    rows = ((c.text, "holds" if c.holds else "does not hold", c.evidence) for c in claims(results))
    yield from _table(("Claim", "Verdict", "Measured"), rows)


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    for row in (heads, ["---"] * len(heads), *rows):
        yield f"| {' | '.join(row)} |"


def _costs(result: CaseResult) -> list[str]:
    def against_online(cost: Cost | None) -> str:
        return f"{cost} ({result.online.mean / cost.mean:.1f}x)" if cost else ""

    costs = [*map(result.costs.get, ("offline", "pruned", "joint")), result.half]
    kept = [f"{_kept(each):.0%}" for each in (result.staged, result.joint) if each]
    seed = str(result.instance) if result.kind in RANDOM else ""
    return [_name(result), seed, str(result.online), *map(against_online, costs), ", ".join(kept)]


def _name(result: CaseResult) -> str:
    return f"{NAMES[result.kind]} {result.length}"


def _kept(learned: Learned, smallest: int = 1, largest: float = np.inf) -> float:
    sized = [each for each in learned.tree if smallest <= len(each) <= largest]
    return sum(each in learned.sets for each in sized) / max(len(sized), 1)


def _beats(cost: Cost, other: Cost) -> bool:
    """Whether the first cost is lower by more than two standard errors."""
    factor, error = ratio(other, cost)
    return factor - 2 * error > 1 and not cost.unsolved


def _factor(result: CaseResult, slow: str, fast: str) -> str:
    return _times(_name(result), result.costs[slow], result.costs[fast])


def _times(name: str, slow: Cost, fast: Cost) -> str:
    return "{}: {:.2f}x ± {:.2f}".format(name, *ratio(slow, fast))


def claims(results: Sequence[CaseResult]) -> list[JudgedClaim]:
    series = {kind: [each for each in results if each.kind == kind] for kind in NAMES}
    largest = [series[kind][-1] for kind in RANDOM]
    return [
        *_speed(largest, [series[kind] for kind in RANDOM]),
        *_overlap(largest, series["trap"][-1]),
        *_pruning(largest, results),
    ]


def _speed(largest: list[CaseResult], series: list[list[CaseResult]]) -> Iterator[JudgedClaim]:
    for slow, fast, text in (
        ("online", "offline", "Offline trees beat online ones"),
        ("offline", "pruned", "Pruning improves the offline tree further"),
    ):
        holds = all(_beats(each.costs[fast], each.costs[slow]) for each in largest)
        yield JudgedClaim(text, holds, "; ".join(_factor(each, slow, fast) for each in largest))
    gains = {_name(each): each.joint.gains[0] for each in largest if each.joint}
    yield JudgedClaim(
        "The same, for the tree that was pruned while it was searched",
        all(_beats(gain.pruned, gain.tree) for gain in gains.values()),
        "; ".join(_times(name, gain.tree, gain.pruned) for name, gain in gains.items()),
    )

    slopes = {
        NAMES[sizes[0].kind]: [_exponent(sizes, model) for model in ("online", "offline")]
        for sizes in series
    }
    yield JudgedClaim(
        "Offline trees scale slightly better",
        all(offline < online for online, offline in slopes.values()),
        "; ".join(
            f"{k}: l^{on:.2f} online, l^{off:.2f} offline" for k, (on, off) in slopes.items()
        ),
    )

    everything = [each for sizes in series for each in sizes]
    for model, text in (
        ("pruned", "The pruned tree gains up to a factor 6"),
        ("joint", "The same, if the tree is pruned while it is searched"),
    ):
        best = max(everything, key=lambda each: each.online.mean / each.costs[model].mean)
        factor, error = ratio(best.online, best.costs[model])
        shown = [best, *(each for each in largest if each is not best)]
        evidence = "; ".join(_factor(each, "online", model) for each in shown)
        yield JudgedClaim(text, factor + 2 * error >= 6, f"at best {evidence}")


def _exponent(sizes: list[CaseResult], model: str) -> float:
    means = [each.costs[model].mean for each in sizes]
    return exponent([each.length for each in sizes], means).value


def _overlap(largest: list[CaseResult], trap: CaseResult) -> Iterator[JudgedClaim]:
    def by_generation(shares: list[float]) -> str:
        return ", ".join(f"{share:.1%}" for share in shares[:5])

    for shares, setting in ((trap.overlap, "size-free"), (trap.overlap_large, f"n = {LARGE}")):
        yield JudgedClaim(
            f"After generation 2, online trees hold over 98% of a trap's blocks ({setting})",
            min(shares[2:] or shares[-1:]) > 0.98,
            f"{_name(trap)}, from the first tree on: {by_generation(shares)}",
        )
    yield JudgedClaim(
        "Offline trees differ much from online ones",
        all(max(each.overlap) < 0.5 for each in largest),
        "merged sets also online, in the best generation: "
        + "; ".join(f"{_name(each)}: {max(each.overlap):.0%}" for each in largest),
    )


def _pruning(largest: list[CaseResult], results: Sequence[CaseResult]) -> Iterator[JudgedClaim]:
    for kind in ("trap", "onemax"):
        counts = {
            _name(each): (len(set(each.staged.sets) & set(important)), len(important))
            for each in results
            if each.kind == kind and (important := important_sets(kind, each.length))
        }
        yield JudgedClaim(
            f"Pruning keeps all important sets but one on {NAMES[kind]}",
            all(kept == count - 1 for kept, count in counts.values()),
            "; ".join(f"{name}: {kept} of {count}" for name, (kept, count) in counts.items()),
        )

    for kind in RANDOM:
        shares = [_kept(each.staged) for each in results if each.kind == kind]
        yield JudgedClaim(
            f"Pruning keeps about half of the sets (40% to 60%) on {NAMES[kind]}",
            0.4 <= float(np.mean(shares)) <= 0.6,
            f"{np.mean(shares):.0%} over the sizes, from {min(shares):.0%} to {max(shares):.0%}",
        )

    classes = (1, 1), (2, 5), (6, np.inf)
    by_size = {
        _name(each): [_kept(each.joint or each.staged, *sizes) for sizes in classes]
        for each in largest
    }
    orders = {tuple(np.argsort(kept)) for kept in by_size.values()}
    yield JudgedClaim(
        "The kept sets follow no clear pattern (tested: their size)",
        len(orders) > 1 or any(np.ptp(kept) < 0.25 for kept in by_size.values()),
        "kept jointly, of sizes 1, 2 to 5, and above: "
        + "; ".join(f"{k}: {', '.join(f'{s:.0%}' for s in kept)}" for k, kept in by_size.items()),
    )

    wins = sum(_beats(each.half, each.online) for each in results)
    losses = sum(_beats(each.online, each.half) for each in results)
    yield JudgedClaim(
        "A random half of the tree does not consistently beat the whole",
        wins < len(results),
        f"of {len(results)} cases, clearly better in {wins} and clearly worse in {losses}",
    )
