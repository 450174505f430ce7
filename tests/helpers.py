import dataclasses
import os
import subprocess
import sys

import numpy as np

QUERIES = ["rounds", "action", "eta", "gradient_sum", "squared_gradient_sum", "cumulative_loss"]


def state(learner):
    """All that a user can see of a learner, as bytes."""
    seen = [getattr(learner, name, 0) for name in QUERIES]
    if "track_regret=False" not in repr(learner):
        seen += [learner.regret(), learner.regret_bound(), learner.regret_bound(learner.action)]
    return [np.asarray(value).tobytes() for value in [*seen, getattr(learner, "intercept", 0)]]


def assert_same_trace(a, b):
    for field in dataclasses.fields(a):
        np.testing.assert_array_equal(getattr(a, field.name), getattr(b, field.name), field.name)


def close(actual, expected, tolerance=1e-11):
    """Equal to `tolerance`, relative to the largest finite entry expected, or to 1."""
    expected = np.asarray(expected, dtype=float)
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=1.0)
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
