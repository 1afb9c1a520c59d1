"""What routes ask for. Going through these is what keeps visitors apart."""

from typing import Annotated

from fastapi import Depends, Query
from starlette.requests import HTTPConnection

from backprop_playground.app.runs.kept import KeptRun
from backprop_playground.app.visitors.commons import Commons
from backprop_playground.app.visitors.visitor import Visitor
from backprop_playground.core import limits
from backprop_playground.core.training.moment import Moment

At = Annotated[
    int | None, Query(ge=0, le=limits.STEPS, description="A past step; by default the latest.")
]


# These call each other directly: every level of Depends adds to the cost of a request.
async def current_visitor(connection: HTTPConnection) -> Visitor:
    commons: Commons = connection.app.state.commons
    return commons.visitor(connection.scope["visitor"])


async def owned_run(connection: HTTPConnection, id: str) -> KeptRun:
    return await (await current_visitor(connection)).networks.get(id)


async def shown_moment(connection: HTTPConnection, id: str, at: At = None) -> Moment:
    return await (await owned_run(connection, id)).at(at)


CurrentVisitor = Annotated[Visitor, Depends(current_visitor)]
OwnedRun = Annotated[KeptRun, Depends(owned_run)]
ShownMoment = Annotated[Moment, Depends(shown_moment)]
