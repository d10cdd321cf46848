"""Tables of users' term functions, so that each is called once for each of its arguments."""

import numpy as np

from linkmix.algorithms.gray_box.factors import Factors, counting_tables, factors_of
from linkmix.compiled import Floats, Genes, Ints, Struct, kernel, struct
from linkmix.engine import Population, Run, Search
from linkmix.engine.jobs import run_lanes
from linkmix.engine.lane import DONE, WORKED, Lane
from linkmix.problems.terms import CONJUNCTIONS, TABLES, Terms, table_sizes, term
from linkmix.space import GENE

MAX_ENTRIES = 2**24  # in all tables
MAX_TABLE = 2**14  # beyond this, a search asks for fewer values of a function than it has


def tabulate(run: Run, terms: Terms, scored: Population) -> Search[Factors | None]:
    """The terms as factors. None if their tables are too large, or not finite."""
    if terms.kind == CONJUNCTIONS:
        return factors_of(terms, run.sign, *counting_tables(terms))
    if terms.kind == TABLES:
        return factors_of(terms, run.sign, terms.tables, terms.offsets)
    cells = table_sizes(terms.starts, terms.sizes[terms.variables])
    if cells.max(initial=0) > MAX_TABLE or cells.sum() > MAX_ENTRIES:
        return None
    offsets = np.concatenate([[0], np.cumsum(cells)])
    tables, x = np.empty(offsets[-1]), np.zeros(run.length, GENE)
    yield from run_lanes(scored, _fill, _Tables(terms=terms, offsets=offsets, tables=tables, x=x))
    return factors_of(terms, run.sign, tables, offsets) if np.isfinite(tables).all() else None


@struct
class _Tables(Struct):
    terms: Terms
    offsets: Ints
    tables: Floats
    x: Genes


@kernel
def _fill(work: _Tables, lane: Lane) -> int:
    """Entry `lane.cursor`, of term `lane.step`. Each counts as a partial evaluation."""
    if lane.cursor == len(work.tables):
        return DONE
    terms, t = work.terms, lane.step
    row = lane.cursor - work.offsets[t]
    for entry in range(terms.starts[t + 1] - 1, terms.starts[t] - 1, -1):
        v = terms.variables[entry]
        row, work.x[v] = divmod(row, terms.sizes[v])
    work.tables[lane.cursor] = term(terms, t, work.x, lane.trial)
    if lane.trial.failed:
        work.tables[lane.cursor] = np.nan
    lane.cursor, lane.spent = lane.cursor + 1, 1
    lane.step += lane.cursor == work.offsets[t + 1]
    return WORKED
