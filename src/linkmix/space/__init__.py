"""Search spaces: the variables as users describe them, and their encoding as genes."""

from linkmix.space.space import GENE, MAX_VARIABLES, Space, SpaceLike
from linkmix.space.variables import MAX_VALUES, Choice, Integer, Real, Variable

__all__ = [
    "GENE",
    "MAX_VALUES",
    "MAX_VARIABLES",
    "Choice",
    "Integer",
    "Real",
    "Space",
    "SpaceLike",
    "Variable",
]
