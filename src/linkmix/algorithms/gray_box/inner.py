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


def search_model(model: Sum, start: np.ndarray, sweeps: int, seed: int) -> tuple[np.ndarray, bool]:
    """The best solution of a model after so many sweeps from `start`, and whether it is proved."""
    terms = model.terms()
    plan = Plan(
        space=model.space,
        sign=model.sign,
        algorithm=GrayBox(),
        seed=seed,
        limits=Limits(evaluations=sweeps * model.length + 2),
        evaluator=Evaluator(evaluate_sum, terms),
        fast=True,
        terms=terms,
    )
    session = Session(plan)
    session.run.starts.append(start)
    session.ledger.slice = 2**16
    execute(session)
    return session.run.best.x, session.scheduler.finished
