"""A sum over pairs of bits as an Ising model."""

import numpy as np

from linkmix.algorithms.gray_box.pacing import PIECE, indexed, paced
from linkmix.compiled import Floats, Indices, Ints, Struct, helper, kernel, struct
from linkmix.engine import Population, Search
from linkmix.engine.jobs import run_lanes
from linkmix.engine.lane import DONE, WORKED, Lane
from linkmix.problems.terms import TABLES, Terms

_DENSE = 0.25  # from this share of pairs on, whole rows are added faster than their entries
_TILE = 16  # rows that are mirrored together, so that their column shares cache lines


@struct
class Couplings(Struct):
    """With spins s = 2x - 1, a flip of v gains -s[v] * (biases[v] + (matrix @ s)[v])."""

    biases: Floats
    starts: Ints
    neighbours: Indices  # empty where the rows are dense
    strengths: Floats

    terms: Terms
    sign: float
    places: Ints  # while a row is collected: where each neighbour is in it


def is_pairwise(terms: Terms) -> bool:
    unconstrained = terms.soft == len(terms.weights)
    return bool(unconstrained and 1 <= terms.arity <= 2 and (terms.sizes == 2).all())


def is_dense(terms: Terms) -> bool:
    return len(terms.variables) > _DENSE * len(terms.sizes) ** 2


def couplings_of(terms: Terms, sign: float, scored: Population) -> Search[Couplings]:
    length, uses, dense = len(terms.sizes), len(terms.variables), is_dense(terms)
    couplings = Couplings(
        biases=np.zeros(length),
        starts=np.arange(length + 1) * length * dense,
        neighbours=np.empty(0 if dense else uses, np.uint32),
        strengths=np.zeros(length**2 if dense else uses),
        terms=terms,
        sign=sign,
        places=np.full(length, -1),
    )
    if not dense:
        yield from indexed(terms, scored)
    yield from run_lanes(scored, _fill_matrix if dense else _fill_rows, couplings)
    return couplings


@helper
def _as_spins(terms: Terms, t: int, sign: float) -> tuple[float, float, float]:
    """What term t adds to the biases of its first and its last variable, and to their coupling."""
    first, last = np.uint64(terms.starts[t]), np.uint64(terms.starts[t + 1] - 1)
    if terms.kind == TABLES:
        at, one, tables = np.uint64(terms.offsets[t]), np.uint64(1), terms.tables
        pair = last - first
        f00, f01 = tables[at], tables[at + pair]
        f10, f11 = tables[at + one + pair], tables[at + one + pair + pair]
    else:
        corner = 2 * terms.wanted[first] + terms.wanted[last]
        f00, f01, f10, f11 = (
            1.0 * (corner == 0),
            1.0 * (corner == 1),
            1.0 * (corner == 2),
            1.0 * (corner == 3),
        )
    half = sign * terms.weights[t] / 2
    if terms.variables[first] == terms.variables[last]:
        return 2 * half * (f11 - f00), 0.0, 0.0
    low, high = f10 - f00, f11 - f01
    return half * (high + low), half * ((f01 - f00) + (f11 - f10)), half * (high - low)


@kernel
def _fill_matrix(couplings: Couplings, lane: Lane) -> int:
    """Add the terms from `lane.cursor` on, and then mirror the rows from `lane.step` on."""
    terms, biases, matrix = couplings.terms, couplings.biases, couplings.strengths
    length, starts, variables = len(biases), terms.starts, terms.variables
    stop = min(lane.cursor + PIECE // 8, len(terms.weights))
    for t in range(lane.cursor, stop):
        if starts[t] < starts[t + 1]:
            u, v = variables[starts[t]], variables[starts[t + 1] - 1]
            first, last, strength = _as_spins(terms, t, couplings.sign)
            biases[u] += first
            biases[v] += last
            matrix[np.uint64(u * length + v)] += strength
    work, lane.cursor = 8 * (stop - lane.cursor), stop
    if stop == len(terms.weights):
        for v in range(lane.step, length):
            for u in range(lane.step, min(lane.step + _TILE, v)):
                above, below = np.uint64(u * length + v), np.uint64(v * length + u)
                matrix[above] = matrix[below] = matrix[above] + matrix[below]
        work, lane.step = work + 2 * _TILE * length, lane.step + _TILE
    lane.counter = paced(lane, lane.counter + work)
    return DONE if lane.step >= length else WORKED


@kernel
def _fill_rows(couplings: Couplings, lane: Lane) -> int:
    """Collect the rows from `lane.cursor` on."""
    terms, places = couplings.terms, couplings.places
    for v in range(lane.cursor, len(places)):
        end = couplings.starts[v]
        for use in range(terms.use_starts[v], terms.use_starts[v + 1]):
            t, own = terms.uses[use] + 0, terms.use_entries[use]
            first, last, strength = _as_spins(terms, t, couplings.sign)
            couplings.biases[v] += first if own == terms.starts[t] else last
            if strength:
                u = terms.variables[terms.starts[t] + terms.starts[t + 1] - 1 - own]
                if places[u] < couplings.starts[v]:
                    places[u], couplings.neighbours[end] = end, u
                    end += 1
                couplings.strengths[places[u]] += strength
        couplings.starts[v + 1], lane.cursor = end, v + 1
        work = 16 * (terms.use_starts[v + 1] - terms.use_starts[v])
        lane.counter = paced(lane, lane.counter + work)
        if lane.trial.overdue:
            return WORKED
    return DONE
