"""One value of a call: how a request states the value, and what a task expects in its place."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from more_itertools import map_reduce

from scorecard.commands.draft.vocabulary import Kind, singular
from scorecard.text import fold, spoken

Address = tuple[str | int, ...]  # the keys and positions that lead from the arguments to a value

_ROLES = {
    "from": r"\b(from|source|base|start|since|after|old)\b",
    "to": r"\b(to|target|destination|end|until|before|new)\b",
}
_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")


@dataclass(frozen=True, slots=True)
class Value:
    address: Address
    sent: Any
    kind: Kind
    rivals: tuple[Any, ...] = ()  # the other values that the argument could have had

    @property
    def name(self) -> str:
        return next(step for step in reversed(self.address) if isinstance(step, str))

    @property
    def label(self) -> str:
        """What a person would call the value."""
        return self.kind.label or (singular if isinstance(self.address[-1], int) else spoken)(self.name)

    @property
    def role(self) -> str | None:
        """Whether the value is where something starts or where it ends."""
        return next((role for role, words in _ROLES.items() if re.search(words, spoken(self.name))), None)

    @property
    def said(self) -> str:
        """The value as a person would type it."""
        text = str(self.sent)
        if self.kind.style == "zone":
            return text.rpartition("/")[2].replace("_", " ")
        if self.kind.style == "glob":
            return text.removeprefix("*")
        return text.replace("_", " ") if self.kind.style in ("choice", "verb") else text

    @property
    def written(self) -> str:
        """The value inside a sentence, where a quotation needs its marks."""
        return f'"{self.said}"' if self.kind.style == "quote" else self.said

    @property
    def core(self) -> str:
        """The part that both the request and the call must hold, however the rest is worded."""
        if self.kind.style == "gist":
            return self.said.split()[-1].rstrip(".").removesuffix("s")
        return self.said.split()[0].removesuffix("s") if self.kind.style == "verb" else self.said

    def find(self, prompt: str) -> list[re.Match[str]]:
        """Each place where the prompt states the value, as a whole: `main` is not in `main.py`, nor 5 in 5.5."""
        pattern = re.escape(self.core).replace(r"\ ", "[ _-]" if self.kind.style == "choice" else " ")
        if self.kind.style == "verb":
            pattern = re.escape(self.said.split()[0])  # Another form of the verb might be its passive.
        elif self.kind.style == "gist":
            pattern += "s?"
        elif self.kind.style == "glob":
            pattern = rf"(?:\*\*/)?\*?\.?{re.escape(self.core[1:])}s?"  # "PDFs" and "**/*.pdf" say the same.
        elif isinstance(self.sent, int) and 1 < self.sent < len(_NUMBERS):
            pattern += f"|{_NUMBERS[self.sent]}"
        flags = 0 if self.kind.style in ("exact", "path") else re.IGNORECASE
        start = r"(?<![\w.-])" if self.kind.style == "zone" else r"(?<![\w/.-])(?<!\d:)"
        return list(re.finditer(rf"{start}(?:{pattern})(?!\w|[/.:@-]\w)", prompt, flags))

    @property
    def expected(self) -> Any:
        """A matcher that passes every fair reading of the request, and no other value."""
        match self.kind.style:
            case "name" if self.kind.synonym:
                return {"$one_of": [{"$loose": self.sent}, {"$loose": self.kind.synonym}]}
            case "name" | "quote":
                return {"$loose": self.sent}
            case "words" | "gist" | "verb":
                words = self.core.split()
                return {"$contains": words if len(words) > 1 else words[0]}
            case "glob":
                return {"$regex": rf"(^|/)\*+{re.escape(self.core)}$"}
            case "path":
                start = "^" if re.match(r"/|\w+:", self.sent) else "(^|/)"
                return {"$regex": f"{start}{re.escape(self.sent.rstrip('/'))}/?$"}
        return self.sent

    def resembles(self, other: "Value") -> bool:
        ours, theirs = fold(self.core), fold(other.core)
        return ours == theirs or (isinstance(self.sent, str) and (ours in theirs or theirs in ours))


def twins(values: Sequence[Value]) -> list[list[Value]]:
    """Each group of values that have one kind and stand in different arguments of one object."""
    named = (value for value in values if isinstance(value.address[-1], str) and value.kind.style != "unsaid")
    groups = map_reduce(named, lambda value: (value.address[:-1], value.kind))
    return [group for group in groups.values() if len(group) > 1]


def statement(values: Sequence[Value]) -> tuple[Value, ...]:
    """The subject, verb and object, if the values say that one thing relates to another."""
    verb = next((value for value in values if value.kind.style == "verb"), None)
    ends = next((group for group in twins(values) if len(group) == 2), None)
    if verb is None or ends is None:
        return ()
    subject, other = sorted(ends, key=lambda value: value.role != "from")
    return subject, verb, other


def as_arguments(values: Sequence[Value]) -> dict[str, Any]:
    return dict(_nest(values, 0, lambda value: value.sent, lambda items, _: items))


def as_expectation(values: Sequence[Value]) -> dict[str, Any]:
    """Each matcher stands where its value does, so a right value in the wrong place fails."""
    said = [value for value in values if value.kind.style != "unsaid"]
    return dict(_nest(said, 0, lambda value: value.expected, _expected_list))


def _expected_list(items: list[Any], values: Sequence[Value]) -> Any:
    is_flat = len(items) == len(values) and all(isinstance(value.address[-1], int) for value in values)
    if is_flat and values[0].kind.style == "gist":
        return {"$contains": [value.core for value in values]}  # Prose may be split into items in many ways.
    return items if len(items) == 1 else {"$unordered": items}


def _nest(
    values: Sequence[Value], depth: int, leaf: Callable[[Value], Any], join: Callable[[list[Any], Sequence[Value]], Any]
) -> Any:
    if values and len(values[0].address) == depth:
        return leaf(values[0])
    steps = map_reduce(values, lambda value: value.address[depth])
    parts = {step: _nest(beneath, depth + 1, leaf, join) for step, beneath in steps.items()}
    return join(list(parts.values()), values) if any(isinstance(step, int) for step in steps) else parts
