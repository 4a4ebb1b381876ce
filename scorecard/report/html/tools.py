"""The pages that show tools as a model saw them."""

from dataclasses import replace
from typing import Any

from scorecard.jsontext import dig, dump, hash_of, stringify
from scorecard.records import Registry, Tool
from scorecard.records.fields import as_list


class ToolPages:
    """A page for each distinct list of tools. Templates add them, so `pages` is rendered last."""

    def __init__(self) -> None:
        self.pages: dict[str, Registry] = {}

    def add(self, registry: Registry, with_instructions: bool = True) -> str:
        """Returns the page's address. Earlier instructions are not stored, so a stale trial's page may have none."""
        registry = registry if with_instructions else replace(registry, instructions=None)
        anchor = f"tools-{hash_of([registry.name, registry.hash, registry.instructions])}"
        self.pages.setdefault(anchor, registry)
        return anchor


def argument(schema: Any) -> str:
    """The description of an argument, and the parts of its schema that say most."""
    facts = [" or ".join(map(stringify, as_list(dig(schema, "type"))))]
    facts += [f"one of {dump(values)}"] if (values := dig(schema, "enum")) else []
    facts += [f"default {dump(schema['default'])}"] if isinstance(schema, dict) and "default" in schema else []
    known = ", ".join(filter(None, facts))
    return f"{stringify(dig(schema, 'description') or '')} {f'({known})' if known else ''}".strip()


def looked_up(tool: Tool) -> set[str]:
    """The shown names of the arguments whose values an override takes from a call."""
    return {tool.override.arguments[name].name or name for name in tool.override.lookups}
