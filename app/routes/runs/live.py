"""The live stream of a network."""

from fastapi import APIRouter, WebSocket

from backprop_playground.app.dependencies import CurrentVisitor, OwnedRun
from backprop_playground.app.live.session import Session

router = APIRouter()


@router.websocket("/networks/{id}/live")
async def live(socket: WebSocket, visitor: CurrentVisitor, stored: OwnedRun) -> None:
    """Send `PageState` as JSON, and then `"next"` after each binary frame to get another."""
    await socket.accept()
    await Session(socket, visitor, stored).run()
