"""The recipe that turns a table's cells into hashed features."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, fields
from itertools import islice
from typing import Any, TypeAlias, final

from ftrl import _core
from ftrl._extras import require
from ftrl._tables.input import as_table
from ftrl._types import Spec

_Names: TypeAlias = tuple[str, ...] | Any  # any iterable is taken, and kept as such a tuple

# The order in which older pickles have the options.
_OLD_ORDER = ("categorical", "numeric", "text", "ignore", "crosses", "ngrams", "bins", "seed")


def _enough(items: Iterable[Any]) -> list[Any]:
    """All of them, or enough for the core to refuse."""
    return list(islice(items, _core.MOST_COLUMNS + 1))


def _names(names: Iterable[Any], argument: str) -> list[str]:
    if not isinstance(names, Iterable) or isinstance(names, bytes):
        raise TypeError(f"{argument} must be a list of column names, but is {names!r}")
    return [names] if isinstance(names, str) else _enough(map(str, names))


def _cross(names: Iterable[Any]) -> list[str]:
    if isinstance(names, str):
        raise TypeError(f'crosses must be a list of tuples, as in [("a", "b")], but has {names!r}')
    return _names(names, "a cross")


def _unordered(option: object) -> object:
    return frozenset(map(_unordered, option)) if isinstance(option, tuple) else option


@final
@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Features:
    """Which features a table's cells give. A column that is not named takes its role from its type.

    Each feature is hashed to a slot. The self-tuning model adds features that need what it has
    learned of the columns: ranks, gaps and tiles.

    Args:
        categorical: (column, value) = 1, for each value or each item of a list. Strings,
            bytes, UUIDs, dictionaries, bools and lists are so by default. 7, 7.0 and "7" are one
            value.
        numeric: (column) = the value, and its `bins`. Numbers and durations are so by default, and
            so is each position of a list of floats. Text is read if its column is named here.
        text: an indicator for each distinct run of 1 to `ngrams` words, in any script and case.
        time: indicators of the hour, the weekday, the month, and the hour with the weekday, and the
            sine and cosine of the day's and the year's turn. Timestamps, dates and times of day are
            so by default. Text in ISO 8601 is read too, but a bare date only if it is named here.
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

    categorical: _Names = ()
    numeric: _Names = ()
    text: _Names = ()
    time: _Names = ()
    ignore: _Names = ()
    crosses: tuple[_Names, ...] | Any = ()
    ngrams: int = 2
    bins: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.crosses, Iterable):
            raise TypeError(f"crosses must be a list of tuples, but is {self.crosses!r}")
        given = self._options()
        for option in fields(Features):
            if option.name == "crosses":
                given["crosses"] = _enough(map(_cross, self.crosses))
            elif option.default == ():
                given[option.name] = _names(given[option.name], option.name)
        vars(self).update(_core.clean_features(given))

    def _options(self) -> dict[str, Any]:
        return {option.name: getattr(self, option.name) for option in fields(Features)}

    def __setstate__(self, state: dict[str, Any] | Spec) -> None:
        options = state if isinstance(state, dict) else dict(zip(_OLD_ORDER, state, strict=True))
        vars(self).update(options)
        self.__post_init__()

    _take_arguments = __setstate__

    def _key(self) -> Spec:
        """The order of naming changes no feature."""
        return tuple(map(_unordered, self._options().values()))

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, Features) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        options = self._options().items()
        shown = (f"{name}={value!r}" for name, value in options if value != getattr(Features, name))
        return f"Features({', '.join(shown)})"

    def transform(self, table: Any, dim: int) -> Any:
        """The rows that a model would give a `learner` of that `dim`, as a SciPy CSR array.

        It keeps no state, and a null gives no feature. Every column is a feature, so drop the
        labels or name them in `ignore`. A row's entries come in the order in which the model sums
        them, which is not that of their slots.

        >>> ftrl.Features(bins=False).transform({"temp": [41.0, None]}, 1).toarray()
        array([[41.],
               [ 0.]])
        """
        sparse = require("scipy.sparse", "scipy")
        values, indices, indptr = _core.transform(self._options(), as_table(table), dim)
        if len(values) < 2**31:  # SciPy would widen the indices, which scikit-learn refuses
            indptr = indptr.astype(indices.dtype)
        return sparse.csr_array((values, indices, indptr), shape=(len(indptr) - 1, dim))
