"""The mathematics. Start with forward.py and backward.py."""
