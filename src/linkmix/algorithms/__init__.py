"""Algorithms, each a composition of the engine's parts and a linkage model."""

from linkmix.algorithms.auto import Auto, Interactions
from linkmix.algorithms.generational import Deme, Generational
from linkmix.algorithms.genetic import ECGA, SimpleGA
from linkmix.algorithms.gomea import GOMEA
from linkmix.algorithms.gray_box import GrayBox
from linkmix.algorithms.interleaved import InterleavedGOMEA
from linkmix.algorithms.local_search import LocalSearch
from linkmix.algorithms.ltga import LTGA
from linkmix.algorithms.ltga2010 import TwoParentLTGA
from linkmix.algorithms.mo_gomea import MOGOMEA
from linkmix.algorithms.population_search import PBOLS, PLS
from linkmix.algorithms.pyramid import P3, Pyramid
from linkmix.algorithms.selection import tournament

__all__ = [
    "ECGA",
    "GOMEA",
    "LTGA",
    "MOGOMEA",
    "P3",
    "PBOLS",
    "PLS",
    "Auto",
    "Deme",
    "Generational",
    "GrayBox",
    "Interactions",
    "InterleavedGOMEA",
    "LocalSearch",
    "Pyramid",
    "SimpleGA",
    "TwoParentLTGA",
    "tournament",
]
