"""How a lesson's networks are set up, and the controls that change that."""

from collections.abc import Mapping
from functools import reduce
from typing import Any, Self

from pydantic import Field, model_validator

from backprop_playground.core.errors import InputError
from backprop_playground.core.model import Model
from backprop_playground.core.spec import Spec

Settings = dict[str, Any]
Choices = dict[str, str | float]  # an option for each control, by its label or its number

VIEWPOINT = {"sample", "epsilon"}  # these change what is looked at, not the network


class Setup(Spec):
    """A spec, and what the lesson does with it."""

    epochs: int = Field(default=50, ge=1, le=100_000, description="For one press of Train.")
    sample: int | None = Field(default=None, ge=0, description="By default, the next mini-batch.")
    epsilon: float | None = Field(default=None, ge=1e-15, le=1, description="For the check.")

    @classmethod
    def of(cls, *layers: Settings) -> Self:
        """Later settings win. `units` and `activation` are a short way to write `hidden`."""
        settings = dict(reduce(_merged, layers))
        if isinstance(settings.get("units"), list):
            activation = settings.pop("activation", "tanh")
            units = settings.pop("units")
            settings["hidden"] = [{"units": it, "activation": activation} for it in units]
        return cls.model_validate(settings)

    @property
    def spec(self) -> Spec:
        given = self.model_fields_set & set(Spec.model_fields)
        return Spec(**{name: getattr(self, name) for name in given})


def _merged(base: Settings, changes: Settings) -> Settings:
    def value(name: str, new: Any) -> Any:
        both_tables = isinstance(new, dict) and isinstance(base.get(name), dict)
        return _merged(base[name], new) if both_tables else new

    return base | {name: value(name, new) for name, new in changes.items()}


def label_of(option: str | float) -> str:
    return option if isinstance(option, str) else f"{option:g}"


class Control(Model):
    label: str
    about: str
    sets: str | None = Field(default=None, description="Such as `training.learning_rate`.")
    options: list[float | str] | dict[str, Any] = Field(min_length=2)
    start: str | float | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not all(isinstance(it, dict) for it in self.settings.values()):
            raise InputError("sets", "name the setting, or make each option a table of settings")
        self.chosen(self.start, "start")
        return self

    @property
    def settings(self) -> Mapping[str, Settings]:
        """What each option changes, by its label."""
        options = self.options
        values: dict[str, Any]
        values = options if isinstance(options, dict) else {label_of(it): it for it in options}
        for name in reversed(self.sets.split(".") if self.sets else []):
            values = {label: {name: value} for label, value in values.items()}
        return values

    @property
    def restarts(self) -> bool:
        return any(set(it) - VIEWPOINT for it in self.settings.values())

    def chosen(self, option: str | float | None, field: str) -> str:
        option = self.start if option is None else option
        label = next(iter(self.settings)) if option is None else label_of(option)
        if label not in self.settings:
            raise InputError(field, f"must be one of {', '.join(self.settings)}")
        return label
