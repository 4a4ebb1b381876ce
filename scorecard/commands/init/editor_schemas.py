"""JSON Schemas of the user's files, for editors.

The records describe values once they are read. These schemas also admit the spellings that the loader takes.
"""

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from scorecard.project.task_format import TaskEntry
from scorecard.records import Model, Settings
from scorecard.records.fields import as_list, as_text

Schema = dict[str, Any]

_NAMED = ("Model", "Judge", "CallEntry", "ChoiceEntry")  # the records for which a name alone will do
_NULL: Schema = {"type": "null"}
_VARIABLE = r"\$\{"


class _AsLoaded(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def function_before_schema(self, schema: Any) -> Schema:
        inner, reader = super().function_before_schema(schema), schema["function"]["function"]
        if reader is as_text:
            return {"type": ["string", "number", "boolean"]}
        if reader is as_list:
            return _any_of(inner["items"], inner | {"items": _any_of(inner["items"], _NULL)})
        return inner

    def int_schema(self, schema: Any) -> Schema:
        return _any_of(super().int_schema(schema), _spelt(r"\d+"))

    def float_schema(self, schema: Any) -> Schema:
        return _any_of(super().float_schema(schema), _spelt(r"[\d.]+"))

    def bool_schema(self, schema: Any) -> Schema:
        return _any_of(super().bool_schema(schema), {"enum": [0, 1]}, _spelt(_caseless("true|false|yes|no|on|off")))

    def literal_schema(self, schema: Any) -> Schema:
        return _any_of(super().literal_schema(schema), _spelt(_caseless("|".join(schema["expected"]))))

    def model_schema(self, schema: Any) -> Schema:
        record = super().model_schema(schema)
        for name, field in record["properties"].items():
            if name not in record.get("required", ()):
                labels = {key: field.pop(key) for key in ("description", "default") if key in field}
                record["properties"][name] = _any_of(field, _NULL) | labels if field else labels
        return record | {"type": ["object", "string"]} if schema["cls"].__name__ in _NAMED else record


def render_schemas() -> dict[str, str]:
    """The text of each schema, by file name."""
    settings = _defined(Settings)
    keys, server = (settings["$defs"][name]["properties"] for name in ("Settings", "Server"))
    keys["servers"]["anyOf"].append({"type": "string"})
    for key in ("env", "headers"):
        server[key]["anyOf"][0]["additionalProperties"]["type"].append("null")
    settings["$defs"]["Settings"]["required"] = ["servers"]
    model, task = ({"$ref": f"#/$defs/{record.__name__}"} for record in (Model, TaskEntry))
    schemas = {
        "settings": {"$ref": "#/$defs/Settings"} | settings,
        "models": {"type": "array", "items": _any_of(model, _NULL)} | _defined(Model),
        "tasks": _any_of({"type": "array", "items": _any_of(task, _NULL)}, task) | _defined(TaskEntry),
    }
    dialect = {"$schema": _AsLoaded.schema_dialect}
    return {f"{name}.schema.json": json.dumps(dialect | schema, indent=2) + "\n" for name, schema in schemas.items()}


def _defined(record: type[BaseModel]) -> Schema:
    schema = record.model_json_schema(schema_generator=_AsLoaded)
    return {"$defs": schema.pop("$defs") | {record.__name__: schema}}


def _any_of(*schemas: Schema) -> Schema:
    choices = [choice for schema in schemas for choice in (schema["anyOf"] if list(schema) == ["anyOf"] else [schema])]
    return {"anyOf": [choice for position, choice in enumerate(choices) if choice not in choices[:position]]}


def _spelt(pattern: str) -> Schema:
    return {"type": "string", "pattern": rf"^\s*({pattern})\s*$|{_VARIABLE}"}


def _caseless(pattern: str) -> str:
    """Patterns in JSON Schema take no flags."""
    return "".join(f"[{letter}{letter.upper()}]" if letter.isalpha() else letter for letter in pattern)
