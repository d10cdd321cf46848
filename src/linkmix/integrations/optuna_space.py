"""The space of an Optuna study, which shows only in the parameters that its trials asked for."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial, TrialState

from linkmix.space import Choice, Integer, Real, Space, Variable

_MAX_PARENT_VALUES = 64  # of a parameter that may decide whether another one exists


class StudySpace:
    """A variable for each parameter, with the conditions that fit all completed trials."""

    def __init__(self, trials: Sequence[FrozenTrial]) -> None:
        self.distributions: dict[str, BaseDistribution] = {}
        for trial in trials:
            for name, distribution in trial.distributions.items():
                self.distributions[name] = _hull(self.distributions.get(name), distribution)
        variables = {name: _variable(each) for name, each in self.distributions.items()}
        complete = [trial.params for trial in trials if trial.state == TrialState.COMPLETE]
        self._irregular: set[str] = set()  # absent at times, for no reason that a condition gives
        self._bare, self.variables = variables, {}
        for name, variable in variables.items():
            self.variables[name] = replace(variable, when=self._condition(name, complete))
        self.space = Space(self.variables) if variables else None

    def _condition(self, name: str, complete: list[dict]) -> dict[str, list] | None:
        """Greedily, the earlier parameters whose values account for this one's absences."""
        present = [params for params in complete if name in params]
        absent = [params for params in complete if name not in params]
        allowed = {
            parent: {self._gene(parent, params) for params in present}
            for parent, variable in (self.variables.items() if present and absent else ())
            if variable.size <= _MAX_PARENT_VALUES
        }
        allowed = {parent: genes for parent, genes in allowed.items() if None not in genes}
        when = {}
        while absent and allowed:
            left = {p: [x for x in absent if self._gene(p, x) in allowed[p]] for p in allowed}
            # Of equally good parents, that with fewer values is less likely to fit by chance.
            parent = min(allowed, key=lambda p: (len(left[p]), self._bare[p].size))
            if len(left[parent]) == len(absent):
                break
            when[parent], absent = [*map(self._bare[parent].value, allowed[parent])], left[parent]
        if absent:
            self._irregular.add(name)
        return when or None

    def _gene(self, name: str, params: dict[str, Any]) -> Any:
        """None if the parameter is absent or, having been enqueued, lies outside its range."""
        if name not in params:
            return None
        distribution, value = self.distributions[name], params[name]
        if isinstance(distribution, CategoricalDistribution):
            return self._bare[name].gene(_as_stored(distribution, value))
        inside = distribution.low <= value <= distribution.high  # type: ignore[attr-defined]
        return self._bare[name].gene(value) if inside else None

    def describes(self, trial: FrozenTrial) -> bool:
        """Whether the trial fits the space, or else shows that it must be inferred anew."""
        known = self.distributions
        if any(
            _hull(known.get(n), each) != known.get(n) for n, each in trial.distributions.items()
        ):
            return False
        if trial.state != TrialState.COMPLETE or self.space is None:
            return True
        genes = np.array([self._gene(name, trial.params) or 0 for name in known])
        active = {name for name, on in zip(known, self.space.active(genes), strict=True) if on}
        return active - self._irregular <= trial.params.keys() <= active

    def solution(self, trial: FrozenTrial, rng: np.random.Generator) -> dict[str, Any] | None:
        """The trial's parameters, with random ones for those that it never asked for."""
        x = {}
        for name, variable in self._bare.items():
            if name not in trial.params:
                x[name] = variable.value(int(rng.integers(variable.size)))
            elif (gene := self._gene(name, trial.params)) is None:
                return None
            else:
                x[name] = trial.params[name] if variable.gridded else variable.value(gene)
        return x


def _as_stored(distribution: CategoricalDistribution, value: Any) -> Any:
    """Optuna takes a choice for the first one that it equals, such as 1.0 for 1."""
    return distribution.to_external_repr(distribution.to_internal_repr(value))


def _variable(distribution: Any) -> Variable:
    if isinstance(distribution, CategoricalDistribution):
        places = sorted({distribution.to_internal_repr(each) for each in distribution.choices})
        return Choice([*map(distribution.to_external_repr, places)])
    kind = Integer if isinstance(distribution, IntDistribution) else Real
    return kind(distribution.low, distribution.high, log=distribution.log, step=distribution.step)


def _hull(first: Any, second: Any) -> BaseDistribution:
    """One distribution for a parameter whose range differs from trial to trial."""
    if first is None or first == second or isinstance(first, CategoricalDistribution):
        return first or second
    low, high = min(first.low, second.low), max(first.high, second.high)
    if isinstance(first, IntDistribution):
        step = math.gcd(first.step, second.step, first.low - second.low)
        return IntDistribution(low, high, first.log, step)
    return FloatDistribution(low, high, first.log)


def nearest(distribution: Any, value: float) -> Any:
    """The value of a range that is nearest to this one."""
    low, high, step = distribution.low, distribution.high, distribution.step
    value = low + step * round((value - low) / step) if step else value
    return min(max(value, low), high)
