"""A sparse sum fitted to random samples by approximate message passing.

See Donoho, Maleki and Montanari (2009); the prior is learned as in Vila and Schniter (2013).
"""

from collections.abc import Callable

import numpy as np

from linkmix.algorithms.auto.regression.candidates import CLIQUES, KINDS, PRIOR, Graph
from linkmix.algorithms.auto.regression.features import Features

_FOUND = 0.4  # probability of a weight
_LIKELY = 0.2  # the same, for a term of the model that is searched; a wrong one does little harm
_FIRST_CENTRE = 0.7  # of a weight's expected size; its square is about half, and the rest is spread
_LEAST_SPREAD = 0.02  # of the squared centre, or equal weights would freeze the prior
_SINGLES, _LINKED = 0.3, 0.1  # prior probabilities of a weight: single, and a pair near known ones
_NEGLIGIBLE = 0.01  # of a weight's standard error; a smaller weight is left out of predictions
_TURNS, _DAMPING = 4, 0.9  # of message passing in a round; undamped, it can oscillate
_CANDIDATES = 6  # products of each higher order for each sample, at most
_SAMPLES_TO_LEAD = 4  # for each clique, if cliques are to suggest the next order
_MAX_EVIDENCE, _TINY = 60, 1e-12  # keep exponentials and quotients finite


class Layer:
    """The candidate products of one order. A weight is 0, or normal around +centre or -centre."""

    def __init__(self, products: np.ndarray, spread: float, prior: np.ndarray) -> None:
        self.products = products
        self.kinds = np.zeros(len(products), np.intp)
        self.weights, self.presence = np.zeros((2, len(products)))
        self.rates = self.prior = prior  # of non-zero weights, for each kind of candidate
        self.counts = np.bincount(self.kinds, minlength=KINDS)
        self.centre, self.spread = _FIRST_CENTRE * spread**0.5, spread / 2

    def denoise(self, seen: np.ndarray, noise: float, damping: float) -> float:
        """Update from weights seen through this noise. Return their summed posterior variance."""
        size, total = np.abs(seen), self.spread + noise
        same_sign = 1 / (1 + np.exp(-2 * size * self.centre / total))
        evidence = size**2 / (2 * noise) - (size - self.centre) ** 2 / (2 * total)
        evidence += 0.5 * np.log(noise / total) - np.log(2 * same_sign)
        odds = ((1 - self.rates) / self.rates)[self.kinds]
        evidence = evidence.clip(-_MAX_EVIDENCE, _MAX_EVIDENCE)
        self.presence = presence = 1 / (1 + odds * np.exp(-evidence))
        gain = self.spread / total
        pull, agreement = (1 - gain) * self.centre, 2 * same_sign - 1
        mean = presence * (gain * size + pull * agreement)
        square = presence * (
            (gain * size) ** 2 + pull**2 + 2 * gain * size * pull * agreement + gain * noise
        )
        self.weights += damping * (np.copysign(mean, seen) - self.weights)
        hits = np.bincount(self.kinds, presence, KINDS)
        self.rates = (hits + 0.5) / (self.counts + 0.5 / self.prior)
        if (found := presence.sum()) > 3:
            self.centre = presence @ (gain * size * agreement + pull) / found
            least = max(_LEAST_SPREAD * self.centre**2, _TINY)
            self.spread = max(square.sum() / found - self.centre**2, least)
        return float(square.sum() - mean @ mean)

    def replace(self, products: np.ndarray, kinds: np.ndarray, features: Features) -> None:
        """Take other candidates, and keep what is known of those that stay."""
        keys = features.keys(self.products), features.keys(products)
        _, old, new = np.intersect1d(*keys, assume_unique=True, return_indices=True)
        weights, presence = np.zeros((2, len(products)))
        weights[new], presence[new] = self.weights[old], self.presence[old]
        self.products, self.weights, self.presence = products, weights, presence
        self.classify(kinds)

    def classify(self, kinds: np.ndarray) -> None:
        self.kinds, self.counts = kinds, np.bincount(kinds, minlength=KINDS)

    def keep(self, chosen: np.ndarray) -> None:
        """Drop the other candidates, which still count in the prior."""
        self.products, self.kinds = self.products[chosen], self.kinds[chosen]
        self.weights, self.presence = self.weights[chosen], self.presence[chosen]


