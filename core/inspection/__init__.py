"""Views into a moment of a run. They only read, and their work is bounded on any network."""
