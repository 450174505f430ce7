"""Every case that the contract tests try: the ENTRIES of tests/learners, with every part.

test_catalogue.py fails if ftrl exports anything that is not here.
"""

import itertools
import random
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np
from entries import Entry, samples


@dataclass(frozen=True)
class Case:
    entry: Entry
    choices: dict  # the label of each part
    variant: str

    def __str__(self):
        return "-".join(filter(None, [self.kind.__name__, *self.choices.values(), self.variant]))

    @property
    def kind(self):
        return self.entry.kind

    def arguments(self, dim):
        domain = samples(dim, None)["domain"].get(self.choices.get("domain"))
        parts = samples(dim, domain)
        others = self.entry.variants[self.variant].items()
        return {name: parts[name][label] for name, label in self.choices.items()} | {
            name: value(dim) if callable(value) else value for name, value in others
        }

    def make(self, dim, **others):
        return self.kind(dim, **self.arguments(dim) | others)

    def reference(self, dim):
        return self.entry.reference(dim, **self.arguments(dim))

    def allowed(self, gradients):
        """The gradients, with any that are too long for it scaled down."""
        longest = self.arguments(1).get("gradient_bound", np.inf)
        return gradients / np.maximum(np.linalg.norm(gradients, axis=1) / longest, 1)[:, None]

    @property
    def has_bound(self):
        return self.entry.has_bound(**self.choices)

    @property
    def loss(self):
        """One that takes labels of 0 and 1."""
        return "logistic" if "logistic" in self.entry.losses else "squared"

    @property
    def has_callback(self):
        return bool({"function", "mirror", "dual_mirror"} & set(self.choices.values()))

    @property
    def refusal(self):
        try:
            self.make(3)
        except ValueError as error:
            return str(error)
        return None


def _cases(entry):
    parts = samples(3, None)
    for labels in itertools.product(*(parts[name] for name in entry.parts)):
        for variant in entry.variants:
            yield Case(entry, dict(zip(entry.parts, labels, strict=True)), variant)


_FILES = sorted(Path(__file__).with_name("learners").glob("test_*.py"))
ENTRIES = [
    e for file in _FILES for e in getattr(import_module(f"learners.{file.stem}"), "ENTRIES", [])
]
LEARNERS = list(dict.fromkeys(entry.kind for entry in ENTRIES))
EVERY_CASE = [case for entry in ENTRIES for case in _cases(entry)]
CASES = [case for case in EVERY_CASE if case.refusal is None]
PLAYERS = [case for case in CASES if "run" in case.entry.members]
PREDICTORS = [case for case in CASES if "learn" in case.entry.members]


def every_pair(cases):
    """Few of them, in which any two choices still meet. For what no third choice has a part in."""
    met, chosen = set(), []
    for case in random.Random(0).sample(cases, len(cases)):
        choices = [case.entry, case.variant, *case.choices.items()]
        pairs = {(case.kind, *pair) for pair in itertools.combinations(choices, 2)}
        if not pairs <= met:
            met |= pairs
            chosen.append(case)
    return chosen
