"""The likeliest new links, with no list of candidates to start from."""

from nyears.forecast.discover.finding import discover

__all__ = ["discover"]
