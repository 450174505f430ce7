"""Train in Python, serve and learn in C++, and load back: python round_trip.py PATH/TO/serve"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import ftrl

events = np.random.default_rng(0).integers(0, 50, (2000, 3))
clicks = events[:, 0] < 20
model = ftrl.FTRLProximal(2**20, l1=1.0, fit_intercept=True)


def learn(rows: slice) -> list[float]:
    pairs = zip(events[rows], clicks[rows], strict=True)
    return [model.learn_one([1, 1, 1], y, loss="logistic", indices=row) for row, y in pairs]


learn(slice(1000))
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "clicks.ftrl")
    model.save(path)
    lines = "".join(f"{y} {a} {b} {c}\n" for y, a, b, c in np.c_[clicks, events][1000:])
    served = subprocess.check_output([sys.argv[1], path], input=lines, text=True)
    returned = ftrl.load(path)

margins = np.array(learn(slice(1000, None)))
assert np.allclose(np.array(served.split(), float), 1 / (1 + np.exp(-margins)))
assert np.array_equal(returned.action, model.action)
print(f"C++ served {len(margins)} events, and its model equals Python's bit for bit")
