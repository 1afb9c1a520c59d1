"""Backward passes as learners write them, with faults to switch on. They share no code with the
product, so that they can test its diagnosis."""
