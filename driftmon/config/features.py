"""What is watched: a column, or several taken jointly."""

from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from driftmon.config.expectations import FeatureType, TypedExpect
from driftmon.config.values import Many, Model, Text
from driftmon.config.verdicts import AlertPolicy, Base, Measure, TypedSmoothing, TypedThreshold

MOST_EDGES = 250
_KEYS_BY_TYPE: dict[FeatureType, tuple[str, ...]] = {
    "continuous": ("edges", "bins", "special"),
    "categorical": ("labels", "map", "order", "split", "options"),
}


def _ascending(edges: tuple[float, ...]) -> tuple[float, ...]:
    if any(low >= high for low, high in pairwise(edges)):
        raise ValueError("must rise from each to the next. Write numbers without thousands marks.")
    return edges


class Feature(Model):
    """A column to watch, or several taken jointly."""

    name: Text = Field(description="Its name in results, and its column unless `column` or `columns` is given.")
    type: FeatureType | None = Field(default=None, description="Overrules the type that is inferred from the values.")
    column: Many[Text] = Field(
        default=(), description="The column to read; `a.b` is a struct's field. A list adds the column's former names."
    )
    columns: Many[Text] = Field(default=(), description="Two to eight columns, which make it a joint feature.")
    base: Base | None = Field(default=None, description="In place of the monitor's.")
    threshold: TypedThreshold | None = Field(default=None, description="In place of the monitor's.")
    smoothing: TypedSmoothing | None = Field(
        default=None, description="In place of the monitor's. `kernel` suits a joint feature of two continuous columns."
    )
    measure: Measure | None = Field(default=None, description="In place of the monitor's.")
    alert: AlertPolicy | None = Field(default=None, description="Laid over the monitor's, key by key.")
    bins: int | None = Field(
        default=None,
        ge=2,
        le=100,
        description="About how many bins of equal baseline mass; by default 10, or 32 for a joint feature."
        " For an embedding, at most how many groups; by default 20.",
    )
    edges: Annotated[Many[float], AfterValidator(_ascending)] = Field(
        default=(), description="Fixed edges: `[a, b]` gives the bins `< a`, `[a, b)` and `≥ b`."
    )
    special: Many[float] = Field(default=(), description="Codes, such as -999, that each get a bin of their own.")
    labels: Literal["fold"] | None = Field(
        default=None, description="`fold` merges labels that differ only in letter case."
    )
    map: dict[str, str] = Field(default={}, description="Joins renamed answers, in history too: `{Bike: Bicycle}`.")
    order: Many[Text] = Field(
        default=(), description="Its answers from the lowest to the highest, which make it a scale with a mean."
    )
    split: Many[Text] = Field(
        default=(),
        description="The separators of a multiple-choice column, which gives a yes/no feature for each option.",
    )
    options: Many[Text] = Field(
        default=(), description="Options that are never split or pooled, such as those with a separator in them."
    )
    expect: TypedExpect | None = Field(
        default=None, description="A stated distribution, used in place of the baseline."
    )

    @property
    def reads(self) -> tuple[tuple[str, ...], ...]:
        """Return each column that the feature reads, as its name and then its former names."""
        if self.columns:
            return tuple((name,) for name in self.columns)
        return (self.column or (self.name,),)

    @property
    def types_by_key(self) -> dict[str, FeatureType]:
        """Return the type that each given key calls for, the most explicit key first."""
        types: dict[str, FeatureType] = {}
        if self.type:
            types["type"] = self.type
        if self.expect and not self.expect.has_many_values:
            types["expect"] = self.expect.feature_type
        for feature_type, keys in _KEYS_BY_TYPE.items():
            types |= {key: feature_type for key in keys if getattr(self, key)}
        if self.bins and self.type == "embedding":
            types["bins"] = self.type
        return types

    @property
    def stated_type(self) -> FeatureType | None:
        """Return the type that its keys state or imply, if any."""
        if types := self.types_by_key:
            return next(iter(types.values()))
        return self.expect.feature_type if self.expect else None


def as_feature(given: Any) -> Any:
    """Expand a bare column name to the keys of a feature."""
    return {"name": given} if isinstance(given, str) else given


TypedFeature = Annotated[Feature, BeforeValidator(as_feature, json_schema_input_type=str | Feature)]
