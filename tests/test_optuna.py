"""The sampler, in real Optuna studies."""

import pickle

import pytest

optuna = pytest.importorskip("optuna")

from linkmix.integrations.optuna import LinkmixSampler  # noqa: E402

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


def test_other_parameters_fall_back():
    def objective(trial):
        extra = trial.suggest_int("extra", 0, 3) if trial.number % 2 else 0
        wide = trial.suggest_int("wide", 0, 10**9) * trial.suggest_int("fixed", 1, 1)
        return mismatches(trial) + trial.suggest_float("rate", 0, 1) + wide + extra

    study, fallback = new_study()
    study.optimize(objective, n_trials=20)
    assert {name for number, name in fallback.calls if number} == {"extra", "wide", "rate"}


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


def test_constraints():
    if not hasattr(optuna.Trial, "set_constraint"):
        pytest.skip("needs Optuna 5")

    def objective(trial):
        bits = [trial.suggest_int(f"b{i}", 0, 1) for i in range(14)]
        trial.set_constraint("count", sum(bits) - 2)
        return 25 - sum(i * bit for i, bit in enumerate(bits))

    def stop_if_feasible(study, trial):
        if trial.constraints["count"] <= 0:
            stop_at_zero(study, trial)

    study, _ = new_study()
    study.optimize(objective, n_trials=3000, callbacks=[stop_if_feasible])
    assert study.best_value == 0


def test_a_seed_repeats_the_study_and_a_copy_resumes_it():
    first, second = new_study()[0], new_study()[0]
    for study in first, second:
        study.optimize(mismatches, n_trials=30)
    assert [trial.params for trial in first.trials] == [trial.params for trial in second.trials]
    copy = pickle.loads(pickle.dumps(first))
    copy.optimize(mismatches, n_trials=30)
    assert len({str(trial.params) for trial in copy.trials}) == 60


def test_several_objectives_are_refused():
    study, _ = new_study(directions=["minimize"] * 2)
    with pytest.raises(ValueError, match="one objective"):
        study.optimize(lambda trial: (mismatches(trial), 0), n_trials=1)
