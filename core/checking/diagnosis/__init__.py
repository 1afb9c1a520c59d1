"""From someone's gradients to the name of their mistake. Start with diagnose.py."""
