"""L2 FTRL on the box [-1, 1]^d and the unit ball, as a user would write it at their best.

Each gives the loss of every round and the sum of squared gradients. With `adaptive`, `rate` is the
scale c of c / sqrt(S).
"""

from __future__ import annotations

from functools import partial
from typing import Any, TypeVar, cast

import jax
import jax.numpy as jnp
import numba
import numpy as np
from harness import Array

jax.config.update("jax_enable_x64", True)
Function = TypeVar("Function")
TINY = 1e-200


def fused(function: Function, **options: Any) -> Function:
    return cast(Function, numba.njit(fastmath=True, error_model="numpy", **options)(function))


@fused
def _ball(gradients: Array, rate: float, adaptive: bool, total: Array, losses: Array) -> None:
    rounds, dim = gradients.shape
    squares, norm = total[dim], total[dim + 1]
    for t in range(rounds):
        eta = rate / np.sqrt(squares + TINY) if adaptive else rate
        step = min(eta, 1 / np.sqrt(norm + TINY))
        inner = norm = own = 0.0
        for i in range(dim):
            g = gradients[t, i]
            inner += g * total[i]
            own += g * g
            total[i] += g
            norm += total[i] * total[i]
        losses[t] = -step * inner
        squares += own
    total[dim], total[dim + 1] = squares, norm


@fused
def _box(gradients: Array, rate: float, adaptive: bool, total: Array, losses: Array) -> None:
    rounds, dim = gradients.shape
    squares = total[dim]
    for t in range(rounds):
        eta = rate / np.sqrt(squares + TINY) if adaptive else rate
        loss = own = 0.0
        for i in range(dim):
            g = gradients[t, i]
            loss += g * min(max(-eta * total[i], -1.0), 1.0)
            own += g * g
            total[i] += g
        losses[t] = loss
        squares += own
    total[dim] = squares


class NumbaLearner:
    """`state` has G, S and |G|^2. It starts a cache line, as ftrl's does."""

    def __init__(self, dim: int, ball: bool, rate: float, adaptive: bool) -> None:
        room = np.zeros(dim + 10)
        self.state = room[-room.ctypes.data % 64 // 8 :][: dim + 2]
        self.loop, self.rate, self.adaptive = _ball if ball else _box, rate, adaptive

    def play(self, gradients: Array, times: int = 1) -> tuple[Array, float]:
        loop, rate, adaptive, state = self.loop, self.rate, self.adaptive, self.state
        rounds, empty = len(gradients), np.empty
        for _ in range(times):
            losses = empty(rounds)
            loop(gradients, rate, adaptive, state, losses)
        return losses, state[-2]


def numpy_run(gradients: Array, ball: bool, rate: float, adaptive: bool) -> tuple[Array, float]:
    sums = np.cumsum(gradients[:-1], axis=0)
    own = np.einsum("ij,ij->i", gradients, gradients)
    eta = rate / np.sqrt(np.cumsum(own[:-1])) if adaptive else np.array([rate])
    losses = np.zeros(len(gradients))
    if ball:
        step = np.minimum(eta, 1 / np.sqrt(np.einsum("ij,ij->i", sums, sums)))
        losses[1:] = -step * np.einsum("ij,ij->i", sums, gradients[1:])
    else:
        sums *= -eta[:, None]
        np.einsum("ij,ij->i", np.clip(sums, -1, 1, out=sums), gradients[1:], out=losses[1:])
    return losses, float(own.sum())


def _scan(gradients: Any, ball: bool, rate: float, adaptive: bool) -> Any:
    def one_round(state: Any, g: Any) -> Any:
        total, squares = state
        eta = rate / jnp.sqrt(squares + TINY) if adaptive else rate
        if ball:
            loss = -jnp.minimum(eta, 1 / jnp.sqrt(total @ total + TINY)) * (g @ total)
        else:
            loss = g @ jnp.clip(-eta * total, -1, 1)
        return (total + g, squares + g @ g), loss

    (_, squares), losses = jax.lax.scan(one_round, (jnp.zeros(gradients.shape[1]), 0.0), gradients)
    return losses, squares


def jax_scan(gradients: Array, ball: bool, rate: float, adaptive: bool) -> Any:
    """A call with the data already on the device and the scan already compiled."""
    on_device = jax.block_until_ready(jnp.asarray(gradients))
    scan = partial(_scan, ball=ball, rate=rate, adaptive=adaptive)
    compiled = jax.jit(scan).lower(on_device).compile()
    return lambda: jax.block_until_ready(compiled(on_device))


class NumpyBall:
    """Round by round, with the bookkeeping that regret needs."""

    def __init__(self, dim: int, eta: float) -> None:
        self.eta, self.total, self.action = eta, np.zeros(dim), np.zeros(dim)
        self.loss = self.squares = 0.0

    def step(self, g: Array) -> Array:
        self.loss += float(g @ self.action)
        self.squares += float(g @ g)
        self.total += g
        self.action = self.next_action()
        return self.action

    def next_action(self) -> Array:
        step: float = min(self.eta, float(self.total @ self.total) ** -0.5)
        return -step * self.total


class NumpyBox(NumpyBall):
    def next_action(self) -> Array:
        return np.minimum(np.maximum(-self.eta * self.total, -1.0), 1.0)