class SparseFit:
    def __init__(self, features: Features, degree: int) -> None:
        self.features, self.degree = features, degree
        variable = features.variable
        pairs = np.argwhere(variable[:, None] < variable)
        singles = np.arange(len(variable))[:, None]
        spread, rare = _SINGLES / len(variable), min(1 / len(variable), _LINKED)
        self.layers = [
            Layer(singles, spread, np.full(KINDS, _SINGLES)),
            Layer(np.ascontiguousarray(pairs), spread, np.repeat([rare, _LINKED], [1, KINDS - 1])),
        ]
        self.residuals = np.zeros(0)
        self.memory = np.zeros(0)  # the Onsager term: what the weights owe to each sample itself
        self.error = 1.0  # estimates the mean squared error on new samples

    @property
    def found(self) -> list[np.ndarray]:
        """The products of each order that probably have a weight."""
        return [layer.products[layer.presence > _FOUND] for layer in self.layers]

    def predict(self) -> np.ndarray:
        """What the model would predict for each sample, had it not seen that sample."""
        total = np.zeros(self.features.columns.shape[1])
        for layer in self.layers:
            used = np.abs(layer.weights) > _NEGLIGIBLE * (self.error / len(total)) ** 0.5
            total += self.features.predict(layer.products[used], layer.weights[used])
        total[: len(self.memory)] -= self.memory
        return total

    def iterate(
        self, targets: Callable[[np.ndarray, float], np.ndarray], pause: Callable[[], object]
    ) -> None:
        """One round. `targets` gives the values to fit, from the predictions and their error."""
        for turn in range(_TURNS):
            pause()
            predictions = self.predict()
            pause()
            self.improve(targets(predictions, self.error) - predictions)
            if turn == 0:
                pause()
                self.grow()

    def improve(self, residuals: np.ndarray) -> None:
        self.residuals = residuals = residuals - residuals.mean()
        self.error = max(float(residuals.var()), _TINY)
        variance, damping = 0.0, _DAMPING
        for layer in self.layers:
            seen = layer.weights + self.features.correlate(layer.products, residuals)
            variance += layer.denoise(seen, self.error / len(residuals), damping)
        memory = np.zeros(len(residuals))
        memory[: len(self.memory)] = self.memory
        self.memory = memory + damping * (min(variance / self.error, 1) * residuals - memory)

    def terms(self, least: float = _LIKELY) -> list[tuple[np.ndarray, np.ndarray]]:
        """The likely products of each order, with their weights."""
        likely = [(layer, layer.presence > least) for layer in self.layers]
        return [(layer.products[at], layer.weights[at]) for layer, at in likely if at.any()]

    def grow(self) -> None:
        """Choose the candidates that the products found so far suggest."""
        features, layers, samples = self.features, self.layers, len(self.residuals)
        found = self.found
        graph = Graph(features, found)
        layers[1].classify(graph.pair_kinds(layers[1].products, layers[1].presence > _FOUND))
        found += [np.empty((0, order), np.intp) for order in range(len(found) + 1, self.degree + 2)]
        parents = found[1]
        for i in range(2, self.degree):
            if i == len(layers):
                if not len(parents):
                    break
                spread = layers[-1].spread + layers[-1].centre ** 2
                layers.append(Layer(found[i], spread, PRIOR))
            layer = layers[i]
            relatives = graph.relatives(parents, found[i], found[i + 1], _CANDIDATES * samples)
            layer.replace(*relatives, features)
            # A symmetric sum has no odd orders, so cliques lead on where they are few.
            leading = (layer.kinds < CLIQUES) | (layer.presence > _FOUND)
            few = _SAMPLES_TO_LEAD * leading.sum() < samples
            parents = layer.products[leading] if few else found[i]
            seen = layer.weights + features.correlate(layer.products, self.residuals)
            odds = np.log(layer.rates[layer.kinds]) + seen**2 * samples / (2 * self.error)
            layer.keep(odds > -1)
