"""What sections 5.3, 6 and 7 claim, as comparisons."""

from collections.abc import Iterator
from itertools import chain

from linkmix.studies.paper2011.comparisons import GROWTH, Claim, Expected, against
from linkmix.studies.paper2011.experiment import PARTIALLY, PROBLEMS, with_best_variants
from linkmix.studies.paper2011.variants import ALGORITHMS, BEST, PARTIAL, family
from linkmix.studies.results import Results

# A difference of under a tenth counts as none, and one of over a factor of two as large.
LESS, NOT_LESS = Expected(high=0.9), Expected(low=0.9)
MORE, NOT_MORE = Expected(low=1.1), Expected(high=1.1)
FAR_LESS, NOT_FAR_LESS = Expected(high=0.5), Expected(low=0.5)
FAR_MORE, NOT_FAR_MORE = Expected(low=2), Expected(high=2)
SAME, A_LITTLE_LESS, A_LITTLE_MORE = Expected(0.9, 1.1), Expected(0.5, 1), Expected(1, 2)
FLATTER, NOT_FLATTER, STEEPER = Expected(high=-0.1), Expected(low=-0.1), Expected(low=0.1)

N, EVALUATIONS, TIME = "population_size", "evaluations", "cpu_seconds"
TRAP, NK = ["trap5"], ["NK-S1"]
_NAMES = {N: "n", EVALUATIONS: "evaluations", TIME: "time"}

LT, MPM, GLS, HYBRIDS = "LT-GOMEA", "MPM-GOMEA", family("GLS"), family("GOM-EA/LS")
FLIPS, BLOCKS = "ECGLS U-E-HC1", "ECGLS MPM-G-HC1"
GOMELS = TREE_FLIPS, TREE_CLIMBS = "GOMELS U-E-HC1", "GOMELS LT-G-HC1"
PLS, PBOLS = ["PLS MPM-G", "PLS LT-G"], ["PBOLS MPM-E", "PBOLS LT-G"]
MEMETIC_PARTIAL = [name + PARTIALLY for name in PARTIAL if name not in (LT, MPM)]


def _swapped(prefix: str, old: str, new: str) -> list[tuple[str, str]]:
    """Variants, each with the one that differs in a single choice."""
    names = [name for name in family(prefix) if old in name.split("-")]
    return [(name, name.replace(f"-{old}", f"-{new}")) for name in names]


