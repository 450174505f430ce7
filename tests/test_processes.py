"""Threads at the exit of Python, and forks beside them."""

import pytest
from helpers import python, succeeds

DAEMONS = """
import copy, enum, pickle, sys, threading, time, numpy as np, ftrl
rows = np.ones((2000, 20))
box = ftrl.Box(-1, 1)
def slowly(result):
    time.sleep(0.001)
    return result
class SlowRows:
    def __array__(self, dtype=None, copy=None): return slowly(rows)
class Slow:
    def __float__(self): return slowly(1.0)
    def __str__(self): return slowly("key")
def table():
    model = ftrl.TableClassifier(learner=ftrl.NormalizedFTRL(256))
    model.learn(columns, "y")
    return model
columns = {"a": np.arange(20_000) % 7, "b": ["x", "y"] * 10_000, "y": np.arange(20_000) % 2}
def repeat(make, call):
    model = make()
    call(model)
    started.release()
    while True: call(model)
started = threading.Semaphore(0)
pairs = eval(sys.argv[1])
for pair in pairs: threading.Thread(target=repeat, args=pair, daemon=True).start()
assert all(started.acquire(timeout=30) for _ in pairs)
"""
CALLS = {
    "batches": [
        ("ftrl.FTRL(20, box)", call)
        for call in (
            "m.run(rows)",
            "m.run(rows, regret=True)",
            "m.predict(rows)",
            "m.learn(rows, rows[:, 0], loss='hinge')",
        )
    ],
    "saving": [
        ("ftrl.FTRL(50_000)", call)
        for call in ("pickle.dumps(m)", "m.save(sys.argv[2])", "copy.deepcopy(m)", "m.regret()")
    ],
    "callbacks": [
        ("ftrl.FTRL(20, eta=ftrl.Rates(lambda t: slowly(1.0)))", "m.run(rows[:3])"),
        ("ftrl.FTRL(20, eta=ftrl.Rates(lambda t: slowly(1.0)))", "m.step(rows[0])"),
        ("ftrl.FTRL(20, eta=1.0, regularizer=ftrl.MirrorMap(slowly, sum))", "m.run(rows[:3])"),
    ],
    "conversions": [
        ("ftrl.FTRL(20)", "m.run(SlowRows())"),
        ("ftrl.FTRL(1)", "m.step([Slow()])"),
        ("ftrl.FTRL(20)", "m.run(np.ones((20_000, 20), int))"),
        ("table()", "m.learn_one({Slow(): 1}, 1)"),
    ],
    "tables": [
        ("table()", "m.learn(columns, 'y', threads=2)"),
        ("table()", "m.predict(columns)"),
        ("table().snapshot()", "m.predict_proba(columns)"),
        ("table()", "pickle.dumps(m)"),
    ],
}


@pytest.mark.alone
@pytest.mark.parametrize("kind", CALLS)
def test_python_exits_cleanly_while_daemon_threads_are_in_calls(kind, tmp_path):
    pairs = ", ".join(f"(lambda: {make}, lambda m: {call})" for make, call in CALLS[kind])
    for _ in range(2):
        result = python("-c", DAEMONS, f"[{pairs}]", tmp_path / "model.ftrl")
        assert (result.returncode, result.stderr) == (0, "")


FORK = """
import os, threading, numpy as np, ftrl
inside, may_leave = threading.Event(), threading.Event()
def held(result):
    if threading.current_thread() is not threading.main_thread():
        inside.set()
        may_leave.wait()
    return result
mirror = ftrl.MirrorMap(held, lambda x: held(x @ x / 2))
learner = ftrl.FTRL(2, eta=1.0, regularizer=mirror)
learner.step([1, 1])
thread = threading.Thread(target=lambda: %s)
thread.start()
assert inside.wait(30)
if os.fork() == 0:
    try:
        print(learner.step([1, 2]), flush=True)
    except RuntimeError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
may_leave.set()
thread.join()
"""


def test_a_forked_child_may_change_a_learner_that_was_being_read():
    assert succeeds("-c", FORK % "learner.regret_bound([0, 1])") == "[-2. -3.]\n"


def test_a_forked_child_refuses_a_learner_that_was_being_changed():
    assert "when the process forked" in succeeds("-c", FORK % "learner.run([[1, 1]])")
