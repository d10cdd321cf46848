"""The output of the MaxSAT Evaluation's anytime track: `o` for each cost, then `s` and `v`."""

import math
import signal
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from typer import Exit

from linkmix.errors import InputError

if TYPE_CHECKING:
    from linkmix.api import Result
    from linkmix.problems import Problem


def solve_anytime(load: Callable[[], "Problem"], **keywords: Any) -> None:
    """Without a limit, search until a proof or a signal. A signal is a normal end."""
    from linkmix import api
    from linkmix.problems import MaxSat

    if keywords["max_evaluations"] is None and keywords["max_seconds"] is None:
        keywords["max_seconds"] = math.inf
    costs, result = _Costs(), None
    try:
        problem = load()
        if not isinstance(problem, MaxSat) or problem.direction != "min":
            raise InputError("--anytime takes a CNF or WCNF file, and minimizes its cost")
        result = api.solve(problem, callback=costs.show, **keywords)
    except KeyboardInterrupt as interrupt:  # SIGTERM raises it too
        result = getattr(interrupt, "linkmix_result", None)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # `timeout` sends two, and the answer is due
    if result is None or not _feasible(result):
        proved = result is not None and result.message.startswith("proved infeasible")
        print("s UNSATISFIABLE" if proved else "s UNKNOWN", flush=True)
        raise Exit(1)
    costs.show(result)
    optimal = result.message.startswith("proved optimal") or result.fun == problem.optimum
    print("s OPTIMUM FOUND" if optimal else "s SATISFIABLE")
    print("v", "".join(map(str, result.x.tolist())), flush=True)


def _feasible(result: "Result") -> bool:
    return result.x is not None and not result.maxcv


class _Costs:
    def __init__(self) -> None:
        self._least = math.inf

    def show(self, result: "Result") -> None:
        if _feasible(result) and result.fun < self._least:
            print(f"o {result.fun:.17g}\n", end="", flush=True)  # one write, which no signal splits
            self._least = result.fun
