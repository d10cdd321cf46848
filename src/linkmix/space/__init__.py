"""Search spaces: the variables as users describe them, and their encoding as genes."""

from linkmix.space.linear import Count, Total
from linkmix.space.space import GENE, MAX_VARIABLES, Space, SpaceLike
from linkmix.space.variables import MAX_VALUES, Choice, Integer, Real, Variable

__all__ = [
    "GENE",
    "MAX_VALUES",
    "MAX_VARIABLES",
    "Choice",
    "Count",
    "Integer",
    "Real",
    "Space",
    "SpaceLike",
    "Total",
    "Variable",
]
