"""Train one model on Parquet files with two worker processes, and score the files with it."""

import tempfile

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

import ftrl

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    towns, area = rng.choice(["Ely", "Rye", "Wells"], 160_000), rng.uniform(30, 200, 160_000)
    homes = pd.DataFrame({"town": towns, "area": area})
    homes["price"] = area * homes["town"].map({"Ely": 3000, "Rye": 5000, "Wells": 4000})

    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster),  # or Client(address), for a cluster that is running
    ):
        dd.from_pandas(homes, npartitions=16).to_parquet(folder)
        frame = dd.read_parquet(folder)

        model = ftrl.TableRegressor()
        ftrl.distributed.learn(model, frame, "price")  # two partitions at a time, merged 8 times
        scored = frame.assign(estimate=ftrl.distributed.predict(model, frame))
        error = (scored["estimate"] / scored["price"] - 1).abs().mean().compute()

    print(f"{model.rounds:,} rows learned by 2 workers, mean error {error:.1%}")
