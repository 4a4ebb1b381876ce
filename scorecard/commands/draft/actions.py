"""Whether a request asks for what a tool does, as far as its words can show. No model is asked."""

import re
from collections.abc import Collection, Sequence
from typing import Literal

from scorecard.commands.draft.arguments import arguments_of, noun_in_context
from scorecard.commands.draft.vocabulary import Kind, kind_of, singular
from scorecard.records import Tool
from scorecard.text import fold, spoken

Action = Literal["read", "create", "remove", "other"]

_VERBS: dict[Action, str] = {
    "remove": "delete|remove|drop|erase|forget|clear|purge|reset|cancel|uninstall",
    "create": "create|add|insert|new|save|store|remember",
    "read": "get|list|search|find|read|show|fetch|query|describe|view|lookup",
}
_REMOVES = re.compile(
    rf"\b({_VERBS['remove']}|wipe|scrap|undo|unstage|rid of|no longer|any ?more|take .*(off|out|away))\b"
)
_POLITELY = r"(^|[.,!?] )((please|can you|could you|i need to|i want to) )*"
_CHANGES = re.compile(rf"{_POLITELY}(create|add|save|store|set|update|change|rename|switch|commit|stage) ")
_ONLY_ASKS = re.compile(
    rf"(^|[.!] )(what|who|which|where|when|why|is|are|does|did|has)\b[^.!]*\?|{_POLITELY}(show|list|tell me|find)\b"
)
_CREATES = re.compile(
    rf"\b({_VERBS['create']}|note|record|log|jot|make|put|start|open|set|stage|link|connect|keep|update|post|write)\b"
)
_ASKS_HOW = re.compile(r"\bhow (do|can|would|should) (i|you|we)\b|\bhow to\b")
_SUPERSEDED = re.compile(r"(?i)\b(deprecated|obsolete|alias|same as|renamed|replaced by|superseded)\b")
_FILLER = re.compile(
    "about|all|and|any|are|can|could|does|for|from|give|given|have|into|like|make|need|not|please|shows?|some|that|the"
    "|their|this|user|want|what|when|which|with|yet|you|your"
)


def action_of(tool: Tool) -> Action:
    words = spoken(tool.listed_name).split()
    named = (action for word in words for action, verbs in _VERBS.items() if re.fullmatch(verbs, word))
    return "read" if tool.read_only else next(named, "other")


def asks_otherwise(wording: str, tool: Tool) -> bool:
    """Whether the request is for another kind of action, such as a question where the tool would delete."""
    text, action = fold(wording), action_of(tool)
    if _ASKS_HOW.search(text) or (action in ("create", "remove") and _ONLY_ASKS.search(text)):
        return True
    if action == "remove":
        return not _REMOVES.search(text)
    if action == "create" and not _CREATES.search(text):
        return True  # A bare statement asks for nothing.
    if action == "read" and _CHANGES.search(text):
        return True
    return bool(_REMOVES.search(text)) and not _REMOVES.search(fold(about(tool)))


def fits_as_well(wording: str, given: Collection[str], tool: Tool, tools: Sequence[Tool]) -> bool:
    """Whether another tool takes the same arguments, and the words of the request do not speak against that tool."""
    everywhere = _in_every_name(tool, tools)
    words, ours = stems(wording) - everywhere, _name(tool) - everywhere
    rivals = _rivals(given, tool, tools)
    return not all(_prefers(words, ours, _name(rival) - everywhere, tool, rival) for rival in rivals)


def distinguishing_words(given: Collection[str], tool: Tool, tools: Sequence[Tool]) -> list[str]:
    """The words of the tool's name without which a request would fit its sibling as well."""
    everywhere = _in_every_name(tool, tools)
    ours, names = _name(tool) - everywhere, (_name(rival) - everywhere for rival in _rivals(given, tool, tools))
    distinct = {word for theirs in names if _are_siblings(ours, theirs) for word in ours - theirs}
    return [word for word in spoken(tool.listed_name).split() if singular(word)[:5] in distinct]


