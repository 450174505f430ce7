"""FTRLProximal cannot be split by rows, but a sweep over its parameters spreads over a cluster."""

from itertools import product
from typing import Any

import dask.array as da
from distributed import Client, LocalCluster
from river.datasets import Phishing
from sklearn.feature_extraction import FeatureHasher

import ftrl


def progressive_loss(data: tuple[Any, Any], alpha: float, l1: float) -> float:
    model = ftrl.FTRLProximal(data[0].shape[1], alpha=alpha, l1=l1, fit_intercept=True)
    return float(model.learn(*data, loss="logistic").losses.mean())


def main() -> None:
    pages, labels = zip(*Phishing(), strict=True)
    tokens = ([f"{name}={value}" for name, value in page.items()] for page in pages)
    rows = FeatureHasher(2**18, input_type="string").transform(tokens)
    grid = list(product([0.03, 0.3, 3], [0, 1, 10]))

    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        [data] = client.scatter([(rows, labels)], broadcast=True)  # once to each worker
        losses = client.gather([client.submit(progressive_loss, data, *point) for point in grid])
        loss, (alpha, l1) = min(zip(losses, grid, strict=True))
        print(f"best of {len(grid)}: alpha = {alpha}, l1 = {l1}, log loss {loss:.3f}")

        # On the same cluster, one L2 FTRL stream split by rows.
        learner = ftrl.FTRL(16, ftrl.Ball(1.0))
        gradients = da.random.default_rng(0).standard_normal((400_000, 16), chunks=(100_000, 16))
        ftrl.distributed.run(learner, gradients)
        print(f"regret {learner.regret():.1f} <= bound {learner.regret_bound():.1f}")


if __name__ == "__main__":
    main()
