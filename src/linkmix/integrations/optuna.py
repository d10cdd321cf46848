"""An Optuna sampler that searches all parameters together."""

import math
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from linkmix.api import Optimizer
from linkmix.errors import require

require("optuna", "optuna")

from optuna import Study  # noqa: E402
from optuna.distributions import BaseDistribution, CategoricalDistribution  # noqa: E402
from optuna.samplers import BaseSampler, RandomSampler  # noqa: E402
from optuna.study import StudyDirection  # noqa: E402
from optuna.trial import FrozenTrial, TrialState  # noqa: E402

from linkmix.integrations.optuna_space import StudySpace, nearest  # noqa: E402

Distributions = dict[str, BaseDistribution]


class LinkmixSampler(BaseSampler):
    """Optimizes a study of one objective or several. Failed and pruned trials rank last.

    A parameter that no finished trial has had goes to `independent_sampler`, by default a random
    one. `constraints_func` is as for Optuna's own samplers.
    """

    def __init__(
        self,
        *,
        seed: int | None = None,
        algorithm: Any = "auto",
        independent_sampler: BaseSampler | None = None,
        constraints_func: Callable[[FrozenTrial], Sequence[float]] | None = None,
    ) -> None:
        self._seed, self._algorithm, self._constraints_func = seed, algorithm, constraints_func
        self._independent = independent_sampler or RandomSampler(seed=seed)
        self._lock = threading.Lock()
        self._search: _Search | None = None

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> Distributions:
        with self._lock:
            # Under HyperbandPruner, `study` overrides this method to show one bracket only.
            trials = Study.get_trials(study, deepcopy=False)
            search = self._search
            if search is None or not search.hear(trials):
                # A resumed study must not draw the same solutions again.
                seed = None if self._seed is None else self._seed + (trial.number << 32)
                search = self._search = _Search(trials, study.directions, self._algorithm, seed)
            return search.space.distributions

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: Distributions
    ) -> dict[str, Any]:
        with self._lock:
            params = self._search.propose(trial.number) if self._search else {}
        return {name: value for name, value in params.items() if name in search_space}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: Any
    ) -> Any:
        proposal = self._search.proposed.get(trial.number) if self._search else None
        numeric = not isinstance(param_distribution, CategoricalDistribution)
        if numeric and proposal and param_name in proposal.x:  # its range is narrower this time
            return nearest(param_distribution, proposal.x[param_name])
        return self._independent.sample_independent(study, trial, param_name, param_distribution)

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        self._independent.before_trial(study, trial)

    def after_trial(self, study: Study, trial: FrozenTrial, state: TrialState, values: Any) -> None:
        if self._constraints_func:
            # Only this stores constraints where Optuna 4 looks for them.
            from optuna.samplers._base import _process_constraints_after_trial

            _process_constraints_after_trial(self._constraints_func, study, trial, state)
        self._independent.after_trial(study, trial, state, values)

    def reseed_rng(self) -> None:
        self._independent.reseed_rng()

    def __getstate__(self) -> dict[str, Any]:
        # A copy rebuilds its search from the study's trials.
        return vars(self) | {"_lock": None, "_search": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())


class _Search:
    """An optimizer over the space that the finished trials show, kept in step with the study."""

    def __init__(
        self,
        trials: list[FrozenTrial],
        directions: Sequence[StudyDirection],
        algorithm: Any,
        seed: int | None,
    ) -> None:
        finished = [trial for trial in trials if trial.state.is_finished()]
        self.space = StudySpace(finished)
        self.proposed: dict[int, Any] = {}  # by Optuna's trial number
        self._unused: list[Any] = []
        self._heard = {trial.number for trial in finished}
        self._constraints: dict[Any, None] = {}  # their names, in a lasting order
        self._rng, self._optimizer = np.random.default_rng(seed), None
        if self.space.space is None:
            return
        solutions = [(self.space.solution(trial, self._rng), trial) for trial in finished]
        rows = [(x, *self._outcome(trial)) for x, trial in solutions if x is not None]
        self._optimizer = Optimizer(
            self.space.space,
            ["max" if each == StudyDirection.MAXIMIZE else "min" for each in directions],
            data=[*zip(*rows, strict=True)] or None,
            algorithm=algorithm,
            seed=seed,
        )
        # Pruning is no fault, and Optuna logs failures itself.
        self._optimizer._campaign.session.ledger.warned = True

    def propose(self, number: int) -> dict[str, Any]:
        """Parameters for a trial; none before the first has ended, or once all were tried."""
        if not self._optimizer or not (proposals := self._unused or self._optimizer.ask(1)):
            return {}
        self.proposed[number] = proposals.pop()
        return self.proposed[number].x

    def hear(self, trials: list[FrozenTrial]) -> bool:
        """Tell each new outcome, whoever proposed it. False if one does not fit the space."""
        for trial in trials:
            if trial.number not in self._heard and trial.state.is_finished():
                if not self.space.describes(trial):
                    return False
                self._heard.add(trial.number)
                self._tell(trial)
        return True

    def _tell(self, trial: FrozenTrial) -> None:
        told = self.proposed.pop(trial.number, None)
        if told and trial.system_attrs.get("fixed_params"):  # enqueued values took its place
            self._unused.append(told)
            told = None
        if self._optimizer and (told := told or self.space.solution(trial, self._rng)):
            self._optimizer.tell(told, *self._outcome(trial))

    def _outcome(self, trial: FrozenTrial) -> tuple[Any, list[float]]:
        if trial.state != TrialState.COMPLETE:
            return math.nan, []
        # Optuna 4 has only the list.
        listed = dict(enumerate(trial.system_attrs.get("constraints") or ()))
        given = getattr(trial, "constraints", listed)
        self._constraints |= dict.fromkeys(given)
        values = trial.values if len(trial.values) > 1 else trial.values[0]
        return values, [float(given.get(name, 0)) for name in self._constraints]
