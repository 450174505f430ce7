"""Learning, predicting and replaying on many machines, through Dask. Needs the extra `dask`."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from ftrl import _core
from ftrl._batches import as_rows
from ftrl._domains import Reals, Simplex
from ftrl._extras import require
from ftrl._learners.ftrl import FTRL
from ftrl._tables.partitions import learn, predict
from ftrl._trace import Trace
from ftrl._types import Array

__all__ = ["learn", "predict", "run"]


def _play(learner: FTRL, block: Any, first_row: int) -> tuple[FTRL, Array]:
    learner = copy.copy(learner)  # a task may be run again, so it leaves its input alone
    return learner, _core.run_part(learner, as_rows(block, "gradients", learner), first_row).losses


def _sum(summer: FTRL, block: Any, first_row: int) -> FTRL | Exception:
    """Bad input is returned, so that the client can raise that of the earliest row."""
    try:
        return _play(summer, block, first_row)[0]
    except (ValueError, TypeError) as error:
        return error


def run(learner: FTRL, gradients: Any) -> Trace:
    """`learner.run(gradients)` for a Dask array, on the current Dask scheduler or client.

    Under `L2` with a constant rate, `Tuned`, `InverseSqrt` or `Adaptive`, the state before any row
    is the prefix sum (t, G, S). So this sums each block, scans the sums, and runs every block from
    its own prefix. The result is a sequential run's up to the rounding of those sums. Other
    learners are refused.

    Each block is computed twice, so persist an array that is dear to make, or that differs each
    time: a block whose two reads have other sums raises ValueError. Rows stay on the workers.
    Any error leaves the learner as it was.

    >>> import dask.array as da
    >>> learner = ftrl.FTRL(1, ftrl.Box(-1, 1), eta=0.5)
    >>> ftrl.distributed.run(learner, da.from_array([[0.5], [-1], [1]], chunks=2)).losses
    array([0.  , 0.25, 0.25])
    """
    dask, arrays = require("dask", "dask"), require("dask.array", "dask")
    _core.require_prefix_form(learner)
    if not isinstance(gradients, arrays.Array):
        raise TypeError("gradients must be a Dask array; for any other, call the learner's own run")
    if np.isnan(gradients.shape).any():
        gradients = gradients.copy().compute_chunk_sizes()
    if gradients.shape[1:] != (learner.dim,) and (gradients.ndim, learner.dim) != (1, 1):
        raise ValueError(
            f"gradients must have shape (rows, {learner.dim}), but has shape {gradients.shape}"
        )
    gradients = gradients.rechunk(dict.fromkeys(range(1, gradients.ndim), -1))
    blocks = list(
        zip(
            gradients.to_delayed().ravel(),
            np.cumsum([0, *gradients.chunks[0][:-1]]).tolist(),
            strict=True,
        )
    )

    # Only its sums are wanted. At this rate no valid stream can make it diverge. On a simplex, a
    # rate sums the norms in its own way.
    domain = Simplex() if isinstance(learner.domain, Simplex) else Reals()
    summer, first_round = FTRL(learner.dim, domain, eta=1e-100), learner.rounds
    prefix = copy.copy(learner)
    _core.skip_rounds(prefix, summer)
    starts = []
    sums = dask.compute(*(dask.delayed(_sum)(summer, *block) for block in blocks))
    for summed in sums:
        if isinstance(summed, Exception):
            raise summed
        starts.append(copy.copy(prefix))
        _core.skip_rounds(prefix, summed)

    parts = dask.compute(
        *(dask.delayed(_play)(s, *block) for s, block in zip(starts, blocks, strict=True))
    )
    whole = copy.copy(starts[0])
    for start, summed, (part, _) in zip(starts, sums, parts, strict=True):
        _core.require_same_rows(start, part, summed)
        _core.append_rounds(whole, part, start.rounds)
    trace = Trace(np.concatenate([losses for _, losses in parts]))
    _core.append_rounds(learner, whole, first_round)
    return trace
