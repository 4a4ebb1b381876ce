"""Which tasks a server lacks, and what can be trusted of a draft that a model wrote."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from scorecard.commands.draft.prompts import LONGEST_REQUEST
from scorecard.grade.match import matches, same
from scorecard.grade.route import expects_no_call
from scorecard.jsontext import dump
from scorecard.lint.prompts import names_tool
from scorecard.lint.tools import ALIKE, likeness
from scorecard.records import Registry, Task, Tool
from scorecard.records.schema import Schema, Shape
from scorecard.text import fold, mentions, spoken

NO_CALL_TASKS = 2
RIVALS = 0.2  # Two tools that share this part of their word stems can be mistaken for each other.
_COMMON_WORDS = "about does from give have into like make please some that their this user what when which with your"
# Each hint in a schema, with the form that it asks for. A draft that expected "3 pm" would fail a right "15:00".
_FORMS = {
    r'"format":"date-time"': r"\d{4}-\d\d-\d\dT\S+",
    r'"format":"date"|yyyy-mm-dd|iso.?8601': r"\d{4}-\d\d-\d\d.*",
    r"hh:mm": r"(.*\D)?\d\d:\d\d(:\S+)?",
    r"\biana\b": r"UTC|[A-Z]\w+/[A-Z][\w/+-]+",
}


class Unfit(ValueError):
    """Why a draft is dropped, in words that follow a count."""


@dataclass(frozen=True, slots=True)
class Gap:
    """Tasks that a server lacks for one tool or, if `tool` is None, for requests that need no call."""

    server: str
    tool: Tool | None
    wanted: int
    rival: Tool | None = None  # the most similar other tool


@dataclass(frozen=True, slots=True)
class Draft:
    prompt: str
    tool: Tool | None = None
    exact: dict[str, Any] = field(default_factory=dict)
    contains: dict[str, Any] = field(default_factory=dict)
    near_miss: bool = False

    def agrees_with(self, arguments: Any) -> bool:
        expected = self.exact | {name: {"$contains": part} for name, part in self.contains.items()}
        return self.tool is not None and matches(expected, arguments, Schema(self.tool.parameters).shape)

    def entry(self, writer: str) -> dict[str, Any]:
        """The draft as an item of a task file."""
        category = "near-miss" if self.near_miss else "simple" if self.tool else "no-tool"
        arguments = {"expect_args": self.exact, "expect_args_contains": self.contains}
        head = {"prompt": self.prompt, "category": category, "expect_tool": self.tool and self.tool.listed_name}
        return head | {key: value for key, value in arguments.items() if value} | {"drafted_by": writer}


def find_gaps(registry: Registry, tasks: Sequence[Task], each: int, only: Sequence[Tool] = ()) -> Iterator[Gap]:
    """Starter tasks echo the descriptions, so they do not count as covering a tool."""
    own = [task for task in tasks if task.home in (registry.name, None) and task.category != "starter"]
    for tool in (tool for tool in registry.tools if not only or tool in only):
        covered = sum(any(tool in registry.find(name, task.home) for name in task.needed_tools) for task in own)
        if covered < each:
            yield Gap(registry.name, tool, each - covered, _rival(tool, registry.tools))
    if registry.tools and not only and (wanted := min(each, NO_CALL_TASKS) - sum(map(expects_no_call, own))) > 0:
        yield Gap(registry.name, None, wanted)


def vet(reply: dict[str, Any], tool: Tool | None, tools: Sequence[Tool], known: Sequence[str]) -> Draft:
    """The task that a reply amounts to, expecting only what its request states. Raises Unfit.

    `tools` holds the tools of every server, and `known` holds the prompts that exist already.
    """
    prompt = " ".join(reply["request"].split()) if isinstance(reply.get("request"), str) else ""
    if not 8 <= len(prompt) < LONGEST_REQUEST or re.search(r'\{\s*"|[<\[{][a-z_ ]+[>\]}]', prompt):
        raise Unfit("no usable request")
    if any(names_tool(prompt, other.listed_name) for other in tools):
        raise Unfit("named a tool")
    if any(fold(prompt) == fold(other) or likeness(prompt, other) >= ALIKE for other in known):
        raise Unfit("duplicate")
    if tool is None:
        if any(_stems(prompt) & _stems(_about(other)) for other in tools):
            raise Unfit("a tool might fit")
        return Draft(prompt)
    return _expecting(prompt, tool, reply.get("arguments"))


def sounds_like(draft: Draft, rival: Tool | None) -> bool:
    """Whether the request borrows a word that only the rival has. A weak writer ignores the wish for a near miss."""
    return bool(draft.tool and rival and _stems(draft.prompt) & (_stems(_about(rival)) - _stems(_about(draft.tool))))


def _expecting(prompt: str, tool: Tool, arguments: Any) -> Draft:
    schema, draft = Schema(tool.parameters), Draft(prompt, tool)
    if not isinstance(arguments, dict) or schema.violations(arguments):
        raise Unfit("invalid arguments")
    for name in (name for name in arguments if name in schema.shape.properties):
        value, shape, required = arguments[name], schema.shape.child(name), name in tool.required
        declared = fold(dump(tool.parameters["properties"].get(name)))
        if not required and same(value, shape.default):
            continue
        if isinstance(value, str) and not _has_form(value, declared, prompt):
            raise Unfit("invalid arguments")
        if (parts := _stated(value, shape, prompt, name)) is None:
            if required:  # A model would be right to ask for the missing value.
                raise Unfit("a required value is not in the request")
        elif parts and (isinstance(value, int | float) or (isinstance(value, str) and '"enum":' in declared)):
            draft.exact[name] = value
        elif parts:
            draft.contains[name] = parts if len(parts) > 1 else parts[0]
    values = [dump(value) for value in (draft.exact | draft.contains).values()]
    if len(set(values)) < len(values):
        raise Unfit("one value for two arguments")
    return draft


def _has_form(value: str, declared: str, prompt: str) -> bool:
    forms = [form for hint, form in _FORMS.items() if re.search(hint, declared)]
    in_the_afternoon = re.search(rf"(?i){re.escape(value)} ?p\.?m\b", prompt) and value < "12"
    return not forms or (any(re.fullmatch(form, value) for form in forms) and not in_the_afternoon)


def _stated(value: Any, shape: Shape, prompt: str, name: str) -> list[str] | None:
    """The texts that any right call must hold, if its wording is fixed. It is None if the prompt omits the value."""
    if value is None or isinstance(value, bool):
        return []
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        found = [_stated(item, shape.child(key), prompt, name) for key, item in items]
        return None if None in found else [part for parts in found for part in parts or () if part in dump(value)]
    text = value.strip() if isinstance(value, str) else dump(value)
    if re.fullmatch(r"[A-Z]\w+(/[A-Z]\w+)+", text) and not mentions(prompt, text):
        text = text.rpartition("/")[2].replace("_", " ")  # "New York" is enough to imply America/New_York.
    if not text or spoken(text) in spoken(name).split() or spoken(text) == spoken(name):
        return None  # The writer gave a placeholder instead of a value.
    if not (mentions(prompt, text) or mentions(prompt, text.replace("_", " "))):
        return None
    words = text.split()
    quoted = any(fold(f"{mark}{text}{mark}") in fold(prompt) for mark in "'\"`")
    return words if len(words) == 1 or quoted or text.istitle() else []


def _rival(tool: Tool, tools: Sequence[Tool]) -> Tool | None:
    ours = " ".join(_stems(_about(tool)))
    shares = [(likeness(ours, " ".join(_stems(_about(other)))), other) for other in tools if other is not tool]
    share, rival = max(shares, key=lambda pair: pair[0], default=(0, None))
    return rival if share >= RIVALS else None


def _about(tool: Tool) -> str:
    return f"{spoken(tool.listed_name)} {tool.description or ''}"


def _stems(text: str) -> set[str]:
    words = set(re.findall(r"\w{4,}", fold(text))) - set(_COMMON_WORDS.split())
    return {word.removesuffix("s")[:5] for word in words}
