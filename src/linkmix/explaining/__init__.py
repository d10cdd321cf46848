"""What a run's evaluations say about each variable, each value and each pair."""

from linkmix.explaining.explanation import Effect, Explanation, explain

__all__ = ["Effect", "Explanation", "explain"]
