import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reference_losses
from entries import LOSSES
from helpers import assert_same_trace, close, with_help_from_threads
from learners.test_normalized import Normalized
from scipy.special import expit, softmax

import ftrl
from ftrl import Features, FTRLProximal, NormalizedFTRL, TableClassifier, TableRegressor

from .reference import (
    FLAT,
    RICH,
    adjusted,
    labels_for,
    normalized_softmax,
    proximal_softmax,
    some_rows,
    with_times,
)

LEARNERS = [NormalizedFTRL(64, fit_intercept=True), FTRLProximal(64, l1=0.1, fit_intercept=True)]
every_learner = pytest.mark.parametrize(
    "learner", [None, *LEARNERS], ids=lambda learner: type(learner).__name__
)


@pytest.mark.every_isa
@pytest.mark.parametrize(
    ("kind", "loss"),
    [
        *(
            (kind, loss)
            for kind in (NormalizedFTRL, FTRLProximal)
            for loss in ("logistic", "squared", "pinball")
        ),
        (FTRLProximal, "poisson"),
    ],
)
def test_a_model_is_its_learner_on_the_hashed_rows_and_a_constant(kind, loss, rng):
    rows, weights = some_rows(rng, 300), rng.random(300).round(1)
    y, dense = labels_for(rows, 2 if loss == "logistic" else 7), FLAT.transform(rows, 64).toarray()
    y[200] += 0 if loss == "logistic" else 1000
    learner = (
        NormalizedFTRL(64, fit_intercept=True)
        if kind is NormalizedFTRL
        else FTRLProximal(64, alpha=0.01)
    )
    slow, margins = (
        Normalized(64, fit_intercept=True) if kind is NormalizedFTRL else kind(**learner.settings),
        [],
    )
    rounds = adjusted(
        y, weights, 2 if loss == "logistic" else None, loss == "poisson", loss == "pinball"
    )
    for row, ((constant,), label, weight) in zip(dense, rounds, strict=True):
        if kind is NormalizedFTRL:
            slow.offset = constant
            margins.append(slow.learn_one(row, label, loss, weight)[0])
        else:
            margins.append(slow.action @ row + constant)
            slow.update(weight * reference_losses.loss(loss, margins[-1], label)[1] * row)
    if loss == "logistic":
        model, expected = TableClassifier(FLAT, learner=learner), expit(np.outer(margins, [-1, 1]))
    else:
        model = TableRegressor(FLAT, loss=LOSSES[loss], learner=learner)
        expected = np.exp(margins) if loss == "poisson" else margins
    trace = model.learn(pa.Table.from_pylist(rows), y, sample_weight=weights)
    close(trace.predictions, expected, 1e-9)
    losses = [reference_losses.loss(loss, *pair)[0] for pair in zip(margins, y, strict=True)]
    close(trace.losses, weights * losses, 1e-9)
    assert (model.rounds, model.cumulative_loss, learner.rounds) == (
        300,
        np.cumsum(trace.losses)[-1],
        0,
    )


def test_a_learner_with_a_start_gets_no_constant(rng):
    rows, bare = some_rows(rng, 300), FTRLProximal(64, alpha=0.01, fit_intercept=True)
    y, matrix = labels_for(rows), FLAT.transform(rows, 64)
    bare.learn(matrix, y, loss="logistic")
    learner = FTRLProximal(64, start=bare, fit_intercept=True)
    found = TableClassifier(FLAT, learner=learner).learn(rows, y).losses
    assert np.array_equal(found, learner.learn(matrix, y, loss="logistic").losses)


@pytest.mark.every_isa
@pytest.mark.parametrize("classes", [3, 8, 37])
@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (NormalizedFTRL, {}),
        (NormalizedFTRL, {"alpha": 3, "rate_decay": 0.9}),
        (FTRLProximal, {"l1": 0.2, "l2": 0.5}),
    ],
)
def test_softmax_against_the_reference(kind, settings, classes, rng):
    rows, weights = some_rows(rng, 200), 2 * rng.random(200).round(1)
    y, dense = rng.integers(classes, size=200), FLAT.transform(rows, 50).toarray()
    intercept = kind is NormalizedFTRL
    reference = normalized_softmax if intercept else proximal_softmax
    dense = np.c_[dense, np.ones(200)] if intercept else dense
    margins, losses = zip(*reference(dense, y, weights, classes, **settings), strict=True)
    learner = kind(50, fit_intercept=intercept, **settings)
    trace = TableClassifier(FLAT, classes=range(classes), learner=learner).learn(
        rows, y, sample_weight=weights
    )
    close(trace.predictions, softmax(margins, axis=1), 1e-9)
    close(trace.losses, weights * losses, 1e-9)


