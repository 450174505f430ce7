"""Input with two readings is refused, and input with one is not."""

import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.datasets import load_svmlight_file
from sklearn.model_selection import cross_val_predict

import ftrl
from ftrl import Features, TableClassifier, TableRegressor


def one_by_one(model, frame, y):
    """Across a save, too."""
    for number, (row, label) in enumerate(zip(frame.to_dict("records"), list(y), strict=True)):
        model = pickle.loads(pickle.dumps(model)) if number == 15 else model
        model.learn_one(row, label)


def in_batches(frame, y, features):
    TableRegressor(features).learn(pa.table(frame).to_reader(max_chunksize=7), y)


def as_flat(features):
    return {role: getattr(features, role) for role in ("categorical", "numeric", "ignore")}


WAYS = {
    "pandas": lambda frame, y, features: TableRegressor(features).learn(frame, y),
    "Polars": lambda frame, y, features: TableRegressor(features).learn(pl.from_pandas(frame), y),
    "dicts": lambda frame, y, features: TableRegressor(features).learn(frame.to_dict("records"), y),
    "a stream": in_batches,
    "learn_one": lambda frame, y, features: one_by_one(TableRegressor(features), frame, y),
    "scikit-learn": lambda frame, y, features: ftrl.sklearn.TableRegressor(**as_flat(features)).fit(
        frame, y
    ),
    "river": lambda frame, y, features: one_by_one(ftrl.river.Regressor(features), frame, y),
    "river's batches": lambda frame, y, features: ftrl.river.Regressor(features).learn_many(
        frame, y
    ),
}
every_way = pytest.mark.parametrize("learn", WAYS.values(), ids=WAYS)


@every_way
@pytest.mark.parametrize("kind", [bool, np.float32, np.float64, "rare"])
def test_a_copy_of_the_labels_is_refused(learn, kind, rng):
    y = (
        np.arange(2000) % 150 == 149
        if kind == "rare"
        else rng.random(100) * (rng.random(100) < 0.5)
    )
    y = y > 0 if kind is bool else y
    frame = pd.DataFrame(
        {"noise": rng.random(len(y)), "fraud": y if kind == "rare" else y.astype(kind)}
    )
    with pytest.raises(ValueError, match=r"'fraud' equals y.*ignore.*name its role"):
        learn(frame, y, Features())
    for way_out in (Features(ignore="fraud"), Features(numeric="fraud")):
        learn(frame, y, way_out)


@every_way
def test_a_good_predictor_is_no_leak(learn, rng):
    y = rng.integers(2, size=600)
    nearly = y ^ (np.arange(600) == 99)
    learn(pd.DataFrame({"a": nearly, "b": 1 - y, "c": np.where(y, "u", "v")}), y, Features())
    late = np.r_[np.zeros(300, int), y[:300]]
    learn(pd.DataFrame({"zeros": 0, "d": late * (np.arange(600) < 305)}), late, Features())


def test_a_later_row_clears_a_column_unless_the_labels_have_many_values(rng):
    amounts = rng.random(500)
    flags = amounts < 0.3
    TableClassifier().learn({"x": np.r_[flags[:-1], not flags[-1]]}, flags)
    with pytest.raises(ValueError, match="'x' equals y in each of the first 100 rows"):
        TableRegressor().learn({"x": np.r_[amounts[:100], amounts[:400]]}, amounts)


def test_a_smell_that_tells_the_first_mushrooms_apart_is_no_leak(data_folder):
    X, y = load_svmlight_file(data_folder / "agaricus_train.libsvm.gz")
    assert np.array_equal(X[:100, 29].toarray().ravel(), y[:100])
    assert ftrl.sklearn.TableClassifier().fit(X, y).score(X, y) > 0.99
    assert TableClassifier().learn(X.toarray(), y).losses.mean() < 0.05


def test_a_refused_leak_changes_nothing(rng):
    frame, model = pd.DataFrame({"tag": rng.choice(["a", "b", "c"], 200)}), TableClassifier()
    with pytest.raises(ValueError, match="'tag' equals y"):
        model.learn(frame, frame.tag.tolist())
    assert pickle.dumps(model) == pickle.dumps(TableClassifier())


