"""Making, training, watching and sharing runs."""
