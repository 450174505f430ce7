"""Mixtures, trackers and panels as each format version saved them. Never edit a saved file.

`python tests/saved/forecast_samples.py vN` writes a new version's.
"""

import json
import pickle
import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np

import ftrl

FORECASTS = np.array([[0, 1, 4], [1, np.nan, 3], [np.nan] * 3, [2, 1, 0], [0, 3, 1], [1, 2, 4.5]])
Y = np.array([1, 3, 2, 0.5, 2, 1])
KEYS = [7, "seven", 7, 2**63, 7, "seven"]


def _learn(model):
    learner = model.settings.get("learner", model)
    keys = {"keys": KEYS} if isinstance(model, ftrl.Panel) else {}
    if isinstance(learner, ftrl.QuantileTracker):
        return model.learn(Y, **keys)
    if isinstance(learner, ftrl.Mixture):
        return model.learn(FORECASTS, Y, delay=[0, 0, 5, 0, 2, 1], **keys)
    return model.learn(np.nan_to_num(FORECASTS), Y, loss="squared", **keys)


def models():
    found = {
        "default": ftrl.Mixture(["gam", "ar", "é"]),
        "ml_poly": ftrl.Mixture(3, loss=ftrl.losses.Pinball(0.7), rule=ftrl.rules.MLPoly()),
        "boa": ftrl.Mixture(3, rule=ftrl.rules.BOA()),
        "fixed_share": ftrl.Mixture(3, rule=ftrl.rules.FixedShare(0.5, 0.1)),
        "tracker": ftrl.QuantileTracker(0.8),
        "fixed_tracker": ftrl.QuantileTracker(0.8, eta=0.5, start=1),
        "mixtures": ftrl.Panel(ftrl.Mixture(3, rule=ftrl.rules.MLPoly())),
        "trackers": ftrl.Panel(ftrl.QuantileTracker(0.8)),
        "learners": ftrl.Panel(ftrl.FTRL(3, ftrl.Ball())),
    }
    for model in found.values():
        _learn(model)
        if isinstance(model, ftrl.Mixture):
            for key, row in zip((-1, "late"), FORECASTS, strict=False):
                model.issue(key, row, awake=[1, 0.5, 1])
    return found | seasoned_models() | live_models()


def seasoned_models():
    """The default rule, after enough rows for its members to differ."""
    t = np.arange(300)
    forecasts = np.sin(np.outer(t, [1, 2, 3])) * np.where(t[:, None] < 200, [1, 2, 3], [3, 1, 2])
    mixture, panel = ftrl.Mixture(3), ftrl.Panel(ftrl.Mixture(3))
    mixture.learn(forecasts, np.cos(t) / 4, delay=1)
    mixture.issue("late", FORECASTS[1])
    panel.learn(forecasts, np.cos(t) / 4, keys=KEYS * 50, delay=1)
    return {"seasoned": mixture, "seasoned_panel": panel}


def live_models():
    """From version 3 on."""
    ids = [date(2024, 2, 29), ("h", timedelta(hours=6), date(2024, 3, 1)), 7, "late", 2**63, -1]
    mixtures, trackers = (
        ftrl.Panel(ftrl.Mixture(3, coverage=0.8)),
        ftrl.Panel(ftrl.QuantileTracker(0.8)),
    )
    tracker = ftrl.QuantileTracker(0.8)
    _learn(mixtures)
    mixtures.issue(ids, FORECASTS, keys=[*KEYS[:4], *ids[:2]])
    trackers.learn(Y, keys=KEYS, delay=1)
    trackers.issue(ids, keys=KEYS)
    tracker.learn(Y, delay=2)
    tracker.issue(ids[1])
    return {"live_mixtures": mixtures, "live_trackers": trackers, "live_tracker": tracker}


def as_it_stands(model):
    """What a mixture, or a panel of them, shows before it learns again."""
    if isinstance(model, ftrl.Panel):
        return [number for key in model for number in as_it_stands(model[key])]
    shown = [*model.weights, *np.nan_to_num(model.predict(FORECASTS)), *model.regret()]
    shown += [*model.regret_bound(), model.rounds, model.cumulative_loss]
    return [*map(float, shown), *(model.resolve(key, 2) for key in model.waiting), *model.regret()]


def go_on(model, learns=True):
    """What it shows as it learns some more."""
    if not learns:
        return as_it_stands(model)
    is_mixture = isinstance(model, ftrl.Mixture)
    if isinstance(model, ftrl.Panel):
        shown = [
            np.nan_to_num(model.resolve([its], [2], keys=[key])[0]) for key, its in model.waiting
        ]
    else:
        shown = [model.resolve(key, 2) for key in model.waiting]
    trace = _learn(model)
    shown += np.nan_to_num(trace.predictions).tolist()
    shown += [] if trace.upper is None else np.nan_to_num(trace.upper, posinf=-1).tolist()
    return [*shown, model.rounds, *(model.regret_bound().tolist() if is_mixture else [])]


if __name__ == "__main__":
    folder = Path(__file__).with_name(sys.argv[1]) / "forecasts"
    folder.mkdir()
    expected = {}
    for name, model in models().items():
        model.save(folder / f"{name}.ftrl")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model, protocol=4))
        expected[name] = go_on(model)
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
