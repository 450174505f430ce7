"""What every learner that has `learn` promises, for every valid combination of parts."""

import copy
import pickle

import numpy as np
import pytest
import reference_losses
import scipy.sparse as sp
from catalogue import PREDICTORS, every_pair
from entries import BINARY_LOSSES, LOSSES
from helpers import assert_bounded, close, has_regret, state

import ftrl

every_case = pytest.mark.parametrize("case", every_pair(PREDICTORS), ids=str)
ONE_OF_EACH = list({(case.kind, case.variant): case for case in reversed(PREDICTORS)}.values())


def stream(rng, count, dim):
    """Rows from empty to full, labels of 0 and 1, and weights."""
    rows = rng.normal(0, 0.5, (count, dim)) * (rng.random((count, dim)) < rng.random((count, 1)))
    return rows, rng.integers(0, 2, count), rng.choice([0, 0.5, 1, 2], count)


@pytest.mark.every_isa
@every_case
def test_dense_and_sparse_match_the_reference_however_they_are_cut(case, rng):
    dim = 19
    rows, labels, weights = stream(rng, 40, dim)
    slow = case.reference(dim)
    predictions, losses = reference_losses.learn(slow, rows, labels, case.loss, weights)
    for matrix in (rows, sp.csr_array(rows)):
        whole, cut, single = (case.make(dim) for _ in range(3))
        certified = has_regret(whole)
        trace = whole.learn(
            matrix, labels, loss=case.loss, sample_weight=weights, actions=True, regret=certified
        )
        close(trace.predictions, predictions, 1e-10)
        close(trace.losses, losses, 1e-10)
        close(trace.actions, slow.actions, 1e-10)
        close(whole.predict(matrix), [slow.predict(row) for row in rows], 1e-10)
        learned = weights > 0  # a learner may clip features that it has not learned from
        linear = rows @ whole.action + whole.predict_one(np.zeros(dim))
        if not whole.settings.get("vaw"):  # which shrinks each forecast
            close(whole.predict(matrix)[learned], linear[learned])
        if certified:
            u = slow.action
            expected = [slow.regret(u), slow.regret_bound(u)]
            close([whole.regret(u), whole.regret_bound(u)], expected, 1e-10)
            assert_bounded(trace.regret, trace.bound)

        for t in range(0, 40, 7):
            part = slice(t, t + 7)
            piece = cut.learn(
                matrix[part], labels[part], loss=case.loss, sample_weight=weights[part]
            )
            assert piece.losses.tobytes() == trace.losses[part].tobytes()
        for t, row in enumerate(rows):
            indices = np.flatnonzero(row) if sp.issparse(matrix) else None
            values = row if indices is None else row[indices]
            close(single.predict_one(values, indices=indices), trace.predictions[t], 1e-14)
            p = single.learn_one(
                values, labels[t], loss=case.loss, indices=indices, sample_weight=weights[t]
            )
            assert p == trace.predictions[t]
        assert state(whole) == state(cut) == state(single)


@pytest.mark.every_isa
@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("case", ONE_OF_EACH, ids=str)
def test_every_loss_is_learned_or_refused(case, name, rng):
    rows, labels, weights = stream(rng, 30, 5)
    if name not in BINARY_LOSSES:
        labels = rng.random(30)  # a repeated label would let rounding pick the side of a kink
    learner, loss = case.make(5), LOSSES[name]
    if name not in case.entry.losses:
        with pytest.raises(ValueError, match=f"{type(loss).__name__} does not go with .*; use"):
            learner.learn(rows, labels, loss=loss)
        with pytest.raises(ValueError, match="does not go with"):
            learner.learn_one(rows[0], 1, loss=loss)
        assert learner.rounds == 0
    elif name == "log_wealth":
        with pytest.raises(ValueError, match="wealth that is not positive"):
            learner.learn(np.zeros((1, 5)), loss=loss)
    else:
        trace = learner.learn(rows, labels, loss=loss, sample_weight=weights)
        expected = reference_losses.learn(case.reference(5), rows, labels, name, weights)
        close([trace.predictions, trace.losses], expected, 1e-10)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("case", ONE_OF_EACH, ids=str)
def test_bad_input_and_reset(case, form, rng):
    rows, labels, _ = stream(rng, 20, 5)
    learner, untouched = case.make(5), case.make(5)
    for part in (slice(6), slice(6, 20)):  # at round 0, and later
        for bad in (np.nan, -np.inf, 2e100):
            with pytest.raises(ValueError, match="X: row 20 "):
                learner.learn(
                    form(np.vstack([rows, [0, bad, 0, 0, 0]])), [*labels, 1], loss=case.loss
                )
            with pytest.raises(ValueError, match="values"):
                learner.learn_one([9, bad, 0, 0, 0], 1, loss=case.loss)
            with pytest.raises(ValueError, match="X: row 1 "):
                learner.predict(form([rows[0], [0, bad, 0, 0, 0]]))
        with pytest.raises(ValueError, match="y: row 19 "):
            learner.learn(
                form(rows), [*labels[1:], 2 if case.loss == "logistic" else np.inf], loss=case.loss
            )
        assert pickle.dumps(learner) == pickle.dumps(untouched)
        for model in (learner, untouched):
            model.learn(form(rows[part]), labels[part], loss=case.loss)
    learner.reset()
    assert pickle.dumps(learner) == pickle.dumps(case.make(5))
    learner.learn(form(rows), labels, loss=case.loss)
    assert state(learner) == state(untouched)


@pytest.mark.parametrize("case", ONE_OF_EACH, ids=str)
def test_resuming_after_every_round_is_the_unbroken_run(case, rng, tmp_path):
    def through_a_file(learner):
        learner.save(tmp_path / "model")
        return ftrl.load(tmp_path / "model")

    ways = [through_a_file, copy.deepcopy, lambda learner: pickle.loads(pickle.dumps(learner))]
    unbroken, resumed = case.make(5), case.make(5)
    for t, (row, y, weight) in enumerate(zip(*stream(rng, 21, 5), strict=True)):
        original, before = resumed, state(resumed)
        resumed = ways[t % 3](resumed)
        loss = LOSSES["pinball"] if t % 4 == 0 and "pinball" in case.entry.losses else case.loss
        values, indices = (row, None) if t % 2 else (row[:2], [t % 5, 1])
        for learner in (unbroken, resumed):
            learner.learn_one(values, y, loss=loss, indices=indices, sample_weight=weight)
        assert (state(resumed), repr(resumed)) == (state(unbroken), repr(unbroken))
        assert state(original) == before
