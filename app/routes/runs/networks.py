"""Making, changing, training, forking and deleting networks."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Request, Response
from pydantic import Field

from backprop_playground.app.dependencies import (
    CurrentVisitor,
    OwnedRun,
    RunToChange,
    ShownMoment,
    run_to_change,
)
from backprop_playground.app.runs.stored import StoredRun
from backprop_playground.app.schemas.examples import CHANGES, FORKS, SPECS, STEPS
from backprop_playground.app.schemas.summary import ListedNetwork, Name, Summary
from backprop_playground.core import limits
from backprop_playground.core.data.spec import DataSpec
from backprop_playground.core.errors import InputError
from backprop_playground.core.model import Model
from backprop_playground.core.runs.goal import Stopped
from backprop_playground.core.runs.run import Run
from backprop_playground.core.spec import Spec, TrainingChange

# Lets `target_loss` be given alone, without training for ever on a loss that is out of reach.
TARGET_SECONDS = 60

router = APIRouter(tags=["Networks"])

Draft = Annotated[
    bool, Query(description="Leave it out of the list until it is trained, edited or named.")
]
Count = Annotated[int, Field(ge=0, le=limits.STEPS)]


class NetworkChange(Model):
    training: TrainingChange | None = None
    data: DataSpec | None = Field(
        default=None, description="With as many inputs and outputs as before."
    )
    name: Name | None = None


class Steps(Model):
    """With no field at all, one step."""

    steps: Count | None = None
    epochs: Count | None = Field(
        default=None, description="An epoch under way counts as the first."
    )
    target_loss: float | None = Field(
        default=None,
        ge=0,
        description="Stop at the end of an epoch once the training cost is this low.",
    )
    max_seconds: float | None = Field(default=None, gt=0, le=86_400)


class Stepped(Summary):
    stopped: Stopped | None = Field(description="Why it stopped early, if it did.")


class Fork(Model):
    at: Count | None = Field(default=None, description="By default the latest step.")
    training: TrainingChange | None = None
    name: Name | None = None


def answer(stored: StoredRun, summary: Summary, status: int = 200) -> Response:
    return Response(stored.writer.json(summary), status, media_type="application/json")


@router.post("/networks", status_code=201, response_model=Summary)
async def create_network(
    visitor: CurrentVisitor,
    spec: Annotated[Spec, Body(openapi_examples=SPECS)] = Spec(),  # noqa: B008 (immutable)
    name: Name | None = None,
    draft: Draft = False,
) -> Response:
    """Every field has a default that suits the data, so `{}` builds a network that learns."""
    stored = await visitor.networks.create(spec, name, draft)
    return answer(stored, await stored.summary(), 201)


@router.get("/networks")
async def list_networks(visitor: CurrentVisitor) -> list[ListedNetwork]:
    """Yours, newest first."""
    return await visitor.networks.summaries()


@router.get("/networks/{id}", response_model=Summary)
async def read_network(stored: OwnedRun, moment: ShownMoment) -> Response:
    return answer(stored, await stored.summary(moment))


@router.patch("/networks/{id}", response_model=Summary)
async def change_network(
    stored: RunToChange, change: Annotated[NetworkChange, Body(openapi_examples=CHANGES)]
) -> Response:
    """Keeps the weights. Settings that are left out stay as they are."""

    def apply(run: Run) -> None:
        if change.training is not None:
            run.change_training(change.training)
        if change.data is not None:
            run.change_data(change.data)

    await stored.change(apply, keep=bool(change.name or change.data), name=change.name)
    return answer(stored, await stored.summary())


@router.delete("/networks/{id}", status_code=204)
async def delete_network(visitor: CurrentVisitor, id: str) -> None:
    """Also stops its training and withdraws its share links. Its forks are not touched."""
    await visitor.networks.delete(id)


@router.post(
    "/networks/{id}/step",
    response_model=Stepped,
    responses={204: {"description": "No summary was wanted."}},
)
async def step(
    request: Request,
    id: str,
    how: Annotated[Steps, Body(openapi_examples=STEPS)] = Steps(),  # noqa: B008 (immutable)
    summary: Annotated[
        bool,
        Query(description="If false, the answer is 204, and the save follows within a second."),
    ] = True,
) -> Response:
    """Trains, and saves the result. Closing the connection stops it."""
    if how.steps is not None and how.epochs is not None:
        raise InputError("steps", "give either steps or epochs, not both")
    seconds = how.max_seconds
    if how.target_loss is not None and how.steps is how.epochs is seconds is None:
        seconds = TARGET_SECONDS
    stored = await run_to_change(request, id)  # Depends costs time, and this is the busiest route.
    stopped = await stored.advance(how.steps, how.epochs, how.target_loss, seconds, saved=summary)
    if not summary:
        return Response(status_code=204)
    return answer(stored, Stepped(**vars(await stored.summary()), stopped=stopped))


@router.post("/networks/{id}/fork", status_code=201)
async def fork(
    visitor: CurrentVisitor,
    stored: OwnedRun,
    how: Annotated[Fork, Body(openapi_examples=FORKS)] = Fork(),  # noqa: B008 (immutable)
    draft: Draft = False,
) -> Summary:
    """A new network with this one's past up to a step. The original stays whole."""
    forked = await visitor.networks.fork(stored, how.at, how.training, how.name, draft)
    return await forked.summary()
