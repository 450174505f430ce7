"""Score a Dask DataFrame with a snapshot, which is small and goes to the workers by pickle."""

from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

import ftrl


def score(part: pd.DataFrame, snapshot: Any) -> pd.Series:
    return pd.Series(snapshot.predict(part), index=part.index, name="estimate")


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    homes = pd.DataFrame(
        {"town": rng.choice(["Ely", "Rye", "Wells"], 60_000), "area": rng.uniform(30, 200, 60_000)}
    )
    prices = homes["area"] * homes["town"].map({"Ely": 3000, "Rye": 5000, "Wells": 4000})
    model = ftrl.TableRegressor(ftrl.Features(crosses=[("town", "area")]))
    model.learn(homes, prices.to_numpy())

    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster),
    ):
        parts = dd.from_pandas(homes, npartitions=6)
        estimates = parts.map_partitions(
            score, model.snapshot(), meta=("estimate", float)
        ).compute()

    assert np.array_equal(estimates, model.predict(homes))
    error = (estimates / prices - 1).abs().mean()
    print(f"{len(estimates):,} rows scored by 2 workers, mean error {error:.1%}")