@pytest.mark.parametrize("kind", ["TableClassifier", "FTRLClassifier", "FTRLRegressor"])
def test_cross_validation_does_not_hide_the_label(kind, rng):
    frame = pd.DataFrame({"noise": rng.random(300), "coin": rng.integers(2, size=300)})
    with pytest.raises(ValueError, match="'coin' equals y"):
        cross_val_predict(getattr(ftrl.sklearn, kind)(), frame, frame.coin.to_numpy())


@pytest.mark.parametrize(
    "hold",
    [
        pd.DataFrame,
        pl.from_pandas,
        lambda f: f.to_dict("records"),
        lambda f: pa.table(f).to_reader(50),
    ],
)
@pytest.mark.parametrize("argument", ["y", "sample_weight"])
def test_a_series_with_a_columns_name_must_have_its_values(hold, argument, rng):
    frame = pd.DataFrame({"sales": rng.random(99), "shop": "a"})

    def columns(series, **roles):
        model = TableRegressor(Features(**roles))
        model.learn(hold(frame), **{"y": np.arange(99), argument: series})
        return set(model.columns)

    other = frame.sales.where(frame.index != 70, 9.5)
    assert columns(frame.sales) == columns(other, ignore="sales") == {"shop"}
    assert (
        columns(frame.sales / 2, numeric="sales") == columns(other.to_numpy()) == {"sales", "shop"}
    )
    with pytest.raises(ValueError, match=rf"{argument} bears .*'sales'.* row 70 .*9\.5.*ignore"):
        columns(other)
    with pytest.raises(ValueError, match="one of the model's features"):
        columns(frame.sales, numeric="sales")


def test_a_label_under_two_levels_of_names_is_left_out():
    frame = pd.DataFrame({("spent", "sum"): [1.0, 2.0], ("y", ""): [0, 1]})
    for y in (frame["y"], "y", frame["y", ""]):
        model = TableClassifier()
        model.learn(frame, y)
        assert list(model.columns) == ["('spent', 'sum')"]


def test_class_weights_do_not_hide_the_column_of_weights(rng):
    frame = pd.DataFrame({"x": rng.random(50), "w": rng.random(50)})
    estimator = ftrl.sklearn.TableClassifier(class_weight={0: 3})
    assert list(estimator.fit(frame, frame.x.to_numpy() > 0.5, frame.w).model_.columns) == ["x"]


def test_an_empty_stream_must_still_have_the_labels():
    def empty():
        return pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int8(), "y": pa.int8()}), [])

    assert len(TableRegressor().learn(empty(), "y").losses) == 0
    with pytest.raises(ValueError, match="lacks the column 'Y'"):
        TableRegressor().learn(empty(), "Y")


@pytest.mark.parametrize(
    ("header", "shown"), [("a,b, Late", "' Late'$"), ("a;b;late", "'a;b;late'$")]
)
def test_an_absent_column_is_named_beside_what_the_table_has(header, shown):
    with pytest.raises(ValueError, match=f"lacks the column 'late', which y names; it has {shown}"):
        TableClassifier().learn(pd.read_csv(io.StringIO(header)), "late")


BY_INDEX = [
    lambda frame, given: TableRegressor().learn(frame, given),
    lambda frame, given: TableRegressor().learn(frame, "a", sample_weight=given),
    lambda frame, given: TableRegressor().learn({"a": frame.a, "c": given}, np.ones(3)),
    lambda frame, given: ftrl.OnlineRidge(2).learn(frame, given),
    lambda frame, given: ftrl.FTRL(2).learn(frame, [1, 2, 3], loss="squared", sample_weight=given),
    lambda frame, given: ftrl.hindsight(frame, given, loss="squared"),
    lambda frame, given: ftrl.Mixture(["a", "b"]).learn(frame, given),
    lambda frame, given: ftrl.Mixture(2).learn(frame, [1, 2, 3], delay=given),
    lambda frame, given: ftrl.Panel(ftrl.FTRL(2)).run(frame, keys=given),
    lambda frame, given: ftrl.Panel(ftrl.Mixture(2)).learn(frame, [1, 2, 3], keys=given),
    lambda frame, given: ftrl.Panel(ftrl.Mixture(2)).predict(frame, keys=given, allow_new=True),
    lambda frame, given: ftrl.Panel(ftrl.QuantileTracker(0.5)).learn(frame.a, keys=given),
    lambda frame, given: ftrl.sklearn.FTRLRegressor().fit(frame, given),
    lambda frame, given: ftrl.sklearn.TableClassifier().fit(frame, [0, 1, 0], given),
    lambda frame, given: TableRegressor().predict({"a": frame.a, "c": given}),
    lambda frame, given: ftrl.sklearn.FTRLRegressor().fit(frame, [1, 2, 3]).score(frame, given),
    lambda frame, given: ftrl.river.Classifier().learn_many(frame, given),
]


