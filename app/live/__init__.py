"""A network live over a WebSocket: what a page asks for, and the frames that it gets."""
