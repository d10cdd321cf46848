"""Importance, effects and interactions, as a model of the evaluations has them at the best ones."""

from typing import Any, NamedTuple

import numpy as np

from linkmix.explaining.anova import Anova
from linkmix.space import Space

_MAX_ROWS, _MAX_CELLS = 1000, 2**23
_GOOD_SHARE, _FEWEST_GOOD, _MOST_GOOD = 0.1, 3, 30  # of the rows, at which effects are judged
_MAX_KNOTS, _ROWS_PER_KNOT = 9, 10  # of the line through an ordered variable's values
_MAX_LEVELS = 100  # of a choice; the rarest of more get no effect of their own
_OUTLIER = 10  # a value this many spreads below the rest is a penalty, and counts as that far


class Effect(NamedTuple):
    """What a good solution's value changes by, on average, when a variable takes this value."""

    variable: Any
    value: Any
    effect: float
    evaluations: int  # with this value, or nearest to it


class Explanation(NamedTuple):
    importance: np.ndarray  # shares that add up to 1, or all 0 if nothing shows an effect
    effects: list[Effect]
    pairs: dict[tuple[int, ...], float]  # the typical size of each interaction
    explained: float  # the share of the variance that the model predicts


class _Levels(NamedTuple):
    genes: np.ndarray  # that the columns stand for
    counts: np.ndarray
    weights: np.ndarray  # a row for each evaluation; all zero where the variable is inactive


def explain(
    space: Space, genes: np.ndarray, values: np.ndarray, sign: float, ranking: np.ndarray
) -> Explanation:
    """`ranking` lists the rows, best first. `sign` turns a value into one to maximize."""
    ranking = ranking[np.isfinite(values[ranking])]
    if len(ranking) < 2:
        return Explanation(np.zeros(len(space)), [], {}, 0.0)
    most = min(_MAX_ROWS, max(_MAX_CELLS // int(space.sizes.clip(max=_MAX_KNOTS).sum()), 4))
    good = int(np.clip(_GOOD_SHARE * len(ranking), _FEWEST_GOOD, _MOST_GOOD))
    if len(ranking) > most:  # the best, and an even sample of the rest
        rest = np.linspace(most // 4, len(ranking) - 1, most - most // 4).astype(int)
        ranking = ranking[np.concatenate([np.arange(most // 4), rest])]
    genes, scale = genes[ranking], float(np.abs(values[ranking]).max()) or 1.0
    gains, active = sign * values[ranking] / scale, space.active(genes)
    low = np.quantile(gains, 0.1)
    if gains.max() > low:
        gains = gains.clip(low - _OUTLIER * (gains.max() - low))
    levels = [_levels(space, v, genes[:, v], active[:, v]) for v in range(len(space))]
    bases = [
        each.weights - np.outer(active[:, v], each.weights.sum(axis=0) / max(active[:, v].sum(), 1))
        for v, each in enumerate(levels)
    ]
    model = Anova(bases, gains)

    # For each good row and variable, the terms that hold the variable, at each of its levels.
    profiles = [np.zeros_like(basis[:good]) for basis in bases]
    pairs = {}
    for term, table in model.coefficients.items():
        if len(term) == 1:
            profiles[term[0]] += table
            continue
        profiles[term[0]] += bases[term[1]][:good] @ table.T
        profiles[term[1]] += bases[term[0]][:good] @ table
        centred = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
        pairs[term] = scale * float(centred.std())
    importance, effects = np.zeros(len(space)), []
    for v, (own, profile) in enumerate(zip(levels, profiles, strict=True)):
        on = active[:good, v]
        changes = (profile - (profile * own.weights[:good]).sum(axis=1, keepdims=True))[on]
        if not on.any() or len(own.genes) < 2:
            continue
        importance[v] = np.abs(changes).sum() / (len(own.genes) - 1)
        with np.errstate(over="ignore"):  # values near the largest float can differ by more
            variable, means = space.variable(v), sign * scale * changes.mean(axis=0) + 0.0
        for gene, mean, count in zip(own.genes, means.tolist(), own.counts.tolist(), strict=True):
            effects.append(Effect(space.name_of(v), variable.value(gene), mean, count))
    floor = 1e-3 * scale * gains.std()
    pairs = {pair: size for pair, size in pairs.items() if size > floor}
    return Explanation(importance / (importance.sum() or 1), effects, pairs, model.explained)


def _levels(space: Space, v: int, genes: np.ndarray, active: np.ndarray) -> _Levels:
    """Each value that was tried, or for many ordered ones, knots with straight lines between."""
    tried, counts = np.unique(genes[active], return_counts=True)
    knots = int(np.clip(active.sum() // _ROWS_PER_KNOT, 3, _MAX_KNOTS))
    if not space.ordered[v] or len(tried) <= knots:
        common = np.sort(np.argsort(-counts, kind="stable")[:_MAX_LEVELS])
        weights = (genes[:, None] == tried[common]) & active[:, None]
        return _Levels(tried[common], counts[common], weights.astype(float))
    positions = space.positions(v)
    tried = tried[np.argsort(positions[tried])]
    wanted = np.linspace(positions[tried[0]], positions[tried[-1]], knots)
    chosen = tried[np.unique(np.abs(positions[tried][:, None] - wanted).argmin(axis=0))]
    hats = [np.interp(positions[genes], positions[chosen], each) for each in np.eye(len(chosen))]
    weights = np.transpose(hats) * active[:, None]
    return _Levels(chosen, np.bincount(weights[active].argmax(axis=1), None, len(chosen)), weights)
