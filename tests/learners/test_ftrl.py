"""The class FTRL, with a reference for each regulariser."""

import numpy as np
from entries import CERTIFIED, GRADIENT_SUMS, PREDICTOR, Entry, is_bounded
from reference import Lazy, Reference, epoch, full, limits, norm, project, soft
from scipy.special import logsumexp

import ftrl

ADAPTIVE = ftrl.Adaptive()


class Elastic(Lazy):
    def __init__(self, dim, domain, eta, net):
        super().__init__(dim, domain, eta)
        self.l1, self.l2 = net.l1_per_round, net.l2_per_round

    def phi(self, x):
        return self.l1 * norm(x, 1) + self.l2 * (x @ x) / 2

    def minimise(self, total, eta):
        if np.isinf(eta):
            return self.first
        t = self.rounds
        return project(self.domain, soft(-total, t * self.l1) / (1 / eta + t * self.l2))

    def best_action(self):
        return project(self.domain, soft(-self.total / self.rounds, self.l1) / self.l2)

    def regret(self, u):
        return super().regret(u) + sum(map(self.phi, self.actions)) - self.rounds * self.phi(u)

    def regret_bound(self, u):
        return super().regret_bound(u) + self.phi(self.first)


class Hedge(Lazy):
    def __init__(self, dim, eta, prior):
        self.gaps = 0.0
        super().__init__(dim, ftrl.Simplex(), eta)
        prior = full(1.0 if prior is None else prior, dim)
        self.action = self.prior = prior / prior.sum()

    def rate(self, t):
        log_dim, eta = np.log(max(self.dim, 2)), self.eta
        if isinstance(eta, ftrl.Adaptive):
            return (eta.scale or 1) * log_dim / self.gaps if self.gaps else np.inf
        if isinstance(eta, ftrl.Tuned | ftrl.Doubling):
            return np.sqrt(8 * log_dim / getattr(eta, "horizon", epoch(t))) / eta.gradient_bound
        return super().rate(t)

    def minimise(self, total, eta):
        behind = total - total.min()
        weights = self.prior * (behind == 0 if np.isinf(eta) else np.exp(-eta * behind))
        return weights / weights.sum()

    def gap(self, g, eta, before):
        if np.isinf(eta):
            mix = (before + g).min() - before.min()
        else:
            mix = g.min() - np.log(self.action @ np.exp(-eta * (g - g.min()))) / eta
        return max(g @ self.action - mix, 0) if np.ptp(g) else 0

    def advance(self, g, next_hint=None):
        eta = self.booked = self.rate(self.rounds)
        self.hinted |= next_hint is not None
        if self.hinted:
            self.gaps += eta * np.ptp(g - self.hint) ** 2 / 8
        else:
            self.gaps += self.gap(g, eta, self.gradients[:-1].sum(axis=0))
        self.hint = 0 if next_hint is None else next_hint
        return self.minimise(self.epoch_total + self.hint, self.rate(self.rounds + 1))

    def best_action(self):
        return self.minimise(self.total, np.inf)

    def regret_bound(self, u):
        return u[u > 0] @ np.log(u[u > 0] / self.prior[u > 0]) * self.inverse_rate + self.gaps


class Discounted:
    """Multiplies the sums by gamma after each round, as the definition says."""

    def __init__(self, gamma, *arguments):
        super().__init__(*arguments)
        self.gamma = gamma

    fade = property(lambda self: self.gamma ** np.arange(self.rounds, 0, -1))
    total = property(lambda self: self.fade @ self.gradients)

    def regret(self, u):
        return self.fade @ self.losses - self.total @ u


class DiscountedL2(Discounted, Lazy):
    def advance(self, g):
        faded = self.booked
        super().advance(g)
        self.booked = (self.booked if g.any() else faded) / self.gamma
        self.stability *= self.gamma
        self.surprise *= self.gamma**2
        return self.minimise(self.total, self.rate(1))


class DiscountedHedge(Discounted, Hedge):
    def advance(self, g):
        eta, before = self.rate(1), self.fade[1:] @ self.gradients[:-1]
        if np.isinf(eta):
            gap = self.gap(g, eta, before)
        else:  # in logarithms, since a faded rate lets weights underflow
            lag, prior = before - before.min(), self.prior
            rise = logsumexp(-eta * lag, b=prior) - logsumexp(-eta * (lag + g), b=prior)
            gap = max(g @ self.action - rise / eta, 0)
        self.gaps = self.gamma * (self.gaps + gap)
        self.booked = eta / self.gamma
        return self.minimise(self.total, self.rate(1))


