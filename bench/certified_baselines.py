"""Fused Numba loops that keep the certificate that ftrl keeps, and nothing more.

Each returns the loss of every round, the regret against the best action in hindsight, and the
bound on it. The settings are those of the bare loops in family_baselines.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from family_baselines import ETA, L1, L2, MU, SCALE, clip, elastic_constants, elastic_entry, inline
from harness import Array
from l2_baselines import TINY, fused

Certified = tuple[Array, float, float]
Loop = Callable[[Array], Certified]
Floats = tuple[float, ...]


def longest(dim: int) -> float:
    """A bound on the norm of every standard normal row."""
    return float(dim**0.5 + 6)


def on_box(per_round: Any, per_entry: Any, charge: Any, conclude: Any) -> Loop:
    """A learner with two numbers a and b for each coordinate, played in a single pass.

    per_round(t) gives the round's constants. per_entry(constants, g, a, b) gives the entry's part
    of the loss and of two more sums p and q, and the next a and b. charge(t, dim, loss, p, q) gives
    the round's terms of the regret and the bound, which conclude(gradients, a, b) completes.
    """
    constants_of, entry, terms_of = inline(per_round), inline(per_entry), inline(charge)

    @fused
    def play(gradients: Array) -> tuple[Array, float, float, Array, Array]:
        rounds, dim = gradients.shape
        a, b, losses = np.zeros(dim), np.zeros(dim), np.empty(rounds)
        regret = bound = 0.0
        for t in range(rounds):
            constants = constants_of(t + 1)
            loss = p = q = 0.0
            for i in range(dim):
                part, of_p, of_q, a[i], b[i] = entry(constants, gradients[t, i], a[i], b[i])
                loss += part
                p += of_p
                q += of_q
            of_regret, of_bound = terms_of(t + 1, dim, loss, p, q)
            losses[t] = loss
            regret += of_regret
            bound += of_bound
        return losses, regret, bound, a, b

    def loop(gradients: Array) -> Certified:
        losses, regret, bound, a, b = play(gradients)
        of_regret, of_bound = conclude(gradients, a, b)
        return losses, regret + of_regret, bound + of_bound

    return loop


@inline
def _stability(squares: float, dim: int) -> float:
    """min(eta |g|^2 / 2, D |g|), with the root taken only if it is needed."""
    return 0.5 * ETA * squares if ETA * ETA * squares <= 16 * dim else 2 * np.sqrt(dim * squares)


def _corner(total: Array, eta: float | Array) -> tuple[float, float]:
    """What the best corner of the box adds to the regret, and its bias |u|^2 / (2 eta)."""
    return np.abs(total).sum(), np.sum((total != 0) / (2 * eta))


def _leader(_: float, g: float, total: float, unused: float) -> Floats:
    return g * (-1.0 if total > 0 else (1.0 if total < 0 else 0.0)), g * g, 0.0, total + g, unused


def _greedy(eta: float, g: float, total: float, x: float) -> Floats:
    return g * x, g * g, 0.0, total + g, clip(x - eta * g)


def _adagrad(scale: float, g: float, total: float, squares: float) -> Floats:
    rate = scale / np.sqrt(squares if squares > 0 else g * g + TINY)
    stability = min(2 * abs(g), 0.5 * rate * (g * g))
    return g * clip(-rate * total), stability, 0.0, total + g, squares + g * g


def _adagrad_end(gradients: Array, total: Array, squares: Array) -> Floats:
    return _corner(total, SCALE / np.sqrt(squares - gradients[-1] ** 2))


def _elastic(constants: Floats, g: float, total: float, unused: float) -> Floats:
    x = elastic_entry(constants, total)
    return g * x, g * g, abs(x) * (L1 + 0.5 * L2 * abs(x)), total + g, unused


def _elastic_end(gradients: Array, total: Array, unused: Array) -> Floats:
    rounds = len(gradients)
    size = np.clip((np.abs(total) - rounds * L1) / (rounds * L2), 0, 1)
    penalty = rounds * size @ (L1 + 0.5 * L2 * size)
    return float(np.abs(total) @ size - penalty), float(size @ size) / (2 * ETA)


@inline
def _move_mean(share: float, x: float, z: float, mean: float) -> Floats:
    """The next mean and action, and how much nearer that action is to the mean than x is.

    The regret is summed from these gains, as in ftrl. The difference of two total losses would be
    cheaper, but cancels when the losses are large.
    """
    mean += (z - mean) * share
    moved = clip(mean)
    return (x - moved) * (x + moved - 2 * mean), mean, moved


def _quadratic(share: float, z: float, mean: float, x: float) -> Floats:
    gain, mean, moved = _move_mean(share, x, z, mean)
    return 0.5 * (x - z) ** 2, gain, 0.0, mean, moved


def _strongly(share: float, g: float, mean: float, x: float) -> Floats:
    gain, mean, moved = _move_mean(share, x, x - g / MU, mean)
    return g * x, gain, g * g, mean, moved


@fused
def _hinted(gradients: Array, hints: Array) -> tuple[Array, float, float, Array]:
    rounds, dim = gradients.shape
    total, hint, losses = np.zeros(dim), np.zeros(dim), np.empty(rounds)
    linear = stability = 0.0
    for t in range(rounds):
        loss = miss = 0.0
        for i in range(dim):
            g = gradients[t, i]
            loss += g * clip(-ETA * (total[i] + hint[i]))
            miss += (g - hint[i]) ** 2
            total[i] += g
            hint[i] = hints[t, i]
        losses[t] = loss
        linear += loss
        stability += _stability(miss, dim)
    return losses, linear, stability, total


def hinted(gradients: Array) -> Certified:
    losses, linear, stability, total = _hinted(gradients, gradients)
    best, bias = _corner(total, ETA)
    return losses, linear + best, stability + bias


@fused
def leader_on_ball(gradients: Array) -> Certified:
    rounds, dim = gradients.shape
    total, losses = np.zeros(dim), np.empty(rounds)
    norm = linear = lengths = 0.0
    for t in range(rounds):
        inner = own = 0.0
        for i in range(dim):
            g = gradients[t, i]
            inner += g * total[i]
            own += g * g
            total[i] += g
        losses[t] = loss = -inner / np.sqrt(norm + TINY)
        norm += 2 * inner + own
        linear += loss
        lengths += np.sqrt(own)
    return losses, linear + np.sqrt(norm), 2 * lengths


@fused
def _greedy_on_ball(gradients: Array) -> tuple[Array, float, float, Array]:
    rounds, dim = gradients.shape
    total, y, losses = np.zeros(dim), np.zeros(dim), np.empty(rounds)
    linear, squares, shrink = 0.0, 0.0, 1.0
    for t in range(rounds):
        loss = own = norm = 0.0
        for i in range(dim):
            g, x = gradients[t, i], shrink * y[i]
            loss += g * x
            own += g * g
            total[i] += g
            y[i] = moved = x - ETA * g
            norm += moved * moved
        shrink = 1 / np.sqrt(norm) if norm > 1 else 1.0
        losses[t] = loss
        linear += loss
        squares += own
    return losses, linear, squares, total


def greedy_on_ball(gradients: Array) -> Certified:
    losses, linear, squares, total = _greedy_on_ball(gradients)
    return losses, linear + float(np.linalg.norm(total)), (1 / ETA + ETA * squares) / 2


@fused
def _bets(gradients: Array, bound: float) -> tuple[Array, float, Array]:
    rounds, dim = gradients.shape
    total, losses, wealth = np.zeros(dim), np.empty(rounds), 1.0
    for t in range(rounds):
        inner = 0.0
        for i in range(dim):
            g = gradients[t, i]
            inner += g * total[i]
            total[i] += g
        losses[t] = loss = -wealth * inner / (bound * (t + 1))
        wealth -= loss / bound
    return losses, wealth, total


def coin_betting(gradients: Array) -> Certified:
    """Against the point of ones, since on the reals there is no best one."""
    rounds, dim = gradients.shape
    bound = longest(dim)
    losses, wealth, total = _bets(gradients, bound)
    reach = np.sqrt(dim * rounds * np.log1p(24 * rounds**2 * dim))
    return losses, bound * (1 - wealth) - total.sum(), bound * (1 + reach)


@fused
def _multiplied(gradients: Array) -> tuple[Array, float, Array]:
    rounds, dim = gradients.shape
    total, weights, losses = np.zeros(dim), np.ones(dim), np.empty(rounds)
    scale, linear = 1 / dim, 0.0
    for t in range(rounds):
        loss = mass = 0.0
        for i in range(dim):
            g, x = gradients[t, i], scale * weights[i]
            loss += g * x
            total[i] += g
            weights[i] = moved = x * np.exp(-ETA * g)
            mass += moved
        scale, losses[t] = 1 / mass, loss
        linear += loss
    return losses, linear, total


def mirror_descent(gradients: Array) -> Certified:
    losses, linear, total = _multiplied(gradients)
    regret = linear - total.min()
    return losses, regret, regret + np.log(np.exp(-ETA * (total - total.min())).sum()) / ETA


CERTIFIED: dict[str, Loop] = {
    "CoinBetting": coin_betting,
    "Mirror descent": mirror_descent,
    "hints": hinted,
    "AdaGrad": on_box(
        lambda t: SCALE,
        _adagrad,
        lambda t, dim, loss, stability, _: (loss, stability),
        _adagrad_end,
    ),
    "ElasticNet": on_box(
        elastic_constants,
        _elastic,
        lambda t, dim, loss, squares, penalty: (loss + penalty, _stability(squares, dim)),
        _elastic_end,
    ),
    "FTL, box": on_box(
        lambda t: 0.0,
        _leader,
        lambda t, dim, loss, squares, _: (loss, 2 * np.sqrt(dim * squares)),
        lambda _, total, unused: _corner(total, np.inf),
    ),
    "FTL, ball": leader_on_ball,
    "OGD, box": on_box(
        lambda t: ETA,
        _greedy,
        lambda t, dim, loss, squares, _: (loss, 0.5 * ETA * squares),
        lambda _, total, x: _corner(total, ETA),
    ),
    "OGD, ball": greedy_on_ball,
    "QuadraticFTL": on_box(
        lambda t: 1 / t,
        _quadratic,
        lambda t, dim, loss, gain, _: (0.5 * t * gain, loss / t),
        lambda *_: (0, 0),
    ),
    "StronglyConvexFTL": on_box(
        lambda t: 1 / t,
        _strongly,
        lambda t, dim, loss, gain, squares: (0.5 * MU * t * gain, 0.5 / MU * squares / t),
        lambda *_: (0, 0),
    ),
}
