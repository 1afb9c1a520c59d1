"""Sweeps on the server: run in the background, in fair turns, and kept on disk."""
