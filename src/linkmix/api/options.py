"""The keywords of `maximize`, `minimize` and `solve`."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from numbers import Real
from os import PathLike
from typing import Any, Self

from linkmix.api.presets import preset
from linkmix.api.result import Result
from linkmix.engine import Algorithm
from linkmix.engine.runners.asked import MAX_WIDTH
from linkmix.errors import InputError, check_switch, one_of, unknown, whole_number
from linkmix.linkage import Fixed
from linkmix.space import Space

_SWITCHES = (
    "cache",
    "vectorized",
    "noisy",
    "progress",
    "black_box",
    "trust_checkpoint",
    "retry_failed",
)


class UnknownKeywordError(InputError, TypeError):
    """Python's own error for this is a TypeError."""


@dataclass
class Options:
    """See docs/reference.md for their meaning."""

    algorithm: str | Algorithm = "auto"
    max_evaluations: int | None = None
    max_seconds: float | None = None
    target: float | None = None
    seed: int | None = None
    linkage: Any = None
    x0: Any = None
    data: Any = None
    require: Any = None
    constraint: Callable[[Any], Any] | None = None
    cache: bool | None = None
    workers: Any = None
    batch_size: int | None = None
    on_error: str = "raise"
    vectorized: bool = False
    checkpoint: str | PathLike | None = None
    trust_checkpoint: bool = False
    retry_failed: bool = False
    noisy: bool = False
    callback: Callable[[Result], object] | None = None
    progress: bool | None = None
    black_box: bool = False

    given: frozenset[str] = frozenset()  # the keywords that the user gave

    @classmethod
    def of(cls, keywords: dict[str, Any], refused: frozenset[str] = frozenset()) -> Self:
        valid = {field.name for field in fields(cls)} - refused - {"given"}
        for name in keywords.keys() - valid:
            raise UnknownKeywordError(*unknown("keyword", name, valid).args)
        return cls(
            **keywords, given=frozenset(name for name in keywords if keywords[name] is not None)
        )

    def __post_init__(self) -> None:
        one_of("on_error setting", self.on_error, ("raise", "skip"))
        if self.max_evaluations is not None:
            self.max_evaluations = whole_number("max_evaluations", self.max_evaluations, 1)
        if self.seed is not None:
            self.seed = whole_number("seed", self.seed, 0)
        if self.batch_size is not None:
            self.batch_size = whole_number("batch_size", self.batch_size, 1, MAX_WIDTH)
        for name in ("max_seconds", "target"):
            value = getattr(self, name)
            if value is not None and (not isinstance(value, Real) or math.isnan(value)):
                raise InputError(f"{name} must be a number, not {value!r:.80}")
        if self.max_seconds is not None and self.max_seconds < 0:
            raise InputError(f"max_seconds cannot be negative, as {self.max_seconds} is")
        for name in ("constraint", "callback"):
            if not (getattr(self, name) is None or callable(getattr(self, name))):
                raise InputError(f"{name} must be callable, not {getattr(self, name)!r:.80}")
        for name in _SWITCHES:
            check_switch(name, getattr(self, name))
        if self.checkpoint is not None and not (
            isinstance(self.checkpoint, str | PathLike) and self.checkpoint
        ):
            raise InputError(f"checkpoint must be a path, not {self.checkpoint!r:.80}")
        if self.noisy and self.cache:
            raise InputError("a noisy objective cannot be cached: its values vary")

    def build_algorithm(self, space: Space) -> Algorithm:
        algorithm: Any = (
            preset(self.algorithm) if isinstance(self.algorithm, str) else self.algorithm
        )
        if isinstance(algorithm, type) or not isinstance(algorithm, Algorithm):
            raise InputError(
                f"algorithm must be a preset's name or an algorithm, not {algorithm!r}"
            )
        if self.linkage is None:
            return algorithm
        if not hasattr(algorithm, "model"):
            raise InputError(f"{type(algorithm).__name__} has no model that linkage could replace")
        return replace(algorithm, model=self._fixed_model(space))  # type: ignore[type-var]

    def _fixed_model(self, space: Space) -> Fixed:
        sets = self.linkage
        if isinstance(sets, str | PathLike):
            from linkmix.formats import read_linkage

            sets = read_linkage(sets, len(space))
        elif space.names and not isinstance(sets, Fixed):
            with suppress(TypeError):  # `Fixed` says what is wrong with them
                sets = [[*map(space.index, each)] for each in getattr(sets, "sets", sets)]
        model = sets if isinstance(sets, Fixed) else Fixed(getattr(sets, "sets", sets))
        model.check(len(space))
        return model
