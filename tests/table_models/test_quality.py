"""Defaults and one pass, on public data."""

import numpy as np
import pandas as pd
import pytest
from helpers import succeeds
from sklearn.metrics import log_loss, r2_score

import ftrl

FLIGHTS = ftrl.Features(
    ignore=["month", "day", "arr_delay"],
    categorical=["flight", "hour", "dow"],
    crosses=[("carrier", "flight"), ("origin", "dest"), ("carrier", "hour"), ("origin", "hour")],
)


@pytest.fixture
def tables(data_folder):
    return data_folder / "tables"


def test_flights(tables):
    flights = pd.read_parquet(tables / "flights.parquet")
    assert ftrl.TableClassifier(FLIGHTS).learn(flights, "y").losses.mean() <= 0.454


def test_shuffling_calibrates_a_model_that_will_be_frozen(tables):
    flights = pd.read_parquet(tables / "flights.parquet")
    past, future = flights[flights.month <= 10], flights[flights.month > 10]
    model = ftrl.TableClassifier(FLIGHTS)
    model.learn(past.sample(frac=1, random_state=0), "y")
    assert log_loss(future.y, model.predict_proba(future)) <= 0.534


def test_criteo(tables):
    assert (
        ftrl.TableClassifier().learn(pd.read_csv(tables / "criteo.csv.gz"), "label").losses.mean()
        <= 0.485
    )


@pytest.mark.parametrize(("rate_decay", "most"), [(1, 0.375), (0.99, 0.28)])
def test_electricity(tables, rate_decay, most):
    learner = ftrl.NormalizedFTRL(2**20, fit_intercept=True, rate_decay=rate_decay)
    trace = ftrl.TableClassifier(learner=learner).learn(
        pd.read_csv(tables / "electricity.csv.gz"), "class"
    )
    assert trace.losses.mean() <= most


def test_housing(tables):
    homes = pd.read_csv(tables / "housing.csv.gz").dropna().drop(columns="ocean_proximity")
    homes, cut = homes.iloc[np.random.default_rng(0).permutation(len(homes))], len(homes) * 4 // 5
    model = ftrl.TableRegressor()
    model.learn(homes[:cut], "median_house_value")
    assert r2_score(homes.median_house_value[cut:], model.predict(homes[cut:])) >= 0.59


def test_banking77(tables):
    script = """
import sys, ftrl, numpy as np, pandas as pd
def resident():
    return 4096 * int(open("/proc/self/statm").read().split()[1])
train, test = (pd.read_csv(f"{sys.argv[1]}/banking77_{part}.csv.gz") for part in ("train", "test"))
train = train.iloc[np.random.default_rng(0).permutation(len(train))]
before, model = resident(), ftrl.TableClassifier(ftrl.Features(text=["text"]))
model.learn(train, "category")
print(resident() - before, np.mean(model.predict(test) == test.category))
"""
    grown, accuracy = map(float, succeeds("-c", script, tables).split())
    assert grown <= 100e6
    assert accuracy >= 0.86
