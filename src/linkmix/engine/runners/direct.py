"""One lane at a time, in the compiled loop."""

from linkmix.engine.driver import drive, flush
from linkmix.engine.lane import DONE, RAISED, Lane, assign
from linkmix.engine.scheduler import Scheduler, Task
from linkmix.engine.session import Session


class DirectRunner:
    def __init__(self, session: Session, scheduler: Scheduler) -> None:
        self._plan, self._ledger, self._scheduler = session.plan, session.ledger, scheduler
        self._lane = session.new_lane()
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
                    self._plan.repeat_failure(lane.trial)
        finally:
            if unverified(lane):
                flush.run(gate, lane)


def unverified(lane: Lane) -> bool:
    """Whether a lane has gains from partial evaluations that the gate has not seen."""
    return bool(lane.open and lane.drifted)
