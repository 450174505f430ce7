"""Mixtures of experts, quantile trackers, and panels of many series."""


class UnknownKeyError(ValueError, KeyError):
    """It is bad input, and also a look-up that failed."""

    __str__ = ValueError.__str__  # a KeyError would put its message in quotes
