"""The parts that algorithms are written with. The runners behind them are not public."""

from linkmix.engine.climbing import Climbing
from linkmix.engine.jobs import Search, evaluate, evaluate_one, in_every_slot, together
from linkmix.engine.mixing import Mixing
from linkmix.engine.population import FAILED, Population, Score, Solution
from linkmix.engine.run import Algorithm, Run

__all__ = [
    "FAILED",
    "Algorithm",
    "Climbing",
    "Mixing",
    "Population",
    "Run",
    "Score",
    "Search",
    "Solution",
    "evaluate",
    "evaluate_one",
    "in_every_slot",
    "together",
]
