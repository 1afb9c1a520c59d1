"""Looking inside one step of a run."""
