"""What the slow, obvious references of tests/learners share."""

import numpy as np
import reference_losses

import ftrl

norm = np.linalg.norm


def full(value, dim):
    return np.full(dim, 0.0 if value is None else value, dtype=float)


def center(domain, dim):
    return full(getattr(domain, "center", None), dim)


def limits(domain, dim):
    return full(getattr(domain, "lower", -np.inf), dim), full(getattr(domain, "upper", np.inf), dim)


def onto_simplex(v, total=1.0):
    ordered = np.sort(v)[::-1]
    return np.maximum(v - np.max((np.cumsum(ordered) - total) / np.arange(1, len(v) + 1)), 0)


def cap_of(domain):
    return min(domain.upper or 1, 1) if isinstance(domain, ftrl.Simplex) else 1


def onto_capped(v, cap, total=1.0):
    """The sum of clip(v - level, 0, cap) is linear in the level between its knots."""
    knots = np.sort(np.r_[v, v - cap])[::-1]
    sums = np.clip(v - knots[:, None], 0, cap).sum(axis=1)
    return np.clip(v - np.interp(total, sums, knots), 0, cap)


def fullest_first(dim, cap):
    """A vertex of the capped simplex."""
    return np.clip(1 - cap * np.arange(dim), 0, cap)


def project(domain, x):
    if cap_of(domain) < 1:
        return onto_capped(x, domain.upper)
    kind, m = type(domain).__name__, center(domain, len(x))
    if kind == "Ball":
        return x if norm(x - m) <= domain.radius else m + domain.radius * (x - m) / norm(x - m)
    if kind == "L1Ball":
        inside = norm(x - m, 1) <= domain.radius
        return x if inside else m + np.sign(x - m) * onto_simplex(abs(x - m), domain.radius)
    return onto_simplex(x) if kind == "Simplex" else np.clip(x, *limits(domain, len(x)))


def leader(domain, total, start):
    kind, u = type(domain).__name__, center(domain, len(total))
    if not total.any():
        return project(domain, start)
    if kind == "Ball":
        return u - domain.radius * total / norm(total)
    if kind == "L1Ball":
        face, sign = abs(total) == abs(total).max(), -np.sign(total)
        u[face] += sign[face] * onto_simplex((sign * (start - u))[face], domain.radius)
        return u
    if (cap := cap_of(domain)) < 1:
        for level in np.unique(total):
            u[total == level] = onto_capped(start[total == level], cap, max(1 - u.sum(), 0))
        return u
    if kind == "Simplex":
        u[total == total.min()] = onto_simplex(start[total == total.min()])
        return u
    lower, upper = limits(domain, len(total))
    return np.where(total > 0, lower, np.where(total < 0, upper, project(domain, start)))


def diameter(domain, dim):
    if hasattr(domain, "radius"):
        return 2 * domain.radius
    lower, upper = limits(domain, dim)
    return (
        np.sqrt(2 * cap_of(domain)) if type(domain).__name__ == "Simplex" else norm(upper - lower)
    )


def radius(domain, start):
    """B, or 1 for a single point."""
    kind, a = type(domain).__name__, start - center(domain, len(start))
    if kind == "Ball":
        farthest = (norm(a) + domain.radius) ** 2
    elif kind == "L1Ball":
        farthest = a @ a + 2 * domain.radius * abs(a).max() + domain.radius**2
    elif kind == "Simplex":
        farthest = (
            norm(fullest_first(len(a), cap_of(domain)) - np.sort(a)) ** 2 if len(a) > 1 else 0
        )
    else:
        farthest = np.max([(b - start) ** 2 for b in limits(domain, len(start))], axis=0).sum()
    return np.sqrt(max(farthest - norm(project(domain, start) - start) ** 2, 0)) or 1.0


def epoch(t):
    """The length of the doubling epoch of round t, which is also its first round."""
    return 1 << (t.bit_length() - 1)


