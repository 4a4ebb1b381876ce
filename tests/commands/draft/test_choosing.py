"""Code chooses a valid call, from the most real values that it can find."""

import json
from contextlib import suppress
from dataclasses import replace
from random import Random

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from scorecard.commands.draft import variants
from scorecard.commands.draft.choosing import Chooser, NoExamples, Sources, Unfit
from scorecard.commands.draft.seeds import Seed
from scorecard.commands.draft.values import as_arguments, as_expectation
from scorecard.commands.draft.vetting import vet
from scorecard.grade.match import check_matchers, matches
from scorecard.project.task_format import TaskEntry
from scorecard.records.registry import build_registry, read_listing
from scorecard.records.schema import Schema
from tests.commands.draft.writers import brief_of, literal, values_of
from tests.projects import SHARED, needs_shared, tool
from tests.scripted import say
from tests.servers import wayward

READ_ONLY = {"annotations": {"readOnlyHint": True}}
GET_ORDER = tool("get_order", "Open an order.", ["order_id"], order_id="string")
LIST_ORDERS = tool("list_orders", "List the orders.")
LISTED = json.dumps([{"id": "Z-71", "total": 5}, {"id": "Z-88", "total": 9}])


def choices(schema, **top):
    entry = tool("do", "", ["it"], it=schema)
    entry["inputSchema"] |= top
    [chosen] = build_registry("s", {"s": read_listing([entry])}).tools
    return [Chooser(chosen, Sources(), Random(seed)).choose(with_option=False) for seed in range(12)], chosen


@pytest.mark.parametrize(
    ("schema", "is_realistic"),
    [
        ({"enum": ["a", "b", None], "default": "a"}, lambda it: it == "b"),
        ({"type": "string", "description": "tea, coffee or all", "default": "all"}, lambda it: it in ("tea", "coffee")),
        ({"type": "string", "description": "A code, e.g. 'AB-1' or 'CD-2'"}, lambda it: it in ("AB-1", "CD-2")),
        ({"type": "string", "examples": ["x1", "long"], "maxLength": 2}, lambda it: it == "x1"),
        ({"type": "string", "format": "date"}, lambda it: len(it) == 10 and it[4] == "-"),
        ({"type": "string", "description": "IANA, as 'Asia/Nowhere'"}, lambda it: "/" in it and "Nowhere" not in it),
        ({"type": "integer", "minimum": 1900, "maximum": 2000}, lambda it: 1900 < it < 2000),
        ({"type": "number", "minimum": 0, "maximum": 1}, lambda it: 0 < it < 1),
        ({"type": "integer", "multipleOf": 50, "minimum": 100}, lambda it: it % 50 == 0),
        ({"anyOf": [{"type": "null"}, {"type": "integer"}]}, lambda it: isinstance(it, int)),
        ({"type": "array", "minItems": 3, "items": {"type": "integer"}}, lambda it: len(set(it)) == 3),
        ({"$ref": "#/$defs/stop"}, lambda it: it["city"].istitle() and it["kind"] == "stop"),
    ],
)
def test_a_call_is_valid_realistic_and_passes_its_own_label(schema, is_realistic):
    stop = {"properties": {"city": {"type": "string"}, "kind": {"const": "stop"}}, "required": ["city", "kind"]}
    drawn, chosen = choices(schema, **{"$defs": {"stop": stop}})
    for values in drawn:
        arguments, checker = as_arguments(values), Schema(chosen.parameters)
        assert is_realistic(arguments["it"]) and not checker.violations(arguments)
        assert matches(as_expectation(values), arguments, checker.shape)


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#"},
        {"type": "object"},
        {"type": "array", "minItems": 10**9, "items": {"type": "integer"}},
        {"type": "array", "minItems": 10**9, "items": {"type": "boolean"}},
        {"type": "integer", "minimum": 9, "maximum": 1},
    ],
)
def test_a_call_that_nobody_would_type_is_refused(schema):
    with pytest.raises(Unfit):
        choices(schema)


NAMES = st.sampled_from(["from", "to", "relation", "fact", "path", "since", "until", "id", "name", "_", "$ref", "城市"])
ODD = st.sampled_from([None, True, 0, -1.5, "", " ", "_", "a, b or c", "#", "(", [], [[]], ["_", "", 1], {}, {"a": []}])
KEYWORDS = "type enum const default description examples minimum maximum multipleOf minItems pattern $ref required"
SCHEMAS = st.recursive(
    st.sampled_from(["string", "integer", "number", "boolean"]).map(lambda name: {"type": name})
    | st.dictionaries(st.sampled_from([*KEYWORDS.split(), "properties", "items"]), ODD, max_size=2),
    lambda inner: (
        inner.map(lambda item: {"type": "array", "items": item})
        | st.lists(inner, max_size=2).map(lambda some: {"anyOf": some})
        | st.dictionaries(NAMES, inner, max_size=3).map(lambda some: {"properties": some, "required": list(some)})
    ),
    max_leaves=4,
)


