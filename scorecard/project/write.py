"""Writes YAML for users to read and edit: a line for each key, and quotes wherever a value's type could be mistaken."""

import re
import sys
from collections.abc import Iterable, Mapping
from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

_PLAINLY_TEXT = re.compile(r"(?i)(?!(true|false|null|yes|no|on|off|y|n)$)-{0,2}[a-z][\w./-]*", re.ASCII)


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> Any:
        quote = "'" if '"' in text and text.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if _PLAINLY_TEXT.fullmatch(text) else quote)


_Representer.add_representer(str, _Representer.represent_text)


def inline_yaml(value: Any) -> str:
    """A JSON value on one line."""
    dumper, line = YAML(typ="safe", pure=True), StringIO()
    dumper.Representer, dumper.default_flow_style, dumper.width = _Representer, True, sys.maxsize
    dumper.representer.sort_base_mapping_type_on_output = False
    dumper.dump({"key": value}, line)  # Inside a mapping, a scalar gets no marker for the end of the document.
    return line.getvalue().removeprefix("{key: ").removesuffix("}\n")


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
