"""Commands for running, testing and maintaining the project from a checkout."""
