"""Finds the parts of tools' schemas that a chat template hides. A part is hidden if the prompt is the same without it.

Each variant of a schema is offered as a tool of its own, so that one prompt settles many parts.
"""

import json
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from more_itertools import constrained_batches

from scorecard.adapter.references import without_unused_definitions
from scorecard.adapter.simple import simplify
from scorecard.jsontext import dig, dump, list_at, mapping_at, strings
from scorecard.records import Registry, Tool
from scorecard.records.prompt_view import Hidden, SchemaPart
from scorecard.records.schema import ALTERNATIVES, ValuePath, walk

Json = dict[str, Any]
Render = Callable[[Sequence[Json]], Awaitable[str | None]]  # from a request's `tools` to its prompt, or None if refused

MOST_PARTS = 100  # of one argument, nearest first; each part costs a copy of that argument's schema
BATCH_CHARACTERS = 20_000

_VARIANT = re.compile(r"variant_(\d{5})")
_BYSTANDER = "aa_bystander"  # With this argument, taking another one away never leaves a tool without any.
_DEFINITIONS = ("$defs", "definitions")
_BRANCHES = ("$ref", "items", "prefixItems", *ALTERNATIVES)
_NESTING = ("properties", "additionalProperties", *_BRANCHES)
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_SIZES = ("minLength", "maxLength", "minItems", "maxItems")
_KEYWORDS: dict[str, SchemaPart] = {
    "enum": "values",
    "const": "values",
    "type": "type",
    "description": "description",
    "pattern": "format",
    "format": "format",
    **dict.fromkeys((*_BOUNDS, *_SIZES), "limits"),
    "default": "default",
}


@dataclass(frozen=True)
class _Part:
    """The entry `key` of the object `holder`, which lies somewhere in `schema`."""

    schema: Json
    holder: Json
    key: str
    path: ValuePath
    kind: SchemaPart
    beneath: Sequence[Json] = ()  # the subschemas that are lost with it

    @cached_property
    def variants(self) -> tuple[str, str]:
        """The schema with and without it."""
        return dump(self.schema), dump(self._without(self.schema))

    @property
    def words(self) -> list[str]:
        """What a description has to hold to stand in for it."""
        if self.kind == "type":
            types = strings([node.get("type") for node in self.beneath or [self.holder]])
            return [name for name in types if name not in ("null", "array", "object")] or ["any"]
        if self.kind != "argument" and self.key not in _BRANCHES:
            return list(strings(self.holder[self.key]))
        own = [self.key] if self.kind == "argument" else []
        values = [[list_at(node, "enum"), node.get("const")] for node in self.beneath]
        names = [list(mapping_at(node, "properties")) for node in self.beneath]
        return [word for word in strings([own, names, values]) if word != "null"]

    def _without(self, value: Any) -> Any:
        if value is self.holder:
            # Templates take an array's `items` for granted, so that keyword is only emptied.
            emptied: Json = {"items": {}} if self.key == "items" and self.kind != "argument" else {}
            return {key: inner for key, inner in value.items() if key != self.key} | emptied
        if isinstance(value, dict):
            return {key: self._without(inner) for key, inner in value.items()}
        return list(map(self._without, value)) if isinstance(value, list) else value


