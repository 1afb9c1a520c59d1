"""Checks that call a function of the user's, in their own process. Start with backprop.py."""
