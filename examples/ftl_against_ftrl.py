"""On a stream that keeps changing its leader, FTL's regret is linear and FTRL's a square root."""

from matplotlib.figure import Figure

import ftrl

stream, interval = ftrl.adversaries.alternating(200), ftrl.Box(-1, 1)
traces = {
    "FTL": ftrl.FTL(1, interval).run(stream, regret=True),
    "FTRL": ftrl.FTRL(1, interval).run(stream, regret=True),
}
for name, trace in traces.items():
    assert trace.regret is not None
    assert trace.bound is not None
    print(f"{name:<4} regret {trace.regret[-1]:6.1f} <= bound {trace.bound[-1]:6.1f}")

figure = Figure((7, 3.2), layout="constrained")
ax = ftrl.plot.regret(traces, ax=figure.subplots())
ax.set(ylim=(0, 100), xlim=(0, 200), title="Gradients 1/2, -1, 1, -1, ... on [-1, 1]")
figure.savefig("ftl_against_ftrl.png")
