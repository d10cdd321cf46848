"""The calls that users make."""

from linkmix.api.export import export_journal
from linkmix.api.optimizer import Optimizer
from linkmix.api.presets import PRESETS, preset
from linkmix.api.result import Result
from linkmix.api.solving import maximize, minimize, solve

__all__ = [
    "PRESETS",
    "Optimizer",
    "Result",
    "export_journal",
    "maximize",
    "minimize",
    "preset",
    "solve",
]
