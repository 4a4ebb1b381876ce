"""A changed text as a diff, and a reply in one line."""

import re
from difflib import unified_diff

from scorecard.compare.edits import Edit
from scorecard.records import Transcript
from scorecard.report.escape import printable
from scorecard.text import count, shorten

MOST_LINES = 40
LONGEST_LINE = 400


def diff_lines(edit: Edit) -> list[str]:
    lines = list(unified_diff(_lines(edit.before), _lines(edit.after), lineterm="", n=2))[3:]
    shown = [" …" if text.startswith("@@") else printable(text) for text in lines[:MOST_LINES]]
    more = [f" … and {count(len(lines) - MOST_LINES, 'more line')}"] if len(lines) > MOST_LINES else []
    return [*shown, *more] or [" (only white space or a secret differs)"]


def _lines(text: str) -> list[str]:
    """A long line is split into its sentences, so that the diff shows which of them changed."""
    split = (re.split(r"(?<=[.!?]) +", line) if len(line) > 100 else [line] for line in text.splitlines())
    parts = (part for some in split for part in some)
    return [part[start : start + LONGEST_LINE] for part in parts for start in range(0, len(part) or 1, LONGEST_LINE)]


def reply_line(transcript: Transcript) -> str:
    """The calls that the model made or, if it made none, what it said."""
    calls = ", ".join(f"{shorten(call.name)}({shorten(call.arguments, 120)})" for call in transcript.calls)
    said = transcript.turns[-1].answer if transcript.turns else ""
    return shorten(calls, 300) or f'no call: "{shorten(said, 120)}"'
