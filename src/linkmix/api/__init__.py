"""The calls that users make."""

from linkmix.api.export import export_journal
from linkmix.api.optimizer import Optimizer
from linkmix.api.pareto_result import ParetoResult
from linkmix.api.presets import PRESETS, preset
from linkmix.api.reading import read_journal
from linkmix.api.result import Result
from linkmix.api.solving import maximize, minimize, pareto, solve

__all__ = [
    "PRESETS",
    "Optimizer",
    "ParetoResult",
    "Result",
    "export_journal",
    "maximize",
    "minimize",
    "pareto",
    "preset",
    "read_journal",
    "solve",
]
