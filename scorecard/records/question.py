"""A question that a judge or a writer answers in JSON."""

from dataclasses import dataclass
from typing import Any, Self

from scorecard.records.trial import Message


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
