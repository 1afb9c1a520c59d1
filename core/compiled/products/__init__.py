"""Matrix products. ways.py chooses how to do one; tiles.py has the loops that do the work."""
