"""Kriging: a Gaussian process over the history picks the trials, from the first few on."""

import numpy as np

from linkmix.algorithms.auto.policy import LEAD
from linkmix.engine import FAILED, Run, Search, evaluate_one
from linkmix.space import GENE
from linkmix.space.moves import count_other_values
from linkmix.surrogates import Candidates, ScoreModel

_MAX_VARIABLES = 4096  # the work for one trial grows with them
_DESIGN = 3  # rows before there is a model; more random ones only delay it
_MAX_DESIGN = 10  # with two more for each range, whose ends a model would try first
_ROWS = 192  # that are modelled; the work for one trial grows with their square
_PLATE, _PLATE_ROWS = 48, 512  # so wide a batch soon outgrows those, and has time for more
_MAX_BELIEFS = 384  # of the latest outstanding trials, which a choice keeps away from
_LAG = 16  # the model may lag by one row for so many trials in flight
_SEARCHES = 128  # for one batch, at most; a wider one takes several trials from each
_HURRIED_SEARCHES = 16
_DULL = 40  # batches without a gain for each further trial from a search: the model changes little
_SWEEPS = 3  # trials without a gain for each neighbour of a solution, after which it restarts
_FEW_NEIGHBOURS = 16  # it waits as if there were at least so many
_PATIENCE = 300  # its trials without a gain, after which it has stalled and its weight has halved
_HORIZON = 800  # evaluations, after which it has halved as well: later, other moves gain as much
_STEEPNESS = 4  # of both falls
_BATCHES = 3  # that it is patient for, at least


class Kriging:
    """Each trial has the greatest expected improvement, given the history and the outstanding
    trials. So the trials of a batch are chosen together."""

    confidence = 0.0  # it is never exact

    def __init__(self, run: Run) -> None:
        self.run = run
        self.model, self.candidates = ScoreModel(run.space), Candidates(run)
        self._design = min(_DESIGN + 2 * run.space.stepped.sum(), _MAX_DESIGN)
        self.fruitless = 0  # trials since its last gain
        self._exhausted = False  # it found no new solution, so the few that are left are listed
        self._start = run.evaluations
        self._first = self._read = 0  # the rows of the history since the last restart
        self._idle, self._peak = 0, FAILED  # since then: trials without a gain, and the best score
        neighbours = max(count_other_values(run.space), _FEW_NEIGHBOURS, run.width)
        restarts = not run.noisy and run.history.front is None
        self._restart_after = _SWEEPS * neighbours if restarts else np.inf
        self._chosen: list[np.ndarray] = []  # since the history was read
        self._handed_out = 0  # of those
        self._taken = np.empty((0, run.length), GENE)  # all solutions, while there is no model
        run.suggest = self._next_trial
        if run.noisy:
            run.favourites = self._favourites

    @staticmethod
    def suits(run: Run) -> bool:
        return run.length <= _MAX_VARIABLES

    @property
    def stalled(self) -> bool:
        return self.weight < LEAD / 2

    @property
    def weight(self) -> float:
        run = self.run
        full = len(run.history) >= run.history.limit  # it would not see its own trials
        if full or self._exhausted:
            return 0.0
        stretch = 1 if run.hurried else max(_BATCHES * run.width / _PATIENCE, 1)
        stall = self.fruitless / (_PATIENCE * stretch)
        age = (run.evaluations - self._start) / (_HORIZON * stretch)
        return LEAD / (1 + stall**_STEEPNESS) / (1 + age**_STEEPNESS)

    def step(self) -> Search[bool]:
        before = self._record()
        score = yield from evaluate_one(self._next_trial())
        gained = self._record() != before
        self.fruitless = 0 if gained else self.fruitless + 1
        if gained and self.run.width == 1:  # what else was chosen is out of date
            self._handed_out = len(self._chosen)
        self._idle, self._peak = 0 if score > self._peak else self._idle + 1, max(score, self._peak)
        if self._idle > self._restart_after:
            self._restart()
        return gained

    def _restart(self) -> None:
        """Forget the rows so far, which would lead back to the same peak, as TuRBO does."""
        self._first, self._idle, self._peak = len(self.run.history), 0, FAILED
        self.model, self.candidates, self._read = (
            ScoreModel(self.run.space),
            Candidates(self.run),
            0,
        )
        self._read_history()

    def _record(self) -> tuple:
        """What changes with each gain."""
        return self.run.history.archive.feasibility, self.run.history.archive.value

    def _favourites(self) -> np.ndarray:
        self._read_history()
        return self.model.ranked

    def _next_trial(self) -> np.ndarray:
        run = self.run
        if self._handed_out == len(self._chosen):
            lag = len(run.history) - self._read
            allowed = run.width // _LAG if self._modelled else 0
            if lag > allowed or not 0 < len(self._chosen) < _MAX_BELIEFS:
                self._read_history()
            self._chosen += [*self._choose()]
        self._handed_out += 1
        return self._chosen[self._handed_out - 1]

    def _choose(self) -> np.ndarray:
        run, candidates = self.run, self.candidates
        if self._modelled:
            found = candidates.search(self.model.worth, self.model.focus(run.rng))
        else:
            found = candidates.spread(np.vstack([self._taken, *self._chosen[-_LAG:]]))
        searches = _HURRIED_SEARCHES if run.hurried else _SEARCHES
        extra = run.width // searches + self.fruitless // (_DULL * run.width)
        if not len(found):
            self._exhausted = True
            return run.sample(1)
        chosen = found[: 1 + extra]
        if self._modelled and run.width > 1:
            self.model.believe(chosen)
        if run.width > 1:
            candidates.exclude(chosen)
        return chosen

    @property
    def _modelled(self) -> bool:
        return self._read - self._first >= self._design

    def _read_history(self) -> None:
        run, candidates = self.run, self.candidates
        rows, outstanding = run.history.rows(), np.empty((0, run.length), GENE)
        if run.noisy:  # a solution may be measured again
            candidates.allow_all()
        else:
            candidates.exclude(rows.genes[self._read :])
        if run.in_flight:
            candidates.exclude(outstanding := run.pending())
        self._read, self._chosen, self._handed_out = len(rows.genes), [], 0
        if not self._modelled:
            self._taken = np.vstack([rows.genes, outstanding])
            return
        capacity = _PLATE_ROWS if run.width >= _PLATE and not run.hurried else _ROWS
        self.model.update(rows.select(slice(self._first, None)), capacity)
        if len(outstanding):
            self.model.believe(outstanding[-_MAX_BELIEFS:])