def rate(eta, t, squares, size):
    """eta_t under L2, for B = size."""
    kind = type(eta).__name__
    if kind == "Tuned":
        return size / (eta.gradient_bound * np.sqrt(2 * eta.horizon))
    if kind == "Adaptive":
        scale = eta.scale or (size / np.sqrt(2) if np.isfinite(size) else 1)
        return scale / np.sqrt(squares) if squares else np.inf
    if kind == "InverseSqrt":
        return eta.scale / np.sqrt(t)
    if kind == "Doubling":
        return size / (eta.gradient_bound * np.sqrt(epoch(t)))
    if kind == "Rates":
        return eta.values(t) if callable(eta.values) else eta.values[min(t, len(eta.values)) - 1]
    return eta


class Reference:
    """Keeps every gradient and action, and recomputes the rest from them.

    A subclass has `advance(g)`, which returns the next action, and any `regret_bound(u)`.
    """

    def __init__(self, dim, domain, start=None):
        self.dim, self.domain = dim, domain
        self.start = center(domain, dim) if start is None else full(start, dim)
        self.action = self.first = project(domain, self.start)
        self.gradients, self.actions = np.zeros((0, dim)), np.zeros((0, dim))
        self.diameter, self.size = diameter(domain, dim), radius(domain, self.start)

    rounds = property(lambda self: len(self.gradients))
    total = property(lambda self: self.gradients.sum(axis=0))
    losses = property(lambda self: (self.gradients * self.actions).sum(axis=1))

    def length(self, g):
        """The norm that rates and bounds count."""
        is_shifted = isinstance(self.domain, ftrl.Simplex)
        return norm(g - np.mean(g)) * (np.ptp(g) > 0) if is_shifted else norm(g)

    def step(self, g, **hint):
        self.gradients = np.vstack([self.gradients, g])
        self.actions = np.vstack([self.actions, self.action])
        self.action = self.advance(np.asarray(g, dtype=float), **hint)
        return self.action

    def predict(self, row):
        return row @ self.action

    def learn_one(self, row, y, loss, weight):
        """The prediction and the loss."""
        p = self.predict(row)
        value, derivative = reference_losses.loss(loss, p, y)
        self.descend(weight * derivative, row)
        return p, weight * value

    def descend(self, slope, row):
        self.step(slope * row)

    def best_action(self):
        return leader(self.domain, self.total, self.start)

    def regret(self, u):
        return self.losses.sum() - self.total @ u

    def psi(self, u):
        return (norm(u - self.start) ** 2 - norm(self.first - self.start) ** 2) / 2


class Lazy(Reference):
    """L2 FTRL, with hints and doubling; FTL at eta = inf."""

    def __init__(self, dim, domain, eta, start=None):
        super().__init__(dim, domain, start)
        self.eta, self.hint, self.hinted = eta, 0, False
        self.surprise = self.stability = 0.0
        self.booked = self.rate(1)

    def rate(self, t):
        return rate(self.eta, t, self.surprise, self.size)

    @property
    def doubles(self):
        return type(self.eta).__name__ == "Doubling"

    @property
    def epoch_total(self):
        return self.gradients[epoch(self.rounds + 1) - 1 if self.doubles else 0 :].sum(axis=0)

    @property
    def inverse_rate(self):
        """The weight of psi in the bound."""
        if self.doubles:
            return sum(1 / self.rate(2**k) for k in range(max(self.rounds, 1).bit_length()))
        return 1 / self.booked

    def advance(self, g, next_hint=None):
        miss, self.booked = self.length(g - self.hint), self.rate(self.rounds)
        self.surprise += miss**2
        if isinstance(self.eta, ftrl.Adaptive) and np.isinf(self.booked) and not self.hinted:
            self.booked = self.rate(self.rounds)
        if miss:
            self.stability += min(self.booked * miss**2 / 2, self.diameter * miss)
        self.hint = 0 if next_hint is None else next_hint
        self.hinted |= next_hint is not None
        return self.minimise(self.epoch_total + self.hint, self.rate(self.rounds + 1))

    def minimise(self, total, eta):
        if np.isinf(eta):
            return leader(self.domain, total, self.start)
        return project(self.domain, self.start - eta * total)

    def regret_bound(self, u):
        return self.psi(u) * self.inverse_rate + self.stability


def soft(v, threshold):
    return np.sign(v) * np.maximum(abs(v) - threshold, 0)
