"""One lane at a time, in the compiled loop."""

from collections.abc import Callable

from linkmix.engine.driver import drive, flush
from linkmix.engine.lane import DONE, RAISED, Lane, assign, new_lane
from linkmix.engine.ledger import Ledger
from linkmix.engine.scheduler import Scheduler, Task
from linkmix.problems.trial import Trial


class DirectRunner:
    def __init__(
        self, ledger: Ledger, scheduler: Scheduler, terms: int, reraise: Callable[[Trial], None]
    ) -> None:
        """`terms` sizes a lane; `reraise` repeats the exception of a compiled function."""
        self._ledger, self._scheduler, self._reraise = ledger, scheduler, reraise
        self._lane = new_lane(len(ledger.space), terms)
        self._task: Task | None = None

    def run(self) -> None:
        """Go on until the ledger stops the run or the algorithm ends. It can be called again."""
        ledger, scheduler, lane = self._ledger, self._scheduler, self._lane
        gate, step, status = ledger.gate, drive.run, None
        try:
            while ledger.review(news=status == DONE):
                if self._task is None:
                    self._task = scheduler.next_task()
                    if self._task is None:
                        return
                    assign(lane, self._task.job, 0, self._task.waiting)
                status = step(gate, lane)
                if status == DONE:
                    scheduler.complete(self._task, lane.stop)
                    self._task = None
                elif status == RAISED:
                    self._reraise(lane.trial)
        finally:
            if unverified(lane):
                flush.run(gate, lane)


def unverified(lane: Lane) -> bool:
    """Whether a lane has gains from partial evaluations that the gate has not seen."""
    return bool(lane.open and lane.drifted)
