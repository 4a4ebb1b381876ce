"""Defects in the design of tools, one by one and as a registry."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from scorecard.jsontext import dump, estimate_tokens
from scorecard.lint.defects import Defect
from scorecard.records import Registry, Tool
from scorecard.records.engine import SMALL_WINDOW
from scorecard.records.engine_schemas import GRAMMAR_MAX_CHARACTERS, hidden_keywords, rejected_keywords
from scorecard.records.registry import ENGINE_SAFE_NAME
from scorecard.records.schema import walk
from scorecard.text import count, fold

MOST_TOOLS = 20
MOST_ENUM_VALUES = 30
MOST_LEVELS = 3  # enough for a list of flat objects
ALIKE = 0.8  # the share of their words that two descriptions have in common
_TO_VALUES = ("properties", "items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "$ref")
_STRUCTURE = {"$ref", "oneOf", "allOf", "const"}

Facts = Iterator[tuple[str, str]]  # a code, and what was measured


def lint_registry(registry: Registry, windows: Mapping[str, int]) -> Iterator[Defect]:
    """What is wrong with the tools as a whole. `windows` holds the known context windows, by model tag."""
    for problem in registry.skipped:
        yield Defect("tool_left_out", f"In its listing, {problem}.", registry.name)
    if len(registry.tools) > MOST_TOOLS:
        fact = f"It offers {len(registry.tools):,} tools, more than {MOST_TOOLS}."
        yield Defect("too_many_tools", fact, registry.name)
    if (size := len(dump(registry.offered))) >= GRAMMAR_MAX_CHARACTERS:
        fact = f"Its tools take {size // 1000:,} KB, and some builds of llama.cpp are reported to refuse that much."
        yield Defect("rejected_schema", f"{fact} Hide some of them.", registry.name)
    yield from (Defect(code, fact, registry.name) for code, fact in token_cost(registry, windows))


def lint_tool(tool: Tool, neighbours: Sequence[Tool]) -> list[Defect]:
    """`neighbours` are the tools of every server; they may include `tool`."""
    if tool.is_hidden:
        return []
    tool, others = tool.shown, [other.shown for other in neighbours if other.key != tool.key and not other.is_hidden]
    facts = (*_name(tool, others), *_description(tool, others), *_arguments(tool), *_engines(tool))
    return [Defect(code, fact, tool.server, tool.listed_name) for code, fact in facts]


def likeness(one: str, other: str) -> float:
    """The share of their distinct words that two texts have in common."""
    ours, theirs = _words(one), _words(other)
    common = len(ours & theirs)
    return common / (len(ours) + len(theirs) - common) if common else 0.0


def token_cost(registry: Registry, windows: Mapping[str, int]) -> Facts:
    if not registry.tools:
        return
    total, (most, costliest) = registry.tokens, max((tool.tokens, tool.name) for tool in registry.shown.tools)
    taken, worst = f"Its tools take about {total:,} tokens", f"The costliest is {costliest}, at {most:,}."
    for tag, window in windows.items():
        if total > window / 2:
            # The total errs on the high side, so only a low estimate may make this an error.
            code = "window_overflow" if estimate_tokens(registry.offered) >= window else "token_cost"
            yield code, f"{taken}, {total / window:.0%} of the window of {tag} ({window:,}). {worst}"
    if not windows and total > SMALL_WINDOW:
        yield "token_cost", f"{taken}, more than a small window of {SMALL_WINDOW:,} holds. {worst}"


def _name(tool: Tool, others: Sequence[Tool]) -> Facts:
    letters = _letters(tool.listed_name)
    if twins := [_label(other, tool) for other in others if _letters(other.listed_name) == letters]:
        yield "colliding_names", f"Its name collides with {', '.join(twins[:5])}."
    if not ENGINE_SAFE_NAME.fullmatch(tool.listed_name):
        yield "invalid_name", "Its name is too long or holds other characters, so models are sent an alias."


def _description(tool: Tool, others: Sequence[Tool]) -> Facts:
    if not tool.description or not _words(tool.description):
        yield "missing_description", "It has no description."
        return
    shares = [likeness(tool.description, other.description or "") for other in others]
    if (share := max(shares, default=0)) >= ALIKE:
        twin = _label(others[shares.index(share)], tool)
        yield "similar_descriptions", f"Its description shares {share:.0%} of its words with that of {twin}."


def _arguments(tool: Tool) -> Facts:
    reached = walk([tool.parameters], _TO_VALUES, tool.parameters)
    nodes = [(path, node) for path, node in reached if path[:1] != ("*",)]
    for path, node in nodes:
        if isinstance(values := node.get("enum"), list) and len(values) > MOST_ENUM_VALUES:
            yield "large_enum", f"'{_spell(path)}' has an enum of {len(values):,} values, more than {MOST_ENUM_VALUES}."
    deepest = max((path for path, _ in nodes), key=len)
    if len(deepest) > MOST_LEVELS:
        yield "deep_nesting", f"'{_spell(deepest)}' lies {len(deepest)} levels deep, more than {MOST_LEVELS}."
    arguments = dict.fromkeys(path[0] for path, _ in nodes if path)
    described = {path[0] for path, node in nodes if path and node.get("description")}
    prose = _words(tool.description or "")
    if bare := [name for name in arguments if name not in described and fold(name) not in prose]:
        share = f"{len(bare)} of {count(len(arguments), 'argument')}"
        yield "undescribed_arguments", f"Nothing describes {share}: {', '.join(bare[:10])}."


def _engines(tool: Tool) -> Facts:
    engines: dict[str, list[str]] = {}
    for engine, reason in rejected_keywords(tool.parameters):
        engines.setdefault(reason, []).append(engine)
    for reason, names in engines.items():
        yield "rejected_schema", f"Known to be refused by {' and '.join(names)}: {reason}."
    hidden = set(hidden_keywords("ollama", tool.parameters))
    for code, keywords in (("hidden_structure", hidden & _STRUCTURE), ("hidden_keywords", hidden - _STRUCTURE)):
        if keywords:
            yield code, f"Ollama drops {', '.join(sorted(keywords))} from its schema."


def _spell(path: tuple[str, ...]) -> str:
    return ".".join(path).replace(".[]", "[]")


def _label(other: Tool, tool: Tool) -> str:
    return other.listed_name + ("" if other.server == tool.server else f" of {other.server}")


@lru_cache(maxsize=8192)
def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))


@lru_cache(maxsize=8192)
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", fold(text)))
