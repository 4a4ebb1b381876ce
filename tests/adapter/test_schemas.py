"""An override changes its own argument, and leaves a sound schema."""

import json
from random import Random

import pytest

from scorecard.adapter.calls import read_call, to_server
from scorecard.records import Call
from scorecard.records.schema import Schema
from tests.adapter.generated import DRAFT_7, registry_of, some_call, some_override, some_schema
from tests.projects import tool
from tests.scripted import call

TEXT = {"type": "string"}
DATE = {"type": "string", "format": "date", "description": "The first day."}
EITHER = {"anyOf": [{"required": ["id"]}, {"required": ["slug"]}]}
RENAME, HIDE, FIX = {"name": "key"}, {"hide": True}, {"hide": True, "value": "7"}


def shown(schema, **arguments):
    return registry_of({"type": "object", **schema}, {"arguments": arguments}).shown.tools[0].parameters


def flaws(registry, arguments):
    return read_call(Call(id="1", name="t", arguments=json.dumps(arguments)), registry).flaws


def swept(project, model, entry, override, **arguments):
    """The cell that one call earns, and the schema that the model was shown."""
    project.servers({"overrides": {"s": {entry["name"]: override}}}, s=[entry])
    project.write("scenarios/s/tasks.yaml", [{"id": "one", "prompt": "Do it.", "expect_tool": entry["name"]}])
    model.script = call(entry["name"], **arguments)
    cell = project.json("sweep")["cells"]["m::s"]
    return cell, model.requests[-1]["tools"][0]["function"]["parameters"]


@pytest.mark.parametrize(("name", "rate"), [("key", 1), ("id", 0)])
def test_a_perfect_model_passes_when_one_of_two_alternatives_is_renamed(project, model, name, rate):
    page = tool("open_page", "Open.", id="string", slug="string")
    page["inputSchema"] |= EITHER
    cell, _ = swept(project, model, page, {"arguments": {"id": RENAME}}, **{name: "7"})
    assert cell["args_rate"] == rate


@pytest.mark.parametrize(
    ("rule", "change", "restated"),
    [
        (EITHER, RENAME, {"anyOf": [{"required": ["key"]}, {"required": ["slug"]}]}),
        (EITHER, HIDE, {"required": ["slug"]}),
        (EITHER, FIX, {}),
        (EITHER, {"default": "7"}, {}),
        ({"oneOf": EITHER["anyOf"]}, FIX, {"not": {"required": ["slug"]}}),
        ({"dependencies": {"slug": ["id"]}}, RENAME, {"dependencies": {"slug": ["key"]}}),
        ({"dependentRequired": {"id": ["slug"]}}, FIX, {"required": ["slug"]}),
        ({"if": {"properties": {"id": {"const": "7"}}}, "then": {"required": ["slug"]}}, FIX, {"required": ["slug"]}),
        ({"propertyNames": {"enum": ["id", "slug"]}}, RENAME, {"propertyNames": {"enum": ["key", "slug"]}}),
        ({"discriminator": {"propertyName": "id"}}, RENAME, {"discriminator": {"propertyName": "key"}}),
        ({"examples": [{"id": "7", "slug": "a"}]}, HIDE, {"examples": [{"slug": "a"}]}),
        ({"minProperties": 2}, FIX, {"minProperties": 1}),
        ({"allOf": [{"$ref": "#/$defs/one"}], "$defs": {"one": EITHER}}, HIDE, {"required": ["slug"]}),
    ],
)
def test_a_rule_about_the_whole_call_follows_its_argument(rule, change, restated):
    schema = shown({"properties": {"id": TEXT, "slug": TEXT}, **rule}, id=change)
    assert {key: value for key, value in schema.items() if key not in ("type", "properties")} == restated


def test_hiding_every_alternative_is_refused_with_its_line(project):
    page = tool("open_page", "Open.", id="string", slug="string")
    page["inputSchema"] |= EITHER
    project.servers({"overrides": {"wiki": {"open_page": {"arguments": {"id": HIDE, "slug": HIDE}}}}}, wiki=[page])
    errors = [found for found in project.json("lint", exit=1)["findings"] if found["level"] == "error"]
    assert [(found["code"], found["line"]) for found in errors] == [("override_misfit", 1)]


@pytest.mark.parametrize("change", [RENAME, HIDE, {"enum": ["2026-01-01"]}, {"description": "Other."}])
def test_a_reference_to_a_changed_argument_keeps_its_meaning(change):
    schema = shown({"properties": {"start": DATE, "end": {"$ref": "#/properties/start"}}}, start=change)
    assert schema["properties"]["end"] == DATE


