"""Turns a part of a document into a record, or into a message with file, line and remedy."""

import typing
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from scorecard.errors import BadInput, suggest
from scorecard.project.document import NO_BREAK_SPACE, Document
from scorecard.records.fields import Entry

Validated = TypeVar("Validated", bound=BaseModel)

_EXPECTED = {
    "string_type": "text; quote it if it holds ': ' or starts with a bracket",
    "dict_type": "a mapping of 'key: value' pairs",
    "model_type": "a mapping of 'key: value' pairs",
    "tuple_type": "a list, such as [a, b]",
    "list_type": "a list, such as [a, b]",
}


def validate(kind: type[Validated], value: Any, document: Document, *path: str | int) -> Validated:
    """`path` leads to `value` within the document."""
    try:
        return kind.model_validate(value)
    except ValidationError as invalid:
        # A misspelt key is also a missing one, and the misspelling is the better clue.
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
    where = error["loc"]
    key = next((step for step in reversed((*path, *where)) if isinstance(step, str)), None)
    subject = f"'{key}'" if key else "this entry"
    if error["type"] == "extra_forbidden":
        message = f"unknown key {subject}. {_remedy_for_key(str(key), kind, where[:-1])}"
    elif error["type"] == "missing":
        message = f"{subject} is missing. Add it."
    elif error["type"] in _EXPECTED and isinstance(error["input"], str) and ":\u00a0" in error["input"]:
        message = NO_BREAK_SPACE  # It made a text of what was meant as a mapping.
    elif error["type"] in _EXPECTED:
        message = f"{subject} must be {_EXPECTED[error['type']]}."
    elif error["type"] == "value_error":
        message = f"{f'{subject}: ' if key else ''}{error['msg'].removeprefix('Value error, ')}."
    else:
        message = f"{subject} {error['msg'].removeprefix('Input ')}. Correct it."
    raise BadInput(message, document.place(*path, *where))


def _remedy_for_key(key: str, kind: type[BaseModel], where: Sequence[str | int]) -> str:
    for step in ("root", *where):  # The entries of a RootModel lie beneath its field `root`.
        if kind.model_config.get("extra") == "allow":  # Its keys are the user's own names, for entries of one kind.
            kind = next(_records_in(typing.get_type_hints(kind)["__pydantic_extra__"]), kind)
        elif field := kind.model_fields.get(str(step)):
            kind = next(_records_in(field.annotation), kind)
    guessed = kind.guessed_keys.get(key.lower()) if issubclass(kind, Entry) else None
    return guessed or suggest(key, (field.alias or name for name, field in kind.model_fields.items()))


def _records_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in typing.get_args(annotation):
        yield from _records_in(inner)