def twins_of(tool: Tool, tools: Sequence[Tool]) -> list[Tool]:
    """The other tools of its server that do the same with the same arguments. No request could rule them out."""

    def is_superseded(old: Tool, new: Tool) -> bool:
        text = old.description or ""
        return bool(_SUPERSEDED.search(text)) and new.listed_name in re.findall(r"[\w-]+", text)

    def is_twin(other: Tool) -> bool:
        is_variant = _name(tool) < _name(other) or _name(other) < _name(tool)
        is_copy = is_variant and bool(tool.description) and tool.description == other.description
        return is_copy or is_superseded(tool, other) or is_superseded(other, tool)

    own = (other for other in tools if other.server == tool.server and other.key != tool.key and is_twin(other))
    return [other for other in own if ({*other.arguments}, {*other.required}) == ({*tool.arguments}, {*tool.required})]


def _rivals(given: Collection[str], tool: Tool, tools: Sequence[Tool]) -> list[Tool]:
    spared = {other.key for other in (tool, *twins_of(tool, tools))}
    others = (other for other in tools if other.key not in spared and not _are_opposed(tool, other))
    taking = (other for other in others if set(other.required) <= set(given) <= set(arguments_of(other)))
    return [other for other in taking if not any(_is_for_other_paths(name, tool, other) for name in given)]


def _is_for_other_paths(name: str, tool: Tool, other: Tool) -> bool:
    """A tool for folders, or for pictures, is no answer to a request that gives the path of another kind of thing."""

    def kind(of: Tool) -> Kind | None:
        return kind_of(noun_in_context([name], arguments_of(of).get(name, {}), of))

    theirs = kind(other)
    return theirs is not None and theirs.style == "path" and theirs not in (kind(tool), kind_of("path"))


def _in_every_name(tool: Tool, tools: Sequence[Tool]) -> set[str]:
    return set.intersection(*(_name(other) for other in tools if other.server == tool.server))


def _are_siblings(our_name: set[str], their_name: set[str]) -> bool:
    """Two variants of one tool, such as `diff_staged` and `diff_unstaged`."""
    return bool(our_name & their_name and our_name - their_name and their_name - our_name)


def _prefers(words: set[str], our_name: set[str], their_name: set[str], tool: Tool, other: Tool) -> bool:
    """A word that only the tool's name has decides. Without such a word, the words of the descriptions do."""
    if words & our_name - their_name and not words & their_name - our_name:
        return True
    if _are_siblings(our_name, their_name) and not words & our_name - their_name:
        return False  # The other words of their descriptions differ by chance.
    ours, theirs = words & stems(about(tool)), words & stems(about(other))
    if ours == theirs:  # A tie goes to the plainer of two variants, such as `list` beside `list_with_sizes`.
        return bool(ours) and (our_name < their_name or not our_name & their_name)
    return len(ours) >= len(theirs)


def does_anything(tool: Tool) -> bool:
    """With a browser or a shell, no errand is out of reach."""
    return re.search(r"\b(browser?|web|url|http|shell|command|execute|script)\b", fold(about(tool))) is not None


def about(tool: Tool) -> str:
    return f"{spoken(tool.listed_name)} {tool.description or ''}"


def stems(text: str) -> set[str]:
    """The first letters of each word but fillers. "Not yet staged" counts as "unstaged", and not as "staged"."""
    plain = fold(spoken(text.replace("n't", " not").replace("un-", "un")))
    plain = re.sub(r"(?:\bnot|n't)(?: \w+){0,2}? (\w+ed)\b", r" un\1", plain)
    return {singular(word)[:5] for word in re.findall(r"[^\W\d_]{3,}", plain) if not _FILLER.fullmatch(word)}


def _name(tool: Tool) -> set[str]:
    return {word[:5] for word in singular(tool.listed_name).split() if word != "get"}


def _are_opposed(tool: Tool, other: Tool) -> bool:
    """`asks_otherwise` tells such tools apart."""
    actions = {action_of(tool), action_of(other)}
    return len(actions) == 2 and ("remove" in actions or actions == {"read", "create"})
