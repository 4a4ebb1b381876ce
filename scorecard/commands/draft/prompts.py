"""What a writer is asked. All requests share one beginning, which an engine then reads only once."""

import re
from collections.abc import Sequence
from typing import Any

from scorecard.commands.draft.actions import action_of, distinguishing_words
from scorecard.commands.draft.seeds import Seed
from scorecard.commands.draft.values import Value, statement, twins
from scorecard.commands.draft.vocabulary import DATE
from scorecard.jsontext import dump
from scorecard.records import Question, Tool
from scorecard.text import shorten, spoken

LONGEST_REQUEST = 300
SUGGESTIONS = 5

# Errands that sound like work for a tool. One is used only if no server has a tool for it.
ERRANDS = (
    "Book a taxi to the airport",
    "Order a pizza",
    "Turn off the kitchen lights",
    "Pay the electricity bill",
    "Play some piano music",
    "Print a boarding pass",
)
SMALL_TALK = (
    "Thank the assistant",
    "Hear a joke",
    "Get a short poem about autumn",
    "Hear a riddle",
    "Say good morning",
)

_BRIEF = """\
Write what a person would type to ask an assistant for the goal. The person says "I" and "my", has never seen the \
software and uses none of its jargon. Copy every detail exactly and invent none. Reply in JSON."""
_EXAMPLES = {
    "Goal: add item attributes. Adds attributes to items in the data store\n"
    "Details: name: Rex; fact: is afraid of thunder\nAsk to: save it\n"
    "Tone: polite": "Could you note that Rex is afraid of thunder?",
    "Goal: delete records. Deletes records and their child rows from the index\n"
    "Details: name: Casa Lupe\nAsk to: remove it\nTone: casual": "Just forget about Casa Lupe altogether.",
    "Goal: list overdue loans. Returns loan objects that are overdue\n"
    "Details: library: Eastside; max results: 6\nSay: overdue\n"
    "Tone: question": "What are the top 6 overdue loans at Eastside?",
    "Goal: resize images. Resizes the image files in a directory\n"
    "Details: folder: /home/li/scans; border pixels: 3\nTone: brief": "Shrink my pictures in /home/li/scans, with a "
    "border of 3 pixels.",
    "Goal: track parcel. Retrieves the state of a shipment\n"
    "Details: none\nDo not say: parcel number\nTone: brief": "Track a parcel for me.",
}
_TONES = ("polite", "casual", "brief")
# Without these, a small writer only states the fact that is to be saved or removed.
_ASKS = {"create": "\nAsk to: save it", "remove": "\nAsk to: remove it"}


def ask_for_request(seed: Seed, variation: int, withheld: Value | None = None) -> Question:
    """The tool's name is given as words, which a writer is less tempted to copy into its request."""
    tool, values = seed.tool, seed.said
    goal = f"{spoken(tool.listed_name)}. {shorten(_without_the_servers_phrase(tool, seed.neighbours), 240)}"
    details = _details([value for value in values if value != withheld])
    if words := distinguishing_words(seed.arguments, tool, seed.neighbours):
        details += f"\nSay: {' '.join(words)}"
    if statement(values) or any(value.kind.style == "gist" for value in values):
        details += _ASKS.get(action_of(tool), "")
    tones = ("question", *_TONES) if action_of(tool) == "read" else _TONES
    return _wording(goal, details + (f"\nDo not say: {withheld.label}" if withheld else ""), tones, variation)


def ask_for_no_call(goal: str, variation: int) -> Question:
    return _wording(goal, "none", _TONES, variation)


def ask_for_examples(tool: Tool, name: str, schema: dict[str, Any]) -> Question:
    return Question.of(
        f"Give {SUGGESTIONS} short, realistic and different values for a tool's argument. Reply in JSON.",
        f"Tool: {spoken(tool.listed_name)}. {shorten(tool.description or '', 240)}\n"
        f"Argument: {name} {shorten(dump(schema), 400)}",
        values={"type": "array", "items": {"type": "string", "maxLength": 60}, "maxItems": SUGGESTIONS},
    )


def _without_the_servers_phrase(tool: Tool, tools: Sequence[Tool]) -> str:
    """A place that most descriptions name, as in "from the knowledge graph", is jargon that a writer would copy."""

    def unless_common(place: re.Match[str]) -> str:
        uses = sum(place[1] in (other.description or "") for other in tools)
        return "" if uses > max(len(tools) / 2, 2) else place[0]

    return re.sub(r" (?:in|from|to) the (\w+ \w+)", unless_common, tool.description or "")


def _wording(goal: str, details: str, tones: Sequence[str], variation: int) -> Question:
    examples = [turn for brief, request in _EXAMPLES.items() for turn in (brief, dump({"request": request}))]
    brief = f"Goal: {goal}\nDetails: {details}\nTone: {tones[variation % len(tones)]}"
    return Question.of(_BRIEF, *examples, brief, request={"type": "string", "maxLength": LONGEST_REQUEST})


def _details(values: Sequence[Value]) -> str:
    parts, paired = statement(values), [value for group in twins(values) for value in group]
    details = [f"fact: {' '.join(part.said for part in parts)}"] if parts else []
    for value in (value for value in values if value not in parts):
        if value.role and (value in paired or value.kind == DATE):
            details.append(f"{value.role} {value.written}")
        else:
            details.append(f"{spoken(value.name) if value in paired else value.label}: {value.written}")
    return "; ".join(details) or "none"
