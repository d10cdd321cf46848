"""A solution of linear rules that repair cannot find, from an integer program."""

import numpy as np

from linkmix.errors import InputError
from linkmix.space.linear import Linear
from linkmix.space.space import GENE

_SECONDS = 20


def satisfy(linear: Linear) -> np.ndarray:
    """One solution as a row, or no row if the time runs out. Refuses rules that have none."""
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import coo_array

    tables = [linear.table(entry) for entry in range(len(linear.variables))]
    # A variable is one integer where each entry grows evenly with its gene, and else one-hot.
    uneven = [np.abs(np.diff(each, 2)).max(initial=0) > 1e-11 * np.ptp(each) for each in tables]
    one_hot = np.zeros(len(linear.sizes), bool)
    one_hot[linear.variables[uneven]] = True
    first = np.cumsum([0, *np.where(one_hot, linear.sizes, 1)])
    cells, constants = [], np.zeros(len(linear.rows))
    for table, row, v in zip(tables, linear.row_of.tolist(), linear.variables, strict=True):
        if one_hot[v]:
            cells += [(table[gene], row, first[v] + gene) for gene in np.flatnonzero(table)]
        else:
            cells.append(((table[-1] - table[0]) / max(len(table) - 1, 1), row, first[v]))
            constants[row] += table[0]
    groups = np.flatnonzero(one_hot)
    for row, v in enumerate(groups, len(linear.rows)):
        cells += [(1.0, row, column) for column in range(first[v], first[v + 1])]
    weights, rows, columns = zip(*cells, strict=True)
    matrix = coo_array((weights, (rows, columns)), (len(linear.rows) + len(groups), first[-1]))
    low, high = (
        np.append(end - constants, np.ones(len(groups))) for end in (linear.low, linear.high)
    )
    found = milp(
        np.zeros(first[-1]),
        integrality=1,
        bounds=Bounds(0, np.repeat(np.where(one_hot, 1, linear.sizes - 1), np.diff(first))),
        constraints=LinearConstraint(matrix.tocsr(), low, high),
        options={"time_limit": _SECONDS},
    )
    if found.status == 2:
        raise InputError("no solution satisfies the rules: they contradict each other")
    if found.x is None:
        return np.empty((0, len(linear.sizes)), GENE)
    genes = np.rint(found.x[first[:-1]])
    genes[groups] = [found.x[first[v] : first[v + 1]].argmax() for v in groups]
    return genes.astype(GENE)[None]
