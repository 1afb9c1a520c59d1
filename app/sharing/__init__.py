"""Handing a run to others: as a link, or as the calls that rebuild it."""
