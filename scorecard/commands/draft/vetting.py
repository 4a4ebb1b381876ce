"""Checks that a writer's request says what its seed expects: every value, each in its role, and nothing more."""

import re
from collections.abc import Iterable, Sequence

from scorecard.commands.draft.actions import about, asks_otherwise, fits_as_well, stems
from scorecard.commands.draft.choosing import Unfit
from scorecard.commands.draft.prompts import LONGEST_REQUEST
from scorecard.commands.draft.seeds import Seed
from scorecard.commands.draft.values import Value, statement, twins
from scorecard.commands.draft.vocabulary import COUNT, DATE, QUERY, singular
from scorecard.lint.prompts import names_tool
from scorecard.lint.tools import ALIKE, likeness
from scorecard.records import Tool
from scorecard.text import fold, mentions, spoken

_CUES = re.compile(
    r"(?P<from>\b(?:from|since|after|starting|start date|based on|off|source|between)\b|\d:\d\d(?= (?:in )?$))"
    r"|(?P<to>\b(?:to|into|until|before|through|end\w*|target|destination)\b)"
)
_LOOKS_LIKE_A_VALUE = re.compile(
    r"\S*\d\S*|\S*\w[/_.@]\w\S*|(?<!\w)['\"`]\w[^'\"`]*['\"`]|(?<=[\w,] )[A-Z]\w+|\b(?:main|master)\b"
)
_UNUSABLE = re.compile(r'\{\s*"|[<\[{][a-z_ ]+[>\]}]| --?[a-z]+\b')  # JSON, a placeholder or a command line
# A user's things are "my" things. Only what the assistant remembers is "your".
_ASSISTANTS_VOICE = re.compile(
    r"\byour (?!memor|notes|records|knowledge|help)|\b(are you looking|do you want|would you like)\b"
    r"|(^|, )(i'll|i will|i can|sure|let me(?! see| know| have| look)|i'm (?!look|try|wonder)\w+ing)\b"
)
_POINTS_AT_DATA = re.compile(r"\b(search|find|look|my|our|we|i|remember|memory|saved|stored|notes?|records?|file)\b")
_LIMITS_RESULTS = re.compile(r"\b(max\w*|limit|count|top|size|per|results?|n|k)\b")


def vet_form(prompt: str, tools: Sequence[Tool]) -> None:
    """Like each check here, it raises Unfit. A task also runs against `all`, so `tools` holds every server's."""
    if not 8 <= len(prompt) < LONGEST_REQUEST or _UNUSABLE.search(prompt):
        raise Unfit("no usable request")
    if _ASSISTANTS_VOICE.search(fold(prompt)):
        raise Unfit("spoke as the assistant")
    if any(names_tool(prompt, tool.listed_name) for tool in tools):
        raise Unfit("named a tool")


def vet_novelty(prompt: str, known: Iterable[str]) -> None:
    if any(fold(prompt) == fold(other) or likeness(prompt, other) >= ALIKE for other in known):
        raise Unfit("duplicate")


def vet_no_call(prompt: str, tools: Sequence[Tool]) -> None:
    if any(stems(prompt) & stems(about(tool)) for tool in tools):
        raise Unfit("a tool might fit")


def vet(seed: Seed, tools: Sequence[Tool], withheld: Value | None = None) -> None:
    """Raises Unfit unless the seed's prompt asks for the seed's call, with all values but the `withheld` one."""
    prompt, values = seed.prompt, [value for value in seed.said if value != withheld]
    vet_form(prompt, tools)
    if not all(value.find(prompt) for value in values):
        raise Unfit("left out a value")
    if not (_roles_are_clear(prompt, values) and all(_is_explained(prompt, value) for value in values)):
        raise Unfit("unclear which value is which")
    wording = _without(values, prompt)
    if _adds_a_value(wording, seed) or (withheld and withheld.find(prompt)):
        raise Unfit("added a value")
    if values and all(value.kind == QUERY for value in values) and not _POINTS_AT_DATA.search(fold(wording)):
        raise Unfit("needs no tool")  # "Tell me about chess" is well answered without a search.
    if asks_otherwise(wording, seed.tool):
        raise Unfit("asked for another action")
    if fits_as_well(wording, seed.arguments, seed.tool, tools):
        raise Unfit("another tool fits as well")


