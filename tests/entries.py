"""What a file of tests/learners tells the catalogue, and the parts that it may ask to try."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

import ftrl

# By their names in reference_losses.
LOSSES = {
    "squared": ftrl.losses.Squared(),
    "absolute": ftrl.losses.Absolute(),
    "pinball": ftrl.losses.Pinball(0.8),
    "huber": ftrl.losses.Huber(0.6),
    "poisson": ftrl.losses.Poisson(),
    "log_wealth": ftrl.losses.LogWealth(),
    "logistic": ftrl.losses.Logistic(),
    "hinge": ftrl.losses.Hinge(),
}

BINARY_LOSSES = {"logistic", "hinge"}  # those whose labels are 0 and 1

# Public members, by capability.
EVERY_LEARNER = {
    "dim",
    "domain",
    "rounds",
    "action",
    "cumulative_loss",
    "settings",
    "reset",
    "save",
}
CERTIFIED = {"regret", "regret_bound", "best_action"}
PLAYER = {"step", "update", "run"}
GRADIENT_SUMS = PLAYER | {"gradient_sum", "squared_gradient_sum"}
PREDICTOR = {"learn", "learn_one", "predict", "predict_one"}
SPARSE_MODEL = PREDICTOR | {"intercept", "nonzero", "snapshot"}

# The variants of a learner that takes a first action.
STARTS = {"": {}, "start": {"start": lambda dim: np.linspace(0.4, -0.2, dim)}}


@dataclass(frozen=True, eq=False)
class Entry:
    kind: type
    # Its public members, beyond EVERY_LEARNER.
    members: set
    # (dim, **arguments) -> its slow reference, which usually derives from reference.Reference.
    reference: Callable
    # Every combination of `samples` is tried for these arguments...
    parts: tuple = ()
    # ... with each of these sets of further arguments, by label. A function is called with dim.
    # Each option needs a value other than its default somewhere.
    variants: dict = field(default_factory=lambda: {"": {}})
    # Whether a combination is valid, from the labels of its parts as keywords.
    exists: Callable = lambda **labels: True
    # Whether its bound is finite against a comparator, from the same keywords.
    has_bound: Callable = lambda **labels: True
    # The losses that `learn` takes, if it has `learn`.
    losses: tuple = tuple(LOSSES)


def is_bounded(domain):
    return domain not in ("reals", "orthant")


def slowing(t):
    return 0.9 / t**0.4


def quarter_argmin(domain, theta):
    return domain.project(theta / 4)


def twice_the_square(x):
    return 2 * (x @ x)


def l1_norm(g):
    return abs(g).sum()


@cache
def samples(dim, domain):
    """The parts to try for each of these constructor arguments, by label."""
    ramp = np.linspace(-0.5, 0.9, dim)
    return {
        "domain": {
            "reals": ftrl.Reals(),
            "box": ftrl.Box(-1, 0.5),
            "vector_box": ftrl.Box(ramp, ramp + 1 + ramp**2),
            "orthant": ftrl.Box(0.25, np.inf),
            "ball": ftrl.Ball(1.5),
            "moved_ball": ftrl.Ball(0.7, ramp + 1),
            "l1": ftrl.L1Ball(2.0, ramp),
            "simplex": ftrl.Simplex(),
            "capped": ftrl.Simplex(1.7 / dim),
        },
        "eta": {
            "constant": 0.4,
            "tuned": ftrl.Tuned(40, 3.0),
            "sqrt": ftrl.InverseSqrt(0.8),
            "doubling": ftrl.Doubling(3.0),
            "adaptive": ftrl.Adaptive(),
            "scaled": ftrl.Adaptive(0.3),
            "adagrad": ftrl.AdaGrad(),
            "scaled_adagrad": ftrl.AdaGrad(0.6),
            "table": ftrl.Rates([1, 0.5, 0.5, 0.2]),
            "function": ftrl.Rates(slowing),
        },
        "regularizer": {
            "l2": ftrl.L2(),
            "centred": ftrl.L2(0.3 - 2 * ramp),
            "elastic": ftrl.ElasticNet(0.1, 0.2),
            "entropy": ftrl.Entropy(),
            "prior": ftrl.Entropy(1 + ramp),
            "mirror": ftrl.MirrorMap(partial(quarter_argmin, domain), twice_the_square, 4.0),
            "dual_mirror": ftrl.MirrorMap(
                partial(quarter_argmin, domain), twice_the_square, 4.0, l1_norm
            ),
        },
    }
