"""Finds every learner that ftrl exports, and tries every combination of parts on it."""

import inspect
import itertools
from dataclasses import dataclass
from functools import partial

import numpy as np
import reference

import ftrl


def slowing(t):
    return 0.9 / t**0.4


def quarter_argmin(domain, theta):
    return domain.project(theta / 4)


def twice_the_square(x):
    return 2 * (x @ x)


def samples(dim, domain):
    """Values to try for each constructor argument, by name."""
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
        },
        "eta": {
            "constant": 0.4,
            "tuned": ftrl.Tuned(40, 3.0),
            "sqrt": ftrl.InverseSqrt(0.8),
            "doubling": ftrl.Doubling(3.0),
            "adaptive": ftrl.Adaptive(),
            "scaled": ftrl.Adaptive(0.3),
            "adagrad": ftrl.AdaGrad(),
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
        },
        "mu": {"mu": 0.7},
        "l1": {"dense": 0.0, "sparse": 0.3},
        "l2": {"l2": 0.2},
        "track_regret": {"tracked": True},
    }


@dataclass(frozen=True)
class Case:
    kind: type
    choices: dict

    def __str__(self):
        return "-".join([self.kind.__name__, *self.choices.values()])

    def arguments(self, dim):
        domain = samples(dim, None)["domain"].get(self.choices.get("domain"))
        values = samples(dim, domain)
        return {name: values[name][choice] for name, choice in self.choices.items()}

    def make(self, dim, **others):
        return self.kind(dim, **self.arguments(dim), **others)

    def reference(self, dim):
        return reference.of(self.kind, dim, **self.arguments(dim))

    @property
    def has_callback(self):
        return bool({"function", "mirror"} & set(self.choices.values()))

    @property
    def refusal(self):
        try:
            self.make(3)
        except ValueError as error:
            return str(error)
        return None


def _cases(kind):
    values = samples(3, None)
    names = [name for name in inspect.signature(kind).parameters if name in values]
    for choice in itertools.product(*(values[name] for name in names)):
        yield Case(kind, dict(zip(names, choice, strict=True)))
    if kind is ftrl.QuadraticFTL:
        yield from (Case(kind, {"domain": domain}) for domain in values["domain"])


EXPORTS = [getattr(ftrl, name) for name in ftrl.__all__]
LEARNERS = [kind for kind in EXPORTS if isinstance(kind, type) and hasattr(kind, "run")]
EVERY_CASE = [case for kind in LEARNERS for case in _cases(kind)]
CASES = [case for case in EVERY_CASE if case.refusal is None]
