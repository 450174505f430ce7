import dataclasses
import functools
import os
import subprocess
import sys

import numpy as np
import pytest

from ftrl import _core

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's accounts of memory")


def has_regret(learner):
    return hasattr(type(learner), "regret") and learner.settings.get("track_regret", True)


@functools.cache
def properties(kind):
    return {name for name in dir(kind) if isinstance(getattr(kind, name), property)} - {"settings"}


def state(learner):
    """All that a user can see of a learner's progress, as (name, bytes). A failing query fails."""
    kind = type(learner)
    certified = has_regret(learner)
    names = properties(kind) - ({"domain"} if certified else {"domain", "gradient_sum"})
    seen = {name: getattr(learner, name) for name in sorted(names)}
    if certified:
        u = learner.action
        seen["regret"] = learner.regret(), learner.regret_bound(), learner.regret_bound(u)
    if hasattr(kind, "predict_one"):
        seen["prediction"] = learner.predict_one(np.ones(learner.dim))
    return [(name, np.asarray(value).tobytes()) for name, value in seen.items()]


def with_help_from_threads(call):
    """The result of a call in which a started thread did some of the work.

    The system need not run such a thread in time, so the call is repeated until it does.
    """
    assert "PYTEST_XDIST_WORKER" not in os.environ, "mark this test `alone`, and run it without -n"
    if CORES < 2:
        pytest.skip("one core gets no second thread")
    for _ in range(300):
        before = _core.tasks_done_by_helpers()
        result = call()
        if _core.tasks_done_by_helpers() > before:
            return result
    pytest.fail("no started thread did any work")


def actions(learner, gradients):
    return np.vstack([learner.run(gradients, actions=True).actions, learner.action])


def totals(learner):
    return [learner.cumulative_loss, learner.regret(), learner.regret_bound()]


def assert_same_trace(a, b):
    for field in dataclasses.fields(a):
        np.testing.assert_array_equal(getattr(a, field.name), getattr(b, field.name), field.name)


def close(actual, expected, tolerance=1e-11):
    """Equal to `tolerance`, relative to the largest finite entry expected, or to 1."""
    expected = np.asarray(expected, dtype=float)
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=1.0)
    found = np.asarray(actual, dtype=float)
    is_plain = found.shape == expected.shape and np.isfinite(expected).all()
    if is_plain and (np.abs(found - expected) <= tolerance * scale).all():
        return  # the same verdict as below, in a tenth of the time
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale)


def assert_bounded(regret, bound):
    """Equality occurs, so rounding needs some slack."""
    assert np.all(regret <= bound + 1e-9 * (1 + np.abs(bound)))


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def succeeds(*arguments, **environment):
    result = python(*arguments, **environment)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
