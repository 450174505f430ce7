"""Type aliases."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
# A part as the core takes it: the name of its class, then its constructor's arguments.
Spec: TypeAlias = tuple[Any, ...]
