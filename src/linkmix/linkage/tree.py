"""The linkage tree (Thierens 2010; Thierens and Bosman 2011)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from linkmix.errors import one_of
from linkmix.linkage.clustering import average_linkage, lay_out
from linkmix.linkage.family import MAX_LEARNED, Context, Family, in_blocks, no_pause
from linkmix.linkage.graph import GraphTree
from linkmix.linkage.information import pair_information
from linkmix.linkage.subset_clustering import merge_subsets

_IDENTICAL = 1 - 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class Tree(Family):
    """The clusters without the root: the most recent merge first, single variables last."""

    variables: np.ndarray  # of the leaves, which are nodes 0 to l - 1
    children: np.ndarray  # merge m makes node l + m
    levels: np.ndarray  # the similarity at each merge
    measure: Callable[[np.ndarray], np.ndarray] | None  # similarities among given variables

    @classmethod
    def of_similarity(
        cls,
        similarity: np.ndarray,
        variables: np.ndarray,
        filtered: bool = False,
        measure: Callable[[np.ndarray], np.ndarray] | None = None,
        pause: Callable[[], object] = no_pause,
    ) -> "Tree":
        """Cluster `variables`; this overwrites their float32 matrix, which must not be negative."""
        children, levels = average_linkage(similarity, pause)
        # The chain finds merges in another order than the greedy algorithm makes them.
        order = np.argsort(-levels[:-1], kind="stable")
        return cls.of_merges(variables, children, levels, order, filtered, measure)

    @classmethod
    def of_merges(
        cls,
        variables: np.ndarray,
        children: np.ndarray,
        levels: np.ndarray,
        order: np.ndarray,
        filtered: bool,
        measure: Callable[[np.ndarray], np.ndarray] | None,
    ) -> "Tree":
        """The tree of these merges. `order` lists all but the root's, the earliest first."""
        length = len(variables)
        starts, stops = lay_out(children, length)
        members = np.empty(length, np.uint32)
        members[starts[:length]] = variables
        nodes = np.concatenate([length + order[::-1], np.arange(length)])
        if filtered:  # variables that always agree are only ever exchanged together
            kept = np.ones(len(starts), bool)
            kept[children[levels >= _IDENTICAL]] = False
            nodes = nodes[kept[nodes]]
        return cls(members, starts[nodes], stops[nodes], variables, children, levels, measure)


@dataclass(frozen=True)
class LinkageTree:
    """Average-linkage clustering on mutual information, plain ("mi") or normalized ("nmi").

    With "subset-nmi", clusters are compared as wholes, as in the first LTGA; that is slower.
    `filtered` drops two clusters that merge at a similarity of 1, and keeps their union.
    """

    similarity: str = "nmi"
    filtered: bool = False

    def __post_init__(self) -> None:
        one_of("similarity", self.similarity, ("mi", "nmi", "subset-nmi"))

    def learn(self, solutions: np.ndarray, run: Context) -> Family:
        if run.terms is not None and len(run.space) > MAX_LEARNED:
            return GraphTree().learn(solutions, run)
        measure = partial(pair_information, solutions, normalized=self.similarity != "mi")

        def tree(variables: np.ndarray) -> Tree:
            similarity = measure(variables, spread=run.spread, pause=run.pause)
            if self.similarity != "subset-nmi":
                return Tree.of_similarity(similarity, variables, self.filtered, measure, run.pause)
            children, levels = merge_subsets(solutions.T[variables], similarity, run.pause)
            order = np.arange(len(variables) - 2)
            return Tree.of_merges(variables, children, levels, order, self.filtered, measure)

        return in_blocks(tree, run)
