"""Type aliases."""

from datetime import date, time, timedelta
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
# A part as the core takes it: the name of its class, then its constructor's arguments.
Spec: TypeAlias = tuple[Any, ...]
# What names a series of a Panel, or a forecast that waits for its outcome.
Key: TypeAlias = int | str | date | time | timedelta | tuple[Any, ...]
