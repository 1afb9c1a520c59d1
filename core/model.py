"""The base of everything that a user can specify."""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    """Immutable, finite, and strict about field names, so that a typo is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
