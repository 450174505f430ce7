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
from clicks import ALPHA, BETA, L1, L2, ROWS, datatable_peer
from harness import Array, Race
from sklearn.metrics import log_loss

import ftrl

SECTION = "Tables"
FEATURES = ftrl.Features(categorical=NAMES)


def new_model(bits: int, *, default: bool = False) -> ftrl.TableClassifier:
    learner = (
        ftrl.NormalizedFTRL(2**bits, fit_intercept=True)
        if default
        else ftrl.FTRLProximal(2**bits, alpha=ALPHA, beta=BETA, l1=L1, l2=L2)
    )
    return ftrl.TableClassifier(FEATURES, learner=learner)


def learn_table(table: Any, bits: int, *, default: bool = False, threads: int = 1) -> Array:
    return new_model(bits, default=default).learn(table, labels(), threads=threads).losses


def check_datatable(answers: dict[str, Any], table: Any, bits: int) -> None:
    """It reports no loss, so both trained models score the last rows."""
    if "datatable" in answers:
        import datatable

        model, last, y = new_model(bits), table[-5000:], labels()[-5000:]
        model.learn(table, labels())
        theirs = answers["datatable"].predict(datatable.Frame(last.to_pydict()))["True"].to_numpy()
        ours = model.predict_proba(last)
        assert log_loss(y, theirs) == pytest.approx(log_loss(y, ours), abs=0.02)


@pytest.mark.parametrize("bits", [20, 24])
def bench_table_of_strings(race: Race, bits: int, tmp_path: Path) -> None:
    table = mixed_table()
    peers = {
        "datatable": datatable_peer(table, labels(), 2**bits),
        "Vowpal Wabbit": vowpal_wabbit_text_peer(table, 2**bits, tmp_path),
        "FeatureHasher and SGD": feature_hasher_peer(table, 2**bits),
    }
    rivals = {name: peer for name, peer in peers.items() if peer}
    case = f"13 integer and 26 string columns, 2^{bits} slots"
    answers = race.run(SECTION, case, ROWS, partial(learn_table, table, bits), rivals, repeats=4)
    (tmp_path / "rows").unlink(missing_ok=True)
    check_datatable(answers, table, bits)
    if "Vowpal Wabbit" in answers:
        assert answers["Vowpal Wabbit"] == pytest.approx(answers["ftrl"].mean(), abs=0.01)
    assert answers["FeatureHasher and SGD"] > 0.6
    for name, least in zip(peers, (4, 10, 25), strict=True):
        race.faster_than(name, least)


@pytest.mark.parametrize("bits", [20, 24])
def bench_table_of_integers(race: Race, bits: int) -> None:
    table = integer_table()
    peer = datatable_peer(table, labels(), 2**bits)
    ours, rivals = partial(learn_table, table, bits), {"datatable": peer} if peer else {}
    case = f"39 integer columns, 2^{bits} slots"
    answers = race.run(SECTION, case, ROWS, ours, rivals, repeats=5, equal_turns=True)
    check_datatable(answers, table, bits)
    race.faster_than("datatable", 2.2)


def against_plain(
    race: Race, case: str, bits: int, table: Any, **options: Any
) -> tuple[Array, Array]:
    """Races a variant against the Arrow table, FTRLProximal and one thread."""
    answers = race.run(
        SECTION,
        f"{case}, 2^{bits} slots",
        ROWS,
        partial(learn_table, table, bits, **options),
        {"the plain case": partial(learn_table, mixed_table(), bits)},
        repeats=5,
        pinned="threads" not in options,
        equal_turns=True,
    )
    return answers["ftrl"], answers["the plain case"]


@pytest.mark.parametrize("bits", [20, 24])
def bench_table_default_learner(race: Race, bits: int) -> None:
    ours, plain = against_plain(race, "The default learner", bits, mixed_table(), default=True)
    assert ours.mean() == pytest.approx(plain.mean(), abs=0.06)
    race.within("the plain case", 1.5)


@pytest.mark.parametrize("bits", [20, 24])
def bench_table_two_threads(race: Race, bits: int) -> None:
    assert np.array_equal(*against_plain(race, "Two threads", bits, mixed_table(), threads=2))
    race.faster_than("the plain case", 1.4)


@pytest.mark.parametrize("strings", ["Arrow", "Python"])
def bench_table_in_pandas(race: Race, strings: str) -> None:
    frame = mixed_table().to_pandas(types_mapper={pa.string(): pd.StringDtype("pyarrow")}.get)
    if strings == "Python":
        frame = frame.astype(dict.fromkeys(NAMES[13:], object))
    assert np.array_equal(*against_plain(race, f"pandas with {strings} strings", 20, frame))
    race.within("the plain case", 1.2, goal=strings == "Python")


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
        {"8 bytes": partial(learn_table, coded(8), 20)},
    )
    case = "39 dictionary columns with values of 1,000 bytes"
    answers = race.run(SECTION, case, ROWS, ours, rivals, repeats=4, equal_turns=True)
    assert answers["ftrl"].mean() == pytest.approx(answers["8 bytes"].mean(), abs=0.01)
    race.within("8 bytes", 1.1)
