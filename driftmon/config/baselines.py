"""What a window is compared with."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationInfo

from driftmon.config.sources import Source
from driftmon.config.times import FirstMoment, LastMoment
from driftmon.config.values import Count, Model, one_of


class First(Model):
    """The earliest windows, pinned once chosen."""

    first: Count = Field(default=1, description="Compares with the first so many windows that have rows, for good.")


class Rolling(Model):
    """The windows just before."""

    rolling: Count = Field(description="Compares with so many earlier windows that have rows.")


class Seasonal(Model):
    """The same window of earlier days, weeks or years."""

    seasonal: Literal["day", "week", "year"] = Field(
        description="Compares with the same window of earlier such periods."
    )
    periods: Count = Field(default=4, description="With `seasonal`, how many periods to go back.")


class Span(Model):
    """A fixed stretch of time."""

    from_: FirstMoment = Field(
        alias="from", description="Compares with a fixed span, from this year, month, date or time."
    )
    to: LastMoment = Field(description="With `from`, the span's last year, month, date or time, which is included.")


class Reference(Model):
    """Another source."""

    source: Source = Field(description="Compares with the whole of another source, such as a training set.")


Baseline = First | Rolling | Seasonal | Span | Reference


def _read_baseline(given: Any, info: ValidationInfo) -> Any:
    words = {"previous": {"rolling": 1}, "first": {"first": 1}}
    return one_of(Baseline, words, given, info)


TypedBaseline = Annotated[
    Baseline, BeforeValidator(_read_baseline, json_schema_input_type=Literal["previous", "first"] | Baseline)
]
