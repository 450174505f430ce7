"""Mixtures and the quantile tracker, a round at a time, as docs/algorithms.md states them."""

import numpy as np
from reference_losses import loss as evaluate
from scipy.special import logsumexp

import ftrl


def divide(top, bottom):
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)


class Rule:
    """A rule with one set of weights. A ticket is the forecast that it made."""

    def admit(self, forecasts, c):
        """The confidences that it goes by."""
        return c

    def issue(self, forecasts, c):
        w = c * self.weights(c)
        x = (w if w.any() else c) / (w if w.any() else c).sum()
        heaviest = forecasts[x.argmax()]
        return x, heaviest + x @ (forecasts - heaviest), None

    def resolve(self, forecasts, c, p, _, loss, y):
        self.update(c * evaluate(loss, p, y)[1] * (p - forecasts))


class MLPoly(Rule):
    def __init__(self, dim, memory=1.0, least=-np.inf):
        self.R, self.V = np.zeros((2, dim))
        self.B, self.P, self.memory, self.least = 0.0, 0.0, memory, least

    def weights(self, c):
        return divide(np.maximum(self.R, 0), self.B + self.V)

    def update(self, r):
        if not r.any():
            return
        R, V, B = self.memory * self.R, self.memory**2 * self.V, self.memory**2 * self.B
        self.R, self.V, self.B = np.maximum(R + r, self.least), V + r**2, max(B, *r**2)
        first = np.sum(r * (r + 2 * np.maximum(R, 0)) / (B + V)) if B > 0 else np.inf
        self.P += min(first, divide(r**2, r**2 + (self.B - B)).sum())

    def bound(self):
        return np.sqrt((self.B + self.V) * max(self.P, 0))


class BOA(Rule):
    def __init__(self, dim):
        self.R, self.V, self.E = np.zeros((3, dim))

    @property
    def eta(self):
        return divide(np.ones(len(self.V)), np.sqrt(2.2 * self.V))

    def weights(self, c):
        w, tried = np.ones(len(c)), (self.V > 0) & (c > 0)
        if tried.any():
            logs = np.log(self.eta[tried]) + (self.eta * (self.R - self.E))[tried]
            w[tried] = tried.sum() * np.exp(logs - logsumexp(logs))
        return w

    def update(self, r):
        self.R, self.V = self.R + r, self.V + r**2
        self.E = self.E + self.eta * r**2

    def bound(self):
        return self.E + np.sqrt(2.2 * self.V) * logsumexp(self.eta * (self.R - self.E))


class FixedShare(Rule):
    def __init__(self, dim, eta, share):
        self.w, self.eta, self.share, self.gaps, self.T = np.full(dim, 1 / dim), eta, share, 0, 0

    def weights(self, c):
        return self.w

    def update(self, r):
        moved = self.w * np.exp(self.eta * r)
        self.w = self.share / len(r) + (1 - self.share) * moved / moved.sum()
        self.gaps, self.T = self.gaps + np.log(moved.sum()) / self.eta, self.T + 1

    def bound(self):
        d = len(self.w)
        cost = np.log(d) - max(self.T - 1, 0) * np.log(1 - self.share + self.share / d)
        return np.full(d, self.gaps + cost / self.eta)


