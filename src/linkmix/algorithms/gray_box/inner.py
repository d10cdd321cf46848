"""The gray-box search as a plain function, for an algorithm that has learned a model."""

import math

import numpy as np

from linkmix.algorithms.gray_box.search import GrayBox
from linkmix.engine import Run
from linkmix.engine.ledger import Ledger, Limits, new_gate
from linkmix.engine.runners.direct import DirectRunner
from linkmix.engine.scheduler import Scheduler
from linkmix.problems import Sum
from linkmix.problems.terms import evaluate_change, evaluate_sum


def search_model(model: Sum, start: np.ndarray, sweeps: int, seed: int) -> tuple[np.ndarray, bool]:
    """The best solution of a model after so many sweeps from `start`, and whether it is proved."""
    terms = model.terms()
    gate = new_gate(model.length, model.sign, math.nan)
    gate.evaluate, gate.data = evaluate_sum.address, terms
    gate.evaluate_change, gate.terms = evaluate_change.address, terms
    run = Run(model.space, gate, seed)
    run.terms = terms
    run.starts.append(start)
    ledger = Ledger(model.space, gate, Limits(evaluations=sweeps * model.length + 2))
    ledger.slice = 2**16
    scheduler = Scheduler(GrayBox().search(run), run)
    DirectRunner(ledger, scheduler, len(terms.weights), lambda _: None).run()
    return gate.best, scheduler.finished
