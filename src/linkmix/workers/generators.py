"""Gives a worker's copies of a user's random generators streams of their own.

Every copy starts in the same state, so noise would repeat. But a seeded generator may also stand
for fixed data: a table that the first call builds, or a `random_state` that is only ever copied.
So a generator is reseeded once a call has drawn from it, and earlier only where the code shows
that its draws can be nothing but noise.
"""

import dis
import gc
import pickle
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numpy.random import BitGenerator, Generator, RandomState, SeedSequence

from linkmix.fingerprint import installed

_GENERATORS = Generator, RandomState, BitGenerator, SeedSequence, random.Random
_GLOBAL = np.random.random.__self__, random.random.__self__  # type: ignore[attr-defined]
# Code with one of these may keep what it draws for later calls, or draw the same again.
_STORES = {"STORE_ATTR", "STORE_DEREF", "STORE_GLOBAL", "STORE_SLICE", "STORE_SUBSCR"}
_KEEPERS = {"add", "append", "extend", "insert", "setattr", "setdefault", "update"}
_REWINDERS = {"bit_generator", "clone", "deepcopy", "get_state", "getstate", "seed"}
_DRAWS = {name for kind in (Generator, RandomState, random.Random) for name in dir(kind)}
_CONSTRUCTORS = {"__init__", "__post_init__"}  # which ran before the copy was made


class CopiedGenerators:
    """Watches the generators that a copy of `owner` can reach, until they have been drawn from."""

    def __init__(self, owner: Any) -> None:
        self._owner = owner
        self._known: dict[int, Any] = {}
        self._states: dict[int, bytes] = {}  # of those that are still watched
        reseed(_sources_of_noise(owner))
        self.search()

    def search(self) -> None:
        """Watch the generators that have appeared, as in a module that a call has imported."""
        named = (thing for _, thing in _reachable(self._owner))
        for generator in (*named, *_module_variables()):
            if _is(generator, _GENERATORS) and id(generator) not in self._known:
                self._known[id(generator)] = generator
                with suppress(NotImplementedError):  # SystemRandom has no state
                    self._states[id(generator)] = _state(generator)

    def take_drawn(self) -> list[Any]:
        """The generators that have been drawn from, which are then no longer watched."""
        states, known = self._states, self._known
        drawn = [key for key, state in list(states.items()) if _state(known[key]) != state]
        return [known[key] for key in drawn if states.pop(key, None)]


class WithOwnNoise:
    """Calls a function. In a copy that has been sent elsewhere, noise is that copy's own."""

    def __init__(self, function: Callable[..., Any], copied: bool = False) -> None:
        self.function, self._copied = function, copied
        self._generators: CopiedGenerators | None = None

    def __reduce__(self) -> tuple:
        return WithOwnNoise, (self.function, True)

    def __call__(self, *args: Any) -> Any:
        if not self._copied:
            return self.function(*args)
        first = self._generators is None
        generators = self._generators = self._generators or CopiedGenerators(self.function)
        try:
            return self.function(*args)
        finally:
            reseed(generators.take_drawn())
            if first:
                generators.search()


def reseed(generators: Iterable[Any]) -> None:
    """Seed each generator, in place, from the operating system."""
    for each in generators:
        if isinstance(each, Generator):
            reseed([each.bit_generator])
        elif isinstance(each, BitGenerator):
            each.state = type(each)().state
            reseed([each.seed_seq] if isinstance(each.seed_seq, SeedSequence) else [])
        elif isinstance(each, SeedSequence):
            SeedSequence.__init__(each, pool_size=each.pool_size)
        elif isinstance(each, RandomState):
            kind = getattr(np.random, each.get_state(legacy=False)["bit_generator"])
            each.set_state(RandomState(kind()).get_state(legacy=False))
        else:
            each.seed()


def _state(generator: Any) -> bytes:
    if isinstance(generator, Generator):
        return _state(generator.bit_generator)
    if isinstance(generator, BitGenerator):
        spawned = getattr(generator.seed_seq, "n_children_spawned", 0)
        return pickle.dumps((generator.state, spawned))
    if isinstance(generator, RandomState):
        return pickle.dumps(generator.get_state(legacy=False))
    if isinstance(generator, SeedSequence):
        return pickle.dumps(generator.n_children_spawned)
    return pickle.dumps(hash(generator.getstate()))


