"""Writes the schema that `schema: simple` shows: one that every engine takes, and every chat template shows whole.

Of an argument, Ollama and the templates of Gemma 4 and gpt-oss all show only its description, its type and the choices
of a string. So the description says everything else in words. The structure stays too, for the engines' grammars.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from scorecard.adapter.forms import Form, distinct, read_forms
from scorecard.jsontext import dump

# Gemma 4's template takes a property of such a name for a keyword, and leaves it out.
KEYWORD_NAMES = ("description", "type", "properties", "required", "nullable")


def simplify(description: str | None, schema: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
    """A tool's description and input schema. The description gains what no argument's own can say."""
    calls = [form for form in read_forms(schema) if form.type == "object"] or [Form("object")]
    arguments = _properties(calls)
    properties = {name: _argument(forms) for name, forms in arguments.items()}
    simple = {"type": "object", "properties": properties} | _object_rules(calls)
    notes = [note for note in _about_the_call(calls, arguments) if note not in (description or "")]
    return "\n".join(filter(None, [description, *notes])) or description, simple


def _argument(forms: list[Form]) -> dict[str, Any]:
    forms = _without_null(forms)
    words = [*_common_words(forms), *([] if _is_plain(forms) else [f"(value: {_alternatives(forms)})"])]
    return _structure(forms) | ({"description": " ".join(words)} if words else {})


def _about_the_call(calls: list[Form], arguments: Mapping[str, list[Form]]) -> Iterator[str]:
    if skipped := {name: forms for name, forms in arguments.items() if name in KEYWORD_NAMES}:
        yield f"Among its arguments: {_fields(Form(properties=skipped, required=_always_required(calls)))}."
    if len(calls) > 1:
        yield f"Give one of: {' | '.join(_what_sets_apart(call, calls) for call in calls)}."
    yield from _common_words(calls)


def _what_sets_apart(call: Form, calls: list[Form]) -> str:
    """The arguments that this form of a call requires, or describes, unlike the other forms."""
    needed = {name: [Form()] for name in call.required if name not in _always_required(calls)}
    own = {
        name: forms for name, forms in call.properties.items() if any(c.properties.get(name) != forms for c in calls)
    }
    words = [word for word in call.words if word not in _common_words(calls)]
    return _outline([Form("object", tuple(words), properties=needed | own, required=call.required)])


def _structure(forms: list[Form]) -> dict[str, Any]:
    """A schema with no words, in which the forms of each type are merged into one."""
    forms = _without_null(forms)
    types = dict.fromkeys(form.type for form in forms)
    if None in types:
        return {}
    merged = [_merged([form for form in forms if form.type == name]) for name in types]
    return merged[0] if len(merged) == 1 else {"anyOf": merged}


def _merged(forms: list[Form]) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": forms[0].type}
    if all(form.choices for form in forms):
        schema["enum"] = list({dump(choice): choice for form in forms for choice in form.choices or ()}.values())
    if schema["type"] == "array":
        schema["items"] = _structure([item for form in forms for item in form.items or [Form()]])
    if schema["type"] == "object" and (properties := _properties(forms)):
        schema["properties"] = {name: _structure(values) for name, values in properties.items()}
        schema |= _object_rules(forms)
    return schema


def _object_rules(forms: list[Form]) -> dict[str, Any]:
    properties = _properties(forms)
    required = [name for name in _always_required(forms) if name in properties]
    # llama.cpp's grammar allows only the properties that are named, unless it is told otherwise.
    is_open = any(form.others or (properties and not form.properties) for form in forms)
    return ({"required": required} if required else {}) | ({"additionalProperties": True} if is_open else {})


def _properties(forms: list[Form]) -> dict[str, list[Form]]:
    """Each property that some form allows or requires, with all the forms that its value may take."""
    names = dict.fromkeys(name for form in forms for name in (*form.properties, *form.required))
    declared = {name: [form.properties[name] for form in forms if name in form.properties] for name in names}
    merged = {name: distinct(v for values in found or [[Form()]] for v in values) for name, found in declared.items()}
    return {name: values for name, values in merged.items() if values}


def _always_required(forms: list[Form]) -> tuple[str, ...]:
    return tuple(name for name in forms[0].required if all(name in form.required for form in forms))


def _without_null(forms: list[Form]) -> list[Form]:
    return [form for form in forms if form.type != "null"] or forms


def _common_words(forms: list[Form]) -> list[str]:
    return [word for word in forms[0].words if all(word in form.words for form in forms)]


def _is_plain(forms: list[Form]) -> bool:
    """Whether every template shows the structure of this argument."""
    first = forms[0]
    if all(form.type == "string" and form.choices and form.words == first.words for form in forms):
        return True
    items = _without_null(first.items or [Form()])
    has_plain_items = items == [Form(items[0].type)] and items[0].type not in ("object", "array")
    return len(forms) == 1 and has_plain_items and not (first.choices or first.properties or first.others)


def _outline(forms: list[Form]) -> str:
    """A value much as TypeScript would write it, with its words in a comment."""
    forms = _without_null(forms)
    words = " ".join(_common_words(forms))
    return _alternatives(forms) + (f" /* {words} */" if words else "")


def _alternatives(forms: list[Form]) -> str:
    if len(forms) == 1:
        return _spelled(forms[0])
    common = _common_words(forms)
    apart = (replace(form, words=tuple(word for word in form.words if word not in common)) for form in forms)
    return " | ".join(dict.fromkeys(_outline([form]) for form in apart))


def _spelled(form: Form) -> str:
    if form.choices:
        return " | ".join(map(dump, form.choices))
    if form.type == "array" and form.items:
        return f"[{_outline(form.items)}, ...]"
    if form.type == "object" and (fields := _fields(form)):
        return f"{{{fields}}}"
    return form.type or "any"


def _fields(form: Form) -> str:
    fields = {name + ("" if name in form.required else "?"): forms for name, forms in form.properties.items() if forms}
    fields |= {"[any name]": form.others} if form.others else {}
    return ", ".join(name if forms == [Form()] else f"{name}: {_outline(forms)}" for name, forms in fields.items())
