"""What of a user's tasks may go into overrides, which are shipped to others."""

import re
from collections.abc import Callable, Iterable

from scorecard.jsontext import dump, strings
from scorecard.records import Task
from scorecard.secrets import HIDDEN, Secrets, without_private
from scorecard.text import shorten

MOST_QUOTES, LONGEST_QUOTE = 3, 160

_STREETS = "Street|St|Road|Rd|Avenue|Ave|Lane|Ln|Drive|Dr|Boulevard|Blvd|Close|Court|Crescent|Place|Square|Terrace|Way"
_ADDRESS = re.compile(
    "|".join(
        (
            r"(?i:\b[a-z][\w+.-]{0,30}://|\bwww\.)\S+",
            r"\b[\w-]+(?:\.[\w-]+)*\.(?:com|net|org|io|local|internal|lan|corp)\b\S*",
            r"\b\d{1,3}(?:\.\d{1,3}){3}\b|(?i:\b(?:[0-9a-f]{1,4}:){4,7}[0-9a-f]{1,4}\b|\b[0-9a-f]{4}::[0-9a-f:]+)",
            r"(?:/home/|/Users/|\\Users\\)\S+",
            r"(?<![\w.:-])(?!\d{4}-\d\d-\d\d)\+?\(?\d(?:[ ()-]{0,2}\d){8,}\b",  # a telephone number, and no date
            rf"(?i:\b\d+[a-z]?,? (?:[^\W\d]+ ){{1,3}}(?:{_STREETS})\b|\b\w+(?:stra(?:ß|ss)e|weg|gasse|platz) \d+)",
            r"(?i:\b\d+,? (?:rue|avenue|calle|via) \w+)|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b",
        )
    )
)


def public(text: str) -> str:
    """The text without whatever may be a key or an address: of mail, the web, a machine, a telephone or a house."""
    return _ADDRESS.sub(HIDDEN, without_private(text))


def is_public(text: str) -> bool:
    return public(text) == text


def may_quote(task: Task) -> bool:
    return is_public("\n".join([*_said_in(task), *task.expectations]))


def reteller(task: Task) -> Callable[[str, int], str]:
    """Shortens a text of the task, or of its trial, for a writer, who must not be able to copy anything private."""
    secrets = Secrets()
    secrets.add_written_in(_said_in(task))  # A reply may repeat a password without its label.
    return lambda text, length: shorten(public(secrets.hide(text)), length)


def quotes(prompts: Iterable[str]) -> str:
    """A few short ones. At most half are quoted, so that the others show whether the quotes help in general."""
    short = sorted({prompt for prompt in prompts if 0 < len(prompt) <= LONGEST_QUOTE}, key=lambda p: (len(p), p))
    return ", ".join(map(dump, short[::2][: min(MOST_QUOTES, max(1, len(short) // 2))]))


def extended(text: str, lead: str, rest: str) -> str | None:
    """The text with one more sentence. A text gets a sentence of each kind only once."""
    if not rest or lead in text:
        return None
    text = text.strip()
    return f"{text}{'.' if text[-1:].isalnum() else ''} {lead} {rest}.".lstrip()


def _said_in(task: Task) -> list[str]:
    earlier = (message.get("content") for message in task.setup.history if message["role"] == "user")
    return [*strings(list(earlier)), *(step.prompt for step in task.steps)]
