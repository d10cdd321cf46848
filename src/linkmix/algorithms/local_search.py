"""Local search as a part of a population algorithm (Bosman and Thierens 2011, section 4)."""

from dataclasses import dataclass, field

import numpy as np

from linkmix.engine import Climbing, Population, Run, Search
from linkmix.errors import InputError, one_of, whole_number
from linkmix.linkage import Family, LinkageTree, Model


@dataclass(frozen=True)
class LocalSearch:
    """Hill climbing along single variables ("univariate") or the algorithm's "model".

    Of the model, only sets of at most `max_size` variables are used, if that is given.
    """

    along: str = "univariate"
    climbing: Climbing = field(default_factory=Climbing)
    max_size: int | None = None

    def __post_init__(self) -> None:
        one_of("structure to climb along", self.along, ("univariate", "model"))
        if self.max_size is not None:
            whole_number("the largest set to climb along", self.max_size, 1)

    def check(self, model: Model) -> None:
        whole_tree = self.along == "model" and isinstance(model, LinkageTree) and not self.max_size
        if whole_tree and self.climbing.instances == "exhaustive":
            raise InputError(
                "exhaustive climbing along a whole tree cannot finish: its largest set has at "
                'least 2^(l/2) instances; use instances="genepool"'
            )

    def improve(
        self,
        run: Run,
        start: Population | np.ndarray,
        family: Family | None = None,
        genepool: np.ndarray | None = None,
    ) -> Search[Population]:
        """Climb from each solution. Without a `family`, as at the start, flip single variables."""
        if family is None or self.along == "univariate":
            family = Family.singletons(run.rng.permutation(run.length))
        elif self.max_size:
            family = family.select(family.sizes <= self.max_size)
        return self.climbing.climb(start, family, run.space, genepool)
