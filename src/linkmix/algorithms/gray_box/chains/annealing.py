"""The schedule of annealing with chains: shares of moves that go uphill, and of broken time."""

from collections.abc import Iterator

import numpy as np

from linkmix.algorithms.gray_box.chains.groups import Recoding
from linkmix.algorithms.gray_box.chains.model import Model
from linkmix.algorithms.gray_box.chains.walk import Walk, advance, new_walk, restart
from linkmix.algorithms.gray_box.clipping import Clipping
from linkmix.algorithms.gray_box.portfolio import Steps, incumbent, offer
from linkmix.engine import Run
from linkmix.engine.jobs import run_lanes
from linkmix.problems.terms import Terms

_HOT, _COLD = 0.015, 0.0005  # shares of the trials that go uphill
_LENIENCY = 0.1  # the share of the time for which a constraint may be broken, at the start
_FEW_BROKEN, _MOST_LENIENT = 4, 0.8  # where few constraints bind, they may be broken far longer
_STAGES, _QUENCHES = 24, 4
_JOB, _UNIT = 50_000, 6  # nanoseconds for a job, and for each unit of work that a point counts


def anneal_chains(
    run: Run, model: Model, recoding: Recoding, clipping: Clipping | None = None
) -> Steps[Terms | None]:
    """Ever longer anneals. Each reheats the best solution, or the one that the last ended on.

    They end only to return terms whose huge penalties can be cut down by now.
    """
    if (recoding.sizes == 1).all():
        return None
    walk, rng = new_walk(model, recoding, run.space.rules, int(run.rng.integers(2**63))), run.rng
    point, sweeps, offered, known = walk.point, _STAGES, (np.inf, np.inf), None
    while True:
        if run.best.score != known:  # another method has found a better solution
            point.chosen[:], known = recoding.encode(run.best.x, rng), run.best.score
        elif rng.random() < 0.5:
            point.chosen[:] = walk.best
        restart.run(walk)
        for _ in _stages(walk, sweeps, rng):
            while walk.left:
                point.work = 0
                yield from run_lanes(incumbent(run), advance, walk)
                if (record := (walk.best_violation, walk.best_cost)) < offered:
                    offered, before = record, run.best.score
                    yield from offer(run, recoding.decode(walk.best))
                    known = run.best.score if run.best.score > before else known
                yield _JOB + _UNIT * point.work
        if clipping and (clipped := clipping.tighter(*run.best.score)):
            return clipped
        sweeps += sweeps * 3 // 10


def _stages(walk: Walk, sweeps: int, rng: np.random.Generator) -> Iterator[None]:
    """Set the walk to each stage of an anneal in turn: heating, cooling and quenching."""
    hot = _HOT * 8 ** rng.uniform(-0.5, 1)
    walk.rate, walk.gain, walk.leniency, walk.left = hot, 0.5, _LENIENCY, 12 * walk.sweep
    yield
    for progress in np.linspace(0, 1, _STAGES):
        walk.rate, walk.gain = hot * (_COLD / hot) ** progress, min(8 / sweeps, 0.3)
        few = min(_FEW_BROKEN / max(walk.binding, 1), _MOST_LENIENT)
        walk.leniency = max(_LENIENCY * (1 - progress / 0.8), few)
        walk.left = sweeps * walk.sweep // _STAGES
        yield
    cold, walk.gain = walk.temperature, 0
    for stage in range(_STAGES):
        if stage < _QUENCHES or walk.point.broken:
            walk.temperature = cold / 2 ** (stage + 1) if stage < _QUENCHES else cold
            walk.leniency, walk.left = walk.leniency / 2, (1 + sweeps // 40) * walk.sweep
            yield
    walk.temperature = cold
