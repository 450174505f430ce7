"""Combine five pollsters with no tuning: AdaHedge weights on the simplex."""

import numpy as np
from river.datasets import TrumpApproval

import ftrl

days, targets = zip(*TrumpApproval(), strict=True)
pollsters = [name for name in days[0] if name != "ordinal_date"]
polls, approval = np.array([[day[name] for name in pollsters] for day in days]), np.array(targets)

learner = ftrl.FTRL(len(pollsters), ftrl.Simplex(), regularizer=ftrl.Entropy())
trace = learner.learn(polls, approval, loss="absolute")

for name, column, weight in zip(pollsters, polls.T, learner.action, strict=True):
    print(f"{name:<16} mean error {np.abs(column - approval).mean():.3f}, last weight {weight:.2f}")
print(f"{'combined':<16} mean error {trace.losses.mean():.3f}")
print(f"regret {learner.regret():.1f} <= bound {learner.regret_bound():.1f}")