@pytest.mark.parametrize("change", [RENAME, HIDE])
def test_a_sweep_shows_and_checks_an_argument_that_refers_to_a_changed_one(project, model, change):
    events = tool("list_events", "List.", start=DATE, end={"$ref": "#/properties/start"})
    cell, seen = swept(project, model, events, {"arguments": {"start": change}}, end=7)
    assert (seen["properties"]["end"], cell["tasks"][0]["codes"]) == (DATE, ["invalid_arguments"])


def test_a_sweep_offers_no_null_beside_an_enum(project, model):
    search = tool("search", "Search.", sort={"anyOf": [TEXT, {"type": "null"}], "default": None})
    cell, seen = swept(project, model, search, {"arguments": {"sort": {"enum": ["new", "old"]}}}, sort="new")
    assert (seen["properties"]["sort"], cell["args_rate"]) == ({"type": "string", "enum": ["new", "old"]}, 1)


def test_a_nested_copy_of_the_whole_schema_keeps_the_servers_names():
    tree = {"type": "object", "properties": {"id": TEXT, "child": {"$ref": "#"}}, "required": ["id"]}
    registry = registry_of(tree, {"arguments": {"id": RENAME}})
    assert not flaws(registry, {"key": "1", "child": {"id": "2", "child": {"id": "3"}}})
    assert flaws(registry, {"key": "1", "child": {"key": "2"}})


@pytest.mark.parametrize(
    "nullable",
    [
        {"anyOf": [TEXT, {"type": "null"}], "default": None},
        {"type": ["string", "null"]},
        {"$ref": "#/$defs/maybe"},
        {"type": "string", "default": "c"},
    ],
)
def test_an_enum_shows_no_value_that_it_refuses(nullable):
    schema = {"properties": {"x": nullable | {"description": "X."}}, "$defs": {"maybe": {"type": ["string", "null"]}}}
    narrowed = shown(schema, x={"enum": ["a", "b"]})["properties"]["x"]
    assert narrowed == {"type": "string", "description": "X.", "enum": ["a", "b"]}


def test_an_enum_beside_a_reference_is_enforced_in_an_older_draft():
    schema = {"$schema": DRAFT_7, "type": "object", "properties": {"x": TEXT, "y": {"$ref": "#/properties/x"}}}
    registry = registry_of(schema, {"arguments": {"y": {"enum": ["a"]}}})
    assert [bool(flaws(registry, {"y": value})) for value in "ab"] == [False, True]


def test_a_schema_that_needs_no_repair_keeps_every_key_in_its_place():
    maybe = {"anyOf": [TEXT, {"type": "null"}], "default": None}
    end = {"$ref": "#/properties/start", "description": "The last day."}
    properties = {"start": DATE, "end": end, "x": maybe, "y": {"$ref": "#/$defs/y"}}
    schema = {"required": ["start"], "properties": properties, "$defs": {"y": TEXT}, "anyOf": [{"required": ["end"]}]}
    edited = {"start": DATE | {"description": "Other."}, "end": end, "x": maybe | {"enum": ["a", None]}}
    actual = shown(schema, start={"description": "Other."}, x={"enum": ["a", None]}, y=HIDE)
    assert json.dumps(actual) == json.dumps({"type": "object", **schema, "properties": edited})


def references_in(value):
    if isinstance(value, dict) and "$ref" in value:
        yield value["$ref"]
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from references_in(child)


@pytest.mark.parametrize("seeds", [range(40), pytest.param(range(40, 600), marks=pytest.mark.slow)])
def test_a_call_is_valid_as_shown_just_if_the_server_takes_it(seeds):
    outcomes = set()
    for seed in seeds:
        random = Random(seed)
        schema, override = some_schema(random), some_override(random)
        if not (registry := registry_of(schema, override)):
            continue
        own, seen = registry.tools[0], registry.shown.tools[0].parameters
        full = own.face.full_parameters or seen
        assert full is seen or not list(references_in(seen)), seed
        for ref in references_in(full):
            target = full
            for step in ref.split("/")[1:]:
                assert step in target, seed
                target = target[step]
        narrowed = [change.get("name", name) for name, change in override["arguments"].items() if "enum" in change]
        for _ in range(8):
            sent = some_call(random, full["properties"])
            is_taken = not registry.schema("t").violations(to_server(own, sent))
            is_offered = all(sent.get(name, "p") == "p" for name in narrowed)
            is_valid = not registry.full_schema(own).violations(sent)
            assert is_valid == (is_taken and is_offered) == (not flaws(registry, sent)), (seed, sent)
            # A simple schema takes away only null.
            assert not is_valid or None in sent.values() or not Schema(seen).violations(sent), (seed, sent)
            outcomes.add(is_taken)
        # A model may also use a name that an override took away.
        sent = some_call(random, [*seen["properties"], *schema["properties"]])
        assert flaws(registry, sent) or not registry.schema("t").violations(to_server(own, sent)), (seed, sent)
    assert outcomes == {True, False}
