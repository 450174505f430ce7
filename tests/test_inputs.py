"""Any ordinary array gives the result of its clean form; bad input changes nothing."""

import tracemalloc
import weakref
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import assert_same_trace, state

import ftrl

CLEAN = np.array([[1, 0, 1], [0, 1, 1], [1, 1, 0], [0, 0, 1], [1, 0, 0]], dtype=float)


def make(dim=3):
    learner = ftrl.FTRL(dim, ftrl.Ball(1.0))
    learner.step(np.arange(dim) + 1)
    return learner


def read_only(a):
    a.flags.writeable = False
    return a


def unaligned(a):
    return np.frombuffer(b"." + a.tobytes(), offset=1).reshape(a.shape)


FORMS = {
    "list": np.ndarray.tolist,
    "list of arrays": list,
    **{
        str(t): lambda a, t=t: a.astype(t)
        for t in ["i1", "u8", "?", "f2", "f4", "g", ">f8", ">f4", ">i4", "O"]
    },
    "fortran": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "read-only": read_only,
    "unaligned": unaligned,
    "nothing masked": lambda a: np.ma.array(a, mask=False),
    "decimals": np.vectorize(Decimal, otypes=[object]),
    "memoryview": memoryview,
    "pandas": lambda a: pd.DataFrame(a) if a.ndim == 2 else pd.Series(a),
    "pandas nullable": lambda a: FORMS["pandas"](a).astype("Int64"),
    "pandas mixed": lambda a: pd.DataFrame(a).astype({0: bool}) if a.ndim == 2 else a,
    "polars": lambda a: pl.DataFrame(a, orient="row") if a.ndim == 2 else pl.Series(a),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_array_form_gives_the_clean_result(form):
    clean, other = make(), make()
    given = FORMS[form](CLEAN.copy())
    assert_same_trace(clean.run(CLEAN, actions=True), other.run(given, actions=True))
    assert np.array_equal(clean.step(CLEAN[0]), other.step(FORMS[form](CLEAN[0].copy())))
    assert state(clean) == state(other)
    assert np.array_equal(np.asarray(given, dtype=float), CLEAN)


def test_one_dimension_takes_scalars_and_vectors():
    a, b = make(1), make(1)
    a.run([1, -2, 3])
    for g in [1, np.float32(-2), np.array(3.0)]:
        b.step(g)
    assert state(a) == state(b)


@pytest.mark.parametrize("nothing", [np.empty((0, 3)), [], pd.DataFrame(columns=list("abc"))])
def test_zero_rows(nothing):
    learner = make()
    trace = learner.run(nothing, actions=True, regret=True)
    assert (trace.losses.shape, trace.actions.shape, trace.bound.shape) == ((0,), (0, 3), (0,))
    assert state(learner) == state(make())


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_memory_maps_are_read_in_place(dtype, tmp_path):
    np.save(tmp_path / "stream.npy", np.ones((4000, 256), dtype))
    gradients, learner = np.load(tmp_path / "stream.npy", mmap_mode="r"), make(256)
    tracemalloc.start()
    learner.run(gradients)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert learner.rounds == 4001
    assert peak < gradients.nbytes / 20


def with_entry(value, dtype=float):
    bad = CLEAN.astype(dtype)
    bad[4, 1] = value
    return bad


MASKED = np.ma.array(CLEAN, mask=np.isnan(with_entry(np.nan)))
BAD = {
    "nan": (with_entry(np.nan), "row 4 has a NaN"),
    "float32 nan": (with_entry(np.nan, "f4"), "row 4 has a NaN"),
    "inf": (with_entry(-np.inf), "row 4 has an infinite"),
    "1e200": (with_entry(1e200), "row 4 .* 1e100"),
    "just too large": (with_entry(1.001e100), "row 4 .* 1e100"),
    "huge integer": (with_entry(10**400, object), "row 4 .* too large"),
    "masked": (MASKED, "row 4 .* masked"),
    "list of masked rows": (list(MASKED), "row 4 .* masked"),
    "none": (with_entry(None, object).tolist(), "row 4 .* missing"),
    "pandas NA": (pd.DataFrame(with_entry(np.nan)).astype("Int64"), "row 4 .* missing"),
    "polars null": (pl.DataFrame(with_entry(np.nan)).fill_nan(None), "row 4 .* missing"),
    "complex": (CLEAN + 0j, "real numbers"),
    "complex entry": (with_entry(np.complex64(1), object), "row 4 .* real numbers"),
    "text": (CLEAN.astype(str), "real numbers"),
    "text entry": (with_entry("1.5", object), "row 4 .* real numbers"),
    "dates": (CLEAN.astype("i8").astype("M8[D]"), "real numbers"),
    "ragged": ([[1, 2, 3], [1, 2]], "rectangular"),
    "narrow": (CLEAN[:, :2], r"shape \(rows, 3\)"),
    "one row": (CLEAN[0], r"shape \(rows, 3\)"),
    "three axes": (CLEAN[None], r"shape \(rows, 3\)"),
    "dict": ({}, "real numbers"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_batches_change_nothing(case):
    gradients, message = BAD[case]
    learner = make()
    with pytest.raises((ValueError, TypeError), match=f"^gradients.*{message}"):
        learner.run(gradients)
    assert state(learner) == state(make())


@pytest.mark.parametrize(
    "g",
    [
        [1, np.nan, 0],
        [np.inf] * 3,
        [1e101, 0, 0],
        [1, 2],
        1.0,
        CLEAN[:1],
        "abc",
        None,
        [1j] * 3,
        MASKED[4],
    ],
    ids=repr,
)
def test_bad_gradients_change_nothing(g):
    learner = make()
    for call, name in [(learner.step, "gradient g"), (learner.update, "values")]:
        with pytest.raises((ValueError, TypeError), match=name):
            call(g)
    assert state(learner) == state(make())


@pytest.mark.every_isa
@pytest.mark.parametrize("domain", [ftrl.Box(-1, 1), ftrl.Ball()], ids=repr)
@pytest.mark.parametrize(("rounds", "dim"), [(1_000_000, 3), (70, 3000)])
def test_bad_last_row_of_a_long_stream(domain, rounds, dim):
    gradients, learner = np.ones((rounds, dim)), ftrl.FTRL(dim, domain)
    gradients[-1, -1] = np.nan
    for _ in range(2):  # fresh, then trained
        before = state(learner)
        with pytest.raises(ValueError, match=f"row {rounds - 1} "):
            learner.run(gradients)
        assert state(learner) == before
        learner.run(-gradients[:9])


def test_the_largest_allowed_row():
    learner = make()
    learner.run(np.tile([6e99, 8e99, 0], (50, 1)))
    assert np.isfinite(learner.regret_bound())


@pytest.mark.parametrize("dim", [0, -1, 2**31, 10**30, 2.0, "3", None, True])
def test_bad_dim(dim):
    with pytest.raises((ValueError, TypeError), match=r"^dim"):
        ftrl.FTRL(dim)


@pytest.mark.parametrize(
    "eta",
    [0, -1, np.nan, np.inf, "0.1", None, 1j, True, ftrl.Adaptive, ftrl.Ball(), [0.1]],
    ids=repr,
)
def test_bad_eta(eta):
    with pytest.raises((ValueError, TypeError), match=r"^eta"):
        ftrl.FTRL(2, eta=eta)


def test_results_are_the_callers_own():
    learner = make()
    kept = [learner.step(g) for g in CLEAN]
    before = state(learner)
    assert np.array_equal(kept[:-1], make().run(CLEAN, actions=True).actions[1:])
    for array in [kept[-1], learner.action, learner.gradient_sum, learner.best_action()]:
        array[:] = 7
    assert state(learner) == before


@pytest.mark.parametrize(
    "call",
    [lambda f: f(), lambda f: f(CLEAN[0], None, 2), lambda f: f(CLEAN[0], g=1), lambda f: f(x=1)],
)
def test_bad_calls(call):
    with pytest.raises(TypeError, match=r"step\(\)"):
        call(make().step)


def test_step_never_touches_a_result_that_is_still_in_use():
    learner, twin = make(), make()
    spoilers = [
        lambda x: x[1:],
        memoryview,
        weakref.ref,
        lambda x: x.setflags(write=False),
        lambda x: x.resize(1, 3, refcheck=False),
    ]
    for spoil in spoilers:
        kept = spoil(learner.step(CLEAN[0]))
        first = twin.step(CLEAN[0])
        for g in CLEAN:
            x = learner.step(g)
            assert (x.shape, x.flags.writeable, x.tolist()) == ((3,), True, twin.step(g).tolist())
        if isinstance(kept, weakref.ref):
            assert kept() is None
        elif kept is not None:
            assert kept[-1] == first[-1]
