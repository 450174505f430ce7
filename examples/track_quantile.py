"""Track the 5% quantile of a stock's daily return, its value at risk, with the pinball loss."""

import numpy as np
from river.datasets import SP500Stocks

import ftrl

returns = np.array([day["AAPL"] for day, _ in SP500Stocks()])
learner = ftrl.OGD(1, ftrl.Reals(), eta=0.1)  # a constant rate keeps following the stream
trace = learner.learn(np.ones(len(returns)), returns, loss=ftrl.losses.Pinball(0.05))

print(f"the return fell below the forecast on {np.mean(returns < trace.predictions):.1%} of days")
print(f"last forecast {learner.action[0]:.2f}%; over all days {np.quantile(returns, 0.05):.2f}%")
