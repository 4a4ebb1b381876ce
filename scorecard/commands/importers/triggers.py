"""Requests that should or should not activate a skill, in the forms that skill-creator and waza write."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from more_itertools import map_reduce
from pydantic import AliasChoices, BaseModel, Field, model_validator

from scorecard.errors import BadInput, Place
from scorecard.project.document import Document, read_yaml
from scorecard.project.tasks import derive_id
from scorecard.project.validate import validate
from scorecard.records.fields import Text, as_text
from scorecard.text import count, fold

# The keys under which a file lists its requests, each with what it says of triggering.
_LISTS = {"should_trigger_prompts": True, "should_not_trigger_prompts": False, "evals": True}
_FORMS = "Give a list of {query, should_trigger}, waza's trigger_tests.yaml, or an evals.json."


class _Request(BaseModel):
    query: Text | None = Field(validation_alias=AliasChoices("query", "prompt"))
    should_trigger: bool

    @model_validator(mode="before")
    @classmethod
    def _trim(cls, data: Any) -> Any:
        return {k: v.strip() if isinstance(v, str) else v for k, v in data.items()} if isinstance(data, dict) else data


def convert(path: Path, skill: str | None, warn: Callable[[str], None]) -> list[dict[str, Any]]:
    """A task for each distinct request. `skill` may be None if the file names its skill."""
    document = read_yaml(path)
    requests = list(_requests(document, warn))
    top = _lower_keys(document.value) if isinstance(document.value, dict) else {}
    skill = skill or as_text(top.get("skill") or top.get("skill_name"))
    if not isinstance(skill, str):
        raise BadInput("the file does not name its skill. Give --skill.", Place(document.file))
    tasks = []
    for (prompt, triggers, first), *later in map_reduce(requests, lambda request: fold(request[0])).values():
        if contrary := [place for _, other, place in later if other != triggers]:
            warn(f"{contrary[0]}: line {first.line} says the opposite of this request, so both are left out.")
            continue
        for *_, place in later:
            warn(f"{place}: the request repeats line {first.line}, so it is left out.")
        expected = {"expect_skill": skill} if triggers else {"skill": skill, "expect_skill": None}
        # The skill enters the id, because the sets of two skills may share a request and a column.
        tasks.append({"id": derive_id(prompt, skill), "prompt": prompt, **expected})
    if "evals" in top and tasks:
        warn(f"Left out the expected output, files and assertions of {count(len(tasks), 'eval')}: only prompts carry.")
    return tasks


def _requests(document: Document, warn: Callable[[str], None]) -> Iterator[tuple[str, bool, Place]]:
    lists: list[tuple[list[str], Any, dict[str, bool]]] = [([], document.value, {})]
    if isinstance(document.value, dict):
        known = ((key, items) for key, items in document.value.items() if key.lower() in _LISTS and items)
        lists = [([key], items, {"should_trigger": _LISTS[key.lower()]}) for key, items in known]
    if not lists or not all(isinstance(items, list) for _, items, _ in lists):
        raise BadInput(f"there is no list of requests. {_FORMS}", Place(document.file))
    for at, items, implied in lists:
        for position, item in enumerate(items):
            given = implied | (_lower_keys(item) if isinstance(item, dict) else {"query": item})
            request = validate(_Request, given, document, *at, position) if item else None
            if request and request.query:
                yield request.query, request.should_trigger, document.place(*at, position)
            elif request:
                warn(f"{document.place(*at, position)}: the request is empty, so it is left out.")


def _lower_keys(mapping: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in mapping.items()}
