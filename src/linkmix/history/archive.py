"""The best solution of a run, and the comparison that decides it.

A score is a pair: the feasibility, which is minus the violation, and the value, which is negated
when minimizing. A failure has minus infinity for both.
"""

import math

import numpy as np

from linkmix.compiled import Genes, Struct, helper, struct
from linkmix.space import GENE


@struct
class Archive(Struct):
    found: int  # whether it holds a solution yet
    genes: Genes
    feasibility: float
    value: float
    maxcv: float
    residue: int
    evaluations: int  # the count at which it was found
    serial: int  # of its row in the history
    blurred: int  # how many other integers have been rounded to this same value


def new_archive(length: int) -> Archive:
    return Archive(genes=np.zeros(length, GENE), feasibility=-math.inf, value=-math.inf)


def set_bar(archive: Archive, other: Archive) -> None:
    """Make an archive take only solutions that beat the other's. It then names no row."""
    archive.found, archive.residue, archive.blurred = other.found, other.residue, 0
    archive.feasibility, archive.value, archive.serial = other.feasibility, other.value, -1


def replace_best(archive: Archive, genes: np.ndarray, score: tuple[float, float]) -> None:
    """Take a solution whose score is a mean, whether or not luck gave another a better one."""
    if (archive.genes != genes).any():
        archive.genes[:], archive.serial = genes, -1
    archive.feasibility, archive.value = score
    violation = 0.0 - score[0] if math.isfinite(score[0]) else 0.0
    archive.maxcv = min(archive.maxcv, violation) or violation  # a sum, unless one is known
    archive.blurred = 0


@helper
def better(feasibility: float, value: float, other_feasibility: float, other: float) -> bool:
    return feasibility > other_feasibility or (feasibility == other_feasibility and value > other)


@helper
def copy(source: Genes, target: Genes) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@helper
def same(first: Genes, second: Genes) -> bool:
    different = 0
    for i in range(len(first)):
        different |= first[i] ^ second[i]
    return different == 0


@helper
def keep_if_best(
    archive: Archive, genes: Genes, feasibility: float, value: float, maxcv: float, residue: int
) -> bool:
    """Take a solution that beats the best so far; return whether it does."""
    if archive.found and not better(feasibility, value, archive.feasibility, archive.value):
        if residue and archive.residue and residue != archive.residue:
            archive.blurred += feasibility == archive.feasibility and value == archive.value
        return False
    copy(genes, archive.genes)
    archive.feasibility, archive.value, archive.maxcv = feasibility, value, maxcv
    archive.found, archive.residue, archive.blurred = 1, residue, 0
    return True


@helper
def mark(archive: Archive, evaluations: int, serial: int) -> None:
    """Note when the solution that was just taken was found."""
    archive.evaluations, archive.serial = evaluations, serial