def test_softmax_worked_example():
    """The slopes are -2/3, 1/3 and 1/3, and the counts become 1.5, 0.5 and 0.5."""
    model = TableClassifier(
        Features(bins=False), classes=range(3), learner=NormalizedFTRL(9, alpha=2)
    )
    first, others = np.sqrt(13 / 9), np.sqrt(10 / 9)
    weights = np.array([4 / 3 / first, -2 / 3 / others, -2 / 3 / others]) / (1 + 4 / 9 / others)
    close(model.learn({"a": [1, 1]}, [0, 1]).predictions[1], softmax(weights + np.log([3, 1, 1])))


@pytest.mark.every_isa
@pytest.mark.parametrize("classes", [2, 5])
@every_learner
@pytest.mark.parametrize("features", [FLAT, RICH], ids=["flat", "rich"])
def test_cutting_and_resuming_change_no_bit(features, learner, classes, rng, tmp_path):
    rows = with_times(rng, some_rows(rng, 300, rich=features is RICH))
    table, y = pa.Table.from_pylist(rows), labels_for(rows, classes)
    whole, cut = (TableClassifier(features, classes=range(classes), learner=learner) for _ in "ab")
    predictions = whole.learn(table, y).predictions
    for t in range(50):
        before, columns = cut.predict_proba_one(rows[t]), cut.columns
        assert cut.learn_one(rows[t], y[t]) == before
        # In `learn`, a given learner's 64 slots make a new column's features meet others.
        if learner is None or columns == cut.columns:
            assert list(before.values()) == predictions[t].tolist()
    cut.save(tmp_path / "model")
    cut = ftrl.load(tmp_path / "model")
    assert np.array_equal(cut.learn(table[50:177], y[50:177]).predictions, predictions[50:177])
    cut = pickle.loads(pickle.dumps(cut))
    assert np.array_equal(cut.learn(rows[177:], y[177:]).predictions, predictions[177:])
    assert pickle.dumps(cut) == pickle.dumps(whole)
    cut.reset()
    assert pickle.dumps(cut) == pickle.dumps(TableClassifier(**whole.settings))


@pytest.mark.alone
@pytest.mark.parametrize(("features", "classes"), [(FLAT, 2), (RICH, 3)], ids=["flat", "rich"])
def test_threads_change_no_bit(features, classes, rng):
    rows = with_times(rng, some_rows(rng, 1000, rich=features is RICH)) * 9
    table = pa.Table.from_pylist(rows).append_column("y", [labels_for(rows, classes)])
    alone = TableClassifier(features).learn(table, "y")
    for held in (lambda: table, lambda: table.to_reader(4000), table.to_pylist):
        helped = with_help_from_threads(
            lambda held=held: TableClassifier(features).learn(held(), "y", threads=2)
        )
        assert_same_trace(helped, alone)


def test_labels_and_weights_by_name_or_by_value():
    frame = pd.DataFrame({"x": ["a", "b", "a"], "y": ["u", "v", "u"], "w": [1, 2, 0.5]})
    plain, polars, arrow = TableClassifier(), pl.from_pandas(frame), pa.Table.from_pandas(frame)
    plain.learn(frame[["x"]], ["u", "v", "u"], sample_weight=[1, 2, 0.5])
    for table, y, w in [
        (frame, "y", "w"),
        (frame.to_dict("records"), "y", "w"),
        (frame, frame.y, frame.w),
        (frame, frame[["y"]], frame[["w"]]),
        (polars, polars["y"], polars.select("w")),
        (arrow, arrow["y"], arrow.select(["w"])),
        (arrow.to_batches()[0], arrow.to_batches()[0]["y"], "w"),
        (frame[["x"]], frame.y.astype("category"), frame[["w"]].to_numpy()),
    ]:
        model = TableClassifier()
        model.learn(table, y, sample_weight=w)
        assert pickle.dumps(model) == pickle.dumps(plain)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        ([1, 1], (0, 1)),
        ([False, False], (False, True)),
        ([1.0, -1.0], (-1, 1)),
        (["é", "b", "Z"], ("Z", "b", "é")),
        (np.array([70, 5, 70]), (5, 70)),
        ([True, 2], (1, 2)),
    ],
)
def test_the_first_labels_are_the_classes(y, classes):
    model = TableClassifier()
    assert model.learn([], []).predictions.shape == (0, 2)
    assert model.classes is None
    model.learn([{}] * len(y), y)
    assert repr(model.classes) == repr(classes)
    assert model.predict([{}])[0] == model.predict_one({}) in classes


def test_given_classes_keep_their_order():
    model = TableClassifier(classes=["spam", "ham"])
    model.learn([{}] * 9, ["spam"] * 9)
    assert model.predict_proba([{}])[0, 0] == model.predict_proba_one({})["spam"] > 0.7


