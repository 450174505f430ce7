"""The click-shaped stream as raw tables, and the peers that hash and learn those.

The first 13 fields are integers. The other 26 are strings of 8 hexadecimal digits, as in Criteo's
logs. Each peer gets the table in its own form, untimed.
"""

from __future__ import annotations

from functools import lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from string import ascii_letters
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from clicks import (
    FIELDS,
    SLOW_PEER_ROWS,
    clicks,
    ids,
    run_vowpal_wabbit,
    vowpal_wabbit_options,
)
from harness import Array, Prefix
from sklearn.feature_extraction import FeatureHasher
from sklearn.linear_model import SGDClassifier

NAMES = list(ascii_letters[:FIELDS])  # short, for the peers that hash a name with each value


@lru_cache(maxsize=1)
def labels() -> Array:
    return clicks(20).labels


@lru_cache(maxsize=1)
def integer_table() -> Any:
    return pa.table(list(ids().T.astype(np.int32, order="C")), names=NAMES)


@lru_cache(maxsize=1)
def mixed_table() -> Any:
    def as_strings(column: Any) -> Any:
        digits = (column * np.uint32(0x9E3779B1)).tobytes().hex().encode()
        return pa.array(np.frombuffer(digits, "S8")).cast(pa.string())

    strings = [as_strings(column) for column in ids().T[13:]]
    return pa.table([*integer_table().columns[:13], *strings], names=NAMES)


def vowpal_wabbit_text_peer(table: Any, slots: int, folder: Path) -> Prefix | None:
    """Each column is a namespace, which is the form that it parses fastest."""
    if not find_spec("vowpalwabbit"):
        return None
    table = table[:SLOW_PEER_ROWS]
    pieces = [pa.array(np.where(labels()[: len(table)] == 1, "1", "-1"))]
    for name in NAMES:
        pieces += [f"|{name}", table[name].cast(pa.string())]
    lines = pc.binary_join_element_wise(*pieces, " ")
    (folder / "rows").write_text("\n".join(lines.to_pylist()) + "\n")
    options = f"{vowpal_wabbit_options(slots)} -d {folder / 'rows'}"
    return Prefix(len(table), partial(run_vowpal_wabbit, options))


def tokens(table: Any) -> Any:
    """For each row, a list of its cells, each joined to its column's name."""
    columns = []
    for name in NAMES:
        coded = table[name].combine_chunks().dictionary_encode()
        names = np.array([f"{name}{v}".encode() for v in coded.dictionary.to_pylist()], object)
        columns.append(names[coded.indices.to_numpy()])
    return np.column_stack(columns).tolist()


def feature_hasher_peer(table: Any, slots: int) -> Prefix:
    """It is given tokens. Its call returns a function from a table to its chances."""
    rows = tokens(table[:SLOW_PEER_ROWS])

    def learn() -> Any:
        hasher = FeatureHasher(slots, input_type="string", alternate_sign=False)
        model = SGDClassifier("log_loss", shuffle=False, learning_rate="constant", eta0=0.01)
        model.partial_fit(hasher.transform(rows), labels()[: len(rows)], classes=[0, 1])
        return lambda unseen: model.predict_proba(hasher.transform(tokens(unseen)))

    return Prefix(len(rows), learn)
