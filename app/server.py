"""Serving the application until Ctrl+C or SIGTERM, and then stopping with everything saved."""

import asyncio
import signal
import socket
import sys
from types import FrameType

import uvicorn

from backprop_playground.app.guards.disconnects import SERVER_STOPS
from backprop_playground.app.main import create_app
from backprop_playground.app.settings import MB, Settings
from backprop_playground.app.storage.heap import use_one_heap

SECONDS_TO_FINISH = 0.5  # for the requests under way; those that are left are cancelled


class Server(uvicorn.Server):
    def __init__(self, settings: Settings) -> None:
        # The event loop waits this long for the interpreter whenever a busy thread holds it.
        sys.setswitchinterval(0.001)
        use_one_heap()
        config = uvicorn.Config(
            create_app(settings),
            # Uvicorn's choice on Windows closes the port for good when a client resets too early.
            loop="asyncio:SelectorEventLoop" if sys.platform == "win32" else "auto",
            log_level="warning",
            proxy_headers=False,
            ws_per_message_deflate=False,
            ws="websockets-sansio",  # an older Uvicorn would choose a deprecated one
            ws_max_size=MB,
            timeout_graceful_shutdown=20,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        # Closing the terminal stops it as Ctrl+C does, unless it was started with nohup.
        if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
            signal.signal(signal.SIGHUP, self.handle_exit)
        await super().startup(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """A second Ctrl+C does no more than the first, where Uvicorn's would skip the saving."""
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().call_later(SECONDS_TO_FINISH, self._cancel_requests)
        await super().shutdown(sockets)

    def _cancel_requests(self) -> None:
        for task in self.server_state.tasks:
            task.cancel(SERVER_STOPS)
