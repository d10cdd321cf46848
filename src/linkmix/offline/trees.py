"""Offline trees: iAMaLGaM searches the matrices that LTGA's own clustering turns into trees."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from linkmix.algorithms.amalgam import IAMaLGaM
from linkmix.linkage import Tree
from linkmix.offline.runs import Sets
from linkmix.offline.scoring import PAPER_LEVEL, Scorer

_REACH = 0.3  # of the first matrices around the start, whose entries lie between 0 and 1
_GENERATIONS_A_LEVEL = 30
_REPEATS = 10  # points for each distinct model, beyond which there are few left to find
_FINALISTS = 12


class Pruned(NamedTuple):
    """A tree's sets, with a bit that keeps each. With `cover`, left-out variables stand alone."""

    tree: Sets
    kept: tuple[bool, ...]
    cover: bool = False

    @property
    def sets(self) -> Sets:
        sets = [each for each, kept in zip(self.tree, self.kept, strict=True) if kept]
        if self.cover or not sets:
            missing = set().union(*self.tree).difference(*sets)
            sets += [(variable,) for variable in missing]
        return tuple(sorted(sets))


@dataclass(frozen=True)
class Encoding:
    """Turns iAMaLGaM's points into trees.

    A point holds the similarity of each pair of variables and, if `joint`, a gene for each set that
    says whether to keep it.
    """

    length: int
    joint: bool
    cover: bool

    def tree(self, pairs: np.ndarray) -> Sets:
        """The sets, each at a place that small changes of the tree leave alone.

        The leaves come first. A merge stands at the greater of its children's first variables,
        which no other merge shares.
        """
        matrix = np.zeros((self.length, self.length), np.float32)
        matrix[np.triu_indices(self.length, 1)] = pairs - pairs.min()
        clustered = Tree.of_similarity(matrix + matrix.T, np.arange(self.length))
        nodes: list[tuple[int, ...]] = [(variable,) for variable in range(self.length)]
        merges: list[tuple[int, ...]] = [()] * self.length  # the root's place stays empty
        for left, right in clustered.children[:-1].tolist():
            nodes.append(tuple(sorted(nodes[left] + nodes[right])))
            merges[max(nodes[left][0], nodes[right][0])] = nodes[-1]
        return (*nodes[: self.length], *merges)

    def decode(self, point: np.ndarray) -> Pruned:
        pairs, genes = np.split(point, [self.length * (self.length - 1) // 2])
        places = self.tree(pairs)
        kept = [not self.joint or bool(genes[i] > 0) for i, each in enumerate(places) if each]
        return Pruned(tuple(filter(None, places)), tuple(kept), self.cover)

    def encode(self, pairs: np.ndarray, kept: np.ndarray | bool = True) -> np.ndarray:
        """The point that keeps these places of the tree."""
        if not self.joint:
            return pairs
        # A single variable is the likelier to be dropped.
        genes = np.repeat([0.2, 0.5], self.length)
        return np.append(pairs, np.where(kept, genes, -0.3))


def by_size(tree: Sets) -> np.ndarray:
    """A few ways to prune by size alone, one mask a row; the first keeps every set."""
    sizes = np.array([len(each) for each in tree])
    counts = np.bincount(sizes[sizes > 1], minlength=3)
    # Where a problem has blocks, theirs is the largest size that covers nearly all variables.
    covered = counts * np.arange(len(counts)) * (counts > 1)
    block = max(int(np.flatnonzero(covered >= 0.9 * covered.max())[-1]), 2)
    bounds = (1, len(tree)), (block, block), (1, block), (2, len(tree)), (2, 2 * block), (1, 1)
    return np.array([(smallest <= sizes) & (sizes <= largest) for smallest, largest in bounds])


def best_start(scorer: Scorer, encoding: Encoding, information: np.ndarray) -> np.ndarray:
    """The best of the online matrices, one a row, and of the ways to prune it by size."""

    def best(points: list[np.ndarray], until: float) -> np.ndarray:
        by_model = {encoding.decode(point).sets: point for point in points}
        with scorer.experimenter.stage("choosing a start", until):
            scorer.race(by_model, last_level=2)
        return by_model[scorer.ranked(by_model)[0]]

    # Ranks put strong and weak links on one scale; the power leaves each variable a few high ones.
    ranks = (information.argsort(1).argsort(1) / information.shape[1]) ** (encoding.length / 8)
    pairs = best([encoding.encode(row) for row in ranks], 0.3)[: ranks.shape[1]]
    return best([encoding.encode(pairs, kept) for kept in by_size(encoding.tree(pairs))], 0.4)


class TreeSearch:
    """Searches trees with iAMaLGaM until the stage's budget is spent."""

    def __init__(self, scorer: Scorer, encoding: Encoding, start: np.ndarray | None) -> None:
        """Without a start, the search is the paper's: full covariance, from random matrices."""
        self._scorer, self._encoding, self._start = scorer, encoding, start
        self._leaders = [] if start is None else [encoding.decode(start)]
        self._centres = deque(self._leaders, maxlen=_FINALISTS // 2)
        self._latest: list[Pruned] = []
        self._points = 0

    def run(self, seed: int) -> None:
        scorer, length = self._scorer, self._encoding.length
        pairs = length * (length - 1) // 2
        if self._start is None:
            steps = IAMaLGaM("full").minimize(self._score, np.zeros(pairs), np.ones(pairs), seed)
        else:
            reach = np.where(np.arange(len(self._start)) < pairs, _REACH, 1.0)
            box = self._start - reach, self._start + reach
            steps = IAMaLGaM("univariate").minimize(self._score, *box, seed)
        evaluations = scorer.experimenter.evaluations
        for generation, _ in enumerate(steps, 1):
            if self._points > _REPEATS * (100 + len(scorer.tallies)):
                return
            idle = scorer.experimenter.evaluations == evaluations
            evaluations = scorer.experimenter.evaluations
            # As the models grow alike, it takes more runs to tell them apart.
            if idle or generation % _GENERATIONS_A_LEVEL == 0:
                scorer.level = min(scorer.level + 1, PAPER_LEVEL)

    def _score(self, points: np.ndarray) -> np.ndarray:
        self._points += len(points)
        self._leaders = self._best(self._leaders + self._latest)
        self._latest = [self._encoding.decode(point) for point in points]
        scores = self._scorer.scores([each.sets for each in self._latest])
        # The centre of the better points has none of their sampling noise.
        better = points[np.argsort(scores, kind="stable")[: len(points) // 2]]
        self._centres.append(self._encoding.decode(better.mean(0)))
        return scores

    def _best(self, candidates: list[Pruned]) -> list[Pruned]:
        by_model = {each.sets: each for each in candidates}
        return [by_model[model] for model in self._scorer.ranked(by_model)[: _FINALISTS // 2]]

    @property
    def finalists(self) -> list[Pruned]:
        return self._best(self._leaders + self._latest) + list(reversed(self._centres))
