"""Models that learn from raw tables."""
