"""Who is asking, what is theirs, and their share of the machine."""
