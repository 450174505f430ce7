"""Portfolios rebalanced daily, against the best constant one in hindsight.

They do about as well as equal weights: this shows the arithmetic, and is no way to trade.
"""

import numpy as np
import pandas as pd
from river.datasets import SP500Stocks

import ftrl

relatives = 1 + pd.DataFrame([day for day, _ in SP500Stocks()]).select_dtypes(float) / 100
dim, simplex = relatives.shape[1], ftrl.Simplex()

best, least = ftrl.hindsight(relatives, loss="log_wealth", domain=simplex)
held = ", ".join(f"{name} {w:.0%}" for name, w in zip(relatives, best, strict=True) if w > 0.005)
print(f"best constant portfolio: wealth {np.exp(-least):.3f}, with {held}")
print(f"equal weights: wealth {relatives.mean(axis=1).prod():.3f}")

learner = ftrl.FTRL(dim, simplex, eta=0.05, regularizer=ftrl.Entropy())
panel = ftrl.Panel(learner)  # which copies it, untrained
suffered = learner.learn(relatives, loss="log_wealth").losses.sum()
print(f"exponentiated gradient: wealth {np.exp(-suffered):.3f}")
print(f"true regret in log wealth {suffered - least:.3f} <= bound {learner.regret_bound(best):.3f}")

capped = ftrl.FTRL(dim, ftrl.Simplex(upper=0.2), eta=0.05)
suffered = capped.learn(relatives, loss="log_wealth").losses.sum()
least = ftrl.hindsight(relatives, loss="log_wealth", domain=capped.domain)[1]
print(f"no stock above 20%: wealth {np.exp(-suffered):.3f}, against the best {np.exp(-least):.3f}")

# The panel starts afresh in each year of 252 trading days, and so has a rival for each.
years = relatives.index // 252
panel.learn(relatives, loss="log_wealth", keys=years)
for year in panel:
    best, least = ftrl.hindsight(relatives[years == year], loss="log_wealth", domain=simplex)
    regret, bound = panel[year].cumulative_loss - least, panel[year].regret_bound(best)
    print(f"year {year}: true regret {regret:.3f} <= bound {bound:.3f}")
