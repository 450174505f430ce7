"""Threads serve a snapshot while another trains. Swapping it is one assignment, with no lock."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import ftrl

model = ftrl.TableClassifier(ftrl.Features(categorical=["hour"]), classes=[False, True])
served = model.snapshot()
finished = threading.Event()


def serve() -> tuple[int, float]:
    """Returns how many requests it answered, and its last answer."""
    answered = 0
    while True:
        last = finished.is_set()
        chance = served.predict_proba_one({"hour": 19, "temp": 41.0})[True]
        answered += 1
        if last:
            return answered, chance


rng = np.random.default_rng(0)
with ThreadPoolExecutor(2) as pool:
    servers = [pool.submit(serve) for _ in range(2)]
    try:
        for _ in range(10):
            batch = {"hour": rng.integers(24, size=20_000), "temp": rng.integers(20, 90, 20_000)}
            model.learn(batch, rng.random(20_000) < np.where(batch["hour"] > 16, 0.7, 0.1))
            served = model.snapshot()  # a request in flight ends on the old one
    finally:
        finished.set()

for server in servers:
    answered, chance = server.result()
    assert chance == model.predict_proba_one({"hour": 19, "temp": 41.0})[True]
    print(f"{answered:,} requests and no error; the last got {chance:.2f}, and the truth is 0.70")