def upper_median(values):
    return np.sort(values)[len(values) // 2]


class Guard:
    def __init__(self):
        self.usual = self.error = self.last = 0
        self.widest = self.borne_out = None

    def admit(self, forecasts, c):
        if self.borne_out is not None and len(right := forecasts[(c > 0) & self.borne_out]):
            c = c * (np.abs(forecasts - upper_median(right)) <= 10 * max(self.usual, np.ptp(right)))
        awake = forecasts[c > 0]
        centre = upper_median(awake)
        scatter = upper_median(np.abs(awake - centre))
        if len(awake) < 3 or (self.widest is None and scatter == 0):
            return c
        most = 1000 * scatter if self.widest is None else 10 * max(self.widest, 10 * scatter)
        return c * (np.abs(forecasts - centre) <= most)

    def trust(self, offered, kept, p, y):
        """By the forecasts alone, and with the outcome."""
        held, error, spread = np.clip(y, offered.min(), offered.max()), abs(y - p), np.ptp(kept)
        if 0 < np.ptp(offered) <= 4 * self.usual and abs(y - held) <= 4 * self.error:
            self.usual = max(0.99 * self.usual, error, spread)
            self.error = max(0.99 * self.error, error)
            self.widest, self.last = max(self.widest, spread), held
            return 1, 1
        last = p if self.widest is None else self.last
        self.last = min(held, y, key=lambda value: abs(value - last))
        foreseen, self.widest = min(abs(held - p), abs(self.last - last)), self.widest or 0
        if np.ptp(offered) == 0:
            return 1, 1
        usual = max(self.usual or spread, foreseen if spread == np.ptp(offered) else 0)
        in_round = in_forecasts = (4 * usual / spread) ** 2 if spread > 4 * usual else 1
        most = max(4 * self.error, spread / 100 if self.usual else spread)
        if (beyond := max(abs(y - held), error - spread)) > most:
            in_round = min(in_forecasts, (most / beyond) ** 2)
        self.error = max(
            0.99 * self.error, min(in_forecasts * min(error, abs(y - held) + spread), 10 * most)
        )
        usual *= 1.2 if in_forecasts < 1 else 1
        self.usual = usual if in_round < 1 else max(0.99 * usual, error, spread)
        self.widest = max(self.widest, min(spread, 4 * usual), foreseen)
        return in_forecasts, in_round

    def settle(self, offered, forecasts, y):
        is_disputed = np.ptp(offered) > 10 * self.usual
        self.borne_out = np.abs(forecasts - y) <= 10 * self.usual if is_disputed else None


class Default:
    def __init__(self, dim):
        self.members = [
            MLPoly(dim),
            MLPoly(dim, least=0),
            *(MLPoly(dim, m) for m in (0.99, 0.9, 0.5)),
        ]
        self.top, self.guard = MLPoly(5), Guard()
        self.excess, self.losses, self.rounds = np.zeros((3, dim))
        self.lead = self.lead_squares = self.own_loss = self.own_rounds = self.used = self.unit = (
            0.0
        )

    def admit(self, forecasts, c):
        self.offered = forecasts[c > 0]
        return self.guard.admit(forecasts, c)

    def issue(self, forecasts, c):
        weights, theirs, _ = map(
            np.array, zip(*(m.issue(forecasts, c) for m in self.members), strict=True)
        )
        rounding = 1e-14 * np.linalg.norm(forecasts[c > 0])
        if self.top.B == 0 and np.ptp(theirs) < rounding:
            theirs[:] = theirs[0]
        shares, ensemble, _ = self.top.issue(theirs, np.ones(5))
        unit = (self.own_loss + 1e-300) / max(self.own_rounds, 1)
        w = c * (((self.rounds + 0.5) * unit / (self.losses + unit)) ** 3 + 1e-150)
        simple = w @ forecasts / w.sum()
        if np.ptp(forecasts[c > 0]) == 0 or (
            self.lead_squares == 0 and abs(simple - ensemble) < rounding
        ):
            simple = ensemble
        share = np.clip(0.4 + 0.3 * self.lead / np.sqrt(self.lead_squares or 1), 0, 1)
        return (
            share * shares @ weights + (1 - share) * w / w.sum(),
            ensemble + (1 - share) * (simple - ensemble),
            (theirs, ensemble, simple, self.offered, self.used),
        )

    def resolve(self, forecasts, c, p, ticket, loss, y):
        theirs, ensemble, simple, offered, used = ticket
        value, slope = evaluate(loss, p, y)
        scaled = p - slope / (np.exp(p) + 1) if loss == "poisson" else y
        in_forecasts, in_round = self.guard.trust(offered, forecasts[c > 0], p, scaled)
        trust = in_forecasts if loss in ("absolute", "pinball") else in_round
        for member, its in zip(self.members, theirs, strict=True):
            member.update(trust * c * evaluate(loss, its, y)[1] * (its - forecasts))
        self.top.update(trust * evaluate(loss, ensemble, y)[1] * (ensemble - theirs))
        first, first_slope = evaluate(loss, theirs[0], y)
        self.excess += c * (value - first + (1 - trust) * first_slope * (theirs[0] - forecasts))
        self.guard.settle(offered, forecasts, np.log(y + 0.5) if loss == "poisson" else y)
        lag, self.used = self.used - used, self.used + 1
        if np.ptp(forecasts[c > 0]) > 0:
            self.unit = max(min(0.99 * self.unit, self.guard.usual), np.ptp(forecasts[c > 0]))
            gain = trust * slope * (simple - ensemble) / self.unit
            gain /= max(self.guard.usual, abs(slope)) if loss == "squared" else 1
            self.lead += gain
            self.lead_squares += (1 + lag / 2) * gain**2
            least = y - y * np.log(y) if loss == "poisson" else 0
            each = np.array([evaluate(loss, f, y)[0] for f in forecasts])
            self.losses += in_round**2 * c * (each - least)
            self.rounds += in_round * c
            self.own_loss += in_round**2 * (value - least)
            self.own_rounds += in_round

    def bound(self):
        return self.members[0].bound() + self.excess


def backtest(rule, loss, forecasts, y, awake=None, delay=0):
    """The Trace of a Mixture's `learn`, with everything asked for. `loss` is a name."""
    count, dim = forecasts.shape
    arguments = () if rule is None else rule._spec[1:]
    state = (Default if rule is None else globals()[type(rule).__name__])(dim, *arguments)
    confidences = np.where(np.isnan(forecasts), 0.0, 1 if awake is None else awake)
    forecasts, due = np.nan_to_num(forecasts), np.arange(count) + delay
    losses, predictions = np.full((2, count), np.nan)
    actions, regrets, bounds = np.zeros((3, count, dim))
    tickets, regret = {}, np.zeros(dim)
    for t in range(count):
        if confidences[t].any():
            confidences[t] = state.admit(forecasts[t], confidences[t])
            actions[t], predictions[t], tickets[t] = state.issue(forecasts[t], confidences[t])
            losses[t] = y[t] if np.isnan(y[t]) else evaluate(loss, predictions[t], y[t])[0]
        for s in [s for s in tickets if due[s] == t and not np.isnan(y[s])]:
            row = forecasts[s], confidences[s], predictions[s], tickets.pop(s)
            state.resolve(*row, loss, y[s])
            regret += confidences[s] * (
                losses[s] - [evaluate(loss, f, y[s])[0] for f in forecasts[s]]
            )
        regrets[t], bounds[t] = regret, state.bound()
    return ftrl.Trace(losses, predictions, actions, regrets, bounds)


class Ruler:
    """The level and the spread of a tracker with no eta."""

    def __init__(self):
        self.level = self.spread = self.peak = self.record = 0.0

    def follow(self, score, before, rate):
        if before == 0:
            self.level = score
            return
        most = np.inf if before == 1 else max(6 * self.spread, self.peak)
        gap = np.clip(score - self.level, -most, most)
        credible = max(10 * most, self.record) if self.record > 0 else np.inf
        self.peak = max(min(abs(score - self.level), credible), (1 - rate) * self.peak)
        self.record = max(self.record, abs(gap))
        self.level += max(rate, 1 / (before + 1)) * gap
        self.spread += max(rate, 1 / before) * (abs(gap) - self.spread)


def thresholds(scores, quantile, eta, start, delay=0):
    """One for each score, and the next."""
    lead, due = np.log(quantile / (1 - quantile)) / np.log(4), np.arange(len(scores)) + delay
    played, aimed, used_before, used, ruler, shortfall, lag = [], [], [], [], Ruler(), 0.0, 0
    for t in range(len(scores) + 1):
        if eta or not used:
            aimed.append(start + (eta or 0) * shortfall)
        else:
            slack = min(0.005 * len(used), lag)
            steering = shortfall - lag / (4 + lag) * np.clip(shortfall, -slack, slack)
            aimed.append(ruler.level + ruler.spread * (lead + 0.3 * steering))
        played.append(max(aimed[t], 0) if min(used, default=0) > 0 else aimed[t])
        used_before.append(len(used))
        for s in np.flatnonzero((due == t) & ~np.isnan(scores) & (t < len(scores))):
            shortfall += quantile - (scores[s] <= aimed[s])
            lag = len(used) - used_before[s]
            rate = min(0.03, quantile, 1 - quantile) * 4 / (4 + lag)
            used.append(scores[s])
            if len(used) > 5:
                ruler.follow(scores[s], len(used) - 1, rate)
                continue
            ruler, gaps = Ruler(), np.abs(used - upper_median(used))
            for before, score in enumerate(
                np.array(used)[gaps <= 20 * (upper_median(gaps) or abs(upper_median(used)))]
            ):
                ruler.follow(score, before, rate)
    return np.array(played)
