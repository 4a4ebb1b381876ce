"""A question that a judge or a writer answers in JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from scorecard.jsontext import check, dump
from scorecard.records.transcript import Message

_OBJECT_START = re.compile(r'\{\s*["}]')
_MOST_STARTS = 100  # Each start that fails costs a pass over the text.


@dataclass(frozen=True, slots=True)
class Question:
    messages: list[Message]
    schema: dict[str, Any]  # of the reply
    name: str = "reply"
    strict: bool = False

    @classmethod
    def of(cls, system: str, /, *turns: str, **properties: Any) -> Self:
        """`turns` alternate between user and assistant. The reply is an object with these properties, in order."""
        messages = [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(turns)]
        schema = {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
        return cls([{"role": "system", "content": system}, *messages], schema)

    @property
    def response_format(self) -> dict[str, Any]:
        strictness = {"strict": True} if self.strict else {}
        return {"type": "json_schema", "json_schema": {"name": self.name, **strictness, "schema": self.schema}}

    @property
    def with_shape(self) -> list[Message]:
        """The messages, with the schema stated for an endpoint that does not enforce it."""
        system, *rest = self.messages
        shape = f"The reply is one JSON object that fits this schema: {dump(self.schema)}"
        return [system | {"content": f"{system['content']}\n{shape}"}, *rest]

    def read(self, reply: str) -> dict[str, Any]:
        """The object in a reply, whatever prose or fence stands round it. Raises ValueError if it is in doubt."""
        found = {dump(value): value for value in _objects(reply)}.values()
        answers = [value for value in found if value.keys() >= set(self.schema["required"])] or list(found)
        if len(answers) != 1:
            raise ValueError(f"the reply holds {'several JSON objects' if answers else 'no JSON object'}")
        check(answers[0])
        return answers[0]


def _objects(text: str) -> Iterator[dict[str, Any]]:
    position = 0
    for _ in range(_MOST_STARTS):
        if (start := _OBJECT_START.search(text, position)) is None:
            return
        try:
            value, position = json.JSONDecoder().raw_decode(text, start.start())
            yield value
        except json.JSONDecodeError as error:
            position = max(error.pos, start.start() + 1)  # An object inside a broken one is no answer.
        except RecursionError:
            return
