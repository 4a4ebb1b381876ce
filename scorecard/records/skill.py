"""An Agent Skill, as a client would load it from its folder."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from scorecard.errors import Place

SkillMode = Literal["procedure", "body", "catalog"]

_FENCE = re.compile(r"\s*(`{3,}|~{3,})(.*)")


@dataclass(frozen=True, slots=True, kw_only=True)
class Skill:
    path: Path  # of its SKILL.md
    place: Place  # the first line of the body
    body: str = ""  # all that follows the front matter
    procedure: str = ""  # the `## Procedure` section, or else the body
    fields: Mapping[str, Any] = field(default_factory=dict)  # the front matter, with every scalar as text
    lines: Mapping[str, int] = field(default_factory=dict)  # the line of each field
    comments: Mapping[str, str] = field(default_factory=dict)  # by field: the comment that ends its unquoted value
    flaw: str | None = None  # why a strict client cannot read the front matter
    files: Mapping[str, str | None] = field(default_factory=dict)  # by relative path; None for what is not text

    @property
    def name(self) -> str:
        return self.text("name") or self.path.parent.name

    @property
    def description(self) -> str:
        return self.text("description")

    @property
    def opts_out(self) -> bool:
        """Whether only a user may start the skill, so that clients do not show it to a model."""
        return self.text("disable-model-invocation").lower() in ("true", "yes", "on")

    @property
    def left_out(self) -> str | None:
        """Why a catalogue does not list the skill, or None if it does."""
        if not self.description:
            return (self.flaw if not self.fields else None) or "it has no description"
        return "it sets 'disable-model-invocation'" if self.opts_out else None

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value.strip() if isinstance(value, str) and value not in ("null", "~") else ""

    def at(self, key: str) -> Place:
        return Place(self.place.file, self.lines.get(key, 1))


def prose_lines(markdown: str) -> Iterator[tuple[int, str]]:
    """The lines outside code fences, each with its position among all lines."""
    fence = ""
    for number, line in enumerate(markdown.split("\n")):
        if marker := _FENCE.match(line):
            closes = fence and marker[1].startswith(fence) and not marker[2].strip()
            fence = "" if closes else fence or ("" if "`" in marker[2] else marker[1])
        elif not fence:
            yield number, line
