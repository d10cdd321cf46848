"""Named algorithms, with settings that are plain values, so that files and flags can give them."""

from dataclasses import fields, replace
from typing import Any

from linkmix.algorithms import (
    ECGA,
    GOMEA,
    LTGA,
    MOGOMEA,
    P3,
    PBOLS,
    PLS,
    Auto,
    InterleavedGOMEA,
    LocalSearch,
    SimpleGA,
    TwoParentLTGA,
)
from linkmix.engine import Algorithm, Climbing
from linkmix.errors import InputError, one_of, whole_number
from linkmix.linkage import GraphTree, LinkageTree, MarginalProduct, Model, Univariate

MODELS: dict[str, Model] = {
    "univariate": Univariate(),
    "mpm": MarginalProduct(),
    "tree": LinkageTree(),
    "graph": GraphTree(),
}


def _substructural(instances: str, max_size: int | None = None) -> LocalSearch:
    return LocalSearch("model", Climbing(instances, order="model"), max_size)


# Where the 2011 paper tries variants, the default is the one that it found best.
PRESETS: dict[str, Any] = {
    "auto": Auto(),
    "gomea": InterleavedGOMEA(),
    "p3": P3(),
    "ltga-2010": TwoParentLTGA(),
    "ltga-2015": LTGA(),
    "sga": SimpleGA(),
    "gls": SimpleGA(local_search=LocalSearch()),
    "ecga": ECGA(),
    "ecgls": ECGA(local_search=_substructural("genepool")),
    "mpm-gomea": GOMEA(model=MarginalProduct()),
    "lt-gomea": GOMEA(),
    "gomels": GOMEA(local_search=LocalSearch(climbing=Climbing(order="model"))),
    "gom-ea-ls": GOMEA(local_search=_substructural("exhaustive", 1)),
    "pls": PLS(),
    "pbols": PBOLS(),
    "mo-gomea": MOGOMEA(),
}


def preset(name: str, **settings: Any) -> Algorithm:
    """A named algorithm with some settings changed.

    A setting is a field of the algorithm or of one of its parts: `population_size`, `model`,
    `ties`, `instances` and so on. `gom-ea-ls` also takes the paper's `k`.
    """
    algorithm = PRESETS[one_of("preset", name, PRESETS)]
    if isinstance(settings.get("model"), str):
        settings["model"] = MODELS[one_of("model", settings["model"], MODELS)]
    extra = {"k"} if name == "gom-ea-ls" else set()
    if "k" in extra & settings.keys():
        k = whole_number("k", settings.pop("k"), 0)
        settings |= {"max_size": k} if k else {"local_search": None}
    valid = _settings_of(algorithm) | _settings_of(settings.get("model")) | extra
    for setting in settings:
        one_of(f"setting of {name}", setting, valid)
    changed = _changed(algorithm, settings)
    for setting in settings:
        raise InputError(f"the setting {setting!r} does not apply together with the others given")
    return changed


def _own_fields(part: Any) -> list[str]:
    return [field.name for field in fields(part)] if hasattr(part, "__dataclass_fields__") else []


def _settings_of(part: Any) -> set[str]:
    names = _own_fields(part)
    return set(names).union(*(_settings_of(getattr(part, name)) for name in names))


def _changed(part: Any, settings: dict[str, Any]) -> Any:
    """Apply, and remove from `settings`, each that fits. Mixing has the first claim on `order`."""
    names = _own_fields(part)
    changes = {name: settings.pop(name) for name in names if name in settings}
    for name, value in changes.items():
        _check_kind(name, value, getattr(part, name))
    for name in sorted(names, key=lambda name: name != "mixing"):
        changes[name] = _changed(changes.get(name, getattr(part, name)), settings)
    return replace(part, **changes) if names else part


def _check_kind(name: str, value: Any, default: Any) -> None:
    if isinstance(default, bool):
        expected, fits = "true or false", isinstance(value, bool)
    elif isinstance(default, float):
        expected, fits = "a number", isinstance(value, int | float)
    elif name == "local_search":
        expected, fits = "a LocalSearch or None", isinstance(value, LocalSearch | None)
    elif name in ("mixing", "climbing"):
        expected, fits = f"a {type(default).__name__}", isinstance(value, type(default))
    else:
        return
    if not fits:
        raise InputError(f"{name} must be {expected}, not {value!r:.80}")