def _without(values: Sequence[Value], prompt: str) -> str:
    for value in values:
        for place in reversed(value.find(prompt)):
            prompt = f"{prompt[: place.start()]}§{prompt[place.end() :]}"
    return prompt


def _adds_a_value(wording: str, seed: Seed) -> bool:
    """A value that the writer made up would belong in the call, and the label knows nothing of that value."""
    given = " ".join([about(seed.tool), *(f"{value.label} {value.said} {value.sent}" for value in seed.said)])
    chosen = [value.sent for value in seed.said]
    choices = [x for value in seed.said if value.kind.style == "choice" for x in value.rivals if x not in chosen]
    if any(mentions(wording, spoken(str(choice))) for choice in choices if choice != "all"):
        return True
    found = (text.strip("'\"`.,!?()§") for text in _LOOKS_LIKE_A_VALUE.findall(wording))
    return any(fold(text) not in fold(given) for text in found)


def _is_explained(prompt: str, value: Value) -> bool:
    """A bare number reads as how many results are wanted, so a number for anything else needs its argument's words."""
    if value.kind != COUNT or _LIMITS_RESULTS.search(spoken(value.name)):
        return True
    return stems(value.name) <= stems(prompt)


def _roles_are_clear(prompt: str, values: Sequence[Value]) -> bool:
    if parts := statement(values):
        # Each part stands once and in order, and nothing between the parts turns the statement round.
        places = [place for part in parts for place in part.find(prompt)]
        if len(places) != len(parts) or places != sorted(places, key=lambda place: place.start()):
            return False
        return not re.search(r"\b(by|whom?)\b", prompt[places[0].end() : places[-1].start()])
    groups = twins(values)
    dates = [value for value in values if value.kind == DATE and value.role and not any(value in g for g in groups)]
    dates_are_clear = all(_cue(prompt, date, []) == date.role for date in dates)
    return dates_are_clear and all(_are_told_apart(prompt, group) for group in groups)


def _are_told_apart(prompt: str, group: Sequence[Value]) -> bool:
    """Either words such as "from" and "to" mark the values, or each value stands beside its argument's name."""
    if roles := {value.role for value in group} - {None}:
        cues = [(value.role, _cue(prompt, value, group)) for value in group]
        if any(cue != role and cue in (("from", "to") if role else roles) for role, cue in cues):
            return False
        return sum(role is not None and cue == role for role, cue in cues) >= len(group) - 1
    shared = set.intersection(*(set(singular(value.name).split()) for value in group))
    names = [set(singular(value.name).split()) - shared for value in group]
    before = [singular(_before(prompt, value, group)).split()[-3:] for value in group]
    after = [singular(prompt[value.find(prompt)[0].end() :]).split()[:2] for value in group]
    return any(all(name & set(words) for name, words in zip(names, side, strict=True)) for side in (before, after))


def _cue(prompt: str, value: Value, group: Sequence[Value]) -> str | None:
    """The role that the last few words before a value give to the value."""
    lead = " ".join(_before(prompt, value, group).lower().split(" ")[-5:])
    cues = [cue.lastgroup for cue in _CUES.finditer(lead)]
    return cues[-1] if cues else None


def _before(prompt: str, value: Value, group: Sequence[Value]) -> str:
    """The text before a value, back to the previous value of its group."""
    start = value.find(prompt)[0].start()
    ends = [place.end() for other in group for place in other.find(prompt) if place.end() <= start]
    return prompt[max(ends, default=0) : start]
