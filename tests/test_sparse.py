"""Sparse rows, in every form."""

from itertools import combinations, pairwise

import numpy as np
import pytest
import scipy.sparse as sp
from catalogue import PLAYERS, every_pair
from helpers import close, has_regret, state

import ftrl

DENSE = np.array([[1, 0, 200], [0, 0, 0], [0, 3, 0], [2, 0, 0]], dtype=float)


def csr(data, indices, indptr, index_type=np.int32, shape=(4, 3)):
    """With no checks, and a flag that claims canonical form."""
    matrix = sp.csr_matrix(shape)
    matrix.data = np.array(data)
    matrix.indices, matrix.indptr = np.array(indices, index_type), np.array(indptr, index_type)
    matrix.has_canonical_format = True
    return matrix


REPEATED = [100, 1, 100, 3, 2], [2, 0, 2, 1, 0], [0, 3, 3, 4, 5]
FORMS = {
    **{
        f: sp.csr_array(DENSE).asformat(f)
        for f in ["csr", "csc", "coo", "bsr", "lil", "dok", "dia"]
    },
    "matrix": sp.csc_matrix(DENSE),
    "float32": sp.csr_array(DENSE.astype("f4")),
    "repeats": csr(*REPEATED),
    "int64": csr(*REPEATED, np.int64),
    "uint16": csr(*REPEATED, np.uint16),
    "int8 repeats": sp.coo_array((np.int8(REPEATED[0]), ([0, 0, 0, 2, 3], REPEATED[1])), (4, 3)),
    "spare entries": csr([1.0, 200, 3, 2, np.nan], [0, 2, 1, 0, -5], [0, 2, 2, 3, 4]),
}
MAKERS = [
    lambda: ftrl.FTRLProximal(3),
    lambda: ftrl.FTRL(3, ftrl.Ball()),
    lambda: ftrl.FTL(3, ftrl.Ball()),
]


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_clean_result(form):
    matrix = FORMS[form]
    before = repr(vars(matrix))
    for make in MAKERS:
        dense, sparse = make(), make()
        close(sparse.run(matrix).losses, dense.run(DENSE).losses)
        close(sparse.action, dense.action)
        close(sparse.predict(matrix), dense.predict(DENSE))
    assert repr(vars(matrix)) == before


def broken_csc():
    matrix = sp.csc_array(DENSE)
    matrix.indices[0] = 10**6
    return matrix


BROKEN = {
    "index too high": (csr([1.0, 1], [0, 3], [0, 1, 1, 1, 2]), "row 3 has the index 3"),
    "negative index": (csr([1.0, 1], [0, -1], [0, 1, 2, 2, 2]), "row 1 has the index -1"),
    "wraps to 32 bits": (csr([1.0], [2**32], [0, 0, 1, 1, 1], np.int64), "row 1 has the index"),
    "falling indptr": (csr([1.0, 1], [0, 1], [0, 2, 1, 2, 2]), "row 1 has a broken indptr"),
    "negative indptr": (csr([1.0, 1], [0, 1], [0, -1, 1, 2, 2]), "row 0 has a broken indptr"),
    "indptr too high": (csr([1.0, 1], [0, 1], [0, 1, 2, 2, 10**9]), "row 3 has a broken indptr"),
    "short indptr": (csr([1.0], [0], [0, 1]), "broken indptr"),
    "late indptr": (csr([1.0], [0], [1, 1, 1, 1, 1]), "broken indptr"),
    "unequal lengths": (csr([1.0], [0, 1], [0, 1, 1, 1, 1]), "as many indices as values"),
    "fractions": (csr([1.0], [0.5], [0, 1, 1, 1, 1], float), "must hold integers"),
    "repeats pass the limit": (csr([6e99, 6e99], [0, 0], [0, 0, 0, 2, 2]), "row 2 .*1e100"),
    "infinities cancel": (csr([np.inf, -np.inf], [0, 0], [0, 2, 2, 2, 2]), "row 0 has an infinite"),
    "complex": (sp.coo_array(DENSE * 1j), "real numbers"),
    "width": (sp.csr_array((4, 2)), r"shape \(rows, 3\)"),
    "csc": (broken_csc(), "not a valid sparse matrix"),
}


