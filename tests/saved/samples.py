"""The saved samples of each format version. Old folders are never rewritten.

For a new version, add its learners to LEARNERS, and run `python tests/saved/samples.py vN`. If a
pickle holds arrays, do so under the oldest supported NumPy, which cannot read those of later ones.
The `.numpy2.pickle` files are such samples as written under NumPy 2.

NormalizedFTRL under pinball, river's third label and the default mixing rule are not learned as in
version 2. For the samples that would go on so, v2/unchanged.json has what that release gave under
the squared loss, or showed before it learned again.
"""

import json
import operator
import pickle
import sys
from functools import partial
from pathlib import Path

import numpy as np

import ftrl

ROWS = (np.arange(30).reshape(10, 3) * 7 % 11 - 4) / 4
LABELS = np.arange(10) % 3 == 0


def version_1():
    box, ball, simplex = ftrl.Box([-1, 0, 0.5], 2), ftrl.Ball(0.8, [0, 1, 0]), ftrl.Simplex()
    mirror = ftrl.MirrorMap(ball.project, partial(np.dot, [0.0, 0.0, 0.0]))
    return {
        "ftrl": ftrl.FTRL(3, ball, eta=ftrl.Adaptive(0.4)),
        "hinted": ftrl.FTRL(3, box, eta=ftrl.InverseSqrt(0.5), regularizer=ftrl.L2(3)),
        "doubling": ftrl.FTRL(3, ftrl.L1Ball(2), eta=ftrl.Doubling(3), average=True),
        "adagrad": ftrl.FTRL(3, box, eta=ftrl.AdaGrad()),
        "adagrad_ball": ftrl.FTRL(3, ball, eta=ftrl.AdaGrad(2)),
        "elastic": ftrl.FTRL(3, eta=ftrl.Rates([1, 0.5]), regularizer=ftrl.ElasticNet(0.1, 0.2)),
        "hedge": ftrl.FTRL(3, simplex, regularizer=ftrl.Entropy([1, 2, 3])),
        "ftl": ftrl.FTL(3, ball),
        "ogd": ftrl.OGD(3, box, eta=ftrl.Tuned(20, 2)),
        "strongly_convex": ftrl.StronglyConvexFTL(3, ball, mu=2),
        "quadratic": ftrl.QuadraticFTL(3, simplex, eta=3),
        "proximal": ftrl.FTRLProximal(3, alpha=0.5, beta=2, l1=0.1, l2=0.2, fit_intercept=True),
        "tracked": ftrl.FTRLProximal(3, track_regret=True),
        "callables": ftrl.FTRL(3, ball, eta=ftrl.Rates(partial(np.divide, 1)), regularizer=mirror),
    }


def version_2():
    return {
        "normalized": ftrl.NormalizedFTRL(3),
        "normalized_tracked": ftrl.NormalizedFTRL(
            3, alpha=2, fit_intercept=True, rate_decay=0.9, track_regret=True
        ),
        "proximal_decay": ftrl.FTRLProximal(3, rate_decay=0.5, fit_intercept=True),
        "proximal_vector": ftrl.FTRLProximal(3, l1=0.1, start=[1, 0, -2], track_regret=True),
        "proximal_pair": ftrl.FTRLProximal(
            3, rate_decay=0.9, start=([2], [0.5]), track_regret=True
        ),
        "capped": ftrl.FTL(3, ftrl.Simplex(0.4), start=[1, 0, 0]),
        "ogd_start": ftrl.OGD(3, ftrl.Ball(), start=0.5),
        "discounted": ftrl.FTRL(3, ftrl.Ball(), discount=0.5),
        "discounted_fast": ftrl.FTRL(3, ftrl.Ball(), discount=1e-7),
        "discounted_hedge": ftrl.FTRL(
            3, ftrl.Simplex(), eta=0.5, regularizer=ftrl.Entropy(), discount=0.9
        ),
        "hinted": ftrl.FTRL(3, ftrl.Simplex(), eta=0.5, regularizer=ftrl.Entropy()),
        "ridge": ftrl.OnlineRidge(3),
        "ridge_options": ftrl.OnlineRidge(3, l2=2, discount=0.9, vaw=True, fit_intercept=True),
    }


def version_3():
    callables = ftrl.FTRL(3, eta=ftrl.Rates(partial(operator.truediv, 1)))
    source = ftrl.OnlineRidge(3, fit_intercept=True)
    source.learn(ROWS, LABELS)
    warm = ftrl.FTRLProximal(3, fit_intercept=True, start=source)
    return (
        version_1()
        | version_2()
        | {
            "callables": callables,
            "proximal_model": warm,
            "coin_betting": ftrl.CoinBetting(3, gradient_bound=4, wealth=2, center=[1, 0, -1]),
            "mirror_descent": ftrl.OGD(3, ftrl.Simplex(), regularizer=ftrl.Entropy([1, 2, 3])),
        }
    )


LEARNERS = {"v1": version_1, "v2": version_2, "v3": version_3}


def loss_for(learner, wanted):
    return "squared" if isinstance(learner, ftrl.OnlineRidge) else wanted


def play(learner, rows, hints=None, loss=None):
    if hasattr(learner, "run"):
        return learner.run(ROWS[rows], next_hints=hints)
    return learner.learn(
        ROWS[rows], 10 * ROWS[rows, 0], loss=loss_for(learner, loss or ftrl.losses.Pinball(0.7))
    )


def go_on(learner, loss=None):
    """What a learner shows after the last rows."""
    losses = play(learner, slice(5, 10), loss=loss).losses
    seen = [learner.rounds, learner.cumulative_loss, *losses, *learner.action]
    settings = learner.settings
    if settings.get("track_regret", True):
        seen += [learner.regret(learner.action), learner.regret_bound(learner.action)]
    if settings.get("fit_intercept"):
        loss = "hinge" if hasattr(learner, "run") else loss_for(learner, "logistic")
        seen += [learner.learn_one(ROWS[0], 1, loss=loss), learner.intercept]
    return [*seen, *learner.average_action()] if settings.get("average") else seen


def write(folder):
    folder.mkdir()
    expected = {}
    for name, learner in LEARNERS[folder.name]().items():
        play(learner, slice(4), ROWS[1:5] if name == "hinted" else None)
        if hasattr(learner, "learn"):
            learner.learn_one([1, 2], 1, loss=loss_for(learner, "logistic"), indices=[2, 0])
        if name == "hinted":
            learner.step(ROWS[0], next_hint=ROWS[1])
        if name != "callables":
            learner.save(folder / f"{name}.ftrl")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(learner, protocol=4))
        expected[name] = go_on(learner)
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    if folder.name != "v1":
        return
    others = {
        "exact": ftrl.ExactFTRL(3, ftrl.Ball(), eta=0.5),
        "classifier": ftrl.sklearn.FTRLClassifier().fit(ROWS, LABELS),
        "regressor": ftrl.sklearn.FTRLRegressor(loss=ftrl.losses.Huber(1)).fit(ROWS, LABELS),
        "trace": ftrl.FTRL(3).run(ROWS, actions=True),
    }
    (folder / "others.pickle").write_bytes(pickle.dumps(others, protocol=4))


if __name__ == "__main__":
    write(Path(__file__).with_name(sys.argv[1]))