@pytest.mark.parametrize("call", BY_INDEX)
def test_an_index_in_another_order_is_refused(call):
    frame = pd.DataFrame({"a": [1.0, 2, 3], "b": [4.0, 6, 5]}, index=[2, 0, 1])
    with pytest.raises(ValueError, match=r"in another order.*to_numpy.*\.loc"):
        call(frame, pd.Series([1, 2, 3]))
    for index in (frame.index, [7, 8, 9], [1, 2, 3]):
        call(frame, pd.Series([1, 2, 3], index=index))


@every_way
@pytest.mark.parametrize("spelling", ["{:.2f}", "{:g}", "${:,.2f}", "{:.1f} %", "{:.3e}", "comma"])
def test_amounts_that_one_cell_made_text_are_refused(learn, spelling, rng):
    amounts = rng.lognormal(6, 1, 200).round(1) * (rng.random(200) < 0.5)
    cells = [
        str(a).replace(".", ",") if spelling == "comma" else spelling.format(a) for a in amounts
    ]
    with pytest.raises(ValueError, match=r"'amount' is text, but all .* numeric.* categorical"):
        learn(pd.DataFrame({"amount": cells}), amounts + 1, Features())
    frame = pd.DataFrame({"amount": [*cells[:5], "?", *cells[6:]]})
    with pytest.raises(ValueError, match=r"'amount'.* has '\?'.* numeric.* categorical"):
        learn(frame, amounts + 1, Features())
    learn(frame, amounts + 1, Features(categorical="amount"))


def test_the_odd_cell_is_named_however_late_it_comes(rng):
    cells = [*rng.random(30_000).astype(str), "n.a."]
    for column in (cells, pd.Categorical(cells), [*map(float, cells[:-1]), "n.a."]):
        with pytest.raises(ValueError, match=r"'x': row 30000 has .*'n\.a\.'"):
            TableRegressor().learn({"x": column}, np.ones(30_001))


def test_a_column_named_numeric_reads_numbers_in_text():
    cells, clean = (
        [" 1.5", "?", "-2e3", "", "N/A", ".25", "7"],
        [1.5, None, -2e3, None, None, 0.25, 7],
    )
    expected = Features().transform({"x": clean}, 999)
    for table in ({"x": cells}, pl.DataFrame({"x": cells}), [{"x": cell} for cell in cells]):
        assert (Features(numeric="x").transform(table, 999) != expected).nnz == 0
    for unread in ("1,234", "$5", "12 kg", "1e999"):
        with pytest.raises(ValueError, match="'x': row 0 has"):
            Features(numeric="x").transform({"x": [unread]}, 999)


@every_way
def test_codes_that_look_like_numbers_are_categories(learn, rng):
    counts = rng.integers(1, 999, 300)
    codes = {
        "zip": [f"{k:05}" if k % 50 else "?" for k in counts],
        "version": [f"1.{k % 9}" for k in counts],
        "address": [f"10.0.{k % 7}.{k}" for k in counts],
        "day": [f"{1 + k % 28:02}.03.2024" for k in counts],
        "diagnosis": [
            f"250.{k}" if k % 9 == 0 else f"V{k}" if k % 31 == 0 else str(k) for k in counts
        ],
        "size": [f"{k % 30}.5" if k % 2 else "XL" for k in counts],
    }
    learn(pd.DataFrame(codes), rng.random(300), Features())


