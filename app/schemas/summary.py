"""A network at one step, in brief."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from backprop_playground.app.schemas.answer import Answer
from backprop_playground.core.spec import Spec

Name = Annotated[str, Field(max_length=200, description="Shown in the list of runs.")]


class ScoreAnswer(Answer):
    loss: float | None = Field(description="The cost over these rows; null if it overflows.")
    accuracy: float | None = Field(description="For classification.")
    r2: float | None = Field(description="For regression: the share of variance explained.")


class DivergenceAnswer(Answer):
    step: int = Field(description="The step that could not be taken.")
    tensor: str = Field(description="The first to overflow.", examples=["a(2)"])


class Parent(Answer):
    id: str
    step: int


class _Network(Answer):
    id: str = Field(examples=["3f9c2a71d04be865"])
    name: str | None
    draft: bool = Field(description="Left out of the list until it is trained, edited or named.")
    scratch: bool = Field(default=False, description="A lesson's: training leaves it a draft.")
    step: int
    epoch: int = Field(description="Epochs completed.")
    train: ScoreAnswer
    test: ScoreAnswer | None = Field(description="Null if the data has no test rows.")
    estimate_rows: int | None = Field(
        default=None,
        description="If `train` is an estimate, how many rows it comes from. The `test` of a "
        "draft or of a listed run may then be one too.",
    )
    penalty: float | None
    divergence: DivergenceAnswer | None
    latest_step: int = Field(description="Differs from `step` when looking at the past.")
    steps_per_epoch: int
    sizes: list[int] = Field(description="The inputs, then the units of each layer.")
    parent: Parent | None = Field(description="Where it was forked from.")
    created: datetime
    updated: datetime


class Summary(_Network):
    shapes: list[tuple[int, ...]] = Field(description="Of one sample: the inputs, then each layer.")
    spec: Spec


class ListedNetwork(_Network):
    spec: dict[str, Any] = Field(description="Without given `parameters` or rows of inline data.")
