"""However a table is held, it gives the same model."""

import datetime
import pickle
import signal
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import succeeds

import ftrl

from .reference import FLAT, RICH, assert_hashed_as, labels_for, some_rows


def in_chunks(table, *cuts):
    ends = zip((0, *cuts), (*cuts, len(table)), strict=True)
    return pa.Table.from_batches([table.to_batches()[0].slice(a, b - a) for a, b in ends])


def with_dictionaries(table):
    """Each chunk has a dictionary of its own."""
    chunks = [chunk.dictionary_encode() for chunk in in_chunks(table, 100, 250)["town"].chunks]
    return table.drop_columns("town").append_column("town", pa.chunked_array(chunks))


HOLDERS = {
    "dicts without nulls": lambda t: [
        {k: v for k, v in reversed(row.items()) if v is not None} for row in t.to_pylist()
    ],
    "lists": lambda t: t.to_pydict(),
    "Arrow": lambda t: t,
    "reordered": lambda t: t.select(t.column_names[::-1]),
    "chunks": lambda t: in_chunks(t, 3, 3, 70, 399),
    "a slice": lambda t: pa.concat_tables([t[:3], t, t]).combine_chunks()[3 : 3 + len(t)],
    "a sliced struct": lambda t: pa.chunked_array(
        [pa.concat_tables([t[:3], t]).to_struct_array().combine_chunks()[3:]]
    ),
    "dictionaries": with_dictionaries,
    "a stream": lambda t: t.to_reader(max_chunksize=77),
    "Arrow columns": lambda t: {
        name: in_chunks(t, 9 * k)[name] for k, name in enumerate(t.column_names)
    },
    "Arrow arrays": lambda t: {name: t[name].chunk(0) for name in t.column_names},
    "pandas": lambda t: t.to_pandas(),
    "pandas objects": lambda t: t.to_pandas().astype(object),
    "pandas nullable": lambda t: t.to_pandas().convert_dtypes(),
    "pandas on Arrow": lambda t: in_chunks(t, 50).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas categories": lambda t: t.to_pandas().astype({"town": "category", "hour": "category"}),
    "pandas backwards": lambda t: t.to_pandas()[::-1].copy()[::-1],
    "Polars": pl.from_arrow,
    "Polars categories": lambda t: pl.from_arrow(t).cast({"town": pl.Categorical}),
    "Polars columns": lambda t: pl.from_arrow(t).to_dict(),
    "DuckDB": duckdb.from_arrow,
}


@pytest.mark.parametrize("features", [FLAT, RICH], ids=["flat", "rich"])
@pytest.mark.parametrize("holder", HOLDERS)
def test_the_container_changes_no_bit(holder, features, rng):
    rows = some_rows(rng, 400, rich=features is RICH)
    table, y = pa.Table.from_pylist(rows), labels_for(rows)
    plain, model = ftrl.TableClassifier(features), ftrl.TableClassifier(features)
    assert np.array_equal(
        model.learn(HOLDERS[holder](table), y).predictions, plain.learn(rows, y).predictions
    )
    assert pickle.dumps(model) == pickle.dumps(plain)
    assert np.array_equal(model.predict_proba(HOLDERS[holder](table)), plain.predict_proba(rows))


NUMBERS = [
    pa.int8(),
    pa.int16(),
    pa.int32(),
    pa.int64(),
    pa.uint8(),
    pa.uint16(),
    pa.uint32(),
    pa.uint64(),
    pa.float16(),
    pa.float32(),
    pa.float64(),
    pa.decimal32(9, 2),
    pa.decimal64(12, 0),
    pa.decimal128(30, 4),
    pa.decimal256(60, 9),
]


@pytest.mark.parametrize("role", ["categorical", "numeric"])
@pytest.mark.parametrize("kind", NUMBERS, ids=str)
def test_every_type_of_number(kind, role):
    values = [1, 2, 3, 7, None, 0, 100, None, 9, 4]
    features, column = ftrl.Features(**{role: "x"}), pa.array(values, kind)
    rows = [{"x": value} for value in values[3:7]]
    for held in (column, column.to_pandas(), pa.DictionaryArray.from_arrays(range(10), column)):
        assert_hashed_as({"x": held[3:7]}, rows, features)


def test_numbers_at_the_edges_of_their_types():
    halves = np.array([6e-8, -1.5, 65504, np.nan], np.float16)
    decimals = [Decimal(text) for text in ("-0.1", "123456789012345.678901234567", "-1e25", "0")]
    for column, values in [
        (halves, halves.tolist()),
        (np.array([2**64 - 1, 5], np.uint64), [2**64 - 1, 5]),
        (np.array([-3, 5], ">i4"), [-3, 5]),
        (np.array([0.5], np.longdouble), [0.5]),
        (np.ma.array([1, 2], mask=[1, 0]), [None, 2]),
        (np.arange(6).reshape(3, 2)[:, 1], [1, 3, 5]),
        *(
            (held, [-0.1, float(decimals[1]), -(10**25), 0])
            for held in (decimals, pa.array(decimals))
        ),
    ]:
        for role in ("categorical", "numeric"):
            assert_hashed_as(
                {"x": column}, [{"x": v} for v in values], ftrl.Features(**{role: "x"})
            )


