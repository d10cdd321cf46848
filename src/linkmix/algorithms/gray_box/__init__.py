"""Search with known structure: exact elimination, annealing and partition crossover."""

from linkmix.algorithms.gray_box.inner import search_model
from linkmix.algorithms.gray_box.search import GrayBox

__all__ = ["GrayBox", "search_model"]
