"""The sampler, in real Optuna studies."""

import math
import pickle

import pytest

optuna = pytest.importorskip("optuna")

from linkmix.integrations.optuna import LinkmixSampler  # noqa: E402
from linkmix.integrations.optuna_space import StudySpace  # noqa: E402

optuna.logging.set_verbosity(optuna.logging.ERROR)


class Fallback(optuna.samplers.RandomSampler):
    def __init__(self):
        super().__init__(seed=0)
        self.calls = []

    def sample_independent(self, study, trial, name, distribution):
        self.calls.append((trial.number, name))
        return super().sample_independent(study, trial, name, distribution)


def new_study(seed=1, **keywords):
    fallback = Fallback()
    sampler = LinkmixSampler(seed=seed, independent_sampler=fallback)
    return optuna.create_study(sampler=sampler, **keywords), fallback


def mismatches(trial):
    """Zero at one of 15 million solutions."""
    wrong = sum(trial.suggest_categorical(f"c{i}", [None, "a", 2.5]) != "a" for i in range(8))
    wrong += sum(trial.suggest_int(f"n{i}", -2, 4, step=2) != 2 for i in range(4))
    return wrong + (trial.suggest_int("log", 1, 9, log=True) != 7)


def stop_at_zero(study, trial):
    if trial.value == 0:
        study.stop()


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_finds_the_optimum_in_either_direction(direction, sign):
    study, fallback = new_study(direction=direction)
    study.optimize(lambda trial: sign * mismatches(trial), n_trials=1000, callbacks=[stop_at_zero])
    assert study.best_value == 0
    assert {number for number, _ in fallback.calls} == {0}


def test_threads():
    study, _ = new_study()
    study.optimize(mismatches, n_trials=1500, n_jobs=4, callbacks=[stop_at_zero])
    assert study.best_value == 0


def test_batches_told_in_reverse():
    study, fallback = new_study()
    for _ in range(200):
        batch = [(trial, mismatches(trial)) for trial in (study.ask() for _ in range(6))]
        for trial, value in reversed(batch):
            study.tell(trial, value)
        if study.best_value == 0:
            break
    assert study.best_value == 0
    assert len({number for number, _ in fallback.calls}) < len(study.trials) / 3


def test_failed_and_pruned_trials_rank_last():
    def objective(trial):
        if trial.suggest_categorical("crash", [False, True]):
            raise RuntimeError
        value = mismatches(trial)
        if trial.suggest_categorical("prune", [False, True]):
            trial.report(-1, step=0)
            raise optuna.TrialPruned
        return value

    study, _ = new_study()
    study.optimize(objective, n_trials=1500, catch=RuntimeError, callbacks=[stop_at_zero])
    assert study.best_value == 0
    assert {trial.state.name for trial in study.trials} == {"COMPLETE", "FAIL", "PRUNED"}


def tuning(trial):
    """Floats, a wide integer, and nested conditions. Zero is the least."""
    loss = abs(trial.suggest_int("wide", 0, 10**9) / 1e9 - 0.3) * trial.suggest_int("one", 1, 1)
    if trial.suggest_categorical("model", ["net", "forest"]) == "forest":
        return loss + 0.5 + 1 / trial.suggest_int("trees", 1, 5000, log=True)
    if trial.suggest_categorical("solver", ["sgd", "adam"]) == "sgd":
        loss += trial.suggest_float("momentum", 0.1, 0.9, step=0.1)
    return loss + abs(math.log10(trial.suggest_float("rate", 1e-6, 1, log=True)) + 3) / 9


def test_floats_wide_integers_and_conditions_are_its_own():
    study, fallback = new_study()
    study.optimize(tuning, n_trials=120)
    assert study.best_value < 0.05
    assert len(fallback.calls) < 25
    study.sampler = fallback
    study.optimize(tuning, n_trials=30)
    conditions = {name: v.when for name, v in StudySpace(study.trials).variables.items() if v.when}
    assert conditions["trees"] == {"model": ["forest"]}
    assert conditions["momentum"] == {"solver": ["sgd"]}


def test_ranges_and_parameters_that_come_and_go():
    def objective(trial):
        most = trial.suggest_int("most", 0, 30)
        extra = trial.suggest_float("extra", 0, 1) if trial.number % 3 else 0
        return trial.suggest_int("n", 0, 2 * most, step=2) - most + extra

    study, _ = new_study(direction="maximize")
    study.optimize(objective, n_trials=100)
    assert all(0 <= each.params["n"] <= 2 * each.params["most"] for each in study.trials)
    assert study.best_value >= 26


