"""First tasks for a server, written from its tool list with no model."""

import re
from collections.abc import Sequence
from typing import Any

from scorecard.jsontext import dump
from scorecard.lint.prompts import names_tool
from scorecard.lint.tools import ALIKE, likeness
from scorecard.records import Tool
from scorecard.records.catalog import Catalog
from scorecard.records.schema import Schema
from scorecard.text import spoken

STARTER_HEADER = """\
# yaml-language-server: $schema=../../.scorecard/tasks.schema.json
# The starter tasks echo the tools' own descriptions, so they are easy and flatter the server.
# Replace them with what your users would type; `scorecard draft` has a model write more.
"""
TRIGGERS_HEADER = """\
# yaml-language-server: $schema=../../.scorecard/tasks.schema.json
# The starter tasks echo the skills' own descriptions, so they are easy and flatter the skills.
# Replace them with what your users would type, and add near misses; `scorecard import triggers` reads such sets.
"""
MOST_TOOLS = 5  # Few tasks keep the first sweep short, even on a CPU.
MOST_ARGUMENTS = 3
MOST_WORDS = 30
# Every server gets this task, so it stays out of `all`, where it would count several times.
_NO_CALL = {
    "id": "no-call",
    "prompt": "Thanks, that is all for today.",
    "category": "starter",
    "expect_tool": None,
    "in_all": False,
}
_SAMPLES = {  # by what an argument's format or name says
    r"hh:mm": "14:30",
    r"date-time": "2026-03-14T09:30:00Z",
    r"\bdate\b": "2026-03-14",
    r"\bur[li]\b": "https://example.com/guide",
    r"\bemail\b": "team@example.com",
    r"\b(path|file|directory)\b": "/srv/demo",
}


def starter_tasks(tools: Sequence[Tool], neighbours: Sequence[Tool]) -> list[dict[str, Any]]:
    """A task for each of the first tools that allow a fair task, and a task that needs no call.

    A prompt states every value that it expects, and asks for something that no other tool in `neighbours` offers.
    """
    purposes = [(tool, _purpose(tool)) for tool in neighbours]
    tasks: list[dict[str, Any]] = []
    for tool in sorted(tools, key=lambda tool: _arguments(tool) is None):
        purpose = _purpose(tool)
        if any(likeness(purpose, theirs) >= ALIKE for other, theirs in purposes if other is not tool):
            continue
        task = _task(tool, purpose)
        if not any(names_tool(task["prompt"], other.listed_name) for other in neighbours):
            tasks.append(task)
        if len(tasks) == MOST_TOOLS:
            break
    return [*tasks, _NO_CALL]


def starter_triggers(catalog: Catalog) -> list[dict[str, Any]]:
    """A request that should activate each of the first skills, and a request that should activate none."""
    tasks: list[dict[str, Any]] = []
    for name, skill in list(catalog.listed.items())[:MOST_TOOLS]:
        prompt = f"Do this for me: {_first_sentence(skill.description)}."
        tasks.append({"id": f"try-{name}", "prompt": prompt, "category": "starter", "expect_skill": name})
    return [*tasks, {"id": "no-skill", "prompt": _NO_CALL["prompt"], "category": "starter", "expect_skill": None}]


def _task(tool: Tool, purpose: str) -> dict[str, Any]:
    arguments, prompt = _arguments(tool), f"Do this for me: {purpose}."
    if arguments is None:
        prompt += " Make up any details that you need."
    elif arguments:
        prompt += f" Use {', '.join(f'{spoken(name)} {dump(value)}' for name, value in arguments.items())}."
    task = {"id": f"try-{tool.name}", "prompt": prompt, "category": "starter", "expect_tool": tool.listed_name}
    return task | ({"expect_args": arguments} if arguments else {})


def _purpose(tool: Tool) -> str:
    return _first_sentence(tool.description or "") or spoken(tool.listed_name)


def _first_sentence(text: str) -> str:
    first = re.split(r"(?<!e\.g)(?<!i\.e)[.!?]\s|\n\s*(?:\n|[A-Z][\w ]*:)", text.strip())[0]
    if len(first.split()) > MOST_WORDS:
        first = first.partition(",")[0]
    return " ".join(first.split()[:MOST_WORDS]).rstrip(".:")


def _arguments(tool: Tool) -> dict[str, Any] | None:
    """A value for each required argument, or None where simple values do not make a valid call."""
    names, properties = tool.required, tool.parameters["properties"]
    if len(names) > MOST_ARGUMENTS or not isinstance(properties, dict):
        return None
    arguments: dict[str, Any] = {}
    for name in names:
        schema = properties.get(name)
        choices = _choices(name, schema) if isinstance(schema, dict) else []
        simple = [choice for choice in choices if isinstance(choice, str | int | float) and choice != ""]
        if not simple:
            return None
        arguments[name] = next((choice for choice in simple if choice not in arguments.values()), simple[0])
    return None if Schema(tool.parameters).violations(arguments) else arguments


def _choices(name: str, schema: dict[str, Any]) -> list[Any]:
    """Values to try for an argument. The schema's own examples are preferred to made-up values."""
    for key in ("enum", "examples"):
        if isinstance(schema.get(key), list):
            return list(schema[key])
    if schema.get("type") == "boolean":
        return [True]
    if schema.get("type") in ("integer", "number"):
        return [3, 5, 8]
    if schema.get("type") != "string":
        return []
    description = str(schema.get("description", ""))
    examples = "".join(re.split(r"(?i)e\.g\.|example|such as", description, maxsplit=1)[1:])
    if quoted := re.findall(r"(?<!\w)['\"`]([^'\"`\n]{1,40})['\"`]", examples):
        return quoted
    hints = f"{schema.get('format', '')} {spoken(name)} {'hh:mm' if 'hh:mm' in description.lower() else ''}"
    samples = [sample for pattern, sample in _SAMPLES.items() if re.search(pattern, hints.lower())]
    return [*samples[:1], "harbour", "meadow", "lantern"]