class SchemaReader:
    """Reads one template. `await SchemaReader(render).hidden_in(tools)` is empty if it shows their schemas whole."""

    def __init__(self, render: Render) -> None:
        self._render = render
        self._texts: dict[str, str | None] = {}  # by a schema's JSON: what the prompt makes of it

    async def hidden_in(self, tools: Sequence[Tool]) -> tuple[Hidden, ...]:
        """It names neither what lies beneath a hidden part, nor what a description says in words."""
        if (prompt := await self._render(Registry("", tuple(tools)).offered)) is None:
            return ()
        # Most templates print each schema as it is.
        packed = "".join(prompt.split())
        hidden = await self._find([tool for tool in tools if "".join(dump(tool.parameters).split()) not in packed])
        names = {one.tool for one in hidden}
        if_simple = await self._find([_simplified(tool) for tool in tools if tool.name in names])
        unmended = {(one.tool, one.path[:1]) for one in if_simple}
        return tuple(replace(one, shown_if_simple=(one.tool, one.path[:1]) not in unmended) for one in hidden)

    async def _find(self, tools: Sequence[Tool]) -> list[Hidden]:
        excerpts = [(tool, list(_parts(excerpt))) for tool in tools for excerpt in _excerpts(tool.parameters)]
        await self._read(variant for _, parts in excerpts for part in parts for variant in part.variants)
        unsaid = ((tool, part) for tool, parts in excerpts for part in _unsaid(list(self._hidden(parts)), tool))
        return list(dict.fromkeys(Hidden(tool.name, part.path, part.kind) for tool, part in unsaid))

    def _hidden(self, parts: list[_Part]) -> Iterator[_Part]:
        lost: set[int] = set()
        for part in parts:
            whole, without = (self._texts[variant] for variant in part.variants)
            if whole is not None and whole == without and id(part.holder) not in lost:
                lost.update(id(holder) for node in part.beneath for holder in (node, node.get("properties")))
                yield part

    async def _read(self, schemas: Iterable[str]) -> None:
        new = dict.fromkeys(schema for schema in schemas if schema not in self._texts)
        for batch in constrained_batches(new, BATCH_CHARACTERS, strict=False):
            await self._read_batch(batch)

    async def _read_batch(self, schemas: Sequence[str]) -> None:
        """A variant's text runs from its name to the next name, so a last tool has to close the list."""
        offered = [*map(json.loads, schemas), _with_arguments({})]
        tools = (Tool(f"variant_{n:05}", "", "", "A tool.", schema) for n, schema in enumerate(offered))
        prompt = await self._render(Registry("", tuple(tools)).offered)
        if prompt is None and len(schemas) > 1:  # One variant may have lost something that the template needs.
            await self._read_batch(schemas[: len(schemas) // 2])
            await self._read_batch(schemas[len(schemas) // 2 :])
            return
        pieces, texts = _VARIANT.split(prompt or ""), dict[int, str]()
        for number, text in zip(map(int, pieces[1::2]), pieces[2::2], strict=True):
            texts[number] = texts.get(number, "") + text
        self._texts |= {schema: texts.get(number) for number, schema in enumerate(schemas)}


def _simplified(tool: Tool) -> Tool:
    description, parameters = simplify(tool.description, tool.parameters)
    return replace(tool, description=description, parameters=parameters)


def _unsaid(hidden: list[_Part], tool: Tool) -> Iterator[_Part]:
    """The hidden parts that the descriptions which the model does see fail to spell out."""
    undescribed = {part.path for part in hidden if part.kind in ("argument", "description")}
    for part in hidden:
        argument = part.path[:1]
        own = None if argument in undescribed else dig(tool.parameters, "properties", *argument, "description")
        said = f"{tool.description or ''} {own or ''}"
        # An argument's name may be an everyday word, so it counts only before a colon or in quotes.
        ending = r"(?:\??:|[`'\"])" if part.kind == "argument" and len(part.path) == 1 else r"(?!\w)"
        if not (part.words and all(re.search(rf"(?<!\w){re.escape(word)}{ending}", said) for word in part.words)):
            yield part


def _excerpts(schema: Json) -> Iterator[Json]:
    """A schema for each argument alone, which is quick to render and often recurs, and one for the call as a whole."""
    arguments = mapping_at(schema, "properties")
    definitions = {key: schema[key] for key in _DEFINITIONS if key in schema}
    for name, argument in arguments.items():
        text = dump(argument)
        if '"$ref"' not in text:
            yield _with_arguments({name: argument})
        else:
            # A reference may lead into another argument, which then has to stay.
            kept = {other: arguments[other] for other in arguments if f"#/properties/{other}" in text}
            yield without_unused_definitions(_with_arguments(kept | {name: argument}) | definitions)
    if conditions := {key: schema[key] for key in _BRANCHES if key in schema}:
        yield without_unused_definitions(_with_arguments({}) | conditions | definitions)


def _with_arguments(arguments: Json) -> Json:
    return {"type": "object", "properties": {_BYSTANDER: {"type": "string"}, **arguments}}


def _parts(schema: Json) -> Iterator[_Part]:
    nodes = ((path, node) for path, node in walk([schema], _NESTING, schema) if path != (_BYSTANDER,))
    return islice((part for path, node in nodes for part in _parts_of(node, path, schema)), MOST_PARTS)


def _parts_of(node: Json, path: ValuePath, schema: Json) -> Iterator[_Part]:
    def beneath(start: Any) -> list[Json]:
        return [inner for _, inner in walk([start], _NESTING, schema)]

    for name, argument in (arguments := mapping_at(node, "properties")).items():
        if name != _BYSTANDER:
            yield _Part(schema, arguments, name, (*path, name), "argument", beneath(argument))
    for key in (key for key in _BRANCHES if node.get(key)):
        nodes = beneath({key: node[key]})
        yield _Part(schema, node, key, path, _kind_of(nodes, path), nodes)
    for key, kind in _KEYWORDS.items():
        says_nothing_new = key == "type" and (not path or "enum" in node or "const" in node)
        if node.get(key) not in (None, "", []) and not says_nothing_new:
            yield _Part(schema, node, key, path, kind)


def _kind_of(nodes: list[Json], path: ValuePath) -> SchemaPart:
    """The most that a model misses without these subschemas."""
    if any(node.get("properties") for node in nodes):
        return "fields"
    if any("enum" in node or "const" in node for node in nodes):
        return "values"
    return "type" if path else "limits"
