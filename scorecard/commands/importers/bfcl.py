"""Single-turn Python cases of the Berkeley Function Calling Leaderboard, as tasks with inline tools."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from scorecard import jsontext
from scorecard.errors import BadInput, Place
from scorecard.project.files import read_text, shown_path
from scorecard.records.registry import read_listing

Json = dict[str, Any]

HEADER = "# Imported from the Berkeley Function Calling Leaderboard (Apache-2.0) by `scorecard import bfcl`."
OMITTED = ""  # Among a parameter's alternatives, this means that the parameter may be left out.

# Types are mapped as BFCL maps them for OpenAI-style endpoints, where `any` and unknown types become strings.
_TYPES = {"dict": "object", "tuple": "array", "float": "number"}
_TYPES |= {name: name for name in ("object", "array", "number", "integer", "boolean")}


class _Message(BaseModel):
    role: Literal["system", "user", "assistant", "tool"]
    content: str


class _Function(BaseModel):
    name: str = Field(min_length=1)
    description: str = ""
    parameters: Json = {}


class _Case(BaseModel):
    id: str = Field(min_length=1)


class _Question(_Case):
    question: list[list[_Message]]
    function: list[_Function]


class _Answer(_Case):
    ground_truth: list[Annotated[dict[str, dict[str, list[Any]]], Field(min_length=1, max_length=1)]]


Line = TypeVar("Line", bound=_Case)


def convert(questions: Path, answers: Path | None, warn: Callable[[str], None]) -> list[Json]:
    """The tasks, in the order of the questions. Raises BadInput for a case that a task cannot express."""
    asked = list(_read(questions, _Question, "questions"))
    known = {answer.id: (answer, at) for answer, at in _read(answers, _Answer, "answers")} if answers else {}
    tasks = []
    for question, place in asked:
        task = _task(question, place)
        if not task["prompt"].strip():
            warn(f"{place}: '{question.id}' has an empty prompt, so it is left out.")
        elif question.id in known:
            tasks.append(task | {"expect_calls": _calls(task["tools"], *known[question.id], warn)})
        elif "irrelevance" in question.id:
            tasks.append(task | {"expect_tool": None})
        elif "relevance" in question.id:
            tasks.append(task | {"expect_any_call": True})
        else:
            remedy = "Check that the two files belong together." if answers else "Name its file in possible_answer too."
            raise BadInput(f"'{question.id}' has no answer. {remedy}", place)
    if not tasks:
        raise BadInput("the file holds no question. Check the path.", Place(shown_path(questions)))
    return tasks


def _read(path: Path, kind: type[Line], what: str) -> Iterator[tuple[Line, Place]]:
    seen: dict[str, int] = {}
    file = shown_path(path)
    for number, text in enumerate(read_text(path).split("\n"), 1):
        if not text.strip():
            continue
        place = Place(file, number)
        try:
            case = kind.model_validate(jsontext.parse(text))
        except ValidationError as invalid:
            error = invalid.errors()[0]
            where = ".".join(map(str, error["loc"])) or "the line"
            remedy = f"Give a file of BFCL's single-turn {what}."
            raise BadInput(f"this is not one of BFCL's {what} ({where}: {error['msg']}). {remedy}", place) from None
        except ValueError as error:
            problem = error.msg if isinstance(error, json.JSONDecodeError) else error
            raise BadInput(f"this is not usable JSON: {problem}. Put one whole case on each line.", place) from None
        if case.id in seen:
            raise BadInput(f"the id '{case.id}' is also on line {seen[case.id]}. Keep one.", place)
        seen[case.id] = number
        yield case, place


def _task(question: _Question, place: Place) -> Json:
    """The task without its expectations."""
    category = re.sub(r"_[\d-]+$", "", question.id)
    if "java" in category:
        raise BadInput("Java and JavaScript cases give their arguments as source code. Import a Python file.", place)
    if [[message.role for message in turn[-1:]] for turn in question.question] != [["user"]]:
        raise BadInput(f"'{question.id}' is not one turn that ends with the user. Import single-turn cases.", place)
    *history, prompt = question.question[0]
    tools = [
        {"name": f.name, "description": f.description, "inputSchema": _schema({"type": "dict", **f.parameters})}
        for f in question.function
    ]
    if skipped := read_listing(tools).skipped:
        raise BadInput(f"in 'function', {skipped[0]}. Correct it.", place)
    earlier = {"history": [message.model_dump() for message in history]} if history else {}
    return {"id": question.id, "category": category, **earlier, "prompt": prompt.content, "tools": tools}


def _schema(schema: Any) -> Any:
    """BFCL's Python type names as JSON Schema's. Every other key stays."""
    if not isinstance(schema, dict):
        return schema
    mapped = schema | {"type": _TYPES.get(str(schema.get("type")), "string")}
    if isinstance(properties := schema.get("properties"), dict):
        mapped["properties"] = {name: _schema(inner) for name, inner in properties.items()}
    if "items" in schema:
        mapped["items"] = _schema(schema["items"])
    return mapped


def _calls(tools: list[Json], answer: _Answer, place: Place, warn: Callable[[str], None]) -> list[Json]:
    offered = [tool["name"] for tool in tools]
    calls = []
    for name, parameters in (pair for call in answer.ground_truth for pair in call.items()):
        # Where only one tool is offered, BFCL expects that tool, whatever name the answer gives.
        if name not in offered and len(offered) != 1:
            raise BadInput(f"'{answer.id}' expects '{name}', which it does not offer. Correct the answer.", place)
        if empty := [parameter for parameter, alternatives in parameters.items() if not alternatives]:
            warn(f"{place}: '{answer.id}' accepts no value for '{empty[0]}', so BFCL passes no call of it.")
        calls.append({"tool": name if name in offered else offered[0], "args": _object(parameters)})
    return calls


def _object(alternatives: dict[str, list[Any]]) -> Json:
    return {key: _any_of(choices) for key, choices in alternatives.items()} | {"$closed": True}


def _any_of(alternatives: list[Any]) -> Any:
    values = [value for value in alternatives if value != OMITTED]
    optional = len(values) < len(alternatives)
    # BFCL also takes an optional value that is given, but empty.
    if optional and any(isinstance(value, list) for value in values):
        values = values if [] in values else [*values, []]
    elif optional and (not values or any(isinstance(value, str | None) for value in values)):
        values.append("")
    if not values:
        return {"$absent": True}
    choices = [_value(value) for value in values]
    matcher = choices[0] if len(choices) == 1 else {"$one_of": choices}
    return {"$optional": matcher} if optional else matcher


def _value(value: Any) -> Any:
    if isinstance(value, str):
        return {"$loose": value}
    if isinstance(value, list):
        return [_value(item) for item in value]
    if isinstance(value, dict):
        # An object's values are lists of alternatives, except in some nested objects.
        wrapped = all(isinstance(item, list) for item in value.values())
        return _object(value if wrapped else {key: [item] for key, item in value.items()})
    return value
