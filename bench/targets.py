"""The figures that a user would choose the library by. A miss of any fails `make bench`.

A target covers every case that names it, and is judged by the worst. All else is only recorded.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum


@dataclass(frozen=True)
class Aim:
    job: str
    measure: str
    least: float | None = None
    most: float | None = None

    @property
    def limit(self) -> str:
        return f"≥ {self.least:g}" if self.most is None else f"≤ {self.most:g}"

    def margin(self, value: float) -> float:
        """It is below 0 for a miss."""
        return value - (self.least or 0) if self.most is None else self.most - value

    def verdict(self, value: float) -> str:
        return "met" if self.margin(value) >= 0 else "missed"


NUMBA, DATATABLE = "speed-up over Numba", "speed-up over datatable"
CERTIFIED = "speed-up over Numba with the same bound"


class Target(Enum):
    SMALL_BALL = Aim("`run` on chunks of 256 kB, ball", NUMBA, 1.2)
    SMALL_BOX = Aim("`run` on chunks of 256 kB, box, constant rate", NUMBA, 1.2)
    SMALL_ADAPTIVE_BOX = Aim("`run` on chunks of 256 kB, box, adaptive rate", NUMBA, 1.2)
    LARGE_BALL = Aim("`run` on chunks of 4 MB, ball", NUMBA, 1.2)
    LARGE_BOX = Aim("`run` on chunks of 4 MB, box, constant rate", NUMBA, 1.2)
    LARGE_ADAPTIVE_BOX = Aim("`run` on chunks of 4 MB, box, adaptive rate", NUMBA, 1.2)
    SHORT_ROWS = Aim(
        "`run` from memory, 2 to 32 columns",
        "time ÷ allowance",
        most=1,
    )
    LONG_ROWS = Aim("`run` from memory, 64 to 65,536 columns", "time ÷ floor", most=1.25)
    FRAMES = Aim("`run` on a pandas or Polars frame", "speed-up over a copy and Numba", 1.2)
    FOUR_ROWS = Aim("`run` on four rows", "time ÷ `np.add`", most=3)
    STEP = Aim("`step`", "time ÷ `np.add`", most=0.5)

    HINTS = Aim("`FTRL` with hints", CERTIFIED, 1)
    ADAGRAD = Aim("`FTRL` with `AdaGrad`", CERTIFIED, 1)
    FTL = Aim("`FTL`", CERTIFIED, 1)
    OGD = Aim("`OGD`", CERTIFIED, 1)
    QUADRATIC = Aim("`QuadraticFTL`", CERTIFIED, 1)
    STRONGLY_CONVEX = Aim("`StronglyConvexFTL`", CERTIFIED, 1)
    COIN_BETTING = Aim("`CoinBetting`", CERTIFIED, 1)
    MIRROR_DESCENT = Aim("`OGD` under `Entropy`", CERTIFIED, 1)

    DENSE = Aim("`FTRL.learn` on dense rows", NUMBA, 0.9)
    RIDGE = Aim("`OnlineRidge.learn`", NUMBA, 1.5)
    CSR = Aim("`FTRLProximal.learn` on CSR", DATATABLE, 4.5)
    CSR_LOOP = Aim("`FTRLProximal.learn` on CSR", NUMBA, 3)
    LEARN_ONE = Aim("`FTRLProximal.learn_one`", "speed-up over river", 50)

    STRINGS = Aim("A raw table of strings, to `FTRLProximal`", DATATABLE, 4)
    PYTHON_STRINGS = Aim("The same in a pandas frame of Python strings", "time ÷ Arrow's", most=2)
    DEFAULT_MODEL = Aim("A raw table of strings, to the default model", DATATABLE, 2)
    DEFAULT_THREADS = Aim("The default model on two threads", "speed-up over one", 1.5)
    DEFAULT_REQUEST = Aim(
        "The default model's `predict_proba_one`", "time ÷ a linear model's", most=2
    )
    DEFAULT_MEMORY = Aim("The default model, once its slots are full", "peak MB", most=100)
    STREAM_MEMORY = Aim(
        "The default model on a Parquet stream", "peak ÷ that on a tenth of the rows", most=1.1
    )
    QUANTILES = Aim("Three quantiles in one model", "time ÷ one quantile's", most=2)
    CLUSTER = Aim("`distributed.learn` on two worker processes", "speed-up over one process", 1.6)
    PANEL = Aim("A `Panel` of 10,000 mixtures", "time ÷ one stream's", most=2)
    LIVE_PANEL = Aim("`issue` and `resolve` for 100,000 series", "time ÷ `learn`'s", most=3)
