"""DIMACS CNF, read as MaxSAT: every clause is soft, with weight 1."""

import numpy as np

from linkmix.formats.clauses import Clauses
from linkmix.formats.text import Text
from linkmix.problems import MaxSat

SUFFIXES = (".cnf",)


def read(text: Text) -> MaxSat:
    length, count = text.counts(b"p cnf N N", "the header 'p cnf variables clauses'")
    text.check_length(length)
    text.check_room(count, "clauses")
    clauses = Clauses(text)
    literals, starts = clauses.literals(length)
    clauses.check_count(count)
    weights = np.ones(len(clauses), dtype=np.int64)
    return MaxSat(length, literals, starts, weights, np.zeros(len(clauses), dtype=bool))
