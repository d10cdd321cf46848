"""The optimal solution and value that some files store."""

import math

import numpy as np

from linkmix.formats.text import Text
from linkmix.problems import Problem

NUMBER = rb"[-+]?(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?"


def adopt_optimum(text: Text, problem: Problem, bits: bytes, stated: float, offset: int) -> None:
    """Take the solution's own value as the optimum, since the stated one may be rounded.

    If the two disagree the file was edited, and stopping at either would be wrong.
    """
    solution = np.frombuffer(bits, dtype=np.uint8).astype(np.int64) - ord("0")
    value = problem(solution)
    if math.isnan(stated) or math.isclose(value, stated, rel_tol=1e-4, abs_tol=1e-4):
        problem.optimum, problem.best_solution = value, solution
    else:
        text.warn(
            f"the stored solution has the value {value:g}, not {stated:g}, "
            "so the optimum counts as unknown",
            offset,
        )


def stored_bits(problem: Problem) -> str:
    """The problem's optimal solution as a bit string, empty if it is unknown."""
    solution = problem.best_solution
    return "" if solution is None else "".join(str(int(bit)) for bit in solution)
