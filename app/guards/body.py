"""Refuses a body that is too large before reading it."""

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from backprop_playground.app.errors import Refusal, refusal_response
from backprop_playground.app.settings import MB, Quotas


class BodyLimit:
    def __init__(self, app: ASGIApp, quotas: Quotas) -> None:
        self.app = app
        self.quotas = quotas

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] == "GET":
            return await self.app(scope, receive, send)
        headers = MutableHeaders(scope=scope)
        kind = headers.get("content-type")
        if kind in (None, "application/x-www-form-urlencoded"):
            # What `curl -d` says of JSON. No route takes a form, and the door keeps sites out.
            headers["content-type"] = kind = "application/json"
        is_upload = str(kind).startswith("multipart/form-data")
        limit = self.quotas.upload_bytes if is_upload else self.quotas.json_bytes
        received = 0

        def too_large() -> str:
            return f"the body is over the limit of {limit / MB:g} MB; send less"

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                # The one kind of error that FastAPI lets out of its reading of a body.
                raise HTTPException(413, too_large())
            return message

        length = headers.get("content-length", "")
        if length.isdecimal() and float(length) > limit:
            return await refusal_response(Refusal(413, "body", too_large()))(scope, receive, send)
        await self.app(scope, receive_within_limit, send)
