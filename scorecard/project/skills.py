"""Reads a SKILL.md as leniently as clients do."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from scorecard import limits
from scorecard.errors import BadInput, Place
from scorecard.jsontext import dump, whole_characters
from scorecard.project.files import read_text, shown_path
from scorecard.records.skill import Skill, prose_lines

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r" {0,3}(#{1,2})[ \t]+(.*)")
_PLAIN_VALUE = re.compile(r"^([\w-]+):[ \t]+([^\s\"'|>].*(?:\n[ \t]+\S.*)*)", re.MULTILINE)
_COMMENT = re.compile(r"\s*[ \t](#.*)")


def read_skill(path: Path) -> Skill:
    """The skill without its other files. Raises BadInput if the file cannot be split into front matter and body."""
    text, file = read_text(path), shown_path(path)
    front = _FRONT_MATTER.match(text)
    if not front and re.match(r"\s*---[ \t]*\n", text):
        raise BadInput("the front matter is never closed. End it with a line of '---'.", Place(file))
    body = text[front.end() if front else 0 :].lstrip()
    place = Place(file, text.count("\n", 0, len(text) - len(body)) + 1)
    procedure = _procedure(text[front.end() if front else 0 :])
    skill = Skill(path=path, place=place, body=body.rstrip(), procedure=procedure, flaw="it has no front matter")
    if not front:
        return skill
    if len(front[1]) > limits.FRONT_MATTER:
        return replace(skill, flaw=f"the front matter is longer than the limit of {limits.FRONT_MATTER:,} characters")
    flaw, comments = None, {}
    if (fields := _parse(front[1])) is None:
        flaw = "the front matter is not valid YAML; quote any value that holds ': ' or ' #'"
        fields = _parse(_PLAIN_VALUE.sub(lambda pair: f"{pair[1]}: {dump(' '.join(pair[2].split()))}", front[1]))
    else:
        comments = _comments(front[1])
    lines = {line.partition(":")[0].strip("\"'"): n for n, line in enumerate(text[: front.end()].split("\n"), 1)}
    return replace(skill, fields=fields or {}, lines=lines, comments=comments, flaw=flaw)


def as_procedure(text: str) -> str:
    """The part of this text that a model would be given if the text stood under `## Procedure`."""
    return _procedure("## Procedure\n" + text.replace("\r\n", "\n"))


def _procedure(body: str) -> str:
    """The `## Procedure` section, or else the whole body."""
    start = end = None
    for number, line in prose_lines(body):
        if heading := _HEADING.match(line):
            if start is not None:
                end = number
                break
            if heading[1] == "##" and heading[2].strip(" \t#:").lower() == "procedure":
                start = number + 1
    return "\n".join(body.split("\n")[start:end]).strip()


def _comments(front_matter: str) -> dict[str, str]:
    """In an unquoted value, ` #` begins a comment, though the author may have meant a channel or a number."""
    root = yaml.compose(front_matter, yaml.BaseLoader)
    return {
        key.value: whole_characters(comment[1].strip())
        for key, value in (root.value if isinstance(root, yaml.MappingNode) else ())
        if isinstance(value, yaml.ScalarNode) and value.style is None
        if (comment := _COMMENT.match(front_matter, value.end_mark.index))
    }


def _parse(front_matter: str) -> dict[str, Any] | None:
    """Scalars stay text, so that a skill named `007` or `no` keeps its name."""
    try:
        value = yaml.load(front_matter, yaml.BaseLoader) or {}
    except (yaml.YAMLError, ValueError, RecursionError):
        return None
    fields = value.items() if isinstance(value, dict) else ()
    return {whole_characters(key): whole_characters(v) if isinstance(v, str) else v for key, v in fields}