def test_ids_that_floats_may_have_rounded_are_refused():
    frame = pd.read_csv(io.StringIO(f"id,y\n{2**53 + 1},0\n,1\n"))
    model = TableClassifier(Features(categorical="id"))
    for refused in (
        lambda: model.learn(frame, "y"),
        lambda: model.learn({"id": [[2.0**60]]}, [0]),
        lambda: model.learn({"id": np.float32([2**24 + 1])}, [0]),
        lambda: model.predict_one({"id": 2.0**60}),
        lambda: TableClassifier().learn({"id": pd.Categorical(frame.id)}, [0, 1]),
        lambda: TableClassifier().learn({"x": [1, 2]}, [2.0**60, 0]),
        lambda: ftrl.Panel(ftrl.QuantileTracker(0.5)).learn([1], keys=[2.0**60]),
    ):
        with pytest.raises(ValueError, match=r"may be another id.*Int64"):
            refused()


@every_way
def test_integers_that_float64_would_merge_are_refused(learn, rng):
    frame, y = pd.DataFrame({"id": 2**60 + np.arange(50) % 5}), rng.random(50)
    with pytest.raises(ValueError, match=rf"'id'.*{2**60 + 1}.*categorical.*numeric"):
        learn(frame, y, Features())
    learn(frame, y, Features(numeric="id"))
    learn(pd.DataFrame({"hash": rng.integers(2**63, size=50).repeat(2)[:50]}), y, Features())


SLIPS = [
    "Floor Area",
    "floorArea",
    "FLOOR-AREA ",
    "\ufefffloor_area",
    "flor_area",
    "floor_aera",
    "floor_areas",
    "floor_aria",
]
OTHERS = [
    ("lag_1", "lag_2"),
    ("x_1_2", "x_12"),
    ("side_a", "side_b"),
    ("height", "weight"),
    ("user_id", "user_ip"),
    ("date", "data"),
    ("age", "wage"),
    ("temp_min", "temp_max"),
    ("a<5", "a>5"),
    ("年龄", "年份"),
]


def trained(name, **roles):
    model = TableRegressor(Features(**roles))
    model.learn({name: [50.0, 200.0] * 9, "town": ["Ely"] * 18}, [1, 4] * 9)
    return model


@pytest.mark.parametrize("slip", SLIPS)
def test_a_misspelt_key_is_refused(slip):
    model, row = trained("floor_area"), {slip: 200.0, "town": "Ely"}
    served, before = model.snapshot(), pickle.dumps(model)
    whole = served.predict_one(row | {"floor_area": 200.0})  # which must not vouch for the slip
    for call in (
        served.predict_one,
        served.explain,
        lambda row: served.predict([row]),
        lambda row: model.learn_one(row, 1),
    ):
        with pytest.raises(ValueError, match="lacks the column 'floor_area', but has"):
            call(row)
    assert pickle.dumps(model) == before
    assert (
        served.predict_one(row | {"floor_area": None})
        == served.predict_one({"town": "Ely"})
        != whole
    )
    for table in ({key: [cell] for key, cell in row.items()}, [row]):
        with pytest.raises(ValueError, match=r"ignore names 'floor_area'.* role"):
            TableRegressor(Features(ignore="floor_area")).learn(table, [1])
        TableRegressor(Features(ignore="floor_area", numeric=slip)).learn(table, [1])
    trained(slip, ignore="absent")
    TableRegressor(Features(ignore="floor_area")).learn([row | {"floor_area": 1}], [1])


@pytest.mark.parametrize(("name", "other"), OTHERS)
def test_another_name_is_no_slip(name, other):
    model, row = trained(name), {other: 200.0, "town": "Ely"}
    assert model.predict_one(row) == model.predict_one({"town": "Ely"})
    model.learn_one(row, 1)
    trained(name, ignore=other)


def test_a_key_that_one_model_passes_is_still_a_slip_to_another():
    row = {"Price": 1.0, "town": "Ely"}
    trained("size").predict_one(row)
    with pytest.raises(ValueError, match="'price'"):
        trained("price").predict_one(row)


