"""A column of any ordinary type gives the model of its clean form."""

import datetime
import io
import pickle
import uuid

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest

import ftrl
from ftrl import Features, TableClassifier, TableRegressor

ROWS = 60
Y = np.sin(np.arange(ROWS))


def assert_learned_as(table, clean, **options):
    model, plain = (TableRegressor(Features(**options)) for _ in range(2))
    assert np.array_equal(model.learn(table, Y).predictions, plain.learn(clean, Y).predictions)
    assert model.columns == plain.columns
    served = pickle.loads(pickle.dumps(model.snapshot()))
    assert np.array_equal(served.predict(table), plain.predict(clean))
    assert served.importances(table) == plain.importances(clean)
    return served


def holders(column):
    """An Arrow column in the containers that can hold any."""
    table = pa.table({"x": column})
    sliced = pa.concat_tables([table[:3], table]).combine_chunks()[3:]
    return [sliced, pa.concat_tables([table[:7], table[7:]]), table.to_pylist(), table.to_pydict()]


class ArrayCapsule:
    def __init__(self, array):
        self.array = array

    def __arrow_c_array__(self, requested_schema=None):
        return self.array.__arrow_c_array__()


class StreamCapsule:
    def __init__(self, chunks):
        self.chunks = chunks

    def __arrow_c_stream__(self, requested_schema=None):
        return self.chunks.__arrow_c_stream__()


def test_a_duration_is_its_seconds():
    spans = [None if k == 4 else datetime.timedelta(40 * k - 99, 0, 1000 * k) for k in range(ROWS)]
    clean = {"x": [None if span is None else span.total_seconds() for span in spans]}
    series = pd.Series(spans)
    for table in (
        *(
            held
            for unit in ("ms", "us", "ns")
            for held in holders(pa.array(spans, pa.duration(unit)))
        ),
        pl.DataFrame({"x": spans}),
        duckdb.from_arrow(pa.table({"x": spans})).to_arrow_table(),
        *({"x": column} for column in (series, list(series), list(series.to_numpy()))),
    ):
        assert_learned_as(table, clean)
    assert_learned_as({"x": np.arange(ROWS).astype("m8[D]")}, {"x": 86400 * np.arange(ROWS)})
    regressor = TableRegressor()
    regressor.learn({} | {"c": ["a"] * 9}, pd.to_timedelta([2] * 9, "min"))
    assert regressor.predict_one({"c": "a"}) == 120


def test_a_uuid_is_its_text():
    ids = [None if k == 4 else uuid.UUID(int=k % 7 * 2**125 + 2**64 - 1) for k in range(ROWS)]
    texts, column = [k and str(k) for k in ids], pa.array(ids, pa.uuid())
    for table in (
        *holders(column),
        pl.from_arrow(pa.table({"x": column})),
        pl.DataFrame({"x": ids}),
    ):
        assert_learned_as(table, {"x": texts})
    panel = ftrl.Panel(ftrl.QuantileTracker(0.5))
    panel.learn(np.ones(550), keys=pa.concat_arrays([column[5:]] * 10))
    assert set(panel) == set(texts[5:])
    assert panel[ids[5]].rounds == 80


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(3)])
def test_bytes_are_the_text_that_they_spell(kind):
    texts = [None if k == 4 else f"{k % 9}é" for k in range(ROWS)]
    column = pa.array([text and text.encode() for text in texts], kind)
    for table in holders(column):
        assert_learned_as(table, {"x": texts})
    for refused in (
        lambda: TableClassifier().learn({"n": [1, 2]}, column[:2]),
        lambda: ftrl.Panel(ftrl.QuantileTracker(0.5)).learn([1, 2], keys=column[:2]),
        lambda: ftrl.sklearn.FTRLRegressor().fit(pa.table({"x": column[:2]}), [1, 2]),
    ):
        with pytest.raises(TypeError, match="the bytes '0é'"):
            refused()


@pytest.mark.parametrize("role", ["categorical", "numeric"])
@pytest.mark.parametrize(("kind", "step"), [(pl.Int128, -(2**123)), (pl.UInt128, 2**125)])
def test_wide_integers(kind, step, role):
    values = [k % 8 * step + k % 3 for k in range(ROWS)]
    assert_learned_as(
        pl.DataFrame({"x": pl.Series(values, dtype=kind)}), {"x": values}, **{role: "x"}
    )


def test_extensions_and_runs_are_their_values():
    flags, words = np.arange(ROWS) % 3 == 0, [f"w{k // 7}" for k in range(ROWS)]
    opaque = pa.opaque(pa.string(), "kind", "vendor")
    runs = pa.RunEndEncodedArray.from_arrays([5, 9, 40, 70], [1.5, None, 3, 4])[4 : 4 + ROWS]
    for column, clean in [
        (pa.Bool8Array.from_numpy(flags), flags),
        (pa.ExtensionArray.from_storage(opaque, pa.array(words)), words),
        (runs, runs.to_pylist()),
    ]:
        assert_learned_as(pa.table({"x": column}), {"x": clean})


