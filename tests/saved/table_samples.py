"""The saved samples of table models and snapshots. Their folder is never rewritten."""

import copy
import dataclasses
import json
import pickle
import sys
from pathlib import Path

import numpy as np

import ftrl

ROWS = [
    {
        "town": ["Ely", "Zürich", "7"][k % 3],
        "hour": k % 4,
        "temp": 2.5 * k - 5,
        "note": "Late again"[: 2 * k],
        "tags": ["a", "b"][: k % 3],
    }
    for k in range(9)
]
FEATURES = ftrl.Features(
    categorical="hour",
    numeric="temp",
    text="note",
    ignore="id",
    crosses=[("town", "temp"), ("tags", "hour", "town")],
    seed=9,
)


def tuning_models():
    features = dataclasses.replace(FEATURES, time="at")
    return {
        "tuning_softmax": ftrl.TableClassifier(features, tiles=2, slots=7),
        "tuning_pinball": ftrl.TableRegressor(
            features, loss=ftrl.losses.Pinball(0.9), tiles=9, horizon=2, slots=11
        ),
        "tuning_quantiles": ftrl.TableRegressor(
            features, quantiles=[0.2, 0.5, 0.9], tiles=1, slots=5
        ),
    }


def models():
    normalized, proximal = (
        ftrl.NormalizedFTRL(11, fit_intercept=True),
        ftrl.FTRLProximal(5, alpha=0.01, l1=0.1),
    )
    made = {
        "binary": (ftrl.TableClassifier(FEATURES, learner=normalized), [True, False, False]),
        "softmax": (
            ftrl.TableClassifier(FEATURES, classes=["b", "a", "c"], learner=normalized),
            ["a", "b", "c"],
        ),
        "proximal_softmax": (ftrl.TableClassifier(learner=proximal), [5, -1, 9]),
        "poisson": (ftrl.TableRegressor(FEATURES, loss="poisson", learner=proximal), [0, 3, 1]),
        "pinball": (
            ftrl.TableRegressor(
                ftrl.Features(bins=False), loss=ftrl.losses.Pinball(0.9), learner=normalized
            ),
            [0, 3, 1],
        ),
    }
    found = {}
    for name, (model, labels) in made.items():
        model.learn(ROWS[:6], labels * 2)
        found |= {name: model, f"{name}_snapshot": model.snapshot()}
    timed = [
        row | {"at": f"2024-0{1 + k}-17T0{k}:30", "n": 40 + k % 2} for k, row in enumerate(ROWS)
    ]
    for name, model in tuning_models().items():
        model.learn(timed * 2, [0, 1, 2] * 6)
        found |= {name: model, f"{name}_snapshot": model.snapshot()}
    merged = tuning_models()["tuning_softmax"]
    copies = [copy.copy(merged) for _ in range(2)]
    for one, rows in zip(copies, (timed[:6], timed[3:]), strict=True):
        one.learn(rows, [0, 1, 2] * 2)
    merged.merge(copies)
    found["merged"] = merged
    nested = ftrl.TableRegressor(tiles=1, slots=5)
    nested.learn(
        [row | {"e": [0.5, k], "wet": "No", "id": 2**60 * k} for k, row in enumerate(ROWS, 1)],
        [row["hour"] for row in ROWS],
    )
    found["nested"] = nested
    normalized.learn(np.eye(11)[:3], [1, 2, 3], loss="squared")
    found["learner_snapshot"] = normalized.snapshot()
    found["sklearn"] = ftrl.sklearn.TableRegressor(dim=11).fit(ROWS, range(9))
    found["scaled"] = ftrl.sklearn.FTRLRegressor().partial_fit(np.eye(11) + 50, range(11))
    found["river"] = ftrl.river.Classifier(FEATURES, learner=proximal)
    for label, row in enumerate(ROWS[:2]):
        found["river"].learn_one(row, label)
    return found


def go_on(model, learns=True):
    """What a model shows after one more row, if it can learn one."""
    if type(model).__name__ in ("Snapshot", "FTRLRegressor"):
        return model.predict(np.eye(11)).tolist()
    if learns and hasattr(model, "learn_one"):
        model.learn_one(ROWS[6], (getattr(model, "classes", None) or [2])[0])
    if hasattr(model, "predict_proba_one"):
        return [list(model.predict_proba_one(row).values()) for row in ROWS]
    more = {"e": [1, 2], "wet": False, "id": 5} if "wet" in getattr(model, "columns", ()) else {}
    return model.predict([row | more for row in ROWS]).tolist()


if __name__ == "__main__":
    folder = Path(__file__).with_name(sys.argv[1]) / "tables"
    folder.mkdir()
    expected = {}
    for name, model in models().items():
        if hasattr(model, "save"):
            model.save(folder / f"{name}.ftrl")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model, protocol=4))
        expected[name] = go_on(model)
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
