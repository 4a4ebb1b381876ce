"""`schema: simple` shows a plain schema, says the rest in words, and still checks a call against the real one."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorecard.adapter.simple import simplify
from scorecard.records.engine_schemas import rejected_keywords
from tests.adapter.generated import registry_of
from tests.adapter.test_schemas import EITHER, TEXT, flaws, swept
from tests.projects import tool

NULL, NUMBER = {"type": "null"}, {"type": "integer"}
SIMPLE = {"schema": "simple"}
PERSON = {"type": "object", "properties": {"name": TEXT | {"description": "In full."}}, "required": ["name"]}


def simple(schema, **definitions):
    return simplify(None, {"type": "object", "properties": {"x": schema}, "$defs": definitions})[1]["properties"]["x"]


@pytest.mark.parametrize(("code", "codes"), [("AS1", []), (None, []), ("1", ["invalid_arguments"])])
def test_a_sweep_shows_the_simple_schema_and_checks_the_real_one(project, model, code, codes):
    lookup = tool("lookup", "Look up.", code={"anyOf": [TEXT | {"pattern": r"^AS\d+$"}, NULL], "default": None})
    cell, seen = swept(project, model, lookup, {"schema": "Simple"}, code=code)
    assert seen == {"type": "object", "properties": {"code": TEXT | {"description": r"(pattern: ^AS\d+$)"}}}
    assert cell["tasks"][0]["codes"] == codes


@pytest.mark.parametrize(
    ("schema", "structure", "words"),
    [
        (True, {}, None),
        ({"type": ["integer", "null"], "title": "X", "maximum": 2**53 - 1}, NUMBER, None),
        (NUMBER | {"description": "Days.", "default": 3, "minimum": 1}, NUMBER, "Days. (default: 3) (minimum: 1)"),
        ({"allOf": [{"$ref": "#/$defs/day"}, {"enum": ["mon", "sun"]}]}, TEXT | {"enum": ["mon"]}, "A day."),
        ({"$ref": "#/$defs/day", "description": "The last."}, TEXT | {"enum": ["mon", "tue"]}, "The last."),
        ({"$ref": "#/nowhere"}, {}, None),
        ({"oneOf": [{"const": "a"}, {"const": "b"}]}, TEXT | {"enum": ["a", "b"]}, None),
        (
            {"oneOf": [{"const": "r", "title": "Red"}, {"const": "g", "title": "Green"}]},
            TEXT | {"enum": ["r", "g"]},
            '(value: "r" /* Red */ | "g" /* Green */)',
        ),
        ({"enum": [1, 2]}, NUMBER | {"enum": [1, 2]}, "(value: 1 | 2)"),
        ({"type": "array"}, {"type": "array", "items": {}}, None),
        ({"type": "array", "items": TEXT}, {"type": "array", "items": TEXT}, None),
        ({"type": ["string", "integer"]}, {"anyOf": [TEXT, NUMBER]}, "(value: string | integer)"),
        ({"type": "object", "additionalProperties": NUMBER}, {"type": "object"}, "(value: {[any name]: integer})"),
        (
            {"type": "array", "items": PERSON},
            {"type": "array", "items": PERSON | {"properties": {"name": TEXT}}},
            "(value: [{name: string /* In full. */}, ...])",
        ),
        (
            {"oneOf": [{"properties": {"id": NUMBER}, "required": ["id"]}, {"properties": {"url": TEXT}}]},
            {"type": "object", "properties": {"id": NUMBER, "url": TEXT}},
            "(value: {id: integer} | {url?: string})",
        ),
    ],
)
def test_an_argument_keeps_its_structure_and_says_the_rest_in_words(schema, structure, words):
    shown = simple(schema, day={"enum": ["mon", "tue"], "description": "A day."})
    assert (shown.pop("description", None), shown) == (words, structure)


def test_the_description_of_the_tool_says_what_no_argument_can():
    schema = {"type": "object", "properties": {"id": TEXT, "slug": TEXT, "type": {"enum": ["a"]}}, **EITHER}
    description, _ = simplify("Open.", schema)
    assert description == 'Open.\nAmong its arguments: type?: "a".\nGive one of: {id} | {slug}.'
    assert simplify(description, schema)[0] == description


def test_a_required_argument_that_may_be_null_may_be_left_out():
    schema = {"type": "object", "properties": {"a": {"type": ["string", "null"]}, "b": TEXT}, "required": ["a", "b"]}
    registry = registry_of(schema, SIMPLE)
    assert registry.shown.tools[0].parameters["required"] == ["b"]
    assert (flaws(registry, {"b": ""}), registry.tools[0].face.supplied) == ((), {"a": None})


def test_a_schema_that_is_recursive_or_doubles_at_each_step_stays_small():
    tree = {"type": "object", "properties": {"child": {"$ref": "#/$defs/tree"}}}
    assert simple({"$ref": "#/$defs/tree"}, tree=tree)["properties"] == {"child": {"type": "object"}}
    steps = {f"d{n}": {"properties": {side: {"$ref": f"#/$defs/d{n + 1}"} for side in "abc"}} for n in range(40)}
    assert len(json.dumps(simple({"$ref": "#/$defs/d0"}, **steps))) < 20_000


KEYWORDS = "type properties items required enum const anyOf allOf not $ref description default additionalProperties"
LEAVES = st.sampled_from([None, True, False, 1, "#", "a", "object", "array", "string", "null"])
KEYS = st.sampled_from(KEYWORDS.split())
ODD = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=10)


@pytest.mark.slow
@settings(derandomize=True, deadline=None)
@given(st.dictionaries(KEYS, ODD, max_size=4))
def test_no_engine_is_known_to_refuse_what_any_schema_becomes(odd):
    for schema in (odd, {"properties": {"x": odd}}):
        assert rejected_keywords(simplify(None, schema | {"type": "object"})[1]) == []
