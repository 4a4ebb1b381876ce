"""What a chat template hides from a model, in words. Reports and `doctor` use the same sentences."""

from collections.abc import Iterable, Sequence

from more_itertools import map_reduce

from scorecard.records import Engine
from scorecard.records.prompt_view import ConversationPart, Hidden, SchemaPart
from scorecard.text import listed, shorten

MOST_NAMED = 12  # of each kind; the JSON names all

DATED = "Its prompt holds today's date, so the same request may get another reply on another day."
DATED_REMEDY = "To rule that out, set {} to one with a fixed date."

# The part that a model misses most comes first.
_SCHEMA_PARTS: dict[SchemaPart, str] = {
    "argument": "all of",
    "fields": "the fields of",
    "values": "the values of",
    "type": "the type of",
    "description": "the description of",
    "format": "the format of",
    "limits": "the limits of",
    "default": "the default of",
}
_CONVERSATION_PARTS: dict[ConversationPart, str] = {
    "calls": "the model's earlier calls",
    "second_call": "the second of two earlier calls",
    "results": "tool results",
    "later_tools": "the tools, once a result has come",
}


def name_hidden(hidden: Iterable[Hidden], dropped: Iterable[ConversationPart] = ()) -> str:
    places = map_reduce(dict.fromkeys(hidden), lambda one: one.part, _place)
    named = [f"{words} {listed(places[part], MOST_NAMED)}" for part, words in _SCHEMA_PARTS.items() if part in places]
    return "; ".join([*(_CONVERSATION_PARTS[part] for part in dict.fromkeys(dropped)), *named])


def remedy_for_hidden(hidden: Sequence[Hidden], dropped: Sequence[ConversationPart], engine: Engine) -> str:
    sentences = []
    mended = list(dict.fromkeys(_place(one) for one in hidden if one.shown_if_simple))
    rest = [one for one in hidden if not one.shown_if_simple]
    if mended:
        shown = listed(mended, MOST_NAMED) if rest else "the schemas whole"
        sentences.append(f"The override `schema: simple` would show {shown}.")
    if rest:
        sentences.append(f"Say what matters{' of the rest' if mended else ''} in the tool's description.")
    return " ".join([*sentences, *([engine.template_remedy] if dropped else [])])


def _place(hidden: Hidden) -> str:
    return f"`{shorten(hidden.place, 100)}`"
