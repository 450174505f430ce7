"""Combine five pollsters with no tuning, when one comes and goes and the truth is a week late."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from river.datasets import TrumpApproval

import ftrl

days, targets = zip(*TrumpApproval(), strict=True)
polls, approval = pd.DataFrame(days).drop(columns="ordinal_date"), np.array(targets)
dates = [pd.Timestamp.fromordinal(day["ordinal_date"]) for day in days]

at_once = ftrl.Mixture(polls.columns).learn(polls, approval)
blend, least = ftrl.hindsight(polls, approval, loss="squared", domain=ftrl.Simplex())
print(f"true regret against the best fixed blend: {at_once.losses.sum() - least:.1f}")

patchy = polls.assign(gallup=polls["gallup"].where(polls.index // 100 % 3 != 2))
mix = ftrl.Mixture(polls.columns)
late = mix.learn(patchy, approval, delay=7, actions=True)

for name, regret, bound in zip(polls, mix.regret(), mix.regret_bound(), strict=True):
    error = np.sqrt(np.mean((patchy[name] - approval) ** 2))
    print(f"{name:<16} RMSE {error:.2f}, regret {regret:.0f} <= bound {bound:.0f}")
traces = {"outcomes at once": at_once, "a week late, with gaps": late}
for name, trace in traces.items():
    print(f"mixture, {name}: RMSE {np.sqrt(2 * trace.losses.mean()):.2f}")

figure = Figure((8, 6), layout="constrained")
upper, lower = figure.subplots(2, sharex=True)
ftrl.plot.weights(late, index=dates, ax=upper)
ftrl.plot.losses(traces, index=dates, ax=lower)
figure.savefig("combine_forecasts.png")
