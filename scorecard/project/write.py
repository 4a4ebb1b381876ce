"""Writes YAML for users to read and edit: a line for each key, and quotes wherever a value's type could be mistaken."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from scorecard.jsontext import dump
from scorecard.records.fields import SpeltFloat, SpeltInt

_PLAINLY_TEXT = re.compile(r"(?i)(?!(true|false|null|yes|no|on|off|y|n)$)-{0,2}[a-z][\w./-]*", re.ASCII)
# JSON leaves these as they are, but YAML forbids them or reads them as line breaks.
_UNWRITABLE = re.compile(r"[\x7f-\xa0\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_LONGEST_KEY = 1000  # YAML looks no further than 1,024 characters for the colon, unless a ? marks the key.


def inline_yaml(value: Any) -> str:
    """A JSON value on one line. It is JSON with fewer quotes, because a YAML library needs minutes for a large log."""
    if isinstance(value, dict):
        pairs = ((inline_yaml(key), inline_yaml(item)) for key, item in value.items())
        return "{" + ", ".join(f"{'? ' * (len(key) > _LONGEST_KEY)}{key}: {item}" for key, item in pairs) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(inline_yaml, value))}]"
    if isinstance(value, SpeltInt | SpeltFloat):  # Where a schema wants a string, 1.10 is not 1.1.
        return value.spelling
    if not isinstance(value, str):
        return re.sub(r"^(-?\d+)e", r"\1.0e", dump(value))  # YAML 1.1 reads 1e+20 as text.
    if _PLAINLY_TEXT.fullmatch(value):
        return value
    if '"' in value and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return _UNWRITABLE.sub(lambda found: f"\\u{ord(found[0]):04X}", dump(value))


def block_yaml(mapping: Mapping[str, Any], indent: str = "") -> str:
    """Nested mappings with a line for each key."""
    return "".join(
        f"{indent}{inline_yaml(key)}:\n{block_yaml(value, f'{indent}  ')}"
        if isinstance(value, dict) and value
        else f"{indent}{inline_yaml(key)}: {inline_yaml(value)}\n"
        for key, value in mapping.items()
    )


def render_tasks(tasks: Iterable[Mapping[str, Any]]) -> str:
    """The items of a task file, each after a blank line. A list of mappings gets a line for each mapping."""
    lines = []
    for task in tasks:
        lines.append("")
        for position, (key, value) in enumerate(task.items()):
            head = f"{' ' if position else '-'} {key}:"
            if isinstance(value, list) and any(isinstance(item, dict) for item in value):
                lines += [head, *(f"    - {inline_yaml(item)}" for item in value)]
            else:
                lines.append(f"{head} {inline_yaml(value)}")
    return "".join(f"{line}\n" for line in lines)


def folder_for(server: str) -> str:
    """The name of the folder for a server's tasks."""
    return re.sub(r"[^\w-]", "-", server.lower())
