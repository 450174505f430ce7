"""Fast online learning: models that predict, see the answer, and correct themselves.

- `TableClassifier` and `TableRegressor` learn from raw tables in one pass, with nothing to tune.
- `Mixture` blends forecasts, `QuantileTracker` gives intervals, and `Panel` runs many series.
- `NormalizedFTRL`, `FTRLProximal` and `OnlineRidge` are linear models of dense or sparse rows.
- `FTRL`, Follow-The-Regularized-Leader, and its relatives `FTL`, `OGD` and `CoinBetting` take
  gradients, and report their exact regret beside a proven bound.

>>> model = ftrl.TableClassifier()
>>> _ = model.learn({"sky": ["grey", "blue"] * 50, "rain": [True, False] * 50}, "rain")
>>> model.predict_one({"sky": "grey"})
True
>>> learner = ftrl.FTRL(2, ftrl.Ball(1.0), eta=0.25)
>>> trace = learner.run([[3, 4], [-3, 0], [3, 0]])
>>> round(learner.regret(), 6), learner.regret_bound()
(6.8, 7.375)
"""

from importlib import import_module as _import_module
from pathlib import Path as _Path
from types import ModuleType as _Module

from ftrl import _core, adversaries, bounds, losses, plot, rules
from ftrl._domains import Ball, Box, L1Ball, Reals, Simplex
from ftrl._exact import ExactFTRL
from ftrl._forecasts.mixture import Mixture
from ftrl._forecasts.panel import Panel
from ftrl._forecasts.tracker import QuantileTracker
from ftrl._hindsight import hindsight
from ftrl._learners.coin_betting import CoinBetting
from ftrl._learners.ftl import FTL
from ftrl._learners.ftrl import FTRL
from ftrl._learners.normalized import NormalizedFTRL
from ftrl._learners.ogd import OGD
from ftrl._learners.proximal import FTRLProximal
from ftrl._learners.ridge import OnlineRidge
from ftrl._learners.running_mean import QuadraticFTL, StronglyConvexFTL
from ftrl._loading import load
from ftrl._rates import AdaGrad, Adaptive, Doubling, InverseSqrt, Rates, Tuned
from ftrl._regularizers import L2, ElasticNet, Entropy, MirrorMap, Varying
from ftrl._snapshots import ClassifierSnapshot, RegressorSnapshot
from ftrl._tables.backtest import backtest
from ftrl._tables.features import Features
from ftrl._tables.models import TableClassifier, TableRegressor
from ftrl._trace import Trace

__version__: str = _core.version

__all__ = [
    "FTL",
    "FTRL",
    "L2",
    "OGD",
    "AdaGrad",
    "Adaptive",
    "Ball",
    "Box",
    "ClassifierSnapshot",
    "CoinBetting",
    "Doubling",
    "ElasticNet",
    "Entropy",
    "ExactFTRL",
    "FTRLProximal",
    "Features",
    "InverseSqrt",
    "L1Ball",
    "MirrorMap",
    "Mixture",
    "NormalizedFTRL",
    "OnlineRidge",
    "Panel",
    "QuadraticFTL",
    "QuantileTracker",
    "Rates",
    "Reals",
    "RegressorSnapshot",
    "Simplex",
    "StronglyConvexFTL",
    "TableClassifier",
    "TableRegressor",
    "Trace",
    "Tuned",
    "Varying",
    "adversaries",
    "backtest",
    "bounds",
    "get_include",
    "hindsight",
    "isa",
    "load",
    "losses",
    "plot",
    "rules",
]


def isa() -> str:
    """The instruction set in use: "baseline" (SSE2 or NEON), "avx2" or "avx512".

    It is the widest that the CPU has, unless ``FTRL_ISA`` names another before the import.

    >>> ftrl.isa() in {"baseline", "avx2", "avx512"}
    True
    """
    return _core.isa


def get_include() -> str:
    """The folder of the C++ headers. `python -m ftrl --cmakedir` gives the one for `find_package`.

    >>> import pathlib
    >>> pathlib.Path(ftrl.get_include(), "ftrl", "ftrl.hpp").is_file()
    True
    """
    # In an editable install they sit beside the extension, and not beside this file.
    return str(_Path(_core.__file__).with_name("include"))


def __getattr__(name: str) -> _Module:
    """These modules need an extra, so they are imported on use."""
    if name in ("sklearn", "river", "distributed"):
        return _import_module(f"ftrl.{name}")
    raise AttributeError(f"module 'ftrl' has no attribute {name!r}")


# Pickles then name ftrl.Box, not the private module that it lives in today.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
