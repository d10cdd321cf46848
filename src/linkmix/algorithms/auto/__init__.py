"""The default algorithm: a few moves that share one incumbent, and a scheduler."""

from linkmix.algorithms.auto.algorithm import Auto
from linkmix.algorithms.auto.interactions import Interactions

__all__ = ["Auto", "Interactions"]
