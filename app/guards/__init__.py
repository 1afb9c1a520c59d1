"""What every request passes before it reaches a route.

These are plain ASGI middleware: they start no task and copy no body.
"""