@pytest.mark.parametrize(
    "kind",
    [pa.list_, pa.large_list, pa.list_view, pa.large_list_view, lambda item: pa.list_(item, 2)],
)
def test_sliced_lists(kind):
    values = [[k, None if k == 5 else k % 2] if k != 4 else None for k in range(10)]
    table = pa.table({"x": pa.array(values, kind(pa.int16()))})[3:7]
    assert_hashed_as(table, [{"x": value} for value in values[3:7]], ftrl.Features())


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, pd.NaT])
@pytest.mark.parametrize(
    "odd", ["", "é", "17", 17, "\ud83d", "long " * 9000], ids=lambda v: ascii(v)[:9]
)
def test_python_strings_are_read_as_their_rows_are(gap, odd, rng):
    """A column of plain, short strings is packed, and any other is read a cell at a time."""
    words = [f"w{k}" * (k % 7) for k in rng.integers(40, size=1203)]
    words[0] = words[8] = words[-1] = gap
    words[700] = odd
    features, y = ftrl.Features(categorical="word"), rng.integers(2, size=len(words))
    expected = ftrl.TableClassifier(features).learn([{"word": word} for word in words], y).losses
    array = np.array(words, dtype=object)
    for column in [words, array, array[::-1].repeat(2)[::-2], pd.Series(array, dtype=object)]:
        found = ftrl.TableClassifier(features).learn({"word": column}, y).losses
        assert found.tobytes() == expected.tobytes()


def test_nulls_of_every_kind_give_no_feature():
    nulls = [
        None,
        np.nan,
        -np.nan,
        pd.NA,
        pd.NaT,
        np.float32("nan"),
        np.datetime64("NaT"),
        Decimal("NaN"),
    ]
    inside = pa.DictionaryArray.from_arrays([0, None] * 4, pa.array([None, "unused"]))
    features = ftrl.Features(crosses=[("x", "other")])
    for column in (
        nulls,
        inside,
        pa.nulls(8),
        pa.nulls(8, pa.date32()),
        pd.Categorical([None] * 8),
        pd.Series([pd.NaT] * 8),
    ):
        assert_hashed_as({"x": column, "other": ["a"] * 8}, [{"other": "a"}] * 8, features)


DAY = datetime.date(2024, 1, 1)


@pytest.mark.parametrize(
    "column",
    [
        [{"a"}],
        [[[1]]],
        [1j],
        [[{"a": 1}]],
        np.array([1], "m8[M]"),
        pa.array([(1, 0, 0)], pa.month_day_nano_interval()),
        np.array([1j]),
        [np.timedelta64(1)],
        [np.array([DAY], "M8[ns]")],
        pa.array([[[1]]]),
        pa.array(pd.Series(pd.period_range(DAY, periods=1))),
        pd.period_range(DAY, periods=1),
    ],
)
def test_other_types_are_refused_unless_ignored(column):
    table = {"when": column, "x": [1]}
    with pytest.raises(TypeError, match="the column 'when'"):
        ftrl.TableClassifier().learn(table, [1])
    model = ftrl.TableClassifier(ftrl.Features(ignore="when"))
    model.learn(table, [1])
    assert model.columns == {"x": "numeric"}


@pytest.mark.parametrize(
    ("table", "error", "words"),
    [
        (np.zeros(2), TypeError, "a table is .* of shape \\(2,\\)"),
        ([[1, 2]], TypeError, "a row must be a dict"),
        ({"a": "text"}, TypeError, "'a' must have a value for each row"),
        ({"a": [1], "b": [1, 2]}, ValueError, "'b' has 2 rows"),
        ({"a": np.zeros((1, 2, 2))}, ValueError, "one-dimensional"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), ValueError, "two columns named 'a'"),
        ([{1: "a", "1": "b"}], ValueError, "'1' twice"),
        (pa.chunked_array([[1]]), TypeError, "single column"),
        (pa.chunked_array([pa.array([None], pa.struct({"a": pa.int8()}))]), ValueError, "is null"),
    ],
)
def test_what_is_no_table(table, error, words):
    with pytest.raises(error, match=words):
        ftrl.TableClassifier().learn(table, [1])


