"""A portfolio rebalanced daily by exponentiated gradient.

It does about as well as equal weights: this shows the arithmetic, and is no way to trade.
"""

import numpy as np
from river.datasets import SP500Stocks

import ftrl

per_cent = np.array([[v for k, v in day.items() if k != "date"] for day, _ in SP500Stocks()])
relatives = 1 + per_cent / 100

learner = ftrl.FTRL(relatives.shape[1], ftrl.Simplex(), eta=0.05, regularizer=ftrl.Entropy())
learner.learn(relatives, loss="log_wealth")
wealth, equal = np.exp(-learner.cumulative_loss), relatives.mean(axis=1).prod()
print(f"wealth {wealth:.3f}; with equal weights {equal:.3f}")
print(f"regret in log wealth {learner.regret():.3f} <= bound {learner.regret_bound():.3f}")
