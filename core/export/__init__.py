"""A network as a file for other tools, with its input preparation and class names."""
