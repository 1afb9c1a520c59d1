"""The live stream of a network."""

from typing import Literal

from fastapi import APIRouter, WebSocket

from backprop_playground.app.dependencies import CurrentVisitor, OwnedRun
from backprop_playground.app.live.session import Session

router = APIRouter()


@router.websocket("/networks/{id}/live")
async def live(socket: WebSocket, visitor: CurrentVisitor, stored: OwnedRun) -> None:
    """Send `PageState` as JSON, and then `"next"` after each binary frame to get another."""
    await socket.accept()
    await Session(socket, visitor, stored).run()


@router.post("/networks/{id}/live/step", status_code=204, include_in_schema=False)
async def step(stored: OwnedRun, whole: Literal["epoch"] | None = None) -> None:
    """A page's Step or Epoch, taken as Play takes its steps. The frames bring the scores."""
    await stored.advance(epochs=1 if whole else None, live=True)