def _sources_of_noise(owner: Any) -> list[Any]:
    """The generators from which the user's code draws by name, if that code keeps nothing."""
    reachable = [*_reachable(owner), *(("random", each) for each in _GLOBAL)]
    drawn_from = set()
    for _, thing in reachable:
        if _is(thing, cached_property) or hasattr(type(thing), "cache_info"):
            return []
        for code in _code_of(thing.__code__) if _is_users_function(thing) else ():
            steps = list(dis.get_instructions(code))
            stores = any(step.opname in _STORES and not _is_local(step, code) for step in steps)
            if stores or (_KEEPERS | _REWINDERS).intersection(code.co_names):
                return []
            names = [step.argval if isinstance(step.argval, str) else None for step in steps]
            drawn_from |= {name for name, method in pairwise(names) if name and method in _DRAWS}
    return [thing for name, thing in reachable if name in drawn_from and _is(thing, _GENERATORS)]


def _is_local(step: dis.Instruction, code: CodeType) -> bool:
    return step.opname == "STORE_DEREF" and step.argval in code.co_cellvars


def _reachable(owner: Any) -> Iterator[tuple[Any, Any]]:
    """Each object that `owner` holds or that the user's code names, with its name there, if any."""
    seen, waiting = {}, [(None, owner)]
    while waiting:
        name, thing = waiting.pop()
        yield name, thing
        if id(thing) not in seen and not _is(thing, (*_GENERATORS, ModuleType)):
            seen[id(thing)] = thing  # kept alive, so that no other object gets its id
            waiting += [pair for pair in _members(thing) if gc.is_tracked(pair[1])]


def _members(thing: Any) -> Iterable[tuple[Any, Any]]:
    if _is(thing, FunctionType):
        return _variables_of(thing)
    if _is(thing, type):
        if installed(thing.__module__):
            return ()
        methods = {name: each for name, each in vars(thing).items() if name not in _CONSTRUCTORS}
        return [*methods.items(), (None, thing.__bases__)]
    attributes = _attributes(thing)
    if "__wrapped__" in attributes:  # compiled by Numba, or cached
        return [(None, attributes["__wrapped__"])]
    if _is(thing, partial):
        attributes = thing.keywords
    return [*attributes.items(), *((None, each) for each in gc.get_referents(thing))]


def _variables_of(function: FunctionType) -> Iterator[tuple[str, Any]]:
    code = function.__code__
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        yield from ((name, content) for content in gc.get_referents(cell))
    if not _is_users_function(function):
        return
    parameters = reversed(code.co_varnames[: code.co_argcount])
    yield from zip(parameters, reversed(function.__defaults__ or ()), strict=False)
    yield from (function.__kwdefaults__ or {}).items()
    names = {name for each in _code_of(code) for name in each.co_names}
    held = [content for cell in function.__closure__ or () for content in gc.get_referents(cell)]
    held += [scope.get(name) for scope in (function.__globals__, sys.modules) for name in names]
    modules = [each for each in held if _is(each, ModuleType) and not installed(each.__name__)]
    for scope in (function.__globals__, *map(vars, modules)):
        yield from ((name, scope[name]) for name in names if name in scope)


def _code_of(code: CodeType) -> Iterator[CodeType]:
    """The code itself, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_of(constant)


def _module_variables() -> Iterator[Any]:
    for module in list(sys.modules.values()):
        yield from list(_attributes(module).values())


def _attributes(thing: Any) -> dict[str, Any]:
    """Unlike `vars`, this wakes no lazy module and no proxy."""
    with suppress(AttributeError, TypeError):
        return object.__getattribute__(thing, "__dict__")
    return {}


def _is_users_function(thing: Any) -> bool:
    return _is(thing, FunctionType) and not installed(thing.__globals__.get("__name__"))


def _is(thing: Any, kinds: Any) -> bool:
    """Unlike `isinstance`, this asks no proxy for the class of what it stands for."""
    return issubclass(type(thing), kinds)
