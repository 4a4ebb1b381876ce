"""SKILL.md: the text that a model is given."""

import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from scorecard.errors import BadInput, Place, suggest
from scorecard.project.files import read_text, shown_path

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_FENCE = re.compile(r"\s*(`{3,}|~{3,})(.*)")
_HEADING = re.compile(r" {0,3}(#{1,2})[ \t]+(.*)")


@dataclass(frozen=True, slots=True)
class Skill:
    procedure: str
    warning: str | None = None


def find_skill(name: str, folder: Path, bases: list[Path], named_at: Place | None) -> Path:
    """`name` is a skill in `folder`, or the path of a skill's file or folder, relative to one of `bases`."""
    for base in (folder, *bases):
        for path in (base / name / "SKILL.md", base / name / "skill.md", base / name):
            if path.is_file():
                return path
    known = [path.parent.relative_to(folder).as_posix() for path in sorted(folder.glob("**/SKILL.md"))]
    raise BadInput(f"there is no skill '{name}' in {shown_path(folder)}. {suggest(name, known)}", named_at)


def read_skill(path: Path) -> Skill:
    text, place = read_text(path), Place(shown_path(path))
    front = _FRONT_MATTER.match(text)
    if not front and re.match(r"\s*---[ \t]*\n", text):
        raise BadInput("the front matter is never closed. End it with a line of '---'.", place)
    body = text[front.end() :] if front else text
    procedure = "\n".join(_procedure(body.split("\n"))).strip()
    if not procedure:
        raise BadInput("the skill has no text. Write its steps under '## Procedure'.", place)
    problem = _front_matter_problem(front[1]) if front else "it has no front matter"
    return Skill(procedure, problem and f"{place}: {problem}. It is measured, but some clients would skip it.")


def as_procedure(text: str) -> str:
    """The part of this text that a model would be given if the text stood under `## Procedure`."""
    return "\n".join(_procedure(["## Procedure", *text.replace("\r\n", "\n").split("\n")])).strip()


def _procedure(lines: list[str]) -> list[str]:
    """The `## Procedure` section, or else every line. A heading inside a code fence is no heading."""
    start, fence = None, ""
    for number, line in enumerate(lines):
        if marker := _FENCE.match(line):
            closes = fence and marker[1].startswith(fence) and not marker[2].strip()
            fence = "" if closes else fence or ("" if "`" in marker[2] else marker[1])
        elif not fence and (heading := _HEADING.match(line)):
            if start is not None:
                return lines[start:number]
            if heading[1] == "##" and heading[2].strip(" \t#:").lower() == "procedure":
                start = number + 1
    return lines[start:]


def _front_matter_problem(text: str) -> str | None:
    """The front matter is parsed as YAML 1.1, because that is how clients read it."""

    try:
        node = yaml.compose(text[:20_000], yaml.SafeLoader)
    except (yaml.YAMLError, ValueError, RecursionError):
        return "the front matter is not valid YAML; quote any value that holds ': '"
    keys = [key.value for key, _ in node.value] if isinstance(node, yaml.MappingNode) else []
    return next((f"the front matter has no '{key}'" for key in ("name", "description") if key not in keys), None)
