"""A click-shaped stream, and the peers that learn it.

Each row has 39 fields with value 1: 13 with 64 ids, and 26 with from 4 to 10^7, spaced
geometrically. Ids are Zipf(1.1), hashed into the columns. Labels come from a logistic model with
10% non-zero weights.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from harness import QUICK, UNLIKE, Array, Prefix
from l2_baselines import fused

ROWS, FIELDS = 5000 if QUICK else 1_000_000, 39
SLOW_PEER_ROWS = ROWS // 4
ALPHA, BETA, L1, L2 = 0.1, 1.0, 1.0, 1.0
VOWPAL_WABBIT = "Vowpal Wabbit" + UNLIKE  # it reads a file


@dataclass(frozen=True)
class Clicks:
    columns: Any  # (ROWS, FIELDS), in the order of the fields
    unsorted: Any  # the same as CSR, with any repeats left in
    rows: Any  # canonical CSR
    labels: Array


@lru_cache(maxsize=1)
def ids() -> Any:
    rng = np.random.default_rng(0)
    sizes = [64] * 13 + np.geomspace(4, 10**7, 26).astype(int).tolist()
    return np.column_stack([(rng.zipf(1.1, ROWS) % size).astype(np.uint32) for size in sizes])


def as_csr(columns: Any, dim: int, dtype: Any = np.float64) -> Any:
    indptr = np.arange(0, columns.size + 1, FIELDS, dtype=np.int32)
    return sp.csr_array(
        (np.ones(columns.size, dtype), columns.ravel(), indptr), (len(columns), dim)
    )


@lru_cache(maxsize=3)
def clicks(bits: int) -> Clicks:
    hashed = ids() + (np.arange(FIELDS, dtype=np.uint64) << np.uint64(32))
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        hashed ^= hashed >> np.uint64(31)
        hashed *= np.uint64(multiplier)
    columns = (hashed >> np.uint64(64 - bits)).astype(np.int32)
    unsorted = as_csr(columns, 2**bits)
    rows = unsorted.copy()
    rows.sum_duplicates()
    rng = np.random.default_rng(1)
    truth = rng.normal(size=2**bits) * (rng.random(2**bits) < 0.1)
    return Clicks(columns, unsorted, rows, (rows @ truth + rng.logistic(size=ROWS) > 0) * 1.0)


@fused
def _numba_proximal(
    indptr: Any, indices: Any, values: Array, labels: Array, z: Array, n: Array
) -> float:
    weights, total = np.empty(FIELDS), 0.0
    for r in range(len(labels)):
        first, margin = indptr[r], 0.0
        for k in range(first, indptr[r + 1]):
            i, x = indices[k], 0.0
            if abs(z[i]) > L1:
                x = (np.sign(z[i]) * L1 - z[i]) / ((BETA + np.sqrt(n[i])) / ALPHA + L2)
            weights[k - first] = x
            margin += x * values[k]
        p = 1 / (1 + np.exp(-margin))
        total -= np.log(p if labels[r] else 1 - p)
        for k in range(first, indptr[r + 1]):
            i, g = indices[k], (p - labels[r]) * values[k]
            z[i] += g - (np.sqrt(n[i] + g * g) - np.sqrt(n[i])) / ALPHA * weights[k - first]
            n[i] += g * g
    return total / len(labels)


# Each peer prepares its own input, untimed, and gives a call that builds a model, makes one pass
# and returns the mean log loss; or None where it has no build for this machine.
Peer = Callable[[], Any] | None


def numba_peer(indptr: Any, indices: Any, values: Any, labels: Array, dim: int) -> Peer:
    def learn(labels: Array = labels) -> Any:
        return _numba_proximal(indptr, indices, values, labels, np.zeros(dim), np.zeros(dim))

    learn(labels[:2])
    return learn


def datatable_peer(columns: Any, labels: Array, slots: int, *, ready: bool = True) -> Peer:
    """It hashes the fields itself and reports no loss, so its call returns the model.

    Unless they are `ready`, its frames are made on the clock.
    """
    if not find_spec("datatable"):
        return None
    import datatable as dt
    from datatable.models import Ftrl

    dt.options.nthreads = 1
    dt.options.progress.enabled = False

    def frames() -> tuple[Any, Any]:
        frame = dt.Frame(columns)
        if ready:
            frame.materialize(to_memory=True)
        return frame, dt.Frame(labels == 1)

    def learn(frame: Any, targets: Any) -> Any:
        model = Ftrl(
            alpha=ALPHA, beta=BETA, lambda1=L1, lambda2=L2, nbins=slots, double_precision=True
        )
        model.fit(frame, targets)
        return model

    return partial(learn, *frames()) if ready else lambda: learn(*frames())


def datatable_chances(model: Any, columns: Any) -> Any:
    import datatable as dt

    return model.predict(dt.Frame(columns))["True"].to_numpy()


def run_vowpal_wabbit(options: str) -> float:
    """Makes one pass over the file that the options name, and returns the mean loss."""
    import vowpalwabbit

    # It parses in a second thread; on one core the batch policy stops the two from thrashing.
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    try:
        workspace = vowpalwabbit.Workspace(f"--quiet {options}")
        if not workspace.parser_ran:
            workspace.run_parser()
        loss: float = workspace.get_sum_loss() / workspace.get_weighted_examples()
        workspace.finish()
    finally:
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    return loss


def vowpal_wabbit_options(slots: int) -> str:
    return (
        f"--ftrl --ftrl_alpha {ALPHA} --ftrl_beta {BETA} --l1 {L1} --l2 {L2} --noconstant "
        f"--loss_function logistic -b {slots.bit_length() - 1}"
    )


def vowpal_wabbit_peer(data: Clicks, folder: Path) -> Prefix | None:
    if not find_spec("vowpalwabbit"):
        return None
    slots = data.rows.shape[1]
    rows = np.column_stack([2 * data.labels.astype(int) - 1, data.columns])
    rows = rows[:SLOW_PEER_ROWS]
    np.savetxt(folder / "rows", rows, "%d |" + " %d" * FIELDS)
    options = f"{vowpal_wabbit_options(slots)} --cache_file {folder / 'cache'}"
    run_vowpal_wabbit(f"{options} -d {folder / 'rows'}")  # writes the cache
    (folder / "rows").unlink()
    return Prefix(len(rows), partial(run_vowpal_wabbit, options))
