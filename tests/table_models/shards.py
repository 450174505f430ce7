"""A made-up table with every kind of label, and training on shards by hand."""

import copy

import numpy as np
import pandas as pd

import ftrl
from ftrl import _core

KINDS = {
    "binary": lambda **settings: ftrl.TableClassifier(**settings),
    "softmax": lambda **settings: ftrl.TableClassifier(classes=["c", "a", "b"], **settings),
    "squared": lambda **settings: ftrl.TableRegressor(**settings),
    "poisson": lambda **settings: ftrl.TableRegressor(loss="poisson", **settings),
    "absolute": lambda **settings: ftrl.TableRegressor(loss="absolute", **settings),
    "quantiles": lambda **settings: ftrl.TableRegressor(quantiles=[0.1, 0.5, 0.9], **settings),
}


def sales(kind, rows, seed=0):
    """In time order, with 50 rows a day. The label is "y"."""
    rng = np.random.default_rng(seed)
    shop, price = rng.integers(20, size=rows), rng.lognormal(size=rows)
    level = np.sin(shop) - 0.5 * np.log(price)
    noisy = level + 0.5 * rng.normal(size=rows)
    labels = {
        "binary": noisy > 0,
        "softmax": np.array(["a", "b", "c"])[np.digitize(noisy, [-0.5, 0.5])],
        "poisson": rng.poisson(np.exp(level)),
    }
    return pd.DataFrame(
        {
            "day": np.datetime64("2024-01-01") + (np.arange(rows) // 50).astype("timedelta64[D]"),
            "shop": [f"shop {k}" for k in shop],
            "price": np.where(rng.random(rows) < 0.1, np.nan, price),
            "y": labels.get(kind, 1e6 + 1000 * noisy),
        }
    )


def answers(model, table):
    return getattr(model, "predict_proba", model.predict)(table)


def frozen_loss(model, table):
    return ftrl.backtest(copy.copy(model), table, "y", by=np.zeros(len(table))).losses.mean()


def saved(model):
    return _core.to_bytes(model)


def pieces(table, count):
    return [table.iloc[rows] for rows in np.array_split(np.arange(len(table)), count)]


def trained_copies(model, shards, **arguments):
    copies = [copy.copy(model) for _ in shards]
    for one, shard in zip(copies, shards, strict=True):
        one.learn(shard, "y", **arguments)
    return copies


def learn_in_stages(model, table, copies, merges=8):
    """The first shard is learned alone."""
    shards = pieces(table, copies * merges)
    model.learn(shards[0], "y")
    for end in range(copies, len(shards) + 1, copies):
        model.merge(trained_copies(model, shards[max(end - copies, 1) : end]))
    return model
