"""Training: optimisers, the step loop, and runs that can be looked back into."""
