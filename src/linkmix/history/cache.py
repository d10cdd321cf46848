"""Scores of evaluated solutions, in an open-addressed table under 64-bit keys.

A key is a random linear form of the active genes. Without conditions, a trial's key therefore
follows from its changes alone.
"""

import numpy as np

from linkmix.compiled import Floats2D, Genes, Ints, Ints2D, Struct, helper, kernel, struct
from linkmix.space import Space

MAX_SLOTS = 2**23  # of 24 bytes: 200 MB, and 300 MB while the table grows to that size
_FIRST_SLOTS = 2**12
_ZERO_KEY = 0x2545F4914F6CDD1D  # of the all-zero solution; a key of 0 marks an empty slot


@struct
class Cache(Struct):
    salts: Ints
    keys: Ints2D  # column 0
    scores: Floats2D  # columns 1 and 2 of the same memory, so a lookup misses the CPU cache once
    entries: int
    capacity: int
    wanted: int  # the key that `values_under` looks for

    conditions: Ints2D  # a child, its parent, and where the parent's genes start in `allowed`
    allowed: Ints
    active: Ints  # room for `key_of`


def new_cache(space: Space, values: int = 0) -> Cache:
    """Each slot has room for so many `values`, after its score."""
    cache = Cache(salts=np.random.PCG64(0).random_raw(len(space)).view(np.int64) | 1)
    conditions = space.conditions
    starts = np.cumsum([0, *(len(each.allowed) for each in conditions)])
    table = [(each.child, each.parent, starts[i]) for i, each in enumerate(conditions)]
    cache.conditions = np.array(table, np.int64).reshape(-1, 3)
    cache.allowed = np.concatenate([np.empty(0, np.int64), *(each.allowed for each in conditions)])
    cache.active = np.ones(len(space) if conditions else 0, np.int64)
    _allocate(cache, _FIRST_SLOTS, 3 + values)
    return cache


def _allocate(cache: Cache, slots: int, width: int) -> None:
    cache.keys = np.zeros((slots, width), np.int64)
    cache.scores = cache.keys.view(float)
    cache.entries, cache.capacity = 0, slots * 5 // 8


def make_room(cache: Cache) -> None:
    """Grow a full table; at its bound, empty it."""
    slots = len(cache.keys)
    if slots >= MAX_SLOTS:
        cache.keys.fill(0)
        cache.entries = 0
        return
    old = Cache(keys=cache.keys, scores=cache.scores)
    _allocate(cache, min(slots * (4 if slots < 2**20 else 2), MAX_SLOTS), old.keys.shape[1])
    _copy_entries.run(old, cache)


def key_for(cache: Cache, genes: np.ndarray) -> int:
    """`key_of` in Python, for canonical genes."""
    return (_ZERO_KEY + int(cache.salts @ genes) + 2**63) % 2**64 - 2**63


def values_under(cache: Cache, key: int) -> np.ndarray | None:
    """The room for values in a key's slot; None if the cache lacks the key."""
    cache.wanted = key
    slot = _find_wanted.run(cache)
    return None if slot < 0 else cache.scores[slot, 3:]


@helper
def key_of(cache: Cache, genes: Genes) -> int:
    key, salts = _ZERO_KEY, cache.salts
    for i in range(len(genes)):
        key += salts[i] * genes[i]
    conditions, active = cache.conditions, cache.active
    for i in range(len(conditions)):
        child, parent = conditions[i, 0], conditions[i, 1]
        holds = active[parent] and cache.allowed[conditions[i, 2] + genes[parent]]
        if active[child] and not holds:
            active[child] = 0
            key -= salts[child] * genes[child]
    for i in range(len(conditions)):
        active[conditions[i, 0]] = 1
    return key


@helper
def find(cache: Cache, key: int) -> int:
    """The slot that holds the key, or else the empty one that would."""
    keys = cache.keys
    mask = len(keys) - 1
    slot = ((key ^ (key >> 29)) * _ZERO_KEY >> 32) & mask
    while keys[slot, 0] != 0 and keys[slot, 0] != key:
        slot = (slot + 1) & mask
    return slot


@helper
def store(cache: Cache, key: int, feasibility: float, value: float) -> None:
    slot = find(cache, key)
    cache.entries += cache.keys[slot, 0] == 0
    cache.keys[slot, 0] = key
    cache.scores[slot, 1], cache.scores[slot, 2] = feasibility, value


@kernel
def _find_wanted(cache: Cache) -> int:
    slot = find(cache, cache.wanted)
    return slot if cache.keys[slot, 0] != 0 else -1


@kernel
def _copy_entries(old: Cache, new: Cache) -> int:
    for slot in range(len(old.keys)):
        if old.keys[slot, 0] != 0:
            target = find(new, old.keys[slot, 0])
            for column in range(old.keys.shape[1]):
                new.keys[target, column] = old.keys[slot, column]
            new.entries += 1
    return 0
