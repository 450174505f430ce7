"""Defaults and one pass, on public data."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import public_data
import pytest
from helpers import on_linux, succeeds
from scipy.stats import gmean
from sklearn.metrics import log_loss, r2_score

import ftrl


def progressive_loss(task, **settings):
    model = ftrl.TableClassifier(task.features, **settings)
    return model.learn(task.rows, task.label).losses.mean()


def test_the_suite(data_folder):
    """The peers' figures are those recorded with the data."""
    ratios = []
    for table in public_data.suite(data_folder):
        progressive, frozen = table.scores(*table.ours())
        wabbit, theirs = table.recorded["progressive"]["vowpal_wabbit"], table.recorded["frozen"]
        assert progressive <= 1.01 * wabbit, table.name
        assert frozen < theirs["constant"], table.name
        quick = table.scores(*table.ours(horizon=1))[0]
        ratios.append([progressive / wabbit, quick / wabbit, frozen / theirs["boosted_trees"]])
    assert len(ratios) == 16
    assert np.all(gmean(ratios) <= [0.74, 0.70, 1.13]), gmean(ratios)


@pytest.mark.parametrize("level", [0.1, 0.9])
def test_quantiles_cover_on_the_suite(level, data_folder):
    """Frozen, only shuffled rows can: nothing tells a model how the level will drift."""
    for table in public_data.suite(data_folder):
        if table.classes is not None or table.name == "mine_injuries":  # whose targets mostly tie
            continue
        for rows in (table.rows, public_data.shuffled(table.rows)):
            model = ftrl.TableRegressor(table.features, loss=ftrl.losses.Pinball(level))
            past, future = rows[: table.cut], rows[table.cut :]
            live = np.mean(past.y <= model.learn(past, "y").predictions)
            assert live == pytest.approx(level, abs=0.015), table.name
        assert np.mean(future.y <= model.predict(future)) == pytest.approx(level, abs=0.03), (
            table.name
        )


def test_several_quantiles_cover_on_the_suite_as_they_learn(data_folder):
    levels = [0.05, 0.25, 0.5, 0.75, 0.95]
    for table in public_data.suite(data_folder):
        if table.classes is None:
            trace = ftrl.TableRegressor(table.features, quantiles=levels).learn(table.rows, "y")
            covered = table.rows[["y"]].to_numpy() <= trace.predictions
            np.testing.assert_allclose(covered.mean(axis=0), levels, atol=0.015, err_msg=table.name)


def test_merging_on_the_suite(data_folder):
    """In time order a frozen loss is partly luck, so only shuffled tables are held one by one."""
    found = {}
    for table in public_data.suite(data_folder):
        mixed = replace(table, rows=public_data.shuffled(table.rows))
        found[table.name] = [one.merged_over_stream(k) for one in (mixed, table) for k in (2, 8)]
        assert found[table.name][0] <= 1.03, table.name
    assert np.all(gmean(list(found.values())) <= [1.03, 1.05, 1.03, 1.05]), found


def test_flights(data_folder):
    assert progressive_loss(public_data.flights(data_folder), horizon=1) <= 0.44


def test_flights_frozen_in_october(data_folder):
    task = public_data.frozen_flights(data_folder)
    model = ftrl.TableClassifier(task.features)
    model.learn(task.rows, task.label)
    assert log_loss(task.held_out[task.label], model.predict_proba(task.held_out)) <= 0.535


def test_criteo(data_folder):
    assert progressive_loss(public_data.criteo(data_folder)) <= 0.475


@pytest.mark.parametrize(("rate_decay", "most"), [(1, 0.375), (0.99, 0.28)])
def test_electricity(data_folder, rate_decay, most):
    learner = ftrl.NormalizedFTRL(2**20, fit_intercept=True, rate_decay=rate_decay)
    assert progressive_loss(public_data.electricity(data_folder), learner=learner) <= most


def test_housing(data_folder):
    task = public_data.housing(data_folder)
    model = ftrl.TableRegressor(task.features)
    model.learn(task.rows, task.label)
    assert r2_score(task.held_out[task.label], model.predict(task.held_out)) >= 0.72


@on_linux
def test_banking77(data_folder):
    script = """
import pathlib, sys, ftrl, numpy as np
sys.path.append(sys.argv[1])
import public_data
def resident():
    return 4096 * int(open("/proc/self/statm").read().split()[1])
task = public_data.banking77(pathlib.Path(sys.argv[2]))
before, model = resident(), ftrl.TableClassifier(task.features)
model.learn(task.rows, task.label, predictions=False)
print(resident() - before, np.mean(model.predict(task.held_out) == task.held_out[task.label]))
"""
    printed = succeeds("-c", script, Path(public_data.__file__).parent, data_folder)
    grown, accuracy = map(float, printed.split())
    assert grown <= 100e6
    assert accuracy >= 0.89
