import itertools
import pickle
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

import ftrl
from ftrl import Features

from .reference import FLAT, RICH, assert_hashed_as, rows_of, some_rows

pytestmark = pytest.mark.every_isa


def slots(values, **options):
    matrix = Features(**options).transform([{"x": value} for value in values], 2**30)
    return [tuple(row) for row in rows_of(matrix)]


@pytest.mark.parametrize("dim", [1, 7, 1000, 2**31 - 1])
@pytest.mark.parametrize(
    "features",
    [FLAT, RICH, Features(bins=False, crosses=[("temp", "count")])],
    ids=["flat", "rich", "binless"],
)
def test_rows_and_columns_give_the_reference(features, dim, rng):
    rows = some_rows(rng, 600, rich=features is RICH)
    assert_hashed_as(rows, rows, features, dim)
    assert_hashed_as(pa.Table.from_pylist(rows), rows, features, dim)


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()], ids=str)
@pytest.mark.parametrize("longest", [3, 7, 8, 12, 17, 100])
def test_strings_of_every_length_hash_as_xxh64(kind, longest, rng):
    values = [
        "".join(rng.choice(list("0159-:abcdefghijk\0"), n))
        for n in rng.integers(0, longest + 1, 700)
    ]
    values += [
        "é" * 6,
        "-7",
        "-0",
        "007",
        "0",
        "",
        str(2**63),
        str(-(2**63)),
        "12345678",
        "12345678x",
    ]
    rows = [
        {"x": None if rng.random() < 0.05 else v} for v in rng.permutation(np.array(values, object))
    ]
    table = pa.table({"x": pa.array([row["x"] for row in rows], kind)})
    assert_hashed_as(table, rows, Features(seed=2**63 - 1))


@pytest.mark.parametrize("columns", [2, 39, 160, 161])
def test_features_of_a_wide_row_that_share_a_slot_add_up(columns, rng):
    table = pa.table({f"c{k}": rng.integers(0, 1000, 300) for k in range(columns)})
    for dim in (5, 2**13, 2**17):
        assert_hashed_as(table, table.to_pylist(), Features(categorical=table.column_names), dim)


def test_a_category_is_its_value():
    same = [
        [7, 7.0, "7", np.int8(7), np.uint64(7), np.float32(7), Decimal("7.00"), np.str_("7"), [7]],
        [0, 0.0, -0.0, "0", False],
        [1, True, np.True_],
        [2**63, np.uint64(2**63), str(2**63), Decimal(2**63)],
        [-(2**63), str(-(2**63))],
        [2**53 - 1, 2.0**53 - 1],
        [0.5, Decimal("0.5"), np.float16(0.5)],
        *([other] for other in ["07", "7.0", "+7", " 7", "-0", "", 5, 5 + 2**20, 5 + 2**32]),
    ]
    found = [set(slots(group, categorical="x")) for group in same]
    assert all(len(group) == 1 for group in found)
    assert len(set.union(*found) - {()}) == len(same)


def test_columns_and_parts_do_not_run_together():
    features = Features(crosses=[("a", "b")])
    matrix = features.transform({"a": ["ab", "a", "hi"], "b": ["c", "bc", "hi"]}, 2**30)
    assert len(set(matrix.indices)) == 9


def test_bins_follow_the_bits():
    (low, near, far), zero = slots([32.0, 33.9, 47.9]), slots([0.0, -0.0, 0])
    assert low[0] == (near[0][0], 32.0)
    assert low[1:] == near[1:]
    assert low[1] == far[1]
    assert low[2] != far[2]
    assert len(set(zero)) == 1
    assert len(zero[0]) == 2


def test_text_is_its_distinct_runs_of_words():
    first, second = slots(["Card, CARD... card_2 É!", "card card card_2 é"], text="x")
    assert first == second
    assert len(first) == 6
    assert [len(slots(["a b c d"], text="x", ngrams=n)[0]) for n in (1, 2, 3, 64)] == [4, 7, 9, 10]


def test_it_is_an_immutable_value():
    features = Features(categorical=["a", "b", "a"], crosses=[("a", "b"), ["b", "a"]], seed=3)
    assert repr(features) == "Features(categorical=('a', 'b'), crosses=(('a', 'b'),), seed=3)"
    twin = Features(categorical={"b", "a"}, crosses=[("b", "a")], seed=3)
    assert features == twin == pickle.loads(pickle.dumps(features)) != Features()
    assert hash(features) == hash(twin)
    with pytest.raises(AttributeError, match="cannot assign"):
        features.seed = 1


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"numeric": ["a"], "text": ["a"]}, ValueError, "'a' is in both numeric and text"),
        ({"ignore": ["a"], "crosses": [("a", "b")]}, ValueError, "both ignore and crosses"),
        ({"crosses": [("a",)]}, ValueError, "2 or 3 columns"),
        ({"crosses": [tuple("abcd")]}, ValueError, "2 or 3 columns"),
        ({"crosses": [("a", "a")]}, ValueError, "twice"),
        ({"crosses": ("ab", "cd")}, TypeError, "list of tuples"),
        ({"ngrams": 0}, ValueError, "ngrams"),
        ({"ngrams": 1.5}, TypeError, "ngrams"),
        ({"seed": -1}, ValueError, "seed"),
        ({"text": None}, TypeError, "text must be a list"),
        ({"numeric": range(65537)}, ValueError, "65536 columns"),
    ],
)
def test_bad_recipes(options, error, words):
    with pytest.raises(error, match=words):
        Features(**options)


def test_limits():
    model = ftrl.TableClassifier(Features(crosses=[("a", "b", "c")], text="t"))
    many = list(range(20_000))
    for row in (
        {"a": many, "b": many, "c": many},
        {"d": [0] * (2**20 + 1)},
        {"t": " ".join(map(str, range(600_000)))},
    ):
        with pytest.raises(ValueError, match="more than 1048576"):
            model.learn_one(row, 1)
    model.learn_one({"a": many, "b": many, "c": [], "t": "same " * 2**20}, 1)
    with pytest.raises(ValueError, match="at most 65536 columns"):
        ftrl.TableClassifier().learn({k: [1] for k in range(65537)}, [1])
    ftrl.TableClassifier().learn({k: [1] for k in range(65536)}, [1])
    for make in (
        lambda: ftrl.TableClassifier(classes=range(4097)),
        lambda: ftrl.TableClassifier(classes=range(10**18)),
        lambda: ftrl.TableClassifier(classes=[0, 1]).add_classes(itertools.count()),
        lambda: ftrl.TableClassifier().learn([{}] * 4097, range(4097)),
    ):
        with pytest.raises(ValueError, match="4096 classes"):
            make()
    for make in (
        lambda: Features(ignore=range(10**18)),
        lambda: Features(crosses=((k, "a") for k in itertools.count())),
        lambda: ftrl.Mixture(itertools.count()),
        lambda: ftrl.sklearn.TableClassifier().partial_fit([[0]], [0], classes=range(10**18)),
    ):
        with pytest.raises(ValueError, match=r"more than|at most|from 1 to"):
            make()