@pytest.mark.parametrize("has_gaps", [False, True])
@pytest.mark.parametrize("kind", [pa.list_, pa.large_list_view, lambda item: pa.list_(item, 12)])
def test_an_embedding_is_a_column_for_each_position(kind, has_gaps, rng):
    matrix = rng.normal(size=(ROWS, 12)).astype(np.float32)
    matrix[1] = 0  # whole numbers, which alone might be categories
    if has_gaps:
        matrix[[0, 9]] = matrix[5, 2] = np.nan
    column = pa.array(
        [None if np.isnan(v).all() else v.tolist() for v in matrix], kind(pa.float32())
    )
    clean = {f"x[{k}]": matrix[:, k] for k in range(12)}
    for table in (*holders(column), {"x": matrix}, pd.DataFrame({"x": list(matrix)})):
        served = assert_learned_as(table, clean, ignore="x[3]")
        assert served.predict_one({"x": matrix[2]}) == served.predict(table)[2]
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(matrix.reshape(ROWS, 3, 4))
    assert_learned_as({"x": tensors}, clean)


def test_lists_of_floats_of_several_lengths_have_two_readings():
    lists = [[0.5, 1.5], [], None, [2.5]]
    for table in holders(pa.array(lists)):
        model = TableRegressor()
        with pytest.raises(ValueError, match=r"'x': row 3 has a list of length 1.*categorical"):
            model.learn(table, range(4))
        assert model.columns == {}
        TableRegressor(Features(categorical="x")).learn(table, range(4))
    counts, model = {"x": [[1, 2], [3, 4]]}, TableRegressor(Features(numeric="x"))
    assert model.predict(counts).tolist() == [0, 0]
    model.learn(counts, [1, 2])
    assert model.columns == {"x[0]": "numeric", "x[1]": "numeric"}
    for bad in ({"x": 3.0}, {"x": [1, 2, 3]}):
        with pytest.raises(ValueError, match="lists of 2 numbers"):
            model.predict_one(bad)


def test_a_struct_is_a_column_for_each_field():
    cells = [
        None if k == 4 else {"n": k % 7 or None, "at": {"town": "ab"[k % 2], "xy": [k / 2, 1.0]}}
        for k in range(ROWS)
    ]
    clean = pd.json_normalize([{"x": cell or {}} for cell in cells])
    options = {"categorical": "x.n", "crosses": [("x.n", "x.at.town")]}
    for table in (*holders(pa.array(cells)), pl.DataFrame({"x": cells})):
        served = assert_learned_as(table, clean, **options)
    assert served.predict({"x": [None, {"n": 3}]}).tolist() == [
        served.predict_one({}),
        served.predict_one({"x.n": 3}),
    ]
    for table in ({"x": [{"N": 3}]}, [{"x": {"N": 3, "at": {"town": "a"}}}]):
        with pytest.raises(ValueError, match=r"lacks the column 'x\.n', but has 'x\.N'"):
            served.predict(table)
    with pytest.raises(TypeError, match=r"name its fields"):
        TableRegressor(Features(categorical="x")).learn({"x": cells}, Y)


def test_a_dict_that_holds_itself_is_refused():
    loop = {}
    loop.update(dict.fromkeys("abcdefgh", loop))
    with pytest.raises(TypeError, match="nested too deeply"):
        TableRegressor().learn_one({"x": loop}, 1)