@pytest.mark.parametrize("case", BROKEN)
def test_broken_matrices_change_nothing(case):
    matrix, message = BROKEN[case]
    for make in MAKERS:
        learner = make()
        for call in (learner.run, learner.predict):
            with pytest.raises((ValueError, TypeError), match=message):
                call(matrix)
        assert state(learner) == state(make())


@pytest.mark.parametrize(
    "indices",
    [[0, 3], [-1, 0], [0], [0.0, 1.0], [True, False], [[0, 1]], [0, 2**70], np.uint64([0, 2**63])],
    ids=repr,
)
def test_bad_indices_change_nothing(indices):
    learner = ftrl.FTRL(3)
    with pytest.raises((ValueError, TypeError), match="indices"):
        learner.update([1, 1], indices=indices)
    assert learner.rounds == 0


@pytest.mark.every_isa
@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_a_bad_index_or_a_repeat_is_found_anywhere(index_type):
    for k in range(1, 70):
        indices = np.arange(70, dtype=index_type)
        indices[k] = k - 1
        learner = ftrl.FTRL(70, eta=1.0)
        learner.update(np.ones(70), indices=indices)
        assert learner.squared_gradient_sum == 72
        for indices[k] in (-1, 70):
            with pytest.raises(ValueError, match="out of range"):
                learner.update(np.ones(70), indices=indices)


@pytest.mark.every_isa
@pytest.mark.parametrize("case", every_pair(PLAYERS), ids=str)
def test_sparse_and_dense_rounds_mix(case, rng):
    dim = 11
    dense, mixed = case.make(dim), case.make(dim)
    for t in range(30):
        indices = rng.integers(0, dim, rng.integers(0, 15))
        values = rng.normal(size=len(indices))
        row = np.bincount(indices, values, dim)
        dense.update(row)
        mixed.update(row) if t % 7 == 3 else mixed.update(values, indices=indices)
        u = dense.action
        close(
            *(
                [*x.action, x.regret(u), x.regret_bound(u)] if has_regret(x) else x.action
                for x in (mixed, dense)
            )
        )


@pytest.mark.every_isa
@pytest.mark.parametrize("make", [ftrl.FTRLProximal, lambda d: ftrl.FTRL(d, ftrl.Ball())])
def test_long_unsorted_streams_equal_their_rows(make, rng):
    dim, lengths = 30_000, np.r_[rng.integers(0, 90, 700), 40_000, 5]
    indptr = np.r_[0, np.cumsum(lengths)]
    matrix = csr(
        rng.normal(size=indptr[-1]), rng.integers(0, dim, indptr[-1]), indptr, shape=(702, dim)
    )
    whole, single, tidy = make(dim), make(dim), make(dim)
    losses = whole.run(matrix).losses
    for a, b in pairwise(indptr):
        single.update(matrix.data[a:b], indices=matrix.indices[a:b])
    assert state(whole) == state(single)
    matrix.has_canonical_format = matrix.has_sorted_indices = False
    matrix.sum_duplicates()
    close(tidy.run(matrix).losses, losses)


@pytest.mark.every_isa
@pytest.mark.parametrize("kind", ["walk", "drift", "out and back", "spikes"])
def test_the_running_norm_survives_cancellation(kind, rng):
    dim, half = 1000, 100_000
    indices, values = rng.integers(0, dim, half), rng.normal(size=half)
    if kind == "drift":
        values += 1
    elif kind == "out and back":
        indices, values = np.r_[indices, indices], np.r_[1e3 + values, -1e3 - values * (1 - 1e-6)]
    elif kind == "spikes":
        indices[1::1000] = indices[::1000]
        values[::1000], values[1::1000] = 1e8, -1e8
    learner = ftrl.FTRL(dim, ftrl.Ball(1e-9), eta=1e6)
    learner.run(csr(values, indices, np.arange(len(values) + 1), shape=(len(values), dim)))
    assert np.linalg.norm(learner.action) == pytest.approx(1e-9, rel=1e-11, abs=0)


def long_unsorted_rows(rng, count=3000, dim=500):
    """So many entries for each column that they are checked as they are played. Some repeat."""
    sizes = rng.integers(0, 14, count)
    indices = np.concatenate([rng.choice(dim, size, replace=False) for size in sizes])
    indptr = np.concatenate([[0], np.cumsum(sizes)])
    for row in np.flatnonzero(sizes > 1)[[3, 200, 201, 1500]]:
        indices[indptr[row + 1] - 1] = indices[indptr[row]]
    return csr(rng.normal(size=len(indices)), indices, indptr, shape=(count, dim))


