"""Texts for `improve` to try, from a user's file."""

from pathlib import Path

from scorecard.errors import BadInput, Place
from scorecard.project.document import entries, read_yaml
from scorecard.project.files import read_text, shown_path
from scorecard.project.skills import as_procedure, read_skill


def read_candidates(path: Path, *, skill: bool) -> dict[str, str]:
    """Each text with where it stands. A YAML or JSON file holds a list of them, and any other file is one."""
    file = shown_path(path)
    if path.suffix.lower() not in (".yaml", ".yml", ".json"):
        texts = {read_skill(path).procedure if skill else read_text(path).strip(): file}
    else:
        document, texts = read_yaml(path), {}
        for position, item in entries(document, "texts"):
            if not isinstance(item, str):
                raise BadInput("a candidate must be text. Quote it, or start it with '- |'.", document.place(position))
            texts.setdefault(as_procedure(item) if skill else item.strip(), str(document.place(position)))
    if not texts or "" in texts:
        raise BadInput("a candidate is empty or missing. Write its text.", Place(file))
    return texts
