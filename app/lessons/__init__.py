"""Lessons: content files, the small language of their numbers, and judging their goals."""
