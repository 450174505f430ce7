"""The learner with no settings, against FTRLProximal on clicks and a fused loop on dense rows."""

from __future__ import annotations

from functools import partial

import numpy as np
import pytest
from bench_learn import labels_of
from bench_sparse import learn_clicks, resident_bytes_per_column
from clicks import ROWS, clicks
from harness import Array, Race, stream
from l2_baselines import fused
from results import Label

import ftrl


def bench_normalized_clicks(race: Race, bits: int = 20) -> None:
    data = clicks(bits)

    def ours() -> float:
        model = ftrl.NormalizedFTRL(2**bits)
        return float(model.learn(data.rows, data.labels, loss="logistic").losses.mean())

    rivals = {"FTRLProximal": partial(learn_clicks, data.rows, data.labels)}
    label = Label("Sparse rows", "NormalizedFTRL", f"2^{bits} columns")
    answers = race.run(label, ROWS, ours, rivals)
    assert answers["ftrl"] == pytest.approx(answers["FTRLProximal"], abs=0.06)
    race.within("FTRLProximal")


def bench_normalized_state_size(race: Race) -> None:
    race.record("resident bytes a column", resident_bytes_per_column(race, ftrl.NormalizedFTRL))


@fused
def numba_normalized(rows: Array, labels: Array, logistic: bool) -> tuple[Array, Array]:
    """It keeps r^2 and 1 / m, and updates m in a pass of its own, only when a row needs that."""
    dim = rows.shape[1]
    w, square, inverse_peak = np.zeros(dim), np.zeros(dim), np.full(dim, 1e150)
    b, predictions, losses = np.empty(dim), np.empty(len(rows)), np.empty(len(rows))
    for t in range(len(rows)):
        p, mass, rises = 0.0, 0.0, 0
        for i in range(dim):
            ratio = rows[t, i] * inverse_peak[i]
            rises += abs(ratio) > 1
            b[i] = min(max(ratio, -1.0), 1.0)
            p += w[i] * b[i]
            mass += b[i] * b[i]
        predictions[t] = p
        if rises:
            for i in range(dim):
                k = 1 / max(abs(rows[t, i]) * inverse_peak[i], 1.0)
                square[i] = k * k * square[i] + mass * (1 - k * k)
                inverse_peak[i] *= k
        if logistic:
            probability = 1 / (1 + np.exp(-p))
            losses[t] = -np.log(probability if labels[t] else 1 - probability)
            slope, curvature = probability - labels[t], probability * (1 - probability)
            growth = mass * slope * slope
        else:
            slope, curvature, growth = p - labels[t], 1.0, mass
            losses[t] = 0.5 * slope * slope
        q = 0.0
        for i in range(dim):
            square[i] += growth * b[i] * b[i]
            step = b[i] / np.sqrt(square[i])
            q += b[i] * step
            b[i] = step
        pull = slope / (1 + curvature * q)
        for i in range(dim):
            w[i] -= pull * b[i]
    return predictions, losses


@pytest.mark.parametrize("dim", [10, 100, 1000])
@pytest.mark.parametrize("loss", ["logistic", "squared"])
def bench_normalized_dense(race: Race, loss: str, dim: int) -> None:
    rows = stream(dim, "compute")
    labels = labels_of(rows)
    numba_normalized(rows[:2], labels, loss == "logistic")

    def ours() -> tuple[Array | None, Array]:
        trace = ftrl.NormalizedFTRL(dim).learn(rows, labels, loss=loss)
        return trace.predictions, trace.losses

    rivals = {"Numba": partial(numba_normalized, rows, labels, loss == "logistic")}
    label = Label("Dense learn", f"NormalizedFTRL, {loss}", dim)
    answers = race.run(label, len(rows), ours, rivals)
    np.testing.assert_allclose(answers["Numba"], answers["ftrl"], atol=1e-8)
    race.faster_than("Numba")
