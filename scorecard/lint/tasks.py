"""Finds tasks that no model can pass, tasks that give too much away, and tools that no task tests."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scorecard.grade.answer import Keywords
from scorecard.grade.grounding import holds
from scorecard.grade.match import MATCHERS, matches
from scorecard.grade.route import expected_calls
from scorecard.jsontext import dig, dump, strings
from scorecard.lint.defects import Defect
from scorecard.lint.prompts import names_tool
from scorecard.plan.cases import Case
from scorecard.records import Registry, Tool
from scorecard.records.catalog import SKILLS
from scorecard.records.schema import ABSENT, Schema, as_sent
from scorecard.records.task import UNREVIEWED
from scorecard.text import count, mentions, shorten


def flaw(code: str, fact: str, case: Case, *keys: str, tool: Tool | None = None) -> Defect:
    """A finding about a task, at the line of the first of `keys` that it has."""
    task = case.task
    server, name = tool.key if tool else (task.home, None)
    return Defect(code, fact, server, name, task.id, task.at(*keys))


def lint_task(case: Case) -> Iterator[Defect]:
    task = case.task
    if UNREVIEWED in task.tags:
        yield flaw("unreviewed_task", "It was made from a recording.", case, "tags")
    mocked = case.tools(*task.setup.mocks)
    for tool in case.tools(*task.needed_tools):
        if names_tool(task.prompt, tool.listed_name):
            yield flaw("prompt_names_tool", f"The prompt names {tool.listed_name}.", case, "prompt", "task", tool=tool)
        if task.setup.mocks and task.setup.max_turns > 1 and tool not in mocked and tool.server != SKILLS:
            yield flaw("missing_mock", f"{tool.listed_name} is needed and has no mock.", case, "mocks", tool=tool)
    for call in expected_calls(task):
        for tool in case.tools(call.tool):
            for code, fact in _arguments(call.args, tool, case.registry.schema(tool.name)):
                yield flaw(code, fact, case, "expect_args", "expect_args_contains", "expect_calls", tool=tool)
    for synonyms in (synonyms for check in task.checks_of(Keywords) for synonyms in check.keywords):
        yield from (flaw(code, fact, case, "goal_keywords") for code, fact in _keyword(synonyms, case))


def lint_coverage(registry: Registry, cases: Sequence[Case]) -> Iterator[Defect]:
    """What the tasks leave untested on one server."""
    needed: set[tuple[str, str]] = set()
    asserted: dict[tuple[str, str], set[str]] = {}
    for case in cases:
        task = case.task
        referred = [call.tool for call in task.reference.calls] if task.reference else []
        needed |= {tool.key for tool in case.tools(*task.needed_tools, *referred)}
        for call in expected_calls(task):
            for tool in case.tools(call.tool):
                asserted.setdefault(tool.key, set()).update(_asserted(call.args))
    if registry.tools and not any(server == registry.name for server, _ in needed):
        yield Defect("no_tasks", f"No task calls for any of its {count(len(registry.tools), 'tool')}.", registry.name)
        return
    for tool in registry.tools:
        key = tool.key
        if key not in needed and not tool.is_hidden:
            yield Defect("untested_tool", "No task calls for it.", *key)
        elif key in asserted and (free := [name for name in tool.required if name not in asserted[key]]):
            fact = f"No task checks {count(len(free), 'required argument')}: {', '.join(free)}."
            yield Defect("unasserted_argument", fact, *key)


def _asserted(args: Mapping[str, Any]) -> set[str]:
    """The arguments that an expectation checks. Inside a matcher over all arguments, any mention of a name counts."""
    return {name for key, value in args.items() for name in (strings(value) if key in MATCHERS else [key])}


def _arguments(args: Mapping[str, Any], tool: Tool, schema: Schema) -> Iterator[tuple[str, str]]:
    is_open = tool.parameters.get("additionalProperties") or tool.parameters.get("patternProperties")
    for name, expected in args.items():
        if name in MATCHERS:
            continue
        if name not in tool.required and matches(expected, ABSENT, schema.shape.child(name)):
            continue
        if name not in (*schema.shape.properties, *tool.required) and not is_open:
            known = ", ".join(schema.shape.properties[:20]) or "none"
            yield "unknown_argument", f"{tool.listed_name} has no argument '{name}'. It has: {known}."
        elif why := _why_impossible(name, expected, tool, schema):
            yield "impossible_value", f"{tool.listed_name} cannot take what is expected ({why})."


def _why_impossible(name: str, expected: Any, tool: Tool, schema: Schema) -> str | None:
    """Why no valid call meets the expectation. It is None unless that is certain, which it seldom is for a matcher."""
    shape = schema.shape.child(name)
    if isinstance(choices := dig(tool.parameters, "properties", name, "enum"), list):
        fits = any(matches(expected, choice, shape) for choice in choices)
        return None if fits else f"{name}: {shorten(dump(expected), 60)} fits none of {shorten(dump(choices))}"
    if isinstance(expected, dict) and list(expected) == ["$one_of"]:
        reasons = [_why_impossible(name, choice, tool, schema) for choice in expected["$one_of"]]
        return reasons[0] if all(reasons) else None
    if not _is_literal(expected):
        return None
    violations = schema.violations({name: as_sent(expected, shape)})
    return next((found.message for found in violations if found.argument == name and not found.missing), None)


def _is_literal(value: Any) -> bool:
    return all(map(_is_literal, value)) if isinstance(value, list) else not isinstance(value, dict)


def _keyword(synonyms: Sequence[str], case: Case) -> Iterator[tuple[str, str]]:
    task = case.task
    for where, text in (("the prompt", task.prompt), ("the skill's procedure", task.setup.procedure or "")):
        if given := [term for term in synonyms if mentions(text, term)]:
            yield "keyword_given_away", f"The goal keyword '{given[0]}' is in {where}."
            break
    results = [mock.text for mocks in task.setup.mocks.values() for mock in mocks]
    results += [str(message.get("content")) for message in task.setup.history if message["role"] == "tool"]
    for skill in task.setup.catalog.listed.values() if task.setup.catalog else ():
        results += [skill.body, *filter(None, skill.files.values())]
    if task.setup.mocks and not any(holds(text, term) for text in results for term in synonyms):
        yield "keyword_in_no_mock", f"The goal keyword '{synonyms[0]}' is in no mock."