SPARSE_LEARNERS = {
    "proximal": lambda: ftrl.FTRLProximal(500, l1=0.1, track_regret=True),
    "normalized": lambda: ftrl.NormalizedFTRL(500),
    "adagrad": lambda: ftrl.FTRL(500, ftrl.Box(-1, 1), eta=ftrl.AdaGrad()),
    "discounted": lambda: ftrl.FTRL(500, ftrl.Ball(), discount=0.99),
}
every_sparse_learner = pytest.mark.parametrize(
    "make", SPARSE_LEARNERS.values(), ids=SPARSE_LEARNERS
)


@pytest.mark.every_isa
@every_sparse_learner
def test_a_long_unsorted_batch_has_the_bits_of_single_rows(make, rng):
    rows, y = long_unsorted_rows(rng), rng.integers(0, 2, 3000)
    whole, single = make(), make()
    predictions = whole.learn(rows, y, loss="logistic").predictions
    close(make().learn(rows.toarray(), y, loss="logistic").predictions, predictions, 1e-9)
    for t, (first, end) in enumerate(pairwise(rows.indptr)):
        indices = rows.indices[first:end].astype("i8" if t % 2 else "i4")
        p = single.learn_one(rows.data[first:end], y[t], loss="logistic", indices=indices)
        assert p == predictions[t]
    assert state(whole) == state(single)


@every_sparse_learner
@pytest.mark.parametrize("trained", [False, True])
@pytest.mark.parametrize(("array", "value"), [("data", np.nan), ("indices", 500), ("indices", -1)])
def test_a_bad_end_of_a_long_batch_changes_nothing(make, trained, array, value, rng):
    rows, y = long_unsorted_rows(rng), rng.integers(0, 2, 3000)
    learner, untouched = make(), make()
    for each in (learner, untouched) if trained else ():
        each.learn(rows, y, loss="logistic")
    bad = csr(rows.data, rows.indices, rows.indptr, shape=rows.shape)
    getattr(bad, array)[-1] = value
    with pytest.raises(ValueError, match=f"row {np.flatnonzero(np.diff(rows.indptr))[-1]} "):
        learner.learn(bad, y, loss="logistic")
    assert state(learner) == state(untouched)
    for each in (learner, untouched):
        each.learn(rows, y, loss="logistic")
    assert state(learner) == state(untouched)


def test_a_large_model_undoes_long_batches_again_and_again(rng):
    """It notes the columns that it touches, and frees its backup after each call."""
    dim, count = 2**18, 2**18 + 9
    indices = np.arange(16) * (dim // 16) + rng.integers(0, 600, (count, 16))
    rows = csr(np.ones(16 * count), indices.ravel(), 16 * np.arange(count + 1), shape=(count, dim))
    y = rng.integers(0, 2, count)
    learner, untouched = ftrl.FTRLProximal(dim), ftrl.FTRLProximal(dim)
    rows.data[-1] = np.nan
    head = csr(np.ones(32_000), indices[:2000].ravel(), 16 * np.arange(2001), shape=(2000, dim))
    for _ in range(3):
        with pytest.raises(ValueError, match=f"row {count - 1} "):
            learner.learn(rows, y, loss="logistic")
        for each in (learner, untouched):
            each.learn(head, y[:2000], loss="logistic")
        assert state(learner) == state(untouched)


def test_a_bad_row_counts_before_a_divergence_that_comes_earlier(rng):
    rows, learner = long_unsorted_rows(rng), ftrl.FTRL(500, eta=1e6)
    rows.data[-1] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        learner.learn(rows, np.ones(3000), loss="squared")
    assert learner.rounds == 0
    rows.data[-1] = 1
    with pytest.raises(OverflowError, match="diverge"):
        learner.learn(rows, np.ones(3000), loss="squared")
    assert learner.rounds > 0


@pytest.mark.every_isa
@pytest.mark.parametrize("size", [2, 8, 9, 17, 39])
def test_a_repeat_is_found_between_any_two_places(size):
    for first, second in combinations(range(size), 2):
        indices, learner = np.arange(size)[::-1].copy(), ftrl.FTRL(size)
        indices[second] = indices[first]
        learner.update(np.ones(size), indices=indices)
        assert learner.squared_gradient_sum == size + 2
