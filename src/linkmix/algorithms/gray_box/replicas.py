"""Population annealing (Hukushima and Iba 2003) on sparse pairs, with replicas as vectors."""

import numpy as np

from linkmix.algorithms.gray_box.couplings import Couplings
from linkmix.algorithms.gray_box.pacing import paced
from linkmix.algorithms.gray_box.walk import NOISE, VARIATES
from linkmix.compiled import Indices, Ints, Struct, below, helper, kernel, struct
from linkmix.compiled.vectors import (
    WIDTH,
    Singles,
    aligned,
    broadcast,
    load,
    multiply_add,
    store,
    where_less,
)
from linkmix.engine import Population, Search
from linkmix.engine.jobs import run_lanes
from linkmix.engine.lane import DONE, WORKED, Lane
from linkmix.space import GENE

_CHUNK = 256  # variables that share one draw from the random stream
_STAGES = 32
_PRESSURE = 0.5  # Boltzmann's own weights would leave so few replicas too little diversity


@struct
class _Replicas(Struct):
    order: Indices
    biases: Singles
    starts: Ints
    neighbours: Indices
    strengths: Singles
    spins: Singles  # of variable v in replica r: v * WIDTH + r
    gained: Singles
    thresholds: Singles
    sweeps: int


def anneal_replicas(
    couplings: Couplings,
    start: Population,
    sweeps: int,
    hot: float,
    cold: float,
    resampled: bool,
    rng: np.random.Generator,
) -> Search[np.ndarray]:
    """The distinct solutions that the replicas end on, the best first."""
    state = _Replicas(
        # Loops of equal length in a row keep the processor's branch predictor right.
        order=np.argsort(np.diff(couplings.starts), kind="stable").astype(np.uint32),
        biases=(couplings.biases / hot).astype(np.float32),
        starts=couplings.starts,
        neighbours=couplings.neighbours,
        strengths=(couplings.strengths / hot).astype(np.float32),
        spins=aligned(len(couplings.biases) * WIDTH),
        gained=aligned(WIDTH),
    )
    spins, values = state.spins.reshape(-1, WIDTH), np.zeros(WIDTH)
    spins[:] = 2 * start.solutions.T - 1
    stages = min(1 + sweeps // 32, _STAGES)
    temperatures = np.geomspace(1, cold / hot, stages + 1)
    for stage, temperature in enumerate(temperatures):
        if stage and resampled:
            step = 1 / temperature - 1 / temperatures[stage - 1]
            dead, copied = _resample(np.exp(_PRESSURE * step * (values - values.max())), rng)
            spins[:, dead], values[dead] = spins[:, copied], values[copied]
        state.sweeps, state.gained[:] = 1 + sweeps // len(temperatures), 0
        state.thresholds = (temperature * VARIATES).astype(np.float32)
        yield from run_lanes(start, _sweep, state)
        values += state.gained
    ranked = (spins.T[np.argsort(-values, kind="stable")] > 0).astype(GENE, order="C")
    return np.array([*{row.tobytes(): row for row in ranked}.values()])


def _resample(weights: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Systematic resampling: the replicas that die, and those whose copies replace them."""
    marks = (rng.random() + np.arange(WIDTH)) * weights.sum() / WIDTH
    chosen = np.searchsorted(np.cumsum(weights)[:-1], marks)
    dead = np.flatnonzero(np.bincount(chosen, minlength=WIDTH) == 0)
    return dead, chosen[1:][chosen[1:] == chosen[:-1]]


@helper
def _visit(replicas: _Replicas, first: int, last: int, draw: int) -> None:
    spins, starts, thresholds = replicas.spins, replicas.starts, replicas.thresholds
    order, biases = replicas.order, replicas.biases
    neighbours, strengths = replicas.neighbours, replicas.strengths
    gained, zero = load(replicas.gained, 0), broadcast(0.0)
    for at in range(np.uint64(first), np.uint64(last)):
        v = order[at]
        field = broadcast(biases[v])
        for edge in range(np.uint64(starts[v]), np.uint64(starts[v + np.uint32(1)])):
            other = load(spins, WIDTH * neighbours[edge])
            field = multiply_add(broadcast(strengths[edge]), other, field)
        spin = load(spins, WIDTH * v)
        threshold = load(thresholds, (draw + 33 * np.int64(at)) & (NOISE - 1))
        flipped = multiply_add(spin, broadcast(-1.0), zero)
        loss = multiply_add(spin, field, zero)
        store(spins, WIDTH * v, where_less(loss, threshold, flipped, spin))
        gained = where_less(loss, threshold, multiply_add(flipped, field, gained), gained)
    store(replicas.gained, 0, gained)


@kernel
def _sweep(replicas: _Replicas, lane: Lane) -> int:
    """`cursor` counts the trials: one for each replica at each visit to a variable."""
    length = len(replicas.order)
    sweep, trials = divmod(lane.cursor, length * WIDTH)
    if sweep == replicas.sweeps:
        return DONE
    if trials % (_CHUNK * WIDTH) == 0:
        lane.step = below(lane.stream, NOISE)
    end = min((trials // (_CHUNK * WIDTH) + 1) * _CHUNK, length) * WIDTH
    lane.spent = min(end - trials, lane.allowance)
    _visit(replicas, trials // WIDTH, (trials + lane.spent) // WIDTH, lane.step)
    lane.cursor += lane.spent
    work = lane.spent * (1 + replicas.starts[length] // length) // (WIDTH // 2)
    lane.counter = paced(lane, lane.counter + work)
    return WORKED
