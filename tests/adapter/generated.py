"""Small random schemas, overrides and calls, over so few names and values that they often meet."""

from scorecard.adapter.listing import apply_overrides
from scorecard.adapter.misfits import fitting
from scorecard.records import Listing
from scorecard.records.overrides import ServerOverrides
from scorecard.records.registry import build_registry

NAMES = ["a", "b", "c", "xd"]
VALUES = ["p", "q", 1, None]
DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def registry_of(schema, override):
    """A registry of the one tool `t`, or None if the override does not fit it."""
    registry = build_registry("s", {"s": Listing(({"name": "t", "inputSchema": schema},))})
    fit, misfits = fitting(registry, ServerOverrides.model_validate({"t": override}))
    return None if misfits else apply_overrides(registry, {"s": fit})


def some_schema(random):
    properties = {name: _some_value(random, NAMES[:position]) for position, name in enumerate(NAMES)}
    definitions = {"text": {"type": "string"}, "maybe": {"type": ["string", "null"]}, "rule": _some_rule(random, 2)}
    rules = _some_rule(random, 0) | _some_rule(random, 0)
    dialect = {"$schema": DRAFT_7} if random.random() < 0.3 and not rules.keys() & _SINCE_2019 else {}
    return {"type": "object", **rules, "properties": properties, "$defs": definitions, **dialect}


def some_override(random):
    changes = [
        {"name": random.choice([*NAMES, "e", "xe"])},
        {"name": random.choice(["f", "xf"]), "default": "p"},
        {"hide": True},
        {"hide": True, "value": random.choice(["p", "q"])},
        {"default": random.choice(["p", "q"])},
        {"enum": ["p"]},
        {"description": "Changed."},
    ]
    arguments = {name: random.choice(changes) for name in random.sample(NAMES, random.randint(1, 3))}
    return {"arguments": arguments, "schema": random.choice(["simple", "full"])}


def some_call(random, names):
    values = [*VALUES, "p", "p", {"a": "p"}, {"a": 1}]
    return {name: random.choice(values) for name in names if random.random() < 0.5}


_SINCE_2019 = {"$ref", "dependentRequired", "dependentSchemas"}


def _some_value(random, earlier):
    schemas = [
        {},
        {"type": "string"},
        {"enum": ["p", "q", 1]},
        {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None},
        {"type": ["string", "null"]},
        {"$ref": "#/$defs/text"},
        {"$ref": "#/$defs/maybe"},
        {"anyOf": [{"type": "string"}, {"$ref": "#"}]},
        *({"$ref": f"#/properties/{name}"} for name in earlier),
    ]
    return random.choice(schemas)


def _some_rule(random, depth):
    one, other = random.sample(NAMES, 2)
    plain = [
        {"required": [one]},
        {"required": [one, other]},
        {"properties": {one: {"const": "p"}}},
        {"properties": {one: {}, other: {}}, "additionalProperties": False},
        {"patternProperties": {"^x": {"const": "p"}}},
        {"propertyNames": random.choice([{"enum": NAMES[:3]}, {"maxLength": 1}])},
        {random.choice(["minProperties", "maxProperties"]): 2},
        {"enum": [{one: "p"}, {one: "q", other: "p"}]},
    ]
    if depth == 2 or random.random() < 0.3:
        return random.choice(plain)
    first, second, third = (_some_rule(random, depth + 1) for _ in range(3))
    nested = [
        *({keyword: [first, second]} for keyword in ("allOf", "anyOf", "oneOf")),
        {"not": first},
        {"if": first, "then": second, "else": third},
        {"dependentRequired": {one: [other]}},
        {"dependentSchemas": {one: first}},
        {"$ref": "#/$defs/rule"},
    ]
    return random.choice(nested[:5] if depth else nested)
