"""Models that learn from raw tables."""


class CellTypeError(TypeError, ValueError):
    """A value whose type does not fit its column, such as a "?" among numbers."""
