"""What population algorithms share: a start, generations until convergence, and restarts."""

from dataclasses import dataclass, field

import numpy as np

from linkmix.algorithms.local_search import LocalSearch
from linkmix.engine import Climbing, Population, Run, Search, evaluate
from linkmix.errors import InputError, whole_number
from linkmix.linkage import Family, LinkageTree, Model


@dataclass
class Deme:
    """One population on its way."""

    population: Population
    stagnation: np.ndarray  # for each solution, the generations since it last gained
    generations: int = 0
    ended: bool = False


@dataclass(frozen=True, kw_only=True)
class Generational:
    """Subclasses define `generation`. Without a population size, it doubles at each restart."""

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
        family = self.model.learn(deme.population.solutions, run)
        reported, record = run.linkage, run.best.score
        run.linkage = family
        deme.population = yield from self.generation(run, deme, family)
        deme.generations += 1
        if reported is not None and run.best.score == record:
            run.linkage = reported  # report the model that led to the best solution
        yield from _conclude(run, deme)


def _conclude(run: Run, deme: Deme) -> Search[None]:
    """End a converged population, unless one of the values that it lacks improves its best.

    A small population holds both values of a bit, but few of a variable's thousand.
    """
    deme.ended |= deme.population.level()
    if deme.ended and (run.sizes > 2).any():
        population, best = deme.population, deme.population.best()
        choices = Family.singletons(np.flatnonzero(run.sizes > 2))
        climbed = yield from Climbing().climb(Population.of(best), choices, run.sizes)
        if climbed.member(0).score > best.score:
            deme.population = climbed + population[np.argsort(population.fitness)[1:]]
            deme.ended = False
