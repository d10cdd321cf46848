"""`learn_linkage`: the call that users make."""

import math
import secrets
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from numbers import Real
from os import PathLike
from typing import Any

from linkmix.api.progress import ProgressDisplay, wanted
from linkmix.errors import InputError, one_of, whole_number
from linkmix.offline.experiments import CHECKPOINT, Experimenter
from linkmix.offline.measuring import reachable_target
from linkmix.offline.result import LearnedLinkage
from linkmix.offline.runs import Instance
from linkmix.offline.search import METHODS, learn
from linkmix.problems import BlackBox, Problem
from linkmix.problems.foreign import as_problem
from linkmix.space import SpaceLike
from linkmix.workers import WorkStore, open_pool

DEFAULT_SECONDS = 60


def learn_linkage(
    problems: Any,
    space: SpaceLike | None = None,
    *,
    direction: str | None = None,
    target: float | Sequence[float | None] | None = None,
    held_out: Any = (),
    max_evaluations: float | None = None,
    max_seconds: float | None = None,
    method: str = "joint",
    cover: bool = True,
    runs: int = 1000,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    checkpoint: str | PathLike | None = None,
    progress: bool | None = None,
) -> LearnedLinkage:
    """Search for the fixed sets with which LTGA reaches a target in the fewest evaluations.

    problems: one or several, over the same variables; or objectives, with `space` and `direction`.
    target: one for all, or one for each problem and then each held-out one. The default is the
        known optimum, or else a value that short runs reach.
    held_out: problems on which the gain is only measured.
    max_evaluations, max_seconds: the budget of all stages together; by default 60 seconds.
    method: "joint" prunes while it searches trees; "staged" prunes afterwards; "paper" also
        searches and scores exactly as de Bokx, Thierens and Bosman (2015) do.
    cover: keep every variable in some set, which other instances need.
    runs: how many fresh runs measure the gain, at most.
    checkpoint: a file of results, from which the same call resumes.
    """
    training, others = (_problems(each, space, direction) for each in (problems, held_out))
    _check_lengths(training, others, METHODS[one_of("method", method, METHODS)])
    targets = _targets(target, training + others)
    budget, runs = _budget(max_evaluations, max_seconds), whole_number("runs", runs, 2)
    seed = None if seed is None else whole_number("seed", seed, 0)
    with ExitStack() as stack:
        pool = stack.enter_context(open_pool(workers, scheduler))
        store = stack.enter_context(closing(WorkStore(checkpoint, CHECKPOINT)))
        shown = stack.enter_context(closing(ProgressDisplay())) if wanted(progress) else None
        experimenter = Experimenter(pool, store, *budget, display=shown)
        seed = experimenter.remembered("seed", secrets.randbelow(2**32)) if seed is None else seed
        instances = [
            Instance.of(
                problem, reachable_target(experimenter, problem, seed) if aim is None else aim
            )
            for problem, aim in zip(training + others, targets, strict=True)
        ]
        split = len(training)
        found = learn(experimenter, instances[:split], instances[split:], method, cover, seed, runs)
    return LearnedLinkage(
        sets=list(map(list, found.sets)),
        tree=list(map(list, found.tree)),
        length=training[0].length,
        gains=found.gains[:split],
        held_out=found.gains[split:],
        nfev=experimenter.evaluations,
        seconds=experimenter.seconds,
        models=found.models,
        seed=seed,
    )


def _problems(given: Any, space: SpaceLike | None, direction: str | None) -> list[Problem]:
    listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for each in listed:
        if not callable(each):
            raise InputError(
                f"expected a problem or an objective, not {each!r:.80}; read_problem reads a file"
            )
        if space is None and not (isinstance(each, Problem) or hasattr(each, "meta_data")):
            raise InputError("an objective needs a space: learn_linkage(f, space, target=...)")
    if space is not None:
        return [BlackBox(each, space, direction or "max") for each in listed]
    if direction is not None:
        raise InputError("direction goes with an objective and its space; a problem has its own")
    return [as_problem(each) for each in listed]


def _check_lengths(training: list[Problem], others: list[Problem], most: int) -> None:
    if not training:
        raise InputError("learning linkage needs at least one problem")
    first = training[0]
    whole_number("the number of variables to learn linkage for", first.length, 2, most)
    for problem in training + others:
        if problem.length != first.length:
            raise InputError(
                f"{problem.name} has {problem.length} variables and {first.name} has "
                f"{first.length}; one linkage needs the same variables in all"
            )


def _targets(given: Any, problems: list[Problem]) -> list[float | None]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    targets = list(given) if several else [given] * len(problems)
    if len(targets) != len(problems):
        raise InputError(f"give one target, or one for each of the {len(problems)} problems")
    for i, (target, problem) in enumerate(zip(targets, problems, strict=True)):
        if target is None and not problem.optimum_is_bound:
            target = problem.optimum
        if target is not None and not (isinstance(target, Real) and math.isfinite(target)):
            raise InputError(f"a target must be a finite number, not {target!r:.80}")
        targets[i] = None if target is None else float(target)
    return targets


def _budget(evaluations: Any, seconds: Any) -> tuple[float, float]:
    if seconds is None:
        seconds = DEFAULT_SECONDS if evaluations is None else math.inf
    elif not (isinstance(seconds, Real) and 0 < float(seconds) < math.inf):
        raise InputError(f"max_seconds must be a positive number, not {seconds!r:.80}")
    most = math.inf if evaluations is None else whole_number("max_evaluations", evaluations, 1)
    return most, float(seconds)