@pytest.mark.slow
@given(st.dictionaries(NAMES, SCHEMAS, max_size=3), st.integers(0, 3))
def test_any_schema_gives_a_sound_seed_or_a_reason(properties, required):
    entry = {"name": "list_it", "inputSchema": {"type": "object", "properties": properties}}
    entry["inputSchema"]["required"] = list(properties)[:required]
    tools = build_registry("s", {"s": read_listing([entry])}).tools
    with suppress(Unfit, NoExamples):
        values = Chooser(tools[0], Sources(), Random(0)).choose(with_option=True)
        seed, checker = Seed(tools[0], values, tools), Schema(tools[0].parameters)
        seed = replace(seed, prompt=f"List it: {' and '.join(value.said for value in seed.said)}")
        for derived in (variants.plain(seed), variants.swapped(seed), variants.corrected(seed)):
            TaskEntry.model_validate(derived or variants.plain(seed))
        check_matchers(expected := seed.calls[0].get("args", {}), checker.shape)
        assert matches(expected, as_arguments(values), checker.shape)
        vet(seed, tools)


def drafted_ids(project, model):
    model.script = literal
    project.run("draft", "--tools", "get_order", "--count", 4, "--no-write")
    return {value for body in model.take() for value in values_of(body)}


@pytest.mark.slow_but_first
@pytest.mark.parametrize("result", [LISTED, "Z-71 | a lamp\nZ-88 | a desk"])
def test_values_come_from_a_fixture(project, model, result):
    project.write("fixture/orders.txt", "")
    settings, reply = {"execute": True, "fixture": "fixture"}, {"content": [{"type": "text", "text": result}]}
    project.servers(shop=wayward([GET_ORDER, LIST_ORDERS | READ_ONLY], result=reply, settings=settings))
    assert drafted_ids(project, model) == {"Z-71", "Z-88"}


@pytest.mark.parametrize(
    ("settings", "annotations"),
    [
        ({"fixture": "fixture"}, READ_ONLY),
        ({"execute": True}, READ_ONLY),
        ({"execute": True, "fixture": "fixture"}, {}),
    ],
    ids=["not executed", "real data", "not read-only"],
)
def test_no_other_server_or_tool_is_called(project, model, settings, annotations):
    project.write("fixture/orders.txt", "")
    reply = {"content": [{"type": "text", "text": LISTED}]}
    project.servers(shop=wayward([GET_ORDER, LIST_ORDERS | annotations], result=reply, settings=settings))
    assert (ids := drafted_ids(project, model)) and not ids & {"Z-71", "Z-88"}


def test_values_come_from_the_users_tasks_but_not_from_starters(project, model):
    project.servers(shop=[GET_ORDER, tool("ship", "Ship an order.", ["order_id"], order_id="string")])
    own = {"prompt": "Ship Q-5.", "expect_tool": "ship", "expect_args": {"order_id": "Q-5"}}
    starter = {
        "prompt": "Do this.",
        "expect_tool": "ship",
        "expect_args": {"order_id": "harbour"},
        "category": "starter",
    }
    project.write("scenarios/shop/tasks.yaml", [own, starter])
    assert drafted_ids(project, model) & {"Q-5", "harbour"} == {"Q-5"}


def test_the_writer_suggests_values_once_where_nothing_else_tells(project, model):
    project.servers(shop=[tool("mix_paint", "Mix a paint.", ["hue"], hue={"type": "string", "pattern": "^[ac]"})])
    model.script = literal
    drafts = yaml.safe_load(project.run("draft", "--tools", "mix_paint", "--count", 4).stdout)
    assert {task["expect_args"]["hue"]["$loose"] for task in drafts if "expect_args" in task} == {"amber", "cobalt"}
    assert sum("Goal" not in brief_of(body) for body in model.take()) == 1

    model.script = say("{}")
    assert "no value was found for 'hue' (4)" in project.run("draft", "--tools", "mix_paint", "--count", 5).stderr


@needs_shared
@pytest.mark.parametrize("name", ["memory", "git"])
def test_every_tool_of_a_real_catalog_gets_tasks_that_lint_accepts(project, model, name):
    project.servers(s=json.loads((SHARED / f"catalogs/{name}.json").read_bytes())["tools"])
    model.script = literal
    drafted = project.run("draft", "--count", 1, "--no-write")
    project.write("scenarios/s/tasks.yaml", drafted.stdout)
    assert "Still wanted" not in drafted.stderr
    findings = project.json("lint")["findings"]
    assert [one for one in findings if "task" in one or one["code"] in ("untested_tool", "unasserted_argument")] == []
