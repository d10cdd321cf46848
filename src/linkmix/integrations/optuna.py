"""An Optuna sampler that searches categorical and integer parameters together."""

import math
import threading
from typing import Any

from linkmix.api import Optimizer
from linkmix.errors import InputError, require

require("optuna", "optuna")

from optuna import Study  # noqa: E402
from optuna.distributions import (  # noqa: E402
    BaseDistribution,
    CategoricalDistribution,
    IntDistribution,
)
from optuna.samplers import BaseSampler, TPESampler  # noqa: E402
from optuna.search_space import IntersectionSearchSpace  # noqa: E402
from optuna.study import StudyDirection  # noqa: E402
from optuna.trial import FrozenTrial, TrialState  # noqa: E402

Distributions = dict[str, BaseDistribution]

MAX_INTEGERS = 1000  # wider ranges are better served by a sampler that knows their order


class LinkmixSampler(BaseSampler):
    """Optimizes the categorical and integer parameters that all completed trials share.

    The first trial, floats and conditional parameters go to `independent_sampler`, by default TPE.
    Failed and pruned trials rank last.
    """

    def __init__(
        self,
        *,
        seed: int | None = None,
        algorithm: Any = "auto",
        independent_sampler: BaseSampler | None = None,
    ) -> None:
        self._seed, self._algorithm = seed, algorithm
        self._independent = independent_sampler or TPESampler(seed=seed, multivariate=False)
        self._lock = threading.Lock()
        self._shared = IntersectionSearchSpace()
        self._search: _Search | None = None

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> Distributions:
        if len(study.directions) > 1:
            raise InputError("LinkmixSampler optimizes one objective, and this study has several")
        with self._lock:
            shared = self._shared.calculate(study)
        return {name: each for name, each in shared.items() if len(_values(each)) > 1}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: Distributions
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        with self._lock:
            trials = study.get_trials(deepcopy=False)
            running = sum(each.state == TrialState.RUNNING for each in trials)
            search = self._search
            if search is None or search.space != search_space or running > search.batch_size:
                search = self._search = _Search(
                    search_space,
                    # A sampler is not told n_jobs. Spare room keeps new starts rare.
                    batch_size=2 * running if running > 1 else 1,
                    direction="max" if study.direction == StudyDirection.MAXIMIZE else "min",
                    algorithm=self._algorithm,
                    # A resumed study must not draw the same solutions again.
                    seed=None if self._seed is None else self._seed + (trial.number << 32),
                )
            search.hear(trials)
            return search.propose(trial.number)

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: Any
    ) -> Any:
        return self._independent.sample_independent(study, trial, param_name, param_distribution)

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        self._independent.before_trial(study, trial)

    def after_trial(self, study: Study, trial: FrozenTrial, state: TrialState, values: Any) -> None:
        self._independent.after_trial(study, trial, state, values)

    def reseed_rng(self) -> None:
        self._independent.reseed_rng()

    def __getstate__(self) -> dict[str, Any]:
        # A copy rebuilds its search from the study's trials.
        return vars(self) | {"_lock": None, "_search": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())


class _Search:
    """An optimizer over one search space, kept in step with the study's trials."""

    def __init__(
        self, space: Distributions, batch_size: int, direction: str, **settings: Any
    ) -> None:
        self.space, self.batch_size = space, batch_size
        self._worst = -math.inf if direction == "max" else math.inf
        self._values = {name: _values(distribution) for name, distribution in space.items()}
        sizes = [len(values) for values in self._values.values()]
        self._optimizer = Optimizer(sizes, direction, batch_size=batch_size, **settings)
        self._proposed: dict[int, Any] = {}  # by Optuna's trial number
        self._unused: list[Any] = []
        self._heard: set[int] = set()

    def propose(self, number: int) -> dict[str, Any]:
        """Parameters for a trial; none while the optimizer waits, or once it has tried all."""
        proposals = self._unused or self._optimizer.ask(1)
        if not proposals:
            return {}
        proposal = self._proposed[number] = proposals.pop()
        pairs = zip(self._values.items(), proposal.x.tolist(), strict=True)
        return {name: values[gene] for (name, values), gene in pairs}

    def hear(self, trials: list[FrozenTrial]) -> None:
        """Tell every new outcome, also those of enqueued trials and of other processes."""
        for trial in trials:
            if trial.number not in self._heard and trial.state.is_finished():
                self._heard.add(trial.number)
                self._tell(trial)

    def _tell(self, trial: FrozenTrial) -> None:
        genes = [self._gene(trial, name) for name in self.space]
        solution = proposal = self._proposed.pop(trial.number, None)
        # A trial that ended early has only some of its parameters.
        if proposal is None or any(
            g not in (None, x) for g, x in zip(genes, proposal.x, strict=True)
        ):
            self._unused += [] if proposal is None else [proposal]
            if None in genes:
                return
            solution = genes
        if trial.state == TrialState.COMPLETE:
            constraints = list(getattr(trial, "constraints", {}).values())  # since Optuna 5
            self._optimizer.tell(solution, trial.value, constraints)
        else:
            # Not NaN, of which linkmix would warn: pruning is no fault, and Optuna logs failures.
            self._optimizer.tell(solution, self._worst, math.inf)

    def _gene(self, trial: FrozenTrial, name: str) -> int | None:
        distribution, value = self.space[name], trial.params.get(name)
        if trial.distributions.get(name) != distribution:
            return None
        if isinstance(distribution, CategoricalDistribution):
            return int(distribution.to_internal_repr(value))
        # An enqueued integer may lie outside its range.
        return self._values[name].index(value) if value in self._values[name] else None


def _values(distribution: BaseDistribution) -> Any:
    """The values of a parameter that linkmix searches, and none for any other."""
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices
    if isinstance(distribution, IntDistribution):
        values = range(distribution.low, distribution.high + 1, distribution.step)
        return () if values[MAX_INTEGERS:] else values
    return ()
