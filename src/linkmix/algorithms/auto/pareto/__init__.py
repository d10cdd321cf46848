"""`auto` for several objectives: the same models and policy, aimed at the front."""

from linkmix.algorithms.auto.pareto.portfolio import FrontPortfolio

__all__ = ["FrontPortfolio"]
