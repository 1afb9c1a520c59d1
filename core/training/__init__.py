"""One training step after another: batches, optimisers and the loop that is compiled."""
