"""Masks, whatever library holds them. `np.asarray` drops them all."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


def computed(value: Any) -> Any:
    """A Dask collection or a frame of datatable as what it stands for, which may have a mask."""
    if type(value).__module__ == "datatable":  # whose buffer has the least integer for a gap
        return value.to_numpy()
    return value.compute() if hasattr(type(value), "__dask_graph__") else value


def as_masked(value: Any) -> NDArray[Any]:
    """It as an array, which is one of `np.ma` if it has a mask."""
    value = computed(value)
    array: NDArray[Any] = np.asanyarray(value)
    if isinstance(array, np.ma.MaskedArray):
        return array
    for mask in (getattr(value, "mask", None), np.ma.getmask(value)):
        if isinstance(mask, np.ndarray) and mask.dtype == bool and mask.shape == array.shape:
            return np.ma.MaskedArray(np.asarray(array), mask=mask)
    return array


def with_nans(value: Any) -> Any:
    """An array with NaN for each masked entry. What is no array stays as it is."""
    if not hasattr(type(value), "__array__"):
        return value
    array = as_masked(value)
    if array.dtype.kind in "mMV" or not np.ma.is_masked(array):
        return np.asarray(array)
    filled = np.array(array, dtype=float if array.dtype.kind in "biuf" else object)
    filled[np.ma.getmaskarray(array)] = np.nan
    return filled