# fmt: off
CLAIMS = {
    "5.3.1 GA and GLS": [
        Claim("GLS is no substantial gain over the GA", against(GLS, "GA"), NOT_FAR_LESS),
        Claim("GLS is worse than the GA", against(GLS, "GA"), MORE, EVALUATIONS, TRAP),
        Claim("GLS U-E-HC1 is the best of these",
              against("GLS U-E-HC1", ["GA", *GLS]), NOT_MORE, EVALUATIONS, NK),
        Claim("GLS needs a smaller population than the GA", against(GLS, "GA"), LESS, N),
    ],
    "5.3.2 ECGA, ECGLS and GOMEA": [
        Claim("U-E-HC1 is the best univariate ECGLS", against(FLIPS, family("ECGLS U")), NOT_MORE),
        Claim("Along the MPM, G beats E", _swapped("ECGLS MPM", "G", "E"), LESS),
        Claim("ECGA is efficient, unlike the GA",
              against("ECGA", "GA"), FAR_LESS, EVALUATIONS, TRAP),
        Claim("ECGLS needs a far smaller population than ECGA",
              against([FLIPS, BLOCKS], "ECGA"), FAR_LESS, N, TRAP),
        Claim("Univariate climbing does not help ECGA",
              against(FLIPS, "ECGA"), NOT_LESS, EVALUATIONS, TRAP),
        Claim("Where its model cannot fit, ECGA is worse than the GA",
              against("ECGA", "GA"), MORE, EVALUATIONS, NK),
        Claim("Univariate climbing helps ECGA", against(FLIPS, "ECGA"), LESS, EVALUATIONS, NK),
        Claim("Univariate climbing does not make ECGA scale better",
              against(FLIPS, "ECGA"), NOT_FLATTER, EVALUATIONS + GROWTH, NK),
        Claim("Climbing along the MPM makes ECGA scale better",
              against(BLOCKS, "ECGA"), FLATTER, EVALUATIONS + GROWTH),
        Claim("MPM-GOMEA beats ECGA and ECGLS", against(MPM, ["ECGA", FLIPS, BLOCKS]), LESS),
        Claim("MPM-GOMEA beats ECGA and ECGLS", against(MPM, ["ECGA", FLIPS, BLOCKS]), LESS, TIME),
        Claim("MPM-GOMEA's population is only a little larger than that of ECGLS MPM-G-HC1",
              against(MPM, BLOCKS), A_LITTLE_MORE, N, NK),
    ],
    "5.3.3 GOMEA and GOMELS": [
        Claim("U-E-HC1 is the best univariate GOMELS",
              against(TREE_FLIPS, family("GOMELS U")), NOT_MORE),
        Claim("Along the tree, HC1 beats HC", against(TREE_CLIMBS, "GOMELS LT-G-HC"), LESS),
        Claim("GOMELS is no gain over LT-GOMEA", against(GOMELS, LT), NOT_LESS),
        Claim("Climbing along the tree is far worse than none",
              against(TREE_CLIMBS, LT), FAR_MORE, EVALUATIONS, NK),
        Claim("Climbing along the tree needs a far larger population",
              against(TREE_CLIMBS, LT), FAR_MORE, N, NK),
        Claim("Climbing along the tree does no great harm",
              against(TREE_CLIMBS, LT), NOT_FAR_MORE, EVALUATIONS, TRAP),
        Claim("GOM-EA/LS needs a slightly smaller population than LT-GOMEA",
              against(HYBRIDS, LT), A_LITTLE_LESS, N, TRAP),
        Claim("GOM-EA/LS is no gain over LT-GOMEA",
              against(HYBRIDS, LT), NOT_LESS, EVALUATIONS, TRAP),
        Claim("GOM-EA/LS needs no smaller population", against(HYBRIDS, LT), NOT_LESS, N, NK),
        Claim("GOM-EA/LS is slightly worse than LT-GOMEA",
              against(HYBRIDS, LT), A_LITTLE_MORE, EVALUATIONS, NK),
    ],
    "5.3.4 PLS, PBOLS and GOMEA": [
        Claim("For PLS, HC beats HC1", _swapped("PLS", "HC", "HC1"), LESS, EVALUATIONS, NK),
        Claim("For PLS, HC1 beats HC", _swapped("PLS", "HC1", "HC"), LESS, EVALUATIONS, TRAP),
        Claim("For PLS, G beats E", _swapped("PLS MPM", "G", "E"), LESS),
        Claim("For PBOLS, E and G hardly differ", _swapped("PBOLS MPM", "E", "G"), SAME),
        Claim("PLS is far better with the MPM than with the tree",
              against(*PLS), FAR_LESS, EVALUATIONS, NK),
        Claim("The population of PBOLS grows faster than that of GOMEA",
              against(PBOLS, [LT, MPM]), STEEPER, N + GROWTH, NK),
        Claim("PBOLS with the tree is the best of all",
              against("PBOLS LT-G-HC1", [*ALGORITHMS]), NOT_MORE, EVALUATIONS, TRAP),
        Claim("Its gain over LT-GOMEA is not extreme",
              against("PBOLS LT-G", LT), Expected(0.1, 0.9), EVALUATIONS, TRAP),
        Claim("PBOLS is far worse than either GOMEA",
              against(PBOLS, [LT, MPM]), FAR_MORE, EVALUATIONS, NK),
        Claim("PLS is far worse than either GOMEA",
              against(PLS, [LT, MPM]), FAR_MORE, EVALUATIONS, NK),
        *(Claim("LT-GOMEA beats MPM-GOMEA", against(LT, MPM), LESS, each) for each in _NAMES),
    ],
    "6 With partial evaluation": [
        Claim(f"{name} beats GLS and ECGLS",
              against(name + PARTIALLY, MEMETIC_PARTIAL), LESS, measure)
        for name in (LT, MPM) for measure in (EVALUATIONS, TIME)
    ],
    "7 Conclusions": [
        Claim("Optimal mixing (LT-GOMEA) beats GLS and ECGLS",
              against(LT, [*GLS, *family("ECGLS")]), LESS),
        Claim("Local search reduces the population that ECGA needs",
              against(family("ECGLS"), "ECGA"), LESS, N),
        Claim("Local search makes ECGA faster", against([FLIPS, BLOCKS], "ECGA"), LESS, TIME),
        Claim("Substructural climbing beats flipping bits", against(BLOCKS, FLIPS), LESS),
        Claim("Optimal mixing (MPM-GOMEA) beats substructural climbing",
              against(MPM, family("ECGLS MPM")), LESS),
        Claim("Deterministic search is highly inefficient beside LT-GOMEA",
              against(PLS + PBOLS, LT), FAR_MORE, EVALUATIONS, NK),
        Claim("Deterministic search (PBOLS with the tree) beats LT-GOMEA",
              against("PBOLS LT-G", LT), LESS, EVALUATIONS, TRAP),
        Claim("Many stages (PLS, GOMEA) beat two (PBOLS)",
              against([*PLS, LT, MPM], PBOLS), LESS, EVALUATIONS, NK),
    ],
}
# fmt: on


def claims_table(results: Results) -> str:
    """Every claim with its verdict, as Markdown."""
    return "".join(f"| {' | '.join(row)} |\n" for row in _rows(with_best_variants(results)))


def in_doubt(results: Results) -> set[tuple[str, str]]:
    """The algorithms and problems behind each verdict that is not for the paper."""
    results = with_best_variants(results)
    return {
        (BEST.get((name, problem), name), problem)
        for claim in chain(*CLAIMS.values())
        for problem in claim.problems
        for name in chain(*claim.judge(results, problem).doubtful)
    }


def _rows(results: Results) -> Iterator[list[str]]:
    yield ["Claim", "Measure", "Expected", *PROBLEMS]
    yield ["---"] * 5
    for section, claims in CLAIMS.items():
        yield [f"**{section}**", *[""] * 4]
        for claim in claims:
            measure = _NAMES.get(claim.measure) or f"exponent of {_NAMES[claim.measure.split()[0]]}"
            verdicts = (claim.judge(results, p) if p in claim.problems else "" for p in PROBLEMS)
            yield [claim.text, measure, str(claim.expected), *map(str, verdicts)]