def test_a_request_needs_one_known_key():
    model = trained("amount", ignore="id")
    with pytest.raises(ValueError, match="has 'value', but none of the model's columns: 'amount'"):
        model.predict_one({"value": 200.0})
    for row in ({"value": 200.0, "town": None}, {"id": 7}, {"value": None}):
        assert model.predict_one(row) == model.predict_one({})
    assert TableRegressor().predict_one({"value": 200.0}) == 0


def test_a_bag_of_words_has_no_slips():
    model = TableClassifier()
    model.learn([{"my": 1, "card": 1, "is": 1}, {"My": 1, "cards": 1, "are": 1}], [0, 1])
    model.learn([{f"w{k}": 1} for k in range(99)], [0] * 99)
    assert model.predict_proba_one({"my": 1, "Card": 1}) == model.predict_proba_one({"my": 1})


@pytest.mark.parametrize("kind", [ftrl.river.Classifier, ftrl.river.Regressor])
def test_river_passes_any_key(kind):
    model = kind(Features(ignore="http"))
    for label, row in enumerate([{"card": 1}, {"Card": 1}, {"https": 1}]):
        model.learn_one(row, label)
    assert model.predict_one({"cards": 1}) == model.predict_one({})


def test_a_rare_first_label_is_not_many_labels(rng):
    y = np.r_[1, np.zeros(150), rng.integers(2, size=99)]
    TableClassifier().learn({"x": np.r_[y[:151], 1 - y[151:]]}, y)


@pytest.mark.parametrize(
    ("kind", "labels"), [("TableClassifier", ["No", "Yes"]), ("FTRLClassifier", [1, 2])]
)
def test_a_label_that_cross_validation_has_numbered_is_still_seen(kind, labels, rng):
    frame = pd.DataFrame({"noise": rng.random(300), "churn": rng.choice(labels, 300)})
    estimator = getattr(ftrl.sklearn, kind)()
    with pytest.raises(ValueError, match="'churn' is y"):
        cross_val_predict(estimator, frame, frame.churn, method="predict_proba")
    cross_val_predict(estimator, frame[["noise"]], frame.churn, method="predict_proba")
    estimator.fit(
        frame, (frame.churn == labels[1]).to_numpy(int)
    )  # a mere predictor, for all it knows


def test_a_learner_of_arrays_refuses_its_own_label(rng):
    frame = pd.DataFrame(rng.random((100, 2)), columns=["x", "y"])
    for learn in (
        ftrl.OnlineRidge(2).learn,
        ftrl.Mixture(2).learn,
        lambda X, y: ftrl.hindsight(X, y, loss="squared"),
        lambda X, y: ftrl.Panel(ftrl.OnlineRidge(2)).learn(X, y, loss="squared", keys=[1] * 100),
    ):
        with pytest.raises(ValueError, match="'y' is y"):
            learn(frame, frame.y)
        learn(frame, frame.y.to_numpy())
    estimator = ftrl.sklearn.FTRLRegressor().partial_fit(frame[:50], frame.y[:50])
    with pytest.raises(ValueError, match="'y' equals y"):
        estimator.partial_fit(frame[50:], frame.y[50:])


def test_amounts_are_seen_behind_a_head_of_other_cells(rng):
    for head in (["not known"] * 50, ["7"] * 500):
        with pytest.raises(ValueError, match="numbers with fractions"):
            TableRegressor().learn(
                {"x": (head + list(rng.random(5000).astype(str)))[:5000]}, np.ones(5000)
            )


def test_fit_counts_each_cell_once():
    ftrl.sklearn.TableRegressor(n_passes=9).fit(
        {"x": ["1.5", "2.1", "3.2"] * 4 + ["beta"]}, range(13)
    )


def test_a_misspelt_ignore_of_a_struct_is_refused():
    with pytest.raises(ValueError, match="ignore names 'leaks'"):
        TableRegressor(Features(ignore="leaks")).learn_one({"Leaks": {"a": 1.0}}, 1)


def test_a_message_may_be_all_new_words_to_a_large_vocabulary():
    model = TableClassifier()
    model.learn([{f"w{k}": 1} for k in range(2000)], [0, 1] * 1000)
    assert model.predict_proba_one({"new": 1}) == model.predict_proba_one({})
