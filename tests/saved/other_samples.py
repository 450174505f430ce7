"""Saved samples of subclasses, parts, and the corners of the format that the others miss.

Their pickles name this module, so write a new version's from `tests`, with
`python -c "from saved import other_samples; other_samples.write('vN')"`. Never edit a saved file.
"""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd

import ftrl

ROWS = pd.DataFrame((np.arange(18).reshape(6, 3) * 7 % 11 - 4) / 4, columns=["a", "b", "c"])
Y = np.array([1, 0, 0, 1, 1, 0])
KEYS = [7, "seven"] * 3


class Noted(ftrl.FTRL):
    """It has a state of its own, so its pickle names `blank`."""

    def __getstate__(self):
        return self.note.upper()

    def __setstate__(self, state):
        self.note = state


# v2/others/rebuilt.pickle has an Interval(2) and a Words(text="note", ngrams=1).
class Interval(ftrl.Box):
    """The pickles of these two name `rebuilt`."""

    def __init__(self, half_width):
        super().__init__(-half_width, half_width)
        object.__setattr__(self, "half_width", half_width)


class Words(ftrl.Features):
    pass


def _learn(model):
    if isinstance(model, ftrl.Panel):
        return model.learn(ROWS, Y, loss="squared", keys=KEYS)
    if isinstance(model, ftrl.Mixture | ftrl.TableClassifier | ftrl.TableRegressor):
        return model.learn(ROWS, Y)
    return model.learn(ROWS, Y, loss="squared")


def models():
    def proximal(dim):
        return ftrl.FTRLProximal(dim, fit_intercept=True)

    def discounted():
        return ftrl.FTRL(3, ftrl.Ball(), average=True, discount=0.9)

    learned = {
        "blank": Noted(3, ftrl.Ball()),
        "learned": ftrl.OGD(3, ftrl.Box(1, 2)),
        "learned_discounted": discounted(),
        "proximal_table": ftrl.TableRegressor(learner=proximal(50)),
        "proximal_panel": ftrl.Panel(proximal(3)),
        "discounted_panel": ftrl.Panel(discounted()),
        "counted_experts": ftrl.Mixture(3),
        "default_table": ftrl.TableClassifier(),
    }
    for model in learned.values():
        _learn(model)
    learned["blank"].note = "mine"
    played = {"played": ftrl.OGD(3, ftrl.Box(1, 2)), "played_discounted": discounted()}
    for learner in played.values():
        learner.run(ROWS.to_numpy())
    return learned | played | {"no_classes": ftrl.TableClassifier(learner=proximal(50))}


def values():
    return {
        "parts": [
            ftrl.Simplex(0.5),
            ftrl.losses.Pinball(0.9),
            ftrl.rules.FixedShare(0.5, 0.1),
            ftrl.Features(numeric="temp", ignore="id", crosses=[("a", "b")], bins=False, seed=3),
        ],
    }


def go_on(model, learns=True):
    """Whether `best_action` is refused, and what it shows as it learns some more."""
    if not learns:
        return model.predict(ROWS).tolist()
    learner = model[7] if isinstance(model, ftrl.Panel) else model
    is_refused = False
    try:
        if isinstance(learner, ftrl.FTRL | ftrl.OGD):
            learner.best_action()
    except ValueError as error:
        is_refused = "hindsight" in str(error)
    return [int(is_refused), *np.ravel(_learn(model).predictions).tolist(), model.rounds]


def write(version):
    folder = Path(__file__).with_name(version) / "others"
    folder.mkdir()
    expected = {}
    for name, model in models().items():
        model.save(folder / f"{name}.ftrl")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model, protocol=4))
        expected[name] = go_on(model)
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
    for name, value in values().items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(value, protocol=4))
