"""Chooses a valid call for a tool, with realistic values. No model has a say in which value goes where."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

from scorecard.commands.draft.actions import action_of
from scorecard.commands.draft.arguments import (
    arguments_of,
    choices_in,
    examples_in,
    flatten,
    form_of,
    key_of,
    noun_in_context,
    only_valid,
    takes_glob,
    type_of,
    within_bounds,
)
from scorecard.commands.draft.values import Address, Value, as_arguments, twins
from scorecard.commands.draft.vocabulary import COUNT, DATE, GLOB, SERIAL, Kind, kind_of, singular
from scorecard.grade.match import same
from scorecard.jsontext import list_at, mapping_at
from scorecard.records import Tool
from scorecard.records.schema import Schema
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


@dataclass(frozen=True)
class Chooser:
    tool: Tool
    sources: Sources
    random: Random
    used: Sequence[Any] = ()  # The values of the tool's earlier drafts come last.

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
        schema = flatten(node, self.tool)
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
            item = flatten(schema.get("items"), self.tool)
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
        pools = [[x for x in only_valid(pool, schema) if not same(x, schema.get("default"))] for pool in pools]
        options = [[Value(address, x, kind) for x in pool if spoken(str(x))] for pool in pools]
        fresh = [[one for one in pool if not any(map(one.resembles, taken))] for pool in options]
        if not any(fresh):
            if type_of(schema) == "string" and key not in self.sources.suggested:
                raise NoExamples(key, names[-1], schema)
            raise Unfit(f"no value was found for '{names[-1]}'")
        unused = [[one for one in pool if one.sent not in self.used] for pool in fresh]
        value = self.random.choice(self.random.choice(list(filter(None, unused if any(unused) else fresh))))
        return replace(value, rivals=tuple(one.sent for pool in options for one in pool if one != value))

    def _candidates(self, schema: dict[str, Any], names: Sequence[str]) -> tuple[Kind, list[list[Any]]]:
        """The kind of an argument, and the pools to draw from. Each pool is as likely as any other."""
        key, noun = key_of(names, self.tool), noun_in_context(names, schema, self.tool)
        if choices := choices_in(schema):
            return Kind(key, "choice"), [choices]
        if type_of(schema) != "string":
            kind = SERIAL if re.search(rf"\b({SERIAL.nouns})$", key) else COUNT
            stock = list(kind.stock) if len(only_valid(kind.stock, schema)) > 2 else list(within_bounds(schema))
        elif takes_glob(names[-1], schema, self.tool):
            return GLOB, [list(GLOB.stock)]  # Only for these is it known how a person would say them.
        elif form := form_of(names[-1], schema):
            kind, stock = form, list(form.stock)
        else:
            examples = examples_in(schema)
            kind = kind_of(noun) or Kind(key, "choice" if examples else "name")
            stock = examples if len(examples) > 1 else [*examples, *kind.stock]
        stock += self.sources.suggested.get(key, [])
        names_a_new_thing = singular(names[-1]).endswith("name") and key in singular(self.tool.listed_name)
        if names_a_new_thing and action_of(self.tool) == "create":
            return kind, [stock]
        found = self.sources.fixture.get(key) or self.sources.fixture.get(noun, [])
        return kind, [found, self.sources.tasks.get(key, []), [] if len(found) > 1 else stock]


def _in_order_of_time(values: list[Value]) -> list[Value]:
    """A period must not end before it starts."""
    for start, end, *_ in (sorted(group, key=lambda value: value.role != "from") for group in twins(values)):
        if start.kind == DATE and start.sent > end.sent:
            values[values.index(start)] = replace(start, sent=end.sent)
            values[values.index(end)] = replace(end, sent=start.sent)
    return values
