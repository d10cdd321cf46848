"""Steps an algorithm's coroutines, and queues the jobs that they wait for."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from linkmix.engine.jobs import Search, check_genes
from linkmix.engine.lane import Job
from linkmix.engine.run import OutOfTime, Run
from linkmix.errors import InputError
from linkmix.space import Space


@dataclass(slots=True)
class Task:
    search: Search
    parent: "Task | None" = None
    position: int = 0  # among the parent's results
    job: Job = field(init=False)
    started: int = 0  # rows of the job that a runner has taken
    waiting: int = 0  # rows, or child tasks, that have not ended
    results: list | None = None


class Scheduler:
    def __init__(self, search: Search, run: Run, checked: bool = False) -> None:
        """`checked` is for a search that holds a user's own code, whose jobs may be faulty."""
        self.finished = False
        self.returned: Any = None
        self._run, self._checked = run, checked
        self._resumable = deque([Task(search)])
        self._endless: Callable[[], Search] | None = None
        self._slots = 0

    def next_task(self) -> Task | None:
        """Resume coroutines until one yields a job. None if all must wait, or have ended."""
        while self._resumable or self._open_slot():
            task = self._resumable.popleft()
            results, task.results = task.results, None
            try:
                request = task.search.send(results)
            except StopIteration as stop:
                self._end(task, stop.value)
                continue
            except OutOfTime:
                return None
            if isinstance(request, list):
                self._fork(task, request)
                continue
            if not isinstance(request, Job):
                self._endless = request
                continue
            if self._checked:
                _check(request, self._run.space)
            request.seed = self._run.next_seed()
            task.job, task.started, task.waiting = request, 0, len(request.scores)
            return task
        return None

    def complete(self, task: Task, rows: int) -> bool:
        """Note that rows of a task's job are done; return whether all are."""
        task.waiting -= rows
        if task.waiting == 0:
            self._resumable.append(task)
        return task.waiting == 0

    def _open_slot(self) -> bool:
        if self._endless and self._slots < self._run.width and not self.finished:
            self._slots += 1
            self._resumable.append(Task(self._endless()))
        return bool(self._resumable)

    def _fork(self, task: Task, searches: list[Search]) -> None:
        if self._run.width == 1 or not searches:
            task.waiting = 1
            self._resumable.append(Task(_in_turn(searches), task))
        else:
            task.waiting, task.results = len(searches), [None] * len(searches)
            self._resumable.extend(Task(search, task, i) for i, search in enumerate(searches))

    def _end(self, task: Task, value: Any) -> None:
        parent = task.parent
        if parent is None:
            self.finished, self.returned = True, value
            return
        if parent.results is None:
            parent.results = value
        else:
            parent.results[task.position] = value
        self.complete(parent, 1)


def _check(job: Job, space: Space) -> None:
    check_genes(job.solutions, space, "solutions")
    if job.scores.shape != (len(job.solutions), 2):
        raise InputError("the algorithm's population must have a pair of scores for each solution")
    if check := vars(job).get("check"):
        check(space)


def _in_turn(searches: list[Search]) -> Search[list]:
    results = []
    for search in searches:
        results.append((yield from search))
    return results
