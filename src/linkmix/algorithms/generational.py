"""What population algorithms share: a start, generations until convergence, and restarts."""

from dataclasses import dataclass, field

import numpy as np

from linkmix.algorithms.local_search import LocalSearch
from linkmix.engine import Population, Run, Search, evaluate
from linkmix.engine.climbing import best_of
from linkmix.errors import InputError, whole_number
from linkmix.linkage import Family, LinkageTree, Model
from linkmix.linkage.family import learned
from linkmix.space.moves import other_values

_PARTNERS = 256


@dataclass
class Deme:
    """A population, with the state that its algorithm keeps between generations."""

    population: Population
    stagnation: np.ndarray  # for each solution, the generations since it last gained
    generations: int = 0
    ended: bool = False


@dataclass(frozen=True, kw_only=True)
class Generational:
    """The base of algorithms that evolve a population; subclasses define `generation`.

    Without a population size, it restarts with twice the size whenever it has converged.
    """

    population_size: int | None = None
    model: Model = field(default_factory=LinkageTree)
    local_search: LocalSearch | None = None

    smallest_population = 2

    def __post_init__(self) -> None:
        if self.population_size is not None:
            size = whole_number("population_size", self.population_size, 1)
            object.__setattr__(self, "population_size", size)
        if not isinstance(self.model, Model):
            raise InputError(f"model must be a linkage model, not {self.model!r:.80}")
        if self.local_search:
            self.local_search.check(self.model)

    def generation(self, run: Run, deme: Deme, family: Family) -> Search[Population]:
        """The next population, given the sets learned from the current one."""
        raise NotImplementedError

    def search(self, run: Run) -> Search[str]:
        if self.population_size is not None:
            whole_number("population_size", self.population_size, 1, run.max_population)
            yield from self.evolve(run, self.population_size)
            return "the population has converged"
        size = self.first_size(run)
        while True:
            yield from self.evolve(run, size)
            size = min(2 * size, run.max_population)

    def first_size(self, run: Run) -> int:
        # Fewer solutions than trials in flight would take as long, with workers idle.
        return min(max(self.smallest_population, run.width), run.max_population)

    def evolve(self, run: Run, size: int) -> Search[None]:
        deme = yield from self.start(run, size)
        while not deme.ended:
            yield from self.step(run, deme)

    def start(self, run: Run, size: int) -> Search[Deme]:
        solutions = run.random(size)
        if self.local_search:
            population = yield from self.local_search.improve(run, solutions)
        else:
            population = yield from evaluate(solutions)
        deme = Deme(population, np.zeros(size, int))
        yield from _conclude(run, deme)
        return deme

    def step(self, run: Run, deme: Deme) -> Search[None]:
        family = learned(self.model, deme.population.solutions, run)
        reported, record = run.linkage, run.best.score
        run.linkage = family
        deme.population = yield from self.generation(run, deme, family)
        deme.generations += 1
        if reported is not None and run.best.score == record:
            run.linkage = reported  # report the model that led to the best solution
        yield from _conclude(run, deme)


def _conclude(run: Run, deme: Deme) -> Search[None]:
    """End a converged population, unless a move that it could not make improves its best."""
    deme.ended |= deme.population.level()
    if deme.ended:
        population = deme.population
        start = best = population.best()
        for variable in np.flatnonzero(run.sizes > 2).tolist():
            best = yield from best_of(best, _other_values(run, best.x, variable))
        if run.constrained:
            for variable in run.rng.permutation(run.length)[: run.evaluations // run.length]:
                best = yield from best_of(best, _exchanges(run, best.x, variable))
        if best.score > start.score:
            deme.population = Population.of(best) + population[np.argsort(population.fitness)[1:]]
            deme.ended = False


def _other_values(run: Run, x: np.ndarray, variable: int) -> np.ndarray:
    """Copies of x with each other value of a variable, most of which a small population lacks."""
    values = other_values(run.space, variable, int(x[variable]))
    trials = np.tile(x, (len(values), 1))
    trials[:, variable] = values
    return trials


def _exchanges(run: Run, x: np.ndarray, variable: int) -> np.ndarray:
    """Copies of x in which a variable swaps values with another, as a constraint may require."""
    partners = run.rng.permutation(np.flatnonzero(x != x[variable]))[:_PARTNERS]
    trials = np.tile(x, (len(partners), 1))
    trials[:, variable], trials[np.arange(len(partners)), partners] = x[partners], x[variable]
    return trials[(trials < run.sizes).all(1)]
