"""Texts for `improve` to try, from a user's file."""

from pathlib import Path

from scorecard.commands.fit.variant import VariedText
from scorecard.errors import BadInput, Place
from scorecard.lint.skills import LONGEST
from scorecard.project.document import entries, read_yaml
from scorecard.project.files import read_text, shown_path
from scorecard.project.skills import as_procedure, read_skill


def read_candidates(path: Path, varied: VariedText) -> dict[str, str]:
    """Each text with where it stands. A YAML or JSON file holds a list of them, and any other file is one."""
    file = shown_path(path)
    if path.suffix.lower() not in (".yaml", ".yml", ".json"):
        texts = {_whole_file(path, varied): file}
    else:
        document, texts = read_yaml(path), {}
        for position, item in entries(document, "texts"):
            if not isinstance(item, str):
                raise BadInput("a candidate must be text. Quote it, or start it with '- |'.", document.place(position))
            texts.setdefault(as_shipped(item, varied), str(document.place(position)))
    if not texts or "" in texts:
        raise BadInput("a candidate is empty or missing. Write its text.", Place(file))
    for text, place in texts.items():
        if is_too_long(text, varied):
            raise BadInput(f"{place}: a skill's description has at most {LONGEST['description']:,} characters. Cut it.")
    return texts


def as_shipped(text: str, varied: VariedText) -> str:
    """What a model would meet if the user pasted this text in."""
    return as_procedure(text) if varied.part == "procedure" else text.strip()


def is_too_long(text: str, varied: VariedText) -> bool:
    return not varied.tool and varied.part == "description" and len(text) > LONGEST["description"]


def _whole_file(path: Path, varied: VariedText) -> str:
    if varied.tool:
        return read_text(path).strip()
    skill = read_skill(path)
    description = skill.description if skill.fields else skill.body
    return {"description": description, "body": skill.body, "procedure": skill.procedure}[varied.part]
