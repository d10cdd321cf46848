"""Problems of other libraries, recognized by their attributes."""

from typing import Any

from linkmix.errors import InputError
from linkmix.problems.problem import Problem


def as_problem(problem: Any) -> Problem:
    if isinstance(problem, Problem):
        return problem
    raise InputError(
        f"solve takes a problem, not {problem!r:.80}; use read_problem for a file, "
        "and maximize or minimize for a function"
    )
