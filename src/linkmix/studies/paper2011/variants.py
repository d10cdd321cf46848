"""The algorithms of section 5.3, and which of them each figure shows."""

from typing import Any

from linkmix.api import preset

_INSTANCES = {"E": "exhaustive", "G": "genepool"}


def _climbers(name: str, preset_name: str, structure: str, **settings: Any) -> dict[str, Any]:
    """Each way to climb along a structure, named as in "ECGLS MPM-G-HC1"."""
    along = "univariate" if structure == "U" else "model"
    return {
        f"{name} {structure}-{letter}-{'HC' if repeat else 'HC1'}": preset(
            preset_name, along=along, instances=instances, repeat=repeat, **settings
        )
        for letter, instances in _INSTANCES.items()
        for repeat in (False, True)
        if (structure, letter) != ("LT", "E")
    }


ALGORITHMS: dict[str, Any] = {
    "GA": preset("sga"),
    **_climbers("GLS", "gls", "U"),
    "ECGA": preset("ecga"),
    **_climbers("ECGLS", "ecgls", "U"),
    **_climbers("ECGLS", "ecgls", "MPM"),
    "MPM-GOMEA": preset("mpm-gomea"),
    "LT-GOMEA": preset("lt-gomea"),
    **_climbers("GOMELS", "gomels", "U"),
    **_climbers("GOMELS", "gomels", "LT"),
    **{f"GOM-EA/LS k={k}": preset("gom-ea-ls", k=k) for k in range(1, 6)},
    **_climbers("PLS", "pls", "MPM", model="mpm"),
    **_climbers("PLS", "pls", "LT"),
    **_climbers("PBOLS", "pbols", "MPM", model="mpm"),
    **_climbers("PBOLS", "pbols", "LT"),
}


def family(prefix: str) -> list[str]:
    return [name for name in ALGORITHMS if name.startswith(prefix)]


# On each problem, figure 6 shows the better of HC and HC1, which section 5.3.4 names for PLS.
_SEARCHES = ("PLS MPM-G", "PLS LT-G", "PBOLS MPM-E", "PBOLS LT-G")
BEST = {
    (name, problem): f"{name}-{climb}"
    for name in _SEARCHES
    for problem, climb in (("trap5", "HC1"), ("NK-S1", "HC"))
}
FIGURES = {
    "GA and GLS": ["GA", *family("GLS")],
    "ECGLS": family("ECGLS"),
    "ECGA, ECGLS and GOMEA": ["MPM-GOMEA", "ECGA", "ECGLS U-E-HC1", "ECGLS MPM-G-HC1"],
    "GOMEA and GOMELS": ["LT-GOMEA", "GOMELS U-E-HC1", "GOMELS LT-G-HC1"],
    "GOMEA and GOM-EA/LS": ["LT-GOMEA", *family("GOM-EA/LS")],
    "PLS, PBOLS and GOMEA": ["LT-GOMEA", "MPM-GOMEA", *_SEARCHES],
}
# Section 6 asks how these compare when a change can be evaluated partially.
PARTIAL = ["LT-GOMEA", "MPM-GOMEA", "GLS U-E-HC1", "ECGLS U-E-HC1", "ECGLS MPM-G-HC1"]
