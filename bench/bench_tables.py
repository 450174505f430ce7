"""From a raw table to a trained model, with the hashing on everyone's clock."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from click_tables import (
    NAMES,
    feature_hasher_peer,
    integer_table,
    labels,
    mixed_table,
    vowpal_wabbit_text_peer,
)
from clicks import ALPHA, BETA, L1, L2, ROWS, VOWPAL_WABBIT, datatable_chances, datatable_peer
from harness import TARGET_TURNS, Answers, Array, Race
from results import Label
from sklearn.metrics import log_loss
from targets import Target

import ftrl

FEATURES = ftrl.Features(categorical=NAMES)
SCORED_ROWS = 2500


def label(row: str, bits: int) -> Label:
    return Label("Tables", row, f"2^{bits} slots")


def new_model(bits: int, *, default: bool = False) -> ftrl.TableClassifier:
    if default:
        return ftrl.TableClassifier(FEATURES, slots=2**bits)
    learner = ftrl.FTRLProximal(2**bits, alpha=ALPHA, beta=BETA, l1=L1, l2=L2)
    return ftrl.TableClassifier(FEATURES, learner=learner)


def learn_table(table: Any, bits: int, *, default: bool = False, threads: int = 1) -> Array:
    return new_model(bits, default=default).learn(table, labels(), threads=threads).losses


def last_rows(table: Any, bits: int, learned: int) -> tuple[Any, Array, float]:
    """The last rows, their labels, and ftrl's loss on them once it has learned the first rows."""
    model, last, y = new_model(bits), table[-SCORED_ROWS:], labels()[-SCORED_ROWS:]
    model.learn(table[:learned], labels()[:learned])
    return last, y, log_loss(y, model.predict_proba(last))


def check_datatable(answers: Answers, table: Any, bits: int) -> None:
    """It reports no loss, so both trained models score the last rows."""
    last, y, ours = last_rows(table, bits, ROWS)
    assert answers["ftrl"][-len(y) :].mean() < log_loss(y, np.full(len(y), y.mean()))
    if "datatable" in answers:
        theirs = datatable_chances(answers["datatable"], last.to_pydict())
        assert log_loss(y, theirs) == pytest.approx(ours, abs=0.02)


@pytest.mark.parametrize("bits", [20, 24])
def bench_table_of_strings(race: Race, bits: int) -> None:
    table, case = mixed_table(), label("13 integer and 26 string columns", bits)
    rivals = {"datatable": datatable_peer(table, labels(), 2**bits)}
    ours = partial(learn_table, table, bits)
    check_datatable(race.run(case, ROWS, ours, rivals, repeats=TARGET_TURNS), table, bits)
    race.record_time("a row")
    race.faster_than("datatable", Target.STRINGS)


def bench_table_against_slow_peers(race: Race, tmp_path: Path) -> None:
    table, bits = mixed_table(), 20
    wabbit = vowpal_wabbit_text_peer(table, 2**bits, tmp_path)
    # SGD is another algorithm, so only losses on unseen rows can be compared.
    hasher = feature_hasher_peer(table[:-SCORED_ROWS], 2**bits)
    rivals = {VOWPAL_WABBIT: wabbit, "FeatureHasher and SGD": hasher}
    case = label("the same, against slower peers", bits)
    answers = race.run(case, ROWS, partial(learn_table, table, bits), rivals, repeats=2)
    (tmp_path / "rows").unlink(missing_ok=True)
    check_datatable(answers, table, bits)
    if wabbit:
        expected = answers["ftrl"][: wabbit.rounds].mean()
        assert answers[VOWPAL_WABBIT] == pytest.approx(expected, abs=0.01)
    last, y, ours = last_rows(table, bits, hasher.rounds)
    assert log_loss(y, answers["FeatureHasher and SGD"](last)) == pytest.approx(ours, abs=0.03)
    race.faster_than(VOWPAL_WABBIT)
    race.faster_than("FeatureHasher and SGD")


def bench_table_of_integers(race: Race) -> None:
    table, bits = integer_table(), 20
    ours = partial(learn_table, table, bits)
    rivals = {"datatable": datatable_peer(table, labels(), 2**bits)}
    check_datatable(race.run(label("39 integer columns", bits), ROWS, ours, rivals), table, bits)
    race.faster_than("datatable")


def against_plain(
    race: Race, case: str, bits: int, table: Any, repeats: int = 3, **options: Any
) -> tuple[Array, Array]:
    """Races a variant against the Arrow table, FTRLProximal and one thread."""
    answers = race.run(
        label(case, bits),
        ROWS,
        partial(learn_table, table, bits, **options),
        {"the first case": partial(learn_table, mixed_table(), bits)},
        repeats=repeats,
        pinned="threads" not in options,
    )
    return answers["ftrl"], answers["the first case"]


def bench_table_default_model(race: Race) -> None:
    table = mixed_table()
    ours = partial(learn_table, table, 20, default=True)
    rivals = {"datatable": datatable_peer(table, labels(), 2**20)}
    check_datatable(
        race.run(label("the default model", 20), ROWS, ours, rivals, repeats=TARGET_TURNS),
        table,
        20,
    )
    race.record_time("a row")
    race.faster_than("datatable", Target.DEFAULT_MODEL)


def bench_table_default_model_two_threads(race: Race) -> None:
    learn = partial(learn_table, mixed_table(), 20, default=True)
    case = label("the default model, two threads", 20)
    answers = race.run(
        case,
        ROWS,
        partial(learn, threads=2),
        {"one thread": learn},
        repeats=TARGET_TURNS,
        pinned=False,
    )
    assert np.array_equal(answers["ftrl"], answers["one thread"])
    race.faster_than("one thread", Target.DEFAULT_THREADS)


def bench_table_two_threads(race: Race, bits: int = 20) -> None:
    assert np.array_equal(*against_plain(race, "two threads", bits, mixed_table(), threads=2))
    race.faster_than("the first case")


@pytest.mark.parametrize("strings", ["Arrow", "Python"])
def bench_table_in_pandas(race: Race, strings: str) -> None:
    frame = mixed_table().to_pandas(types_mapper={pa.string(): pd.StringDtype("pyarrow")}.get)
    if strings == "Python":
        frame = frame.astype(dict.fromkeys(NAMES[13:], object))
    target = Target.PYTHON_STRINGS if strings == "Python" else None
    case = f"pandas with {strings} strings"
    assert np.array_equal(*against_plain(race, case, 20, frame, TARGET_TURNS if target else 2))
    race.within("the first case", target)


def bench_table_of_dictionaries(race: Race) -> None:
    """If a value were hashed for each row, long ones would take several times as long."""

    def coded(length: int) -> Any:
        values = pa.array([f"{value:x>{length}}" for value in range(64)])
        columns = [
            pa.DictionaryArray.from_arrays(c.to_numpy() % 64, values) for c in integer_table()
        ]
        return pa.table(columns, names=NAMES)

    ours, rivals = (
        partial(learn_table, coded(1000), 20),
        {"values of 8 bytes": partial(learn_table, coded(8), 20)},
    )
    case = "39 dictionary columns with values of 1,000 bytes"
    answers = race.run(label(case, 20), ROWS, ours, rivals)
    assert answers["ftrl"].mean() == pytest.approx(answers["values of 8 bytes"].mean(), abs=0.01)
    race.within("values of 8 bytes")