def test_a_structured_array_has_names():
    frame = pd.DataFrame({"n": np.arange(ROWS), "word": ["a", "b"] * (ROWS // 2)})
    assert_learned_as(frame.to_records(index=False), frame)
    assert_learned_as({"x": frame.to_records(index=False)}, frame.add_prefix("x."))


def test_what_has_only_arrows_capsules():
    table = pa.table({"n": np.arange(ROWS), "m": np.arange(ROWS) % 3})
    for held in (
        ArrayCapsule(table.to_batches()[0]),
        {"n": ArrayCapsule(table["n"].chunk(0)), "m": StreamCapsule(table["m"])},
        {"n": StreamCapsule(table["n"]), "m": table["m"]},
        StreamCapsule(table),
    ):
        assert_learned_as(held, table)
    for y in (ArrayCapsule(pa.array(Y)), StreamCapsule(pa.chunked_array([Y]))):
        for learn in (
            lambda y: TableRegressor().learn(table, y),
            lambda y: ftrl.OnlineRidge(2).learn(table, y),
            lambda y: ftrl.Mixture(["n", "m"]).learn(ArrayCapsule(table.to_batches()[0]), y),
        ):
            assert np.array_equal(learn(y).losses, learn(Y).losses)
        with pytest.raises(TypeError, match="chunked_array"):
            ftrl.sklearn.TableRegressor().fit(table, y)
    with pytest.raises(TypeError, match=r"pyarrow\.table"):
        ftrl.OnlineRidge(2).learn(table.to_reader(), Y)


@pytest.mark.parametrize(
    ("lazy", "call"),
    [
        (pl.LazyFrame, "collect"),
        (lambda columns: dd.from_pandas(pd.DataFrame(columns), 1), "compute"),
        (lambda columns: pyarrow.dataset.dataset(pa.table(columns)), "scanner"),
    ],
)
def test_a_lazy_frame_is_refused_with_the_call_that_reads_it(lazy, call):
    learners = [TableRegressor().learn, ftrl.sklearn.TableRegressor().fit]
    if call != "compute":  # which the others do for themselves
        learners += [ftrl.OnlineRidge(1).learn, ftrl.Mixture(["x"]).learn]
    for learn in learners:
        with pytest.raises(TypeError, match=call):
            learn(lazy({"x": [1, 2]}), [1, 2])


def test_datatable_keeps_its_names_and_its_gaps():
    datatable = pytest.importorskip("datatable")
    clean = {"n": [k % 5 or None for k in range(ROWS)], "word": ["a", None] * (ROWS // 2)}
    assert_learned_as(datatable.Frame(clean), clean)
    with pytest.raises(ValueError, match="row 1"):
        ftrl.FTRL(1).run(datatable.Frame(a=[5, None]))
    with pytest.raises(ValueError, match="row 1"):
        TableRegressor().learn({"x": [1, 2]}, datatable.Frame(a=[5, None]))


@pytest.mark.parametrize("edges", [[0, 18.5, 40, 60], [0, 18, 40], [-np.inf, 9, np.inf]])
def test_a_range_is_one_category_however_it_was_written(edges):
    frame = pd.DataFrame({"x": pd.cut(np.arange(ROWS), edges)})
    forms = frame, pd.read_csv(io.StringIO(frame.to_csv()), index_col=0), frame.to_dict("records")
    for form in forms:
        served = assert_learned_as(form, frame)
        assert all(np.array_equal(served.predict(f), served.predict(frame)) for f in forms)


@pytest.mark.parametrize("words", [("False", "True"), ("false", "true"), ("N", "Y")])
def test_a_flag_is_one_category_as_a_bool_and_as_text(words):
    flags = Y > 0.2
    texts = [words[flag] for flag in flags.tolist()]
    for learned, served in [(flags, texts), (texts, flags)]:
        model = TableRegressor()
        model.learn({"x": learned}, Y)
        snapshot = pickle.loads(pickle.dumps(model.snapshot()))
        for table in (*holders(pa.array(served)), {"x": pd.Categorical(served)}):
            assert np.array_equal(snapshot.predict(table), model.predict({"x": learned}))


def test_keys_past_the_limit_are_hashed_and_not_listed(rng):
    rows = [{f"w{k}": 1 for k in range(first, first + 100)} for first in range(0, 65_600, 100)]
    late = [{f"late{k}": 2.5, "kind": "ab"[k % 2], "zero": 0} for k in rng.integers(9, size=300)]
    labels = [0, 1] * 328 + [int("late3" in row) for row in late]
    whole, by_row = TableClassifier(), TableClassifier()
    whole.learn(rows + late, labels)
    for row, label in zip(rows + late, labels, strict=True):
        by_row.learn_one(row, label)
    assert pickle.dumps(whole) == pickle.dumps(by_row)
    for model in (pickle.loads(pickle.dumps(whole)), pickle.loads(pickle.dumps(whole.snapshot()))):
        assert len(model.columns) == 65_536
        assert [model.predict_one({key: 2.5, "kind": "b"}) for key in ("late3", "late5")] == [1, 0]
    with pytest.raises(ValueError, match="'late9' has the number inf"):
        whole.learn_one({"late9": np.inf}, 0)


def test_a_flag_keeps_its_spelling_after_a_placeholder_and_in_any_case():
    model = TableRegressor()
    model.learn({"x": ["?", "True", "False"] * 20}, Y)
    expected = model.predict({"x": ["True", "False"]}).tolist()
    for served in ([True, False], ["true", "FALSE"], [1, 0], [1.0, 0.0]):
        assert model.predict(pa.table({"x": served})).tolist() == expected
        assert [model.predict_one({"x": cell}) for cell in served] == expected


@pytest.mark.parametrize("cells", [[{"a": 1.0}, "n/a"], ["n/a", {"a": 1.0}]])
def test_a_column_holds_structs_or_else_none(cells):
    rows, model = (
        [{"x": float(k)} for k in range(2000)] + [{"u": cell} for cell in cells],
        TableRegressor(),
    )
    with pytest.raises(ValueError, match=r"'u': row 2001 has .*struct"):
        model.learn(rows, np.ones(2002))
    assert pickle.dumps(model) == pickle.dumps(TableRegressor())
    model.learn_one(rows[-2], 1)
    for refused in (lambda: model.predict_one(rows[-1]), lambda: model.predict({"u": cells[1:]})):
        with pytest.raises(ValueError, match="struct"):
            refused()


def test_a_code_that_begins_with_a_flags_letter_keeps_its_numbers():
    model = TableRegressor()
    model.learn({"x": ["N", "0", "1"] * 20}, Y)
    assert np.array_equal(model.predict({"x": [0, 1]}), model.predict({"x": ["0", "1"]}))
