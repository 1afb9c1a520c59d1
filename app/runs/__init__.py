"""Runs as the server keeps them: shared between requests, saved, and trained in turns."""
