"""Planned events, such as a sale, in which the data is expected to differ."""

from typing import Any

from pydantic import Field, model_validator

from driftmon.config.times import FirstMoment, LastMoment
from driftmon.config.values import Model, Text


class Event(Model):
    """A stretch of time whose windows raise no drift or row alert, and are in no baseline."""

    name: Text = Field(description="What results and pages call it.")
    from_: FirstMoment = Field(alias="from", description="Its first year, month, date or time, in the monitor's zone.")
    to: LastMoment = Field(
        default=None,  # type: ignore[assignment]
        description="Its last year, month, date or time, which is included. By default the same as `from`.",
    )

    @model_validator(mode="before")
    @classmethod
    def _end_with_start(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("to") is None and "from" in given:
            return {**given, "to": given["from"]}
        return given
