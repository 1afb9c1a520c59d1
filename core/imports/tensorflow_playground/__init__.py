"""A TensorFlow Playground link as a spec with the same points and starting weights."""