def test_pandas_needs_no_pyarrow_and_no_hash_seed():
    script = """
import sys
from importlib.machinery import PathFinder
if sys.argv[1] == "without":
    # Hidden from the finder, since pandas 2 takes a None in sys.modules for the module.
    find = PathFinder.find_spec
    PathFinder.find_spec = lambda name, *rest: None if name == "pyarrow" else find(name, *rest)
import ftrl, pandas as pd
assert ("pyarrow" in sys.modules) == (sys.argv[1] == "with")
frame = pd.DataFrame({"a": ["x", None, "y"], "b": [1, 2, None]})
frame["c"] = pd.Categorical(["p", "q", None])
model = ftrl.TableClassifier(ftrl.Features(categorical={"a", "b"}), classes={"u", "v", "w"})
print(model.learn(frame.convert_dtypes(), ["u", "v", "w"]).predictions.tolist())
print(model.explain(frame.iloc[1]))
"""
    assert succeeds("-c", script, "without", PYTHONHASHSEED="1") == succeeds(
        "-c", script, "with", PYTHONHASHSEED="2"
    )


@pytest.mark.parametrize("index", ["__index_level_0__", "__null_dask_index__"])
def test_a_saved_index_is_no_feature_unless_it_is_named(index, rng):
    frame = pd.DataFrame({"x": rng.normal(size=50), "y": np.arange(50) >= 25})
    frame = frame.iloc[rng.permutation(50)]
    table = pa.Table.from_pandas(frame).rename_columns({"__index_level_0__": index})
    expected = ftrl.TableClassifier().learn(frame, "y").predictions
    for held in (table, table.to_pylist()):
        assert np.array_equal(ftrl.TableClassifier().learn(held, "y").predictions, expected)
        named = ftrl.TableClassifier(ftrl.Features(numeric=[index]))
        named.learn(held, "y")
        assert set(named.columns) == {"x", index}


def test_the_ranges_of_cut_are_categories():
    frame, y = pd.DataFrame({"age": pd.cut([1, 30, np.nan, 70], [0, 18, 65, 99])}), [0, 1, 1, 0]
    plain = ftrl.TableClassifier()
    plain.learn({"age": ["(0, 18]", "(18, 65]", None, "(65, 99]"]}, y)
    for held in (frame, frame.to_dict("records")):
        model = ftrl.TableClassifier()
        model.learn(held, y)
        assert pickle.dumps(model) == pickle.dumps(plain)


@pytest.mark.usefixtures("ctrl_c_handled")
def test_ctrl_c_in_the_source_of_a_stream_stays_an_interrupt():
    batch = pa.record_batch({"x": ["a", "b"], "y": [0, 1]})

    def batches():
        yield batch
        signal.raise_signal(signal.SIGINT)

    model = ftrl.TableClassifier()
    with pytest.raises(KeyboardInterrupt):
        model.learn(pa.RecordBatchReader.from_batches(batch.schema, batches()), "y")
    assert model.rounds == 2


def test_an_error_that_quotes_the_word_is_no_interrupt():
    batch = pa.record_batch({"x": ["a", "b"], "y": [0, 1]})

    def batches():
        yield batch
        raise ValueError("cannot parse the cell KeyboardInterrupt")

    with pytest.raises(RuntimeError, match="cannot parse"):
        ftrl.TableClassifier().learn(
            pa.RecordBatchReader.from_batches(batch.schema, batches()), "y"
        )


def test_labels_whose_capsules_were_used_up_are_refused():
    class Spent:
        capsules = pa.array([0, 1]).__arrow_c_array__()

        def __array__(self, dtype=None, copy=None):
            return np.array([0, 1])

        def __arrow_c_array__(self, requested_schema=None):
            return self.capsules

    pa.array(Spent())
    with pytest.raises(ValueError, match="already been released"):
        ftrl.TableClassifier().learn({"x": [1, 2]}, Spent())


@pytest.mark.parametrize("form", [pa.table, pa.Table.to_reader, lambda t: t.to_batches()[0]])
def test_a_pyarrow_label_is_known_by_its_name_and_not_by_its_values(form):
    table = pa.table({"promo": [0, 0], "y": [0, 0]})
    given, model = form(table), ftrl.TableClassifier()
    model.learn(given, (given if hasattr(given, "columns") else table)["y"])
    assert list(model.columns) == ["promo"]


@pytest.mark.parametrize(
    "hold", [np.asarray, np.asfortranarray, np.ma.masked_invalid, lambda a: a.astype(object)]
)
def test_an_array_is_a_table_whose_columns_are_named_by_place(hold, rng):
    values = np.where(rng.random((200, 12)) < 0.1, np.nan, rng.integers(50, size=(200, 12)))
    y, features = rng.random(200), ftrl.Features(categorical=[10])
    named, placed = (ftrl.TableRegressor(features) for _ in "ab")
    assert np.array_equal(
        named.learn(pd.DataFrame(values), y).losses, placed.learn(hold(values), y).losses
    )
    served = pickle.loads(pickle.dumps(placed.snapshot()))
    assert served.predict(hold(values))[0] == named.predict_one(dict(enumerate(values[0])))
    with pytest.raises(
        ValueError, match="has 13 columns, but the model has learned from one with 12"
    ):
        served.predict(np.c_[y, values])
    with pytest.raises(ValueError, match="lacks the column '11'"):
        placed.learn(values[:, 1:], y)
