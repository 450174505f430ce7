"""Slow, obvious NumPy versions of the learners, straight from their definitions."""

import numpy as np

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


def project(domain, x):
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
    if kind == "Simplex":
        u[total == total.min()] = onto_simplex(start[total == total.min()])
        return u
    lower, upper = limits(domain, len(total))
    return np.where(total > 0, lower, np.where(total < 0, upper, project(domain, start)))


def diameter(domain, dim):
    if hasattr(domain, "radius"):
        return 2 * domain.radius
    lower, upper = limits(domain, dim)
    return np.sqrt(2) if type(domain).__name__ == "Simplex" else norm(upper - lower)


def radius(domain, start):
    """B, or 1 for a single point."""
    kind, a = type(domain).__name__, start - center(domain, len(start))
    if kind == "Ball":
        farthest = (norm(a) + domain.radius) ** 2
    elif kind == "L1Ball":
        farthest = a @ a + 2 * domain.radius * abs(a).max() + domain.radius**2
    elif kind == "Simplex":
        farthest = a @ a + 1 - 2 * a.min() if len(a) > 1 else 0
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
    """Keeps every gradient and action, and recomputes the rest from them."""

    def __init__(self, dim, domain, start=None):
        self.dim, self.domain = dim, domain
        self.start = center(domain, dim) if start is None else full(start, dim)
        self.action = self.first = project(domain, self.start)
        self.gradients, self.actions = np.zeros((0, dim)), np.zeros((0, dim))
        self.diameter, self.size = diameter(domain, dim), radius(domain, self.start)

    rounds = property(lambda self: len(self.gradients))
    total = property(lambda self: self.gradients.sum(axis=0))
    losses = property(lambda self: (self.gradients * self.actions).sum(axis=1))

    def step(self, g, **hint):
        self.gradients = np.vstack([self.gradients, g])
        self.actions = np.vstack([self.actions, self.action])
        self.action = self.advance(np.asarray(g, dtype=float), **hint)
        return self.action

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
        miss, self.booked = norm(g - self.hint), self.rate(self.rounds)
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

    def advance(self, g):
        eta = self.booked = self.rate(self.rounds)
        if np.isinf(eta):
            mix = self.total.min() - self.gradients[:-1].sum(axis=0).min()
        else:
            mix = g.min() - np.log(self.action @ np.exp(-eta * (g - g.min()))) / eta
        self.gaps += max(g @ self.action - mix, 0) if np.ptp(g) else 0
        return self.minimise(self.epoch_total, self.rate(self.rounds + 1))

    def best_action(self):
        return self.minimise(self.total, np.inf)

    def regret_bound(self, u):
        return u[u > 0] @ np.log(u[u > 0] / self.prior[u > 0]) * self.inverse_rate + self.gaps


class Mirror(Lazy):
    def __init__(self, dim, domain, eta, mirror):
        super().__init__(dim, domain, eta, mirror.argmin(np.zeros(dim)))
        self.mirror = mirror

    def minimise(self, total, eta):
        return self.mirror.argmin(-eta * total)

    def regret_bound(self, u):
        value, dual = self.mirror.value, self.mirror.dual_norm or norm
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


class Greedy(Reference):
    def __init__(self, dim, domain, eta):
        super().__init__(dim, domain)
        self.eta, self.stability = eta, 0.0

    def advance(self, g):
        size = self.diameter if isinstance(self.eta, ftrl.Adaptive) else self.size
        self.last = rate(self.eta, self.rounds, (self.gradients**2).sum(), size)
        if not g.any():
            return self.action
        self.stability += self.last * (g @ g) / 2
        return project(self.domain, self.action - self.last * g)

    def regret_bound(self, u):
        reach = norm(u - self.first) if isinstance(self.eta, float | ftrl.Tuned) else self.diameter
        return reach**2 / (2 * self.last) + self.stability


class Mean(Reference):
    """QuadraticFTL, or with mu, StronglyConvexFTL."""

    def __init__(self, dim, domain, eta=np.inf, mu=None):
        super().__init__(dim, domain, 0 if np.isfinite(eta) else None)
        self.eta, self.mu = eta, mu

    @property
    def points(self):
        return self.actions - self.gradients / self.mu if self.mu else self.gradients

    @property
    def losses(self):
        return super().losses if self.mu else self.halves(self.actions)

    def halves(self, x):
        return ((x - self.points) ** 2).sum(axis=1) / 2

    def advance(self, g):
        return project(self.domain, self.points.sum(axis=0) / (self.rounds + 1 / self.eta))

    def best_action(self):
        return project(self.domain, self.points.mean(axis=0))

    def regret(self, u):
        return (self.mu or 1) * (self.halves(self.actions) - self.halves(u)).sum()

    def regret_bound(self, u):
        paid = self.halves(self.actions) / (np.arange(1, self.rounds + 1) + 1 / self.eta)
        return (self.mu or 1) * (self.psi(u) / self.eta + paid.sum())


def of(kind, dim, domain=None, eta=np.inf, regularizer=None, mu=None, **others):
    """The reference for kind(dim, ...)."""
    if kind is ftrl.FTRLProximal:
        return Proximal(dim, l1=others["l1"], l2=others["l2"])
    if kind is ftrl.OGD:
        return Greedy(dim, domain, eta)
    if kind in (ftrl.QuadraticFTL, ftrl.StronglyConvexFTL):
        return Mean(dim, domain, eta, mu)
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


class Proximal(Reference):
    def __init__(self, dim, alpha=0.1, beta=1.0, l1=0.0, l2=0.0):
        super().__init__(dim, ftrl.Reals())
        self.alpha, self.beta, self.l1, self.l2 = alpha, beta, l1, l2
        self.z, self.n, self.stability = np.zeros(dim), np.zeros(dim), 0.0

    def advance(self, g):
        sigma = (np.sqrt(self.n + g * g) - np.sqrt(self.n)) / self.alpha
        self.z += g - sigma * self.action
        self.n += g * g
        self.curvature = (self.beta + np.sqrt(self.n)) / self.alpha + self.l2
        self.stability += (sigma * self.action**2 + g * g / self.curvature).sum() / 2
        return -soft(self.z, self.l1) / self.curvature

    def regret_bound(self, u):
        bias = self.l1 * abs(u) + self.curvature * u * u / 2 - u * (self.total - self.z)
        return bias.sum() + self.stability
