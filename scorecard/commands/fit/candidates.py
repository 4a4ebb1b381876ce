"""What to try, from a user's file: texts for `improve`, and overrides for `fit`."""

from dataclasses import replace
from pathlib import Path

from scorecard.commands.fit.interface import Interface, edits_of
from scorecard.commands.fit.subject import Proposal, Text
from scorecard.errors import BadInput, Place
from scorecard.lint.skills import LONGEST
from scorecard.project.document import entries, read_yaml
from scorecard.project.files import read_text, shown_path
from scorecard.project.overrides import read_wrapped_overrides
from scorecard.project.skills import as_procedure, read_skill


def read_overrides_to_try(path: Path, interface: Interface) -> list[Proposal]:
    """The file holds one `overrides` mapping, or a list of them."""
    document, plan, proposals = read_yaml(path), interface.today, []
    listed = isinstance(document.value, list)
    for at in [(position,) for position, _ in entries(document, "overrides")] if listed else [()]:
        overrides, locate = read_wrapped_overrides(document, plan.project.settings.servers, *at)
        for server in overrides:
            if server not in interface.servers:
                raise BadInput(f"this is no override of '{interface.name}'. Run `scorecard fit all`.", locate(server))
        if edits := edits_of(overrides):
            tried = interface.apply(replace(plan, project=replace(plan.project, locate_override=locate)), edits)
            for error in tried.unfit_overrides:
                raise error
            proposals.append(Proposal(edits, str(document.place(*at)) if listed else shown_path(path)))
    if not proposals:
        raise BadInput("there is no override to try. Write some, by server and then by tool.", Place(shown_path(path)))
    return proposals


def read_texts(path: Path, varied: Text) -> list[Proposal]:
    """A YAML or JSON file holds a list of texts, and any other file is one."""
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
    return [Proposal({varied.slot: text}, place) for text, place in texts.items()]


def as_shipped(text: str, varied: Text) -> str:
    """What a model would meet if the user pasted this text in."""
    return as_procedure(text) if varied.part == "procedure" else text.strip()


def is_too_long(text: str, varied: Text) -> bool:
    return varied.describes_skill and len(text) > LONGEST["description"]


def _whole_file(path: Path, varied: Text) -> str:
    if varied.tool:
        return read_text(path).strip()
    skill = read_skill(path)
    description = skill.description if skill.fields else skill.body
    return {"description": description, "body": skill.body, "procedure": skill.procedure}[varied.part]