@pytest.mark.every_isa
@every_learner
@pytest.mark.parametrize("first", [2, 3])
def test_added_classes_lose_nothing_and_learn(learner, first, rng):
    rows = some_rows(rng, 300)
    model = TableClassifier(FLAT, learner=learner)
    model.learn(rows, labels_for(rows, first))
    before, snapshot = model.predict_proba(rows), model.snapshot()
    model.add_classes([1, *range(9, 2, -1), 9, True])
    assert model.classes == (*range(first), 9, 8, 7, 6, 5, 4, 3)
    assert snapshot.classes == tuple(range(first))
    after = model.predict_proba(rows)
    close(after[:, :first] / after[:, :first].sum(axis=1, keepdims=True), before)
    assert np.ptp(after[:, first:], axis=1).max() == 0
    assert after[:, first:].mean() < 0.01
    twin = pickle.loads(pickle.dumps(model))
    assert_same_trace(
        model.learn(rows, labels_for(rows, first)), twin.learn(rows, labels_for(rows, first))
    )
    assert np.mean(model.predict(rows) == labels_for(rows, first)) >= np.mean(
        snapshot.predict(rows) == labels_for(rows, first)
    )
    model.learn(rows * 2, [7] * 600)
    assert np.mean(model.predict(rows) == 7) > 0.9


@every_learner
def test_adding_classes_one_by_one_is_as_all_at_once(learner, rng):
    rows, models = some_rows(rng, 50), [TableClassifier(learner=learner) for _ in "ab"]
    for model in models:
        model.learn(rows, labels_for(rows))
    models[0].add_classes(range(40))
    for label in range(40):
        models[1].add_classes([label])
    assert_same_trace(*(model.learn(rows, np.arange(50) % 40) for model in models))


@every_learner
def test_predictions_can_be_left_out(learner, rng):
    rows = some_rows(rng, 600)
    kept, left = (
        TableClassifier(learner=learner).learn(rows, labels_for(rows, 3), predictions=keeps)
        for keeps in (True, False)
    )
    assert left.predictions is None
    assert np.array_equal(left.losses, kept.losses)


def test_roles_are_fixed_when_first_learned():
    model = TableClassifier(Features(text="note"))
    model.learn(
        {"note": ["hi"], "n": [1], "flag": [True], "later": [None], "code": pd.Categorical([3])},
        [1],
    )
    model.learn_one({"later": "a", "flag": 2.5, "n": True}, 0)
    roles = {
        "code": "categorical",
        "flag": "categorical",
        "later": "categorical",
        "n": "numeric",
        "note": "text",
    }
    assert model.columns == roles
    assert model.predict_proba_one({"n": 1, "new": object()}) == model.predict_proba_one({"n": 1})
    with pytest.raises(ValueError, match="lacks the column 'note'"):
        model.predict({name: [1] for name in roles if name != "note"})
    with pytest.raises(TypeError, match="'n' has the text '7', but the column is numeric"):
        model.predict_one({"n": "7"})


@pytest.mark.parametrize("by_rows", [False, True])
@pytest.mark.parametrize(
    ("last", "error", "words"),
    [
        ({"x": "a"}, TypeError, "'x': row 999 has the text 'a'"),
        ({"x": np.inf}, ValueError, "'x': row 999 .* finite"),
        ({"x": 10**400}, ValueError, "finite"),
        ({"y": 2}, ValueError, "y: row 999 .* none of the model's 2 classes"),
        ({"y": "1"}, ValueError, "none of the model's"),
        ({"y": None}, ValueError, "y: row 999 has a null"),
        ({"y": 0.5}, ValueError, "a label is a bool"),
        ({"w": -1}, ValueError, "sample_weight: row 999"),
        ({"w": "1"}, TypeError, "sample_weight: row 999"),
    ],
)
def test_a_bad_last_row_changes_nothing(last, error, words, by_rows):
    model, good = TableClassifier(), {"x": 1.5, "new": "a", "y": 1, "w": 1}
    model.learn_one({"x": 1}, 1)
    before, rows = pickle.dumps(model), [good] * 999 + [good | last]
    with pytest.raises(error, match=words):
        model.learn(
            rows if by_rows else {k: [row[k] for row in rows] for k in good}, "y", sample_weight="w"
        )
    with pytest.raises(error):
        model.learn_one(
            {"x": rows[-1]["x"], "new": "a"}, rows[-1]["y"], sample_weight=rows[-1]["w"]
        )
    assert pickle.dumps(model) == before