class Mirror(Lazy):
    def __init__(self, dim, domain, eta, mirror):
        super().__init__(dim, domain, eta, mirror.argmin(np.zeros(dim)))
        self.mirror = mirror

    def minimise(self, total, eta):
        return self.mirror.argmin(-eta * total)

    def regret_bound(self, u):
        value, dual = self.mirror.value, self.mirror.dual_norm or self.length
        paid = sum(self.rate(t) * dual(g) ** 2 for t, g in enumerate(self.gradients, 1))
        return (value(u) - value(self.first)) / self.booked + paid / (
            2 * self.mirror.strong_convexity
        )


class AdaGradBox(Reference):
    """One SOLO learner for each coordinate."""

    def __init__(self, dim, domain, scale, start):
        super().__init__(dim, domain, start)
        sides = zip(*limits(domain, dim), self.start, strict=True)
        self.parts = [Lazy(1, ftrl.Box(a, b), ftrl.Adaptive(scale), x0) for a, b, x0 in sides]

    def advance(self, g):
        return np.concatenate([part.step([v]) for part, v in zip(self.parts, g, strict=True)])

    def regret_bound(self, u):
        return sum(part.regret_bound(np.array([v])) for part, v in zip(self.parts, u, strict=True))


class AdaGradBall(Reference):
    def __init__(self, dim, domain, scale):
        super().__init__(dim, domain)
        self.scale, self.stability = scale or domain.radius / np.sqrt(2), 0.0

    def weights(self, rounds):
        return norm(self.gradients[:rounds], axis=0) / self.scale

    def advance(self, g):
        with np.errstate(divide="ignore"):
            quadratic = (g[g != 0] ** 2 / self.weights(self.rounds - 1)[g != 0]).sum() / 2
        self.stability += min(quadratic, self.diameter * norm(g))
        total, weights = self.total, self.weights(self.rounds)
        weights[total == 0] = 1
        low, high = 0, norm(total) / self.domain.radius
        for _ in range(70):
            nu = (low + high) / 2
            low, high = (
                (nu, high) if norm(total / (weights + nu)) > self.domain.radius else (low, nu)
            )
        return self.start - total / (weights + high)

    def regret_bound(self, u):
        return self.weights(self.rounds - 1) @ (u - self.start) ** 2 / 2 + self.stability


def reference_of(dim, domain, eta=ADAPTIVE, regularizer=None, average=False, discount=1):
    if discount < 1 and isinstance(regularizer, ftrl.Entropy):
        return DiscountedHedge(discount, dim, eta, regularizer.prior)
    if discount < 1:
        return DiscountedL2(discount, dim, domain, eta, getattr(regularizer, "center", None))
    if isinstance(regularizer, ftrl.ElasticNet):
        return Elastic(dim, domain, eta, regularizer)
    if isinstance(regularizer, ftrl.Entropy):
        return Hedge(dim, eta, regularizer.prior)
    if isinstance(regularizer, ftrl.MirrorMap):
        return Mirror(dim, domain, eta, regularizer)
    start = getattr(regularizer, "center", None)
    if isinstance(eta, ftrl.AdaGrad) and isinstance(domain, ftrl.Ball):
        return AdaGradBall(dim, domain, eta.scale)
    if isinstance(eta, ftrl.AdaGrad):
        return AdaGradBox(dim, domain, eta.scale, start)
    return Lazy(dim, domain, eta, start)


def exists(domain, eta="adaptive", regularizer="l2"):
    """The table of combinations, written out independently of the library."""
    separable = domain in ("reals", "box", "vector_box", "orthant")
    preset = eta in ("constant", "sqrt", "table", "function")
    adaptive = eta in ("adaptive", "scaled")
    if regularizer in ("l2", "centred"):
        if "adagrad" in eta:
            return separable or ("ball" in domain and regularizer == "l2")
        return preset or adaptive or is_bounded(domain)
    if regularizer in ("entropy", "prior"):
        return domain == "simplex" and "adagrad" not in eta
    return preset if "mirror" in regularizer else separable and (preset or adaptive)


def exists_with_discount(domain, eta, regularizer):
    return (
        exists(domain, eta, regularizer)
        and eta in ("constant", "tuned", "adaptive", "scaled")
        and regularizer in ("l2", "centred", "entropy", "prior")
    )


PARTS = ("domain", "eta", "regularizer")
MEMBERS = CERTIFIED | GRADIENT_SUMS | PREDICTOR | {"eta", "average_action"}
ENTRIES = [
    Entry(ftrl.FTRL, MEMBERS, reference_of, PARTS, exists=exists),
    Entry(
        ftrl.FTRL,
        MEMBERS,
        reference_of,
        PARTS,
        {"discount": {"discount": 0.8}},
        exists_with_discount,
    ),
    Entry(ftrl.FTRL, MEMBERS, reference_of, ("domain",), {"average": {"average": True}}),
]
