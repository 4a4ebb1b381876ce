"""The three kinds of trouble: the user's `BadInput`, a `Fault` of the set-up, and a model's `Miss`."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from typing import Literal

# Why a transcript ends early. The package `faults` decides which code applies.
# A trial that ends in a `SetupCode` is never scored. A `LeftOutCode` concerns one task, and would only recur, so that
# task is left out of its cell's figure and is not sent again.
LeftOutCode = Literal["template_refusal", "always_fails"]
SetupCode = Literal[
    "outage", "context_overflow", "schema_rejected", "tools_not_shown", "no_parser", "default_cap", LeftOutCode
]
MissCode = Literal["malformed_call", "cut_off", "token_limit", "forbidden_call", "hidden_tool"]
FaultCode = Literal[SetupCode, MissCode]


@dataclass(frozen=True, slots=True)
class Place:
    """A line in one of the user's files."""

    file: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True, slots=True)
class SoundRun:
    """A time in which an engine answered every request, from its first reply to its last."""

    seconds: int
    ended: datetime


class BadInput(Exception):
    """A mistake in a file or an option. The message says what is wrong, then what to do."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(f"{place}: {message}" if place else message)
        self.message = message
        self.place = place


class FaultError(Exception):
    """An engine or a server gave no usable answer."""

    def __init__(
        self,
        message: str,
        code: FaultCode = "outage",
        *,
        retry: Literal["yes", "busy", "once", "loading", "no", "hopeless"] = "no",
        retry_after: float | None = None,
        tools_unsupported: bool = False,
    ) -> None:
        """`retry` is `busy` under a rate limit or too much load, and `hopeless` when no request can ever succeed."""
        super().__init__(message)
        self.code = code
        self.retry = retry
        self.retry_after = retry_after
        self.tools_unsupported = tools_unsupported
        # A sweep adds these facts, which `Fault` describes.
        self.recurred = False
        self.sound_run: SoundRun | None = None


def suggest(name: str, known: Iterable[str]) -> str:
    """A remedy for a misspelt name: the nearest known name, or else a list of the known names."""
    choices = {choice.lower(): choice for choice in known}
    if nearest := get_close_matches(name.lower()[:200], choices, n=1):
        return f"Did you mean '{choices[nearest[0]]}'?"
    if not choices:
        return "There are none to choose from."
    return f"Choose from: {', '.join(list(choices.values())[:30])}{', ...' if len(choices) > 30 else ''}."


def unknown(what: str, name: str, known: Iterable[str], place: Place | None = None) -> BadInput:
    return BadInput(f"there is no {what} '{name}'. {suggest(name, known)}", place)


def first_cause(error: BaseException) -> BaseException:
    """The error itself or, where task groups have wrapped it, the first error inside them."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def explain(error: BaseException) -> str:
    """What a library's error says or, if it says nothing, what kind of error it is."""
    cause = first_cause(error)
    return str(cause) or type(cause).__name__
