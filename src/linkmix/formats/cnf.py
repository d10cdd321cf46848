"""DIMACS CNF, read as MaxSAT: every clause is soft, with weight 1."""

import numpy as np

from linkmix.formats.clauses import Clauses
from linkmix.formats.text import Text
from linkmix.problems import MaxSat

SUFFIXES = (".cnf",)


def read(text: Text) -> MaxSat:
    if text.head(1)[0][0] == b"p":
        length, count = text.counts(b"p cnf N N", "the header 'p cnf variables clauses'")
        text.check_length(length)
        text.check_room(count, "clauses")
        clauses = Clauses(text)
        literals, starts = clauses.literals(length)
        clauses.check_count(count)
    else:
        clauses = Clauses(text)
        length, literals, starts = clauses.without_header()
    weights = np.ones(len(clauses), dtype=np.int64)
    return MaxSat(length, literals, starts, weights, np.zeros(len(clauses), dtype=bool))