def test_a_stream_keeps_the_batches_before_a_bad_one():
    table = pa.table(
        {"x": [1, 2, 3, 4, 5, np.inf], "late": [None] * 4 + ["a", "b"], "y": [0, 1] * 3}
    )
    model = TableClassifier()
    with pytest.raises(ValueError, match="row 5"):
        model.learn(pa.Table.from_batches(table.to_batches(2)), "y")
    assert pickle.dumps(model) == pickle.dumps(TableClassifier())
    with pytest.raises(ValueError, match="row 5"):
        model.learn(table.to_reader(2), "y")
    assert (model.rounds, model.columns) == (4, {"x": "numeric"})

    def failing():
        yield table.to_batches(2)[0]
        raise OSError("the disk is gone")

    with pytest.raises(RuntimeError, match="the disk is gone"):
        model.learn(pa.RecordBatchReader.from_batches(table.schema, failing()), "y")
    assert model.rounds == 6


def test_divergence_stops_before_its_row():
    """The constant stops there too."""
    for make, values in [
        (lambda: TableRegressor(learner=FTRLProximal(9)), [1e100] * 9),
        (lambda: TableClassifier(classes=range(3), learner=FTRLProximal(9)), [1] * 4 + [1e100] * 5),
    ]:
        model, replayed, y = make(), make(), np.arange(9) % 3 * (1 if values[0] == 1 else 1e90)
        with pytest.raises(OverflowError, match=r"row \d makes the learner diverge"):
            model.learn({"x": values}, y, sample_weight=10.0 ** np.arange(9))
        done = model.rounds
        replayed.learn({"x": values[:done]}, y[:done], sample_weight=10.0 ** np.arange(done))
        assert pickle.dumps(model) == pickle.dumps(replayed)


def trained():
    learner = FTRLProximal(3)
    learner.update([1, 1, 1])
    return learner


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: TableClassifier(["a"]), TypeError, "ftrl.Features"),
        (lambda: TableClassifier(classes=[1]), ValueError, "from 2 to"),
        (lambda: TableClassifier(classes=[1, True]), ValueError, "twice"),
        (lambda: TableClassifier(classes=[1, "a"]), TypeError, "mixed"),
        (lambda: TableClassifier(classes="ab"), TypeError, "list of labels"),
        (lambda: TableClassifier(learner=ftrl.FTRL(3)), ValueError, "use NormalizedFTRL or"),
        (lambda: TableClassifier(learner=trained()), ValueError, "untrained"),
        (
            lambda: TableClassifier(learner=FTRLProximal(3, track_regret=True)),
            ValueError,
            "track_regret",
        ),
        (lambda: TableRegressor(loss="logistic"), ValueError, "not for regression"),
        (lambda: TableRegressor(loss="poisson", learner=LEARNERS[0]), ValueError, "FTRLProximal"),
        (lambda: TableRegressor(tiles=8, learner=LEARNERS[0]), ValueError, "do not go with"),
        (lambda: TableRegressor(horizon=1, learner=LEARNERS[0]), ValueError, "do not go with"),
        (lambda: TableRegressor(slots=64, learner=LEARNERS[0]), ValueError, "do not go with"),
        (lambda: TableRegressor(tiles=-1), ValueError, "tiles must be 0 or more"),
        (lambda: TableRegressor(tiles=10**9), ValueError, "tiles must be at most"),
        (lambda: TableRegressor(tiles=1.5), TypeError, "tiles"),
        (lambda: TableRegressor(horizon=0), ValueError, "horizon must be at least 1"),
        (lambda: TableRegressor(slots=0), ValueError, "slots must be at least 1"),
        (lambda: TableRegressor(slots=2**40), ValueError, "slots must be from"),
        (lambda: TableClassifier().add_classes([1]), ValueError, "its first ones"),
        (lambda: TableClassifier(classes=[0, 1]).add_classes(["a"]), TypeError, "mixed"),
        (lambda: TableRegressor().learn([{}], [np.nan]), ValueError, "y: row 0 is missing"),
        (lambda: TableRegressor().learn([{}], [1, 2]), ValueError, "y must have 1 entries"),
        (lambda: TableRegressor().learn([{}] * 2, [1]), ValueError, "more rows"),
        (lambda: TableRegressor().learn({"x": [1]}, "y"), ValueError, "lacks the column 'y'"),
        (lambda: TableRegressor().learn([{}], None), TypeError, "y must be"),
        (lambda: TableRegressor().learn([{}], [1], threads=0), ValueError, "threads"),
        (
            lambda: TableRegressor(Features(numeric="y")).learn({"y": [1]}, "y"),
            ValueError,
            "features",
        ),
        (lambda: TableClassifier().learn_one({}, "spam"), ValueError, "one class only"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_progress(capsys):
    TableRegressor().learn(pa.table({"y": range(7)}).to_reader(2), "y", progress=True)
    assert "7.00/7.00" in capsys.readouterr().err
