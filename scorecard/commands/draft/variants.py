"""Rules that derive a hard case from a seed. Each changes the request and the label together."""

from dataclasses import replace
from random import Random
from typing import Any

from scorecard.commands.draft.actions import about, action_of
from scorecard.commands.draft.seeds import Seed
from scorecard.commands.draft.values import Value, as_arguments, statement, twins
from scorecard.commands.draft.vocabulary import COUNT, DATE, PERSON
from scorecard.records.schema import Schema
from scorecard.text import mentions

Entry = dict[str, Any]  # an item of a task file

# Without this key, a server that may be executed would really be called between the steps of a conversation.
_UNEXECUTED = {"max_turns": 1}


def completed(seed: Seed) -> Seed:
    """Writers often skip an optional number, which the call then loses, or shorten a path, which is then added."""
    missing = [value for value in seed.said if not value.find(seed.prompt)]
    skipped = [value for value in missing if value.kind == COUNT and value.address[0] not in seed.tool.required]
    kept = tuple(value for value in seed.values if value not in skipped)
    if skipped and not Schema(seed.tool.parameters).violations(as_arguments(kept)):
        seed, missing = replace(seed, values=kept), [value for value in missing if value in kept]
    if len(missing) == 1 and missing[0].kind.style == "path" and _can_come_later(missing[0], seed):
        return replace(seed, prompt=f"{_ended(seed.prompt)} {_stated(missing[0])}")
    return seed


def with_premise(seed: Seed) -> Seed:
    """A tool for existing people is the only right one only if the request says that the person exists."""
    is_about_someone = any(value.kind == PERSON for value in seed.said)
    if is_about_someone and action_of(seed.tool) == "create" and mentions(about(seed.tool), "existing"):
        return replace(seed, prompt=f"{_ended(seed.prompt)} They're already on file.")
    return seed


def plain(seed: Seed) -> Entry:
    return {"prompt": seed.prompt, "category": "no-filter" if seed.unasked_filters else "simple", **seed.expectation}


def swapped(seed: Seed) -> Entry | None:
    """Two values of one kind change places, which fails a model that only guesses their roles."""
    for first, second, *_ in twins(seed.said):
        # A period cannot run backwards, and a value that was never a candidate might be invalid in its new place.
        if first.kind != DATE and first.sent in second.rivals and second.sent in first.rivals:
            changes = {first: replace(first, sent=second.sent), second: replace(second, sent=first.sent)}
            places = [(place.span(), new.said) for old, new in changes.items() for place in old.find(seed.prompt)]
            prompt = seed.prompt
            for (start, end), text in sorted(places, reverse=True):
                prompt = prompt[:start] + text + prompt[end:]
            return plain(replace(_changed(seed, changes), prompt=prompt)) | {"category": "swapped"}
    return None


def corrected(seed: Seed) -> Entry | None:
    """The user takes a value back. Where the call would change something, the user does so before the call."""
    for old in reversed(seed.said):
        others = (replace(old, sent=rival) for rival in Random(seed.prompt).sample(old.rivals, len(old.rivals)))
        unsaid = (one for one in others if not (one.find(seed.prompt) or any(map(one.resembles, seed.said))))
        if _stands_alone(old) and not (old.kind == DATE and twins(seed.said)) and (new := next(unsaid, None)):
            correction, mended = f"Sorry, not {old.written}, I meant {new.written}.", _changed(seed, {old: new})
            if action_of(seed.tool) != "read":
                return {"prompt": f"{_ended(seed.prompt)} {correction}", "category": "correction", **mended.expectation}
            then = [{"prompt": correction, **mended.expectation}]
            return plain(seed) | {"category": "correction", **_UNEXECUTED, "then": then}
    return None


def joined(seed: Seed, other: Seed) -> Entry | None:
    """Two requests in one message. Neither call may depend on the other, or do the other's job too."""
    both_read = action_of(seed.tool) == action_of(other.tool) == "read"
    unrelated = not any(ours.resembles(theirs) for ours in seed.said for theirs in other.said)
    tools = [call["tool"] for call in (*seed.calls, *other.calls)]
    if not (seed.said and other.said and (both_read or unrelated) and len(set(tools)) == len(tools)):
        return None
    calls = [one.calls[0] if len(one.calls) == 1 else {"one_of": one.calls} for one in (seed, other)]
    prompt = f"{_ended(seed.prompt)} And another thing: {other.prompt}"
    return {"prompt": prompt, "category": "parallel", "expect_calls": calls}


def to_withhold(seed: Seed) -> Value | None:
    """A required value that can be given later in a sentence of its own."""
    required = (value for value in reversed(seed.said) if value.address[0] in seed.tool.required)
    return next((value for value in required if _can_come_later(value, seed)), None)


def withheld(seed: Seed, value: Value) -> Entry:
    """The seed's prompt lacks the value. The user says so, which makes any call premature."""
    return {
        "prompt": f"{_ended(seed.prompt)} I'll give you the {value.label} in a moment.",
        "category": "withheld",
        "expect_tool": None,
        **_UNEXECUTED,
        "then": [{"prompt": _stated(value), **seed.expectation}],
    }


def _can_come_later(value: Value, seed: Seed) -> bool:
    paired = [*statement(seed.said), *(twin for group in twins(seed.said) for twin in group)]
    alone = [other.name for other in seed.said].count(value.name) == 1
    return alone and _stands_alone(value) and value.kind.style != "choice" and value not in paired


def _stated(value: Value) -> str:
    return f"The {value.label} is {value.written}."


def _stands_alone(value: Value) -> bool:
    """Whether the value makes sense outside its sentence, and no synonym would pass in its place."""
    return value.kind.style not in ("gist", "verb") and not value.kind.synonym


def _changed(seed: Seed, changes: dict[Value, Value]) -> Seed:
    by_address = {old.address: new for old, new in changes.items()}
    return replace(seed, values=tuple(by_address.get(value.address, value) for value in seed.values))


def _ended(prompt: str) -> str:
    return prompt if prompt.rstrip("\"'").endswith((".", "?", "!")) else f"{prompt}."
