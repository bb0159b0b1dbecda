"""The base of every model, and the small constrained types that they share.

A validator's `ValueError` ends a sentence whose subject is the value, and never quotes that value.
"""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, ValidationInfo, model_validator

from driftmon.errors import ConfigError

T = TypeVar("T")


@dataclass(frozen=True)
class UnknownKey:
    """Takes the place of an unknown key's value, so that its error can tell which keys there are."""

    known: Collection[str]


class Model(BaseModel):
    """The base of all settings: frozen, strict about keys, and silent about values in its errors."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        hide_input_in_errors=True,
        populate_by_name=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @classmethod
    def key_names(cls) -> list[str]:
        """Return the model's keys as they are typed in YAML."""
        return [field.alias or name for name, field in cls.model_fields.items()]

    @model_validator(mode="before")
    @classmethod
    def _mark_unknown_keys(cls, given: Any) -> Any:
        """Mark the keys that the model lacks, and drop those with no value, which count as not given."""
        if not isinstance(given, dict):
            return given
        known = cls.key_names()
        unknown = {key: UnknownKey(known) for key in given if key not in known and key not in cls.model_fields}
        return {key: value for key, value in given.items() if value is not None} | unknown


def nearest(name: str, names: Collection[str]) -> str | None:
    """Return the name that this one is probably a misspelling of, if any."""
    by_folded = {each.casefold(): each for each in names}
    close = get_close_matches(name[:200].casefold(), by_folded, n=1, cutoff=0.7)
    return by_folded[close[0]] if close else None


def suggest(name: object, names: Collection[str], otherwise: str = "") -> str:
    """Return a further sentence, with its leading space, that offers the nearest name."""
    close = nearest(name, names) if isinstance(name, str) else None
    if close:
        return f" Did you mean `{close}`?"
    return f" {otherwise}" if otherwise else ""


def suggest_or_list(name: str, names: Collection[str]) -> str:
    """Return what `suggest` does, but with no name near, list the names if they are few."""
    return suggest(name, names, f"Use {join_names(names)}." if 0 < len(names) <= 12 else "")


def join_names(names: Collection[str], last_joint: str = "or") -> str:
    """Return the names as a phrase: `a`, `b` or `c`."""
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} {last_joint} {last}" if others else last


def as_list(given: Any) -> Any:
    """Wrap a single value, which may stand wherever a list is expected."""
    return given if isinstance(given, list | tuple) else (given,)


def _read_share(given: Any) -> Any:
    """Turn `25%` or `1/4` into a number, and leave anything else as it is."""
    if isinstance(given, str) and (match := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?(?:%|/ ?([1-9]\d{0,8}))", given)):
        return float(match[1]) / float(match[2] or 100)
    return given


Many = Annotated[tuple[T, ...], BeforeValidator(as_list)]
Text = Annotated[str, Field(min_length=1)]
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")]
Count = Annotated[int, Field(ge=1, le=100_000)]
Positive = Annotated[float, Field(gt=0)]
Score = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_read_share, json_schema_input_type=float | str)]


class UnsetSecret(SecretStr):
    """A secret whose variable is not set. Commands that do not need it work, and none can use a wrong one."""

    def get_secret_value(self) -> str:
        """Raise ConfigError, naming the variable."""
        raise ConfigError(f"The environment variable {self._secret_value} is not set, and this command needs it.")


def secret(clean: Callable[[str, Any], str]) -> BeforeValidator:
    """Return a validator that checks and tidies a secret's text with `clean`, given the validation's context."""

    def validate(given: Any, info: Any) -> Any:
        if unset := getattr(given, "unset", ()):
            return UnsetSecret(unset[0])
        if isinstance(given, SecretStr):
            return given
        if not isinstance(given, str):
            raise ValueError("must be text. Put quotes around it.")
        return clean(given, info.context)

    return BeforeValidator(validate)


Secret = Annotated[SecretStr, secret(lambda text, _: text)]


def one_of(union: Any, words: Mapping[str, Any], given: Any, info: ValidationInfo) -> Any:
    """Return what a word stands for, or the union's model that the keys point to, so that errors speak of that one."""
    if isinstance(given, Model):
        return given
    by_key = {key: model for model in get_args(union) for key in model.key_names()}
    if isinstance(given, str) and given in words:
        if isinstance(words[given], str):
            return words[given]
        given = words[given]
    given_keys = given if isinstance(given, dict) else ()
    for key in given_keys:
        if close := nearest(key, by_key):
            return by_key[close].model_validate(given, context=info.context)
    keys = join_names([model.key_names()[0] for model in get_args(union)])
    raise ValueError(f"must be {join_names(words, 'or')}, or a mapping with {keys}.{suggest(given, words)}")
