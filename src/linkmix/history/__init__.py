"""What a run has evaluated: its rows, the cache over them, the best, and the copy on disk."""

from linkmix.history.history import History
from linkmix.history.rows import Rows

__all__ = ["History", "Rows"]
