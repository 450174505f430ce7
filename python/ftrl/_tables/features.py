"""The recipe that turns a table's cells into hashed features."""

from __future__ import annotations

import copyreg
from collections.abc import Iterable
from typing import Any

from ftrl import _core
from ftrl._extras import require
from ftrl._parts import Part
from ftrl._tables.input import as_table
from ftrl._types import Spec

_FIELDS = ("categorical", "numeric", "text", "ignore", "crosses", "ngrams", "bins", "seed")
_DEFAULTS = ((), (), (), (), (), 2, True, 0)


def _names(names: Iterable[Any], argument: str) -> list[str]:
    if not isinstance(names, Iterable) or isinstance(names, bytes):
        raise TypeError(f"{argument} must be a list of column names, but is {names!r}")
    return [names] if isinstance(names, str) else list(map(str, names))


def _cross(names: Iterable[Any]) -> list[str]:
    if isinstance(names, str):
        raise TypeError(f'crosses must be a list of tuples, as in [("a", "b")], but has {names!r}')
    return _names(names, "a cross")


class Features(Part, fields=_FIELDS):
    """Which features a table's cells give. A column that is not named takes its role from its type.

    A null gives no feature. Each feature is hashed to a slot, and those that share one add up.

    Args:
        categorical: (column, value) = 1, for each value or each item of a list. Strings,
            dictionaries, bools and lists are so by default. 7, 7.0 and "7" are one value.
        numeric: (column) = the value, and its `bins`. Numbers are so by default.
        text: an indicator for each distinct run of 1 to `ngrams` words.
        ignore: columns that give nothing, and may hold anything.
        crosses: tuples of 2 or 3 columns; an indicator for each tuple of their values, in which a
            number stands for its coarse bin.
        ngrams: the longest run of words, up to 64.
        bins: a number also gives two indicators, of its sign and binary exponent with its first 1
            and its first 4 mantissa bits. So a linear model can follow a curve.
        seed: keys the hash.

    >>> features = ftrl.Features(categorical=["hour"], crosses=[("hour", "origin")])
    >>> features.transform([{"hour": 7, "origin": "JFK"}, {"hour": 9}], 2**20).sum(axis=1)
    array([3., 1.])
    """

    categorical: tuple[str, ...]
    numeric: tuple[str, ...]
    text: tuple[str, ...]
    ignore: tuple[str, ...]
    crosses: tuple[tuple[str, ...], ...]
    ngrams: int
    bins: bool
    seed: int

    def __init__(
        self,
        *,
        categorical: Iterable[Any] = (),
        numeric: Iterable[Any] = (),
        text: Iterable[Any] = (),
        ignore: Iterable[Any] = (),
        crosses: Iterable[Iterable[Any]] = (),
        ngrams: int = 2,
        bins: bool = True,
        seed: int = 0,
    ) -> None:
        if not isinstance(crosses, Iterable):
            raise TypeError(f"crosses must be a list of tuples, but is {crosses!r}")
        roles = map(_names, (categorical, numeric, text, ignore), _FIELDS)
        self.__setstate__((*roles, list(map(_cross, crosses)), ngrams, bins, seed))

    def __setstate__(self, arguments: Spec) -> None:
        *roles, crosses, ngrams, bins, seed = _core.clean_features(arguments)
        clean = (*map(tuple, roles), tuple(map(tuple, crosses)), ngrams, bins, seed)
        vars(self).update(zip(_FIELDS, clean, strict=True), _spec=(self._kind, *clean))

    def _take_arguments(self, arguments: Spec) -> None:
        Features.__setstate__(self, arguments)

    def __reduce__(self) -> Any:
        if type(self) is not Features:
            return self._reduce_subclass()
        return copyreg.__newobj__, (type(self),), self._spec[1:]  # type: ignore[attr-defined]

    def _key(self) -> Spec:
        """The order of naming changes no feature."""
        crosses = frozenset(map(frozenset, self.crosses))
        return self._kind, *map(frozenset, self._spec[1:5]), crosses, *self._spec[6:]

    def __repr__(self) -> str:
        arguments = zip(_FIELDS, self._spec[1:], _DEFAULTS, strict=True)
        shown = (f"{name}={value!r}" for name, value, default in arguments if value != default)
        return f"Features({', '.join(shown)})"

    def transform(self, table: Any, dim: int) -> Any:
        """The rows that a new model with `dim` slots would learn from, as a SciPy CSR array.

        Every column is a feature, so drop the labels or name them in `ignore`. A row's entries
        come in the order in which the model sums them, which is not that of their slots.

        >>> ftrl.Features(bins=False).transform({"temp": [41.0, None]}, 1).toarray()
        array([[41.],
               [ 0.]])
        """
        sparse = require("scipy.sparse", "scipy")
        values, indices, indptr = _core.transform(self._spec[1:], as_table(table), dim)
        if len(values) < 2**31:  # SciPy would widen the indices, which scikit-learn refuses
            indptr = indptr.astype(indices.dtype)
        return sparse.csr_array((values, indices, indptr), shape=(len(indptr) - 1, dim))
