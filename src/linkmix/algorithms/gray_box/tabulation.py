"""Tables of users' term functions, so that each is called once for each of its arguments."""

import numpy as np

from linkmix.compiled import Floats, Genes, Ints, Struct, kernel, struct
from linkmix.engine import Population, Run, Search
from linkmix.engine.jobs import run_lanes
from linkmix.engine.lane import DONE, WORKED, Lane
from linkmix.problems.extremes import refuse_hidden_terms
from linkmix.problems.numbers import precision_of
from linkmix.problems.terms import FUNCTIONS, TABLES, Terms, changed, table_sizes, term
from linkmix.space import GENE

MAX_ENTRIES = 2**24  # in all tables
MAX_TABLE = 2**14  # beyond this, a search asks for fewer values of a function than it has


def tabulate(run: Run, terms: Terms, scored: Population) -> Search[Terms | None]:
    """The terms with tables in place of functions. None if those are too large, or not finite."""
    if terms.kind != FUNCTIONS:
        return terms
    cells = table_sizes(terms.starts, terms.sizes[terms.variables])
    if cells.max(initial=0) > MAX_TABLE or cells.sum() > MAX_ENTRIES:
        return None
    offsets = np.concatenate([[0], np.cumsum(cells)])
    tables, x = np.empty(offsets[-1]), np.zeros(run.length, GENE)
    yield from run_lanes(scored, _fill, _Tables(terms=terms, offsets=offsets, tables=tables, x=x))
    if not np.isfinite(tables).all():
        return None
    precision = precision_of(tables, len(cells))._asdict()
    tabulated = changed(terms, kind=TABLES, offsets=offsets, tables=tables, **precision)
    refuse_hidden_terms(tabulated, run.sign)
    return tabulated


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
