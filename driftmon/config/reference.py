"""The JSON Schema and the tables of keys, made from the models: `python -m driftmon.config.reference docs`."""

import json
import sys
from pathlib import Path
from typing import Any, get_args

from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from driftmon import config
from driftmon.config.values import Model

MARK = "<!-- The rest is generated from the models: python -m driftmon.config.reference docs -->"
_SECTIONS: dict[str, tuple[type[Model], ...]] = {
    "Top level": (config.Config,),
    "`auth`": (config.Auth,),
    "A monitor": (config.Monitor,),
    "`source`: files": (config.FileSource,),
    "`source`: a database": (config.SqlSource,),
    "`baseline`": get_args(config.Baseline),
    "`threshold`": (config.Auto,),
    "`smoothing`": (config.Epsilon, config.Pseudocount),
    "`alert`": (config.AlertPolicy,),
    "A feature": (config.Feature,),
    "`expect`": (config.Expect,),
    "A receiver": (config.Receiver,),
}


class _EditorSchema(GenerateJsonSchema):
    """Generates the schema as editors need it: a label may look like a number, and a number may be a variable."""

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return {**super().str_schema(schema), "type": ["string", "number", "boolean"]}

    def int_schema(self, schema: Any) -> JsonSchemaValue:
        return _or_variable(super().int_schema(schema))

    def float_schema(self, schema: Any) -> JsonSchemaValue:
        return _or_variable(super().float_schema(schema))

    def bool_schema(self, schema: Any) -> JsonSchemaValue:
        return _or_variable({"enum": [True, False, "yes", "no", "on", "off"]})

    def literal_schema(self, schema: Any) -> JsonSchemaValue:
        return _or_variable(super().literal_schema(schema))

    def tuple_schema(self, schema: Any) -> JsonSchemaValue:
        items = super().tuple_schema(schema)
        return {"anyOf": [items, items["items"]]}

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        # Loaded defaults, such as seconds, are not what one would type.
        return self.get_flattened_anyof([self.generate_inner(schema["schema"]), {"type": "null"}])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _or_variable(schema: JsonSchemaValue) -> JsonSchemaValue:
    return {"anyOf": [schema, {"type": "string", "pattern": r"\$\{"}]}


def json_schema() -> JsonSchemaValue:
    """Return the JSON Schema of a configuration file."""
    schema = config.Config.model_json_schema(schema_generator=_EditorSchema)
    models = schema["$defs"]
    # Any of these keys may come from `defaults` instead.
    for name in ("Monitor", "FileSource", "SqlSource"):
        del models[name]["required"]
    defaults = {"description": "Monitor keys that apply to every monitor.", "$ref": "#/$defs/Monitor"}
    schema["properties"]["defaults"] = defaults
    extras = {"title": "driftmon", "required": ["monitors"], "patternProperties": {"^x-": {}}}
    return {"$schema": _EditorSchema.schema_dialect, **schema, **extras}


def key_tables() -> str:
    """Return the manual's tables of keys, in Markdown."""
    lines = []
    for title, models in _SECTIONS.items():
        lines += ["", f"### {title}", "", "| Key | Default | Meaning |", "|---|---|---|"]
        for model in models:
            for key, field in zip(model.key_names(), model.model_fields.values(), strict=True):
                default = "required" if _must_be_typed(key, field) and len(models) == 1 else _default(key, field)
                lines.append(f"| `{key}` | {default} | {field.description} |")
    return "\n".join(lines) + "\n"


def _must_be_typed(key: str, field: FieldInfo) -> bool:
    return field.is_required() and key != "store"


def _default(key: str, field: FieldInfo) -> str:
    """Return a key's default as one would type it, or nothing if it has none to show."""
    if isinstance(field.default, config.Auto):
        return "`auto`"
    if key in ("delay", "timeout"):
        return f"`{field.default // 60}m`"
    if isinstance(field.default, bool):
        return f"`{json.dumps(field.default)}`"
    return f"`{field.default}`" if isinstance(field.default, str | int | float) else ""


def generated_files(docs: Path) -> dict[Path, str]:
    """Return the text that each generated file in the manual's folder should have."""
    page = docs / "configuration.md"
    prose = page.read_text(encoding="utf-8").partition(MARK)[0]
    schema = json.dumps(json_schema(), indent=1, ensure_ascii=False)
    return {page: f"{prose}{MARK}\n{key_tables()}", docs / "driftmon.schema.json": f"{schema}\n"}


if __name__ == "__main__":
    for path, text in generated_files(Path(sys.argv[1])).items():
        path.write_text(text, encoding="utf-8", newline="\n")
