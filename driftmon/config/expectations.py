"""Stated distributions, which stand in for a baseline."""

import math
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from driftmon.config.values import Count, Many, Model, Positive, Share, join_names, suggest

FeatureType = Literal["categorical", "continuous", "text", "embedding"]
# Room for shares typed to three places, such as six times 0.167.
_ROUNDING = 0.0021
_WIDE_VARIANCE = 16


class Binomial(Model):
    """The number of successes in so many trials."""

    n: Count = Field(description="The number of trials.")
    p: Share = Field(description="The chance of success in each.")


class Poisson(Model):
    """The number of independent events."""

    mean: Positive = Field(le=100_000, description="The mean count.")


class Normal(Model):
    """A bell curve."""

    mean: float = Field(description="The mean.")
    sd: Positive = Field(description="The standard deviation.")


class Lognormal(Model):
    """Positive values whose logarithm is normal."""

    mu: float = Field(ge=-500, le=500, description="The mean of the values' natural logarithm.")
    sigma: Positive = Field(le=20, description="The standard deviation of that logarithm.")


class MixturePart(Model):
    """One normal distribution in a mixture."""

    weight: Share = Field(gt=0, description="The part's share of the rows.")
    mean: float = Field(description="Its mean.")
    sd: Positive = Field(description="Its standard deviation.")


def _total(shares: Iterable[float], what: str) -> float:
    """Return the sum of the shares, which must be 1 but for rounding."""
    total = math.fsum(shares)
    if abs(total - 1) > _ROUNDING:
        raise ValueError(f"must {what} to 1, not {total:g}.")
    return 1 if math.isclose(total, 1, rel_tol=1e-12) else total


def _normalised_shares(shares: dict[str, float]) -> dict[str, float]:
    total = _total(shares.values(), "sum")
    return {label: share / total for label, share in shares.items()}


def _normalised_mixture(parts: tuple[MixturePart, ...]) -> tuple[MixturePart, ...]:
    total = _total((part.weight for part in parts), "have weights that sum")
    return tuple(part.model_copy(update={"weight": part.weight / total}) for part in parts)


def _read_poisson(given: Any) -> Any:
    return {"mean": given} if isinstance(given, str | int | float) else given


class Expect(Model):
    """The distribution that a feature should have. It takes one of these keys."""

    uniform: bool = Field(default=False, description="Equal shares for the categories seen so far: `expect: uniform`.")
    shares: Annotated[dict[str, Share], AfterValidator(_normalised_shares)] | None = Field(
        default=None, description="The share of each category, summing to 1: `{a: 0.5, b: 1/4, c: 25%}`."
    )
    binomial: Binomial | None = Field(default=None, description="Successes in `n` trials: `{n: 10, p: 0.57}`.")
    poisson: Annotated[Poisson, BeforeValidator(_read_poisson, json_schema_input_type=Poisson | Positive)] | None = (
        Field(default=None, description="Counts of events: `{mean: 3}`, or just `3`.")
    )
    normal: Normal | None = Field(default=None, description="A bell curve: `{mean: 170, sd: 8}`.")
    lognormal: Lognormal | None = Field(
        default=None, description="By the mean and deviation of the natural logarithm: `{mu: 3, sigma: 0.5}`."
    )
    mixture: Annotated[Many[MixturePart], Field(max_length=50), AfterValidator(_normalised_mixture)] | None = Field(
        default=None, description="Normal parts whose weights sum to 1: `[{weight: 0.3, mean: 0, sd: 1}, …]`."
    )

    @model_validator(mode="after")
    def _one_family(self) -> Self:
        if sum(bool(value) for _, value in self) != 1:
            raise ValueError(f"takes exactly one of {join_names(self.key_names(), 'and')}.")
        return self

    @property
    def family(self) -> str:
        """Return the one key that is given, such as `poisson`."""
        return next(name for name, value in self if value)

    @property
    def has_many_values(self) -> bool:
        """Return whether it is of counts with too many likely values for a bin each, which suit either type."""
        if self.binomial:
            return self.binomial.n * self.binomial.p * (1 - self.binomial.p) > _WIDE_VARIANCE
        return bool(self.poisson and self.poisson.mean > _WIDE_VARIANCE)

    @property
    def feature_type(self) -> FeatureType:
        """Return the type of feature that this distribution describes best."""
        if self.normal or self.lognormal or self.mixture or self.has_many_values:
            return "continuous"
        return "categorical"


def _read_expect(given: Any) -> Any:
    if given == "uniform":
        return {"uniform": True}
    if isinstance(given, str):
        raise ValueError("must be `uniform`, or a mapping such as {poisson: 3}." + suggest(given, ["uniform"]))
    return given


TypedExpect = Annotated[Expect, BeforeValidator(_read_expect, json_schema_input_type=Literal["uniform"] | Expect)]
