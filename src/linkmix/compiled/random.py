"""Random streams for kernels (SplitMix64). Each lane has its own, derived from the run's seed."""

import numpy as np

from linkmix.compiled.jit import helper
from linkmix.compiled.structs import Indices, Struct, struct

_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@struct
class Stream(Struct):
    """The state of a random number generator that kernels can use."""

    state: int


@helper
def _scramble(z: np.uint64) -> np.uint64:
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@helper
def _draw(stream: Stream) -> np.uint64:
    state = np.uint64(np.int64(stream.state)) + _GAMMA
    stream.state = state  # type: ignore[assignment]
    return _scramble(state)


@helper
def stream_seed(seed: int, index: int) -> int:
    """The starting state of stream number `index` of `seed`."""
    return int(
        np.int64(_scramble(_scramble(np.uint64(np.int64(seed))) + np.uint64(index) * _GAMMA))
    )


@helper
def below(stream: Stream, n: int) -> int:
    """A uniform integer in [0, n), for n below 2^32."""
    return int(np.int64(((_draw(stream) >> np.uint64(32)) * np.uint64(n)) >> np.uint64(32)))


@helper
def shuffle_step(stream: Stream, items: Indices, start: int, stop: int) -> int:
    """One step of Fisher-Yates: move a random one of items[start:stop] to `start`; return it."""
    other = start + below(stream, stop - start)
    item = items[other]
    items[other] = items[start]
    items[start] = item
    return int(np.int64(item))
