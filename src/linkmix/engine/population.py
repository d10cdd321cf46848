"""Solutions with their scores."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

# (-violation, value), with the value negated when minimizing: a greater score is a better one.
Score = tuple[float, float]
FAILED: Score = (-math.inf, -math.inf)


class Solution(NamedTuple):
    x: np.ndarray
    score: Score


@dataclass(slots=True)
class Population:
    """`solutions` has one int16 solution a row, and `scores` one score a row."""

    solutions: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, *members: Solution) -> Self:
        return cls(np.array([m.x for m in members]), np.array([m.score for m in members], float))

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Any) -> "Population":
        return Population(self.solutions[rows], self.scores[rows])

    def __add__(self, other: "Population") -> "Population":
        return Population(
            np.concatenate([self.solutions, other.solutions]),
            np.concatenate([self.scores, other.scores]),
        )

    def member(self, row: int) -> Solution:
        feasibility, value = self.scores[row].tolist()
        return Solution(self.solutions[row], (feasibility, value))

    @property
    def fitness(self) -> np.ndarray:
        """The scores as complex numbers, which NumPy orders as Python orders pairs."""
        return self.scores.view(complex)[:, 0]

    def best(self) -> Solution:
        return self.member(int(self.fitness.argmax()))

    def level(self) -> bool:
        """Whether all solutions have the same score."""
        return bool((self.scores == self.scores[0]).all())
