"""Chooses a valid call for a tool, with realistic values. No model has a say in which value goes where."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

from scorecard.commands.draft.actions import action_of
from scorecard.commands.draft.values import Address, Value, as_arguments, twins
from scorecard.commands.draft.vocabulary import (
    COUNT,
    DATE,
    FORMS,
    SERIAL,
    VAGUE,
    Kind,
    first_noun,
    kind_of,
    noun_of,
    singular,
)
from scorecard.grade.match import same
from scorecard.jsontext import list_at, mapping_at
from scorecard.records import Tool
from scorecard.records.schema import ALTERNATIVES, Schema, walk
from scorecard.text import spoken

Pools = dict[str, list[Any]]  # values, by the key of the argument that they suit

MOST_VALUES = 8  # Nobody types more into one request.
DEEPEST = 6
DRAWS = 8
_UNSAID = Kind("", "unsaid")
_SELDOM_ASKED = re.compile(r"\b(not|exclude|without|page|cursor|offset|token)\b")


class Unfit(ValueError):
    """Why a draft is dropped, in words that follow a count."""


@dataclass
class NoExamples(Exception):
    """Nothing tells what a required text looks like, so the writer has to suggest some."""

    key: str
    name: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Sources:
    fixture: Pools = field(default_factory=dict)
    tasks: Pools = field(default_factory=dict)
    suggested: Pools = field(default_factory=dict)


def key_of(names: Sequence[str], tool: Tool) -> str:
    """`incident_id` has the same key as an `id` inside `incidents`, or in the result of `list_incidents`."""
    owner = singular(names[-2] if len(names) > 1 else tool.listed_name).rpartition(" ")[2]
    return noun_of(f"{owner} {names[-1]}" if VAGUE.fullmatch(singular(names[-1])) else names[-1])


def arguments_of(tool: Tool) -> dict[str, dict[str, Any]]:
    """The schema of each argument, with its `$ref`s and alternatives resolved."""
    properties = mapping_at(_flat(tool.parameters, tool), "properties")
    return {name: _flat(schema, tool) for name, schema in properties.items()}


def choices_in(schema: dict[str, Any]) -> list[Any]:
    """The values of an enum, also of one that is only spelt out in the description, as "a, b or c"."""
    prose = re.fullmatch(r"(?:.*: )?([\w-]+(?:, [\w-]+)+,? or [\w-]+)\.?", str(schema.get("description", "")))
    choices = list_at(schema, "enum") or (re.split(r",? or |, ", prose[1]) if prose else [])
    return [choice for choice in choices if choice not in (None, "") and not isinstance(choice, dict | list)]


@dataclass(frozen=True)
class Chooser:
    tool: Tool
    sources: Sources
    random: Random

    def choose(self, *, with_option: bool) -> tuple[Value, ...]:
        """The required values, and one optional argument if that is asked for. Raises Unfit or NoExamples."""
        schema = Schema(self.tool.parameters)
        for draw in range(DRAWS):
            values: list[Value] = []
            self._fill(self.tool.parameters, (), values)
            if with_option or draw >= DRAWS / 2:  # A schema may demand one of several optional arguments.
                values = self._with_option(values)
            if not schema.violations(as_arguments(values)):
                return tuple(_in_order_of_time(values))
        raise Unfit("no valid call was found")

    def _with_option(self, values: list[Value]) -> list[Value]:
        given = {value.address[0] for value in values}
        options = [pair for pair in arguments_of(self.tool).items() if pair[0] not in given]
        for name, schema in self.random.sample(options, len(options)):
            with suppress(NoExamples, Unfit):
                self._fill(schema, (name,), more := list(values))
                if more[-1].kind != _UNSAID and not _SELDOM_ASKED.search(spoken(name)):
                    return more
        return values

    def _fill(self, node: Any, address: Address, values: list[Value]) -> None:
        """Appends the values that the schema at this address requires."""
        if len(address) > DEEPEST or len(values) >= MOST_VALUES:
            raise Unfit("the call needs too many values")
        schema = _flat(node, self.tool)
        properties, declared = mapping_at(schema, "properties"), type_of(schema)
        if "const" in schema or len(list_at(schema, "enum")) == 1:
            values.append(Value(address, schema.get("const", [*list_at(schema, "enum"), None][0]), _UNSAID))
        elif declared == "boolean":  # No check could tell a yes from a no in a request.
            values.append(Value(address, True, _UNSAID))
        elif declared == "object":
            required = [name for name in list_at(schema, "required") if isinstance(name, str)]
            for name in required or (list(properties)[:1] if address else []):
                self._fill(properties.get(name), (*address, name), values)
            if address and not (required or properties):
                raise Unfit("an argument is an object of any shape")
        elif declared == "array":
            item = _flat(schema.get("items"), self.tool)
            usual = 1 if type_of(item) == "object" or len(address) > 1 else self.random.choice((1, 1, 2))
            least = schema["minItems"] if isinstance(schema.get("minItems"), int) else 0
            for position in range(max(usual, least)):
                self._fill({"description": schema.get("description", "")} | item, (*address, position), values)
        else:
            values.append(self._draw(schema, address, values))

    def _draw(self, schema: dict[str, Any], address: Address, taken: Sequence[Value]) -> Value:
        names = [step for step in address if isinstance(step, str)]
        key, (kind, pools) = key_of(names, self.tool), self._candidates(schema, names)
        # A request for the default would be passed by a model that ignores the request.
        pools = [[x for x in _valid(pool, schema) if not same(x, schema.get("default"))] for pool in pools]
        options = [[Value(address, x, kind) for x in pool] for pool in pools]
        fresh = [[one for one in pool if not any(map(one.resembles, taken))] for pool in options]
        if not any(fresh):
            if type_of(schema) == "string" and key not in self.sources.suggested:
                raise NoExamples(key, names[-1], schema)
            raise Unfit(f"no value was found for '{names[-1]}'")
        value = self.random.choice(self.random.choice([pool for pool in fresh if pool]))
        return replace(value, rivals=tuple(x for pool in pools for x in pool if x != value.sent))

    def _candidates(self, schema: dict[str, Any], names: Sequence[str]) -> tuple[Kind, list[list[Any]]]:
        """The kind of an argument, and the pools to draw from. Each pool is as likely as any other."""
        key, noun = key_of(names, self.tool), _noun(names, schema, self.tool)
        if choices := choices_in(schema):
            return Kind(key, "choice"), [choices]
        if type_of(schema) != "string":
            kind = SERIAL if re.search(rf"\b({SERIAL.nouns})$", key) else COUNT
            stock = list(kind.stock) if len(_valid(kind.stock, schema)) > 2 else list(_within_bounds(schema))
        elif form := _form(names[-1], schema):
            kind, stock = form, list(form.stock)
        else:
            examples = _examples(schema)
            kind = kind_of(noun) or Kind(key, "choice" if examples else "name")
            stock = examples if len(examples) > 1 else [*examples, *kind.stock]
        stock += self.sources.suggested.get(key, [])
        names_a_new_thing = singular(names[-1]).endswith("name") and key in singular(self.tool.listed_name)
        if names_a_new_thing and action_of(self.tool) == "create":
            return kind, [stock]
        found = self.sources.fixture.get(key) or self.sources.fixture.get(noun, [])
        return kind, [found, self.sources.tasks.get(key, []), [] if len(found) > 1 else stock]


def _noun(names: Sequence[str], schema: dict[str, Any], tool: Tool) -> str:
    """What an argument holds, by its name or, where the name is vague, by the words around the argument."""
    key = key_of(names, tool)
    if key == "path":
        qualified = (f"{word} path" for word in singular(tool.listed_name).split())
        return next((noun for noun in qualified if kind_of(noun) != kind_of(key)), key)
    if kind_of(key) or key.endswith("type") or not VAGUE.fullmatch(singular(names[-1])):
        return key
    return first_noun(str(schema.get("description") or tool.description or "")) or key


def _form(name: str, schema: dict[str, Any]) -> Kind | None:
    hints = f"{schema.get('format', '')} {spoken(name)} {schema.get('description', '')}".lower()
    return next((kind for hint, kind in FORMS.items() if re.search(hint, hints)), None)


def _valid(values: Sequence[Any], schema: dict[str, Any]) -> list[Any]:
    declared = {} if choices_in(schema) else {"type": type_of(schema)}
    checker = Schema({"properties": {"value": schema | declared}})
    return [value for value in values if not checker.violations({"value": value})]


def _flat(node: Any, tool: Tool) -> dict[str, Any]:
    """One schema with the keywords of all that `node` refers to. Of alternatives, the first that is not null wins."""
    parts = [part for _, part in walk([node], ("$ref", *ALTERNATIVES), tool.parameters) if part.get("type") != "null"]
    merged = {key: value for part in reversed(parts) for key, value in part.items()}
    return {key: value for key, value in merged.items() if key not in ("$ref", *ALTERNATIVES)}


def type_of(schema: dict[str, Any]) -> str:
    named = [name for name in (*list_at(schema, "type"), schema.get("type")) if isinstance(name, str)]
    implied = "object" if "properties" in schema else "array" if "items" in schema else "string"
    return next((name for name in named if name != "null"), implied)


def _examples(schema: dict[str, Any]) -> list[Any]:
    description = str(schema.get("description", ""))
    quoted = re.findall(r"(?<!\w)['\"`]([\w/*.][^'\"`\n]{0,39})['\"`](?!\w)", description)
    announced = len(set(quoted)) > 1 or re.search(r"(?i)e\.g\.|example|such as", description)
    given = [example for example in list_at(schema, "examples") if isinstance(example, str) and example.strip()]
    return given or (list(dict.fromkeys(quoted)) if announced else [])


def _within_bounds(schema: dict[str, Any]) -> Iterator[float]:
    def number(*keys: str, otherwise: float) -> float:
        return next((schema[key] for key in keys if type(schema.get(key)) in (int, float)), otherwise)

    low = number("minimum", "exclusiveMinimum", otherwise=0)
    high, step = number("maximum", "exclusiveMaximum", otherwise=low + 100), number("multipleOf", otherwise=0)
    step = step or (1 if type_of(schema) == "integer" or high - low > 2 else 0.1)
    for share in (0.2, 0.4, 0.5, 0.7, 0.9):
        yield round(round((low + share * (high - low)) / step) * step, 6)


def _in_order_of_time(values: list[Value]) -> list[Value]:
    """A period must not end before it starts."""
    for start, end, *_ in (sorted(group, key=lambda value: value.role != "from") for group in twins(values)):
        if start.kind == DATE and start.sent > end.sent:
            values[values.index(start)] = replace(start, sent=end.sent)
            values[values.index(end)] = replace(end, sent=start.sent)
    return values
