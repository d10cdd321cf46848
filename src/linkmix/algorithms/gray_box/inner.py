"""The gray-box search as a plain function, for an algorithm that has learned a model."""

import numpy as np

from linkmix.algorithms.gray_box.search import GrayBox
from linkmix.engine.execution import execute
from linkmix.engine.ledger import Limits
from linkmix.engine.plan import Plan
from linkmix.engine.session import Session
from linkmix.problems import Sum
from linkmix.problems.terms import evaluate_sum
from linkmix.problems.trial import Evaluator

_CHAIN = 32  # plain trials that take as long as one chain
_LEAST_CHAINS = 10_000  # one anneal of a small model
_GUARDED_TRIALS = 300  # where each may call a rule in Python


def search_model(model: Sum, start: np.ndarray, sweeps: int, seed: int) -> tuple[np.ndarray, bool]:
    """The best solution of a model after so many sweeps from `start`, and whether it is proved."""
    terms, rules, trials = model.terms(), model.space.rules, sweeps * model.length
    if rules:
        trials = _GUARDED_TRIALS if rules.functions else max(trials // _CHAIN, _LEAST_CHAINS)
    plan = Plan(
        space=model.space,
        sign=model.sign,
        algorithm=GrayBox(),
        seed=seed,
        limits=Limits(evaluations=trials + 2),
        starts=[start] if rules else [],  # spares the search for a first solution that obeys them
        evaluator=Evaluator(evaluate_sum, terms),
        fast=True,
        terms=terms,
    )
    session = Session(plan)
    session.run.starts.append(start)
    session.ledger.slice = 2**16
    execute(session)
    return session.run.best.x, session.scheduler.finished
