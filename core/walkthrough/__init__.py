"""One training step, told stage by stage in the numbers that the passes recorded."""