def test_choices_that_equal_each_other_are_one():
    def objective(trial):
        return trial.suggest_int("n", 0, 9) + (
            trial.suggest_categorical("m", ["sqrt", 1, 1.0]) == 1
        )

    study, _ = new_study()
    study.optimize(objective, n_trials=20)
    assert len({(each.params["n"], each.params["m"]) for each in study.trials}) == 20


def test_a_trial_that_is_never_told_blocks_nothing():
    study, fallback = new_study()
    for _ in range(5):
        study.optimize(mismatches, n_trials=3)
        mismatches(study.ask())
    study.optimize(mismatches, n_trials=1000, callbacks=[stop_at_zero])
    assert (study.best_value, {number for number, _ in fallback.calls}) == (0, {0})


def test_it_sees_all_brackets_of_hyperband():
    def objective(trial):
        value = trial.suggest_int("a", 0, 7) + trial.suggest_int("b", 0, 7)
        for step in range(9):
            trial.report(value, step)
            trial.should_prune()
        return value

    study, _ = new_study(pruner=optuna.pruners.HyperbandPruner(1, 9))
    study.optimize(objective, n_trials=64)
    assert len({str(each.params) for each in study.trials}) == 64


def test_it_learns_from_the_trials_of_another_sampler():
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=1))
    study.optimize(mismatches, n_trials=200)
    study.sampler = LinkmixSampler(seed=1)
    study.optimize(mismatches, n_trials=100, callbacks=[stop_at_zero])
    assert study.best_value == 0


def test_a_study_goes_on_after_its_space_is_exhausted():
    study = optuna.create_study(sampler=LinkmixSampler(seed=1))
    study.optimize(lambda trial: trial.suggest_int("n", 0, 5), n_trials=15)
    assert sorted(trial.value for trial in study.trials[:6]) == [0, 1, 2, 3, 4, 5]
    assert len(study.trials) == 15


@pytest.mark.filterwarnings("ignore:Fixed parameter")
def test_enqueued_trials_are_not_mistaken_for_proposals():
    study, _ = new_study()
    for _ in range(30):
        study.optimize(mismatches, n_trials=2)
        study.enqueue_trial({f"c{i}": "a" for i in range(8)})
    study.enqueue_trial({"n0": 99})
    study.optimize(mismatches, n_trials=1000, callbacks=[stop_at_zero])
    assert study.best_value == 0


@pytest.mark.filterwarnings("ignore:.*constraints_func")
@pytest.mark.parametrize("way", ["set_constraint", "constraints_func", "another sampler's"])
def test_constraints(way):
    if way == "set_constraint" and not hasattr(optuna.Trial, way):
        pytest.skip("needs Optuna 5")

    def excess(trial):
        return [sum(trial.params.values()) - 2]

    def objective(trial):
        bits = [trial.suggest_int(f"b{i}", 0, 1) for i in range(14)]
        if way == "set_constraint":
            trial.set_constraint("count", *excess(trial))
        return 25 - sum(i * bit for i, bit in enumerate(bits))

    def stop_if_feasible(study, trial):
        if excess(trial)[0] <= 0:
            stop_at_zero(study, trial)

    keywords = {"constraints_func": excess} if way != "set_constraint" else {}
    if way == "another sampler's":
        keywords = {"independent_sampler": optuna.samplers.TPESampler(seed=0, **keywords)}
    study = optuna.create_study(sampler=LinkmixSampler(seed=1, **keywords))
    study.optimize(objective, n_trials=1000, callbacks=[stop_if_feasible])
    assert study.best_value == 0


def test_a_seed_repeats_the_study_and_a_copy_resumes_it():
    first, second = new_study()[0], new_study()[0]
    for study in first, second:
        study.optimize(mismatches, n_trials=30)
    assert [trial.params for trial in first.trials] == [trial.params for trial in second.trials]
    copy = pickle.loads(pickle.dumps(first))
    copy.optimize(mismatches, n_trials=30)
    assert len({str(trial.params) for trial in copy.trials}) == 60


def test_several_objectives():
    def objective(trial):
        a, b, waste = (trial.suggest_int(name, 0, 3) for name in ("a", "b", "waste"))
        return a + b, a + 2 * b + waste

    study, _ = new_study(directions=["maximize", "minimize"])
    study.optimize(objective, n_trials=64)
    assert sorted(each.values[1] for each in study.best_trials) == [0, 1, 2, 3, 5, 7, 9]
