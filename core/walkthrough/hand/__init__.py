"""Textbook exercises: a typed network, its worked solution, and a quiz on it."""
