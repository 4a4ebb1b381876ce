"""Restates what a schema asks of a call as a whole, such as "an id or a slug", for the arguments that are shown.

A restated schema accepts a model's call just if the original accepts what the server then gets. It may come out as
`true` or `false`, because a hidden argument is either always sent or never. What names no changed argument is kept.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import regex

from scorecard.adapter.references import copy_of
from scorecard.jsontext import list_at, mapping_at
from scorecard.records.fields import has_variable
from scorecard.records.schema import Schema
from scorecard.text import has_pattern

Node = dict[str, Any]
_DEPENDENCIES = ("dependentRequired", "dependentSchemas", "dependencies")
_MOST_DEFAULTS = 4  # Each default doubles the rule for a number of arguments.


@dataclass(frozen=True)
class Restater:
    root: Schema
    names: Mapping[str, str | None]  # by the server's name: the name shown, or None if the model cannot set it
    supplied: Mapping[str, Any]  # what the server gets where the model gives nothing

    def restate(self, node: Any, followed: tuple[str, ...] = ()) -> Any:
        if not isinstance(node, dict):
            return node
        restated = dict(node)
        # Each step edits its own keywords, and yields whatever else a call then has to satisfy.
        demands = [
            *self._required(restated),
            *self._values(restated),
            *self._names(restated),
            *self._counts(restated),
            *self._whole_calls(restated),
            *self._dependencies(restated, followed),
            *self._alternatives(restated, followed),
            *self._conditional(restated, followed),
            *self._reference(restated, followed),
        ]
        return node if restated == node and not demands else _joined(restated, demands)

    def _shown(self, own: str) -> str | None:
        return self.names.get(own, own)

    def _required(self, node: Node) -> Iterator[Any]:
        required = [name for name in list_at(node, "required") if isinstance(name, str)]
        shown = [self._shown(own) for own in required if own not in self.supplied]
        if None in shown:
            yield False
        elif shown != required:
            _put(node, "required", shown)

    def _values(self, node: Node) -> Iterator[Any]:
        """`properties`, `patternProperties` and `additionalProperties`, which decide together what a name may hold."""
        declared, patterns = mapping_at(node, "properties"), mapping_at(node, "patternProperties")
        properties = {shown: schema for own, schema in declared.items() if (shown := self._shown(own)) is not None}
        rewritten = {pattern: pattern for pattern in patterns}
        for own, shown in self.names.items():
            matched = [pattern for pattern in patterns if _matches(own, pattern)]
            rules = [*([declared[own]] if own in declared else []), *(patterns[pattern] for pattern in matched)]
            rules = rules or [node.get("additionalProperties", True)]
            # What a variable stands for is not known yet, so the server has to judge that.
            is_known = own in self.supplied and not has_variable(self.supplied[own])
            if is_known and not self.root.allows({"allOf": rules}, self.supplied[own]):
                yield False if shown is None else {"required": [shown]}
            if shown is None or matched == [pattern for pattern in patterns if _matches(shown, pattern)]:
                continue
            properties[shown] = rules[0] if len(rules) == 1 else _joined({}, rules)
            for pattern in patterns:
                if pattern not in matched and _matches(shown, pattern):
                    rewritten[pattern] = rf"^(?!{regex.escape(shown)}$)[\s\S]*?(?:{rewritten[pattern]})"
        if list(properties.items()) != list(declared.items()):
            _put(node, "properties", properties)
        if patterns:
            node["patternProperties"] = {rewritten[pattern]: schema for pattern, schema in patterns.items()}

    def _names(self, node: Node) -> Iterator[Any]:
        rule, newly_allowed = node.get("propertyNames", True), []
        for own, shown in self.names.items():
            if not self.root.allows(rule, own):
                yield own not in self.supplied and (shown is None or {"not": {"required": [shown]}})
            elif shown is not None and not self.root.allows(rule, shown):
                newly_allowed.append(shown)
        if isinstance(rule, dict) and list_at(rule, "enum") and rule.keys() <= {"type", "enum"}:
            listed = [self._shown(name) for name in rule["enum"] if isinstance(name, str)]
            node["propertyNames"] = rule | {"enum": [name for name in listed if name is not None]}
        elif newly_allowed:
            node["propertyNames"] = {"anyOf": [rule, {"enum": newly_allowed}]}
        if isinstance(tag := mapping_at(node, "discriminator").get("propertyName"), str):
            _put(node, "discriminator", self._shown(tag) and node["discriminator"] | {"propertyName": self._shown(tag)})

    def _counts(self, node: Node) -> Iterator[Any]:
        """An argument with a default counts for the server whether or not the model gives it."""
        defaults = [shown for own in self.supplied if (shown := self._shown(own)) is not None]
        for keyword in ("minProperties", "maxProperties"):
            if self.supplied and isinstance(bound := node.get(keyword), int):
                del node[keyword]
                yield _count(keyword, bound - len(self.supplied), defaults[:_MOST_DEFAULTS])

    def _whole_calls(self, node: Node) -> Iterator[Any]:
        """`examples`, `default`, `const` and `enum` hold whole calls here."""

        def as_shown(call: Any) -> Any:
            if not isinstance(call, dict):
                return call
            return {shown: value for own, value in call.items() if (shown := self._shown(own)) is not None}

        if "default" in node:
            node["default"] = as_shown(node["default"])
        if list_at(node, "examples"):
            node["examples"] = [as_shown(call) for call in node["examples"]]
        for keyword, calls in (("const", [node.get("const")]), ("enum", list_at(node, "enum"))):
            exact = [_exactly(call) for call in calls if isinstance(call, dict)]
            if exact and (restated := self.restate({"anyOf": exact})) != {"anyOf": exact}:
                del node[keyword]
                yield restated

    def _dependencies(self, node: Node, followed: tuple[str, ...]) -> Iterator[Any]:
        for keyword in _DEPENDENCIES:
            kept = {}
            for own, needs in mapping_at(node, keyword).items():
                is_list, shown = isinstance(needs, list), self._shown(own)
                rule = self.restate({"required": needs} if is_list else needs, followed)
                if own in self.supplied:
                    yield rule
                elif shown is not None and rule is False:
                    yield {"not": {"required": [shown]}}
                elif shown is not None and (rule is not True or needs is True):
                    kept[shown] = rule["required"] if is_list else rule
            if kept != mapping_at(node, keyword):
                _put(node, keyword, kept)

    def _alternatives(self, node: Node, followed: tuple[str, ...]) -> Iterator[Any]:
        demands = []
        for keyword, join in (("allOf", _all_of), ("anyOf", _any_of), ("oneOf", _one_of)):
            parts = [self.restate(part, followed) for part in list_at(node, keyword)]
            if parts != list_at(node, keyword):
                del node[keyword]
                demands.append(join(parts))
        if "not" in node and (part := self.restate(node["not"], followed)) != node["not"]:
            del node["not"]
            demands.append(_not(part))
        yield from demands

    def _conditional(self, node: Node, followed: tuple[str, ...]) -> Iterator[Any]:
        parts = {key: self.restate(node[key], followed) for key in ("if", "then", "else") if key in node}
        if "if" not in parts or all(part == node[key] for key, part in parts.items()):
            return
        for key in parts:
            del node[key]
        if isinstance(test := parts.pop("if"), bool):
            yield parts.get("then" if test else "else", True)
        elif outcomes := {key: part for key, part in parts.items() if part is not True}:
            yield {"if": test, **outcomes}

    def _reference(self, node: Node, followed: tuple[str, ...]) -> Iterator[Any]:
        """The target may also describe a nested value, whose names stay, so a copy of it is restated."""
        ref = node.get("$ref")
        if ref in followed or (target := copy_of(self.root.follow(ref))) is None:
            return
        if (restated := self.restate(target, (*followed, str(ref)))) != target:
            del node["$ref"]
            yield restated


def _joined(node: Node, demands: list[Any]) -> Any:
    """The node with these demands added: among its own keywords where that means the same, and else under `allOf`."""
    for demand in demands:
        if demand is False:
            return False
        if not isinstance(demand, dict):
            continue
        if demand.keys() == {"required"}:
            node["required"] = list(dict.fromkeys([*list_at(node, "required"), *list_at(demand, "required")]))
        elif not node or demand.keys() <= {"anyOf", "oneOf", "not", "minProperties", "maxProperties"} - node.keys():
            node |= demand
        elif demand.keys() == {"allOf"}:
            node["allOf"] = [*list_at(node, "allOf"), *list_at(demand, "allOf")]
        else:
            node["allOf"] = [*list_at(node, "allOf"), demand]
    return node or True


def _all_of(parts: list[Any]) -> Any:
    return _joined({}, parts)


def _any_of(parts: list[Any]) -> Any:
    possible = [part for part in parts if part is not False]
    if True in possible or not possible:
        return bool(possible)
    return possible[0] if len(possible) == 1 else {"anyOf": possible}


def _one_of(parts: list[Any]) -> Any:
    possible = [part for part in parts if part is not False]
    if True in possible:
        possible.remove(True)
        return _not(_any_of(possible))
    return {"oneOf": possible} if len(possible) > 1 else _any_of(possible)


def _not(part: Any) -> Any:
    return not part if isinstance(part, bool) else {"not": part}


def _count(keyword: str, bound: int, uncounted: list[str]) -> Any:
    """A bound on the number of a call's arguments, apart from the `uncounted` ones."""
    if keyword == "minProperties" and bound <= 0:
        return True
    if bound < 0:
        return False
    if not uncounted:
        return {keyword: bound}
    name, *others = uncounted
    given, left_out = _count(keyword, bound + 1, others), _count(keyword, bound, others)
    return {"if": {"required": [name]}, "then": given, "else": left_out}


def _exactly(call: Node) -> Node:
    properties = {name: {"const": value} for name, value in call.items()}
    return {"properties": properties, "required": list(call), "additionalProperties": False}


def _matches(name: str, pattern: str) -> bool:
    """A pattern that cannot be evaluated selects no name."""
    try:
        return has_pattern(name, pattern)
    except regex.error:
        return False


def _put(node: Node, keyword: str, value: Any) -> None:
    if value:
        node[keyword] = value
    else:
        del node[keyword]
