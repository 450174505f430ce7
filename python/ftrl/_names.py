"""The labels of a frame's columns or of a Series, in the form in which the core compares them."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ftrl._containers import is_pandas


class Spelling(NamedTuple):
    joined: bytes  # with a NUL between each two
    are_text: bool


class Names(NamedTuple):
    """They are spelled only on demand, since a Series of labels may have millions."""

    labels: Any
    of_frame: bool

    def spelled(self, dim: int, to_compare: bool) -> Spelling | None:
        """None if they don't name `dim` columns; `to_compare` says that the learner has names.

        A Series may be labelled by rows or dates, so only text gives a learner its first names.
        """
        labels, needs_text = self.labels, not (self.of_frame or to_compare)
        if len(labels) != dim or (needs_text and not isinstance(labels[0], str)):
            return None
        if is_pandas(labels, "RangeIndex"):
            return _spell_range(range(labels.start, labels.stop, labels.step))
        found = _spell(labels if isinstance(labels, list) else np.asarray(labels).tolist())
        return None if needs_text and not found.are_text else found


def _spell(labels: Any) -> Spelling:
    are_text = all(issubclass(kind, str) for kind in set(map(type, labels)))
    texts = labels if are_text else list(map(str, labels))
    joined = "\0".join(texts)
    if joined.count("\0") >= len(texts):
        joined = "\0".join(text.replace("\0", "\\0") for text in texts)
    return Spelling(joined.encode(errors="backslashreplace"), are_text)


_spell_range = lru_cache(maxsize=1)(_spell)
