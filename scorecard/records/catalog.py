"""What a model meets in `catalog` mode: a list of skills, and two tools that load them.

All wording here is printed in docs/reference/skills.md. It enters fingerprints, so any edit makes stored trials stale.
"""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from html import escape
from typing import Any

from scorecard.jsontext import hash_of
from scorecard.records.registry import Registry, Tool
from scorecard.records.skill import Skill
from scorecard.records.transcript import Call, Result, Transcript

ACTIVATE, READ = "activate_skill", "read_skill_file"
SKILLS = "(skills)"  # This stands where a tool has its server's name.
MOST_FILES_LISTED = 100

_INTRODUCTION = (
    "You have skills, which hold instructions for particular kinds of request. When a request matches the "
    f"description of a skill, call {ACTIVATE} with that skill's name to load its instructions."
)


@dataclass(frozen=True, eq=False)
class Catalog:
    """The skills that are installed for a task, by name. Those that a client would leave out are not shown."""

    skills: Mapping[str, Skill]

    @cached_property
    def listed(self) -> dict[str, Skill]:
        return {name: skill for name, skill in sorted(self.skills.items()) if not skill.left_out}

    @cached_property
    def message(self) -> str | None:
        """The catalogue's part of the system message."""
        entries = "".join(
            f"<skill>\n<name>{escape(name, quote=False)}</name>\n"
            f"<description>{escape(skill.description, quote=False)}</description>\n</skill>\n"
            for name, skill in self.listed.items()
        )
        return f"{_INTRODUCTION}\n\n<available_skills>\n{entries}</available_skills>" if entries else None

    @cached_property
    def hash(self) -> str:
        return hash_of(self.message) if self.message else ""

    @cached_property
    def tools(self) -> tuple[Tool, ...]:
        name = {"type": "string", "description": "The skill's name."}
        path = {"type": "string", "description": "The file's path, relative to the skill's folder."}
        activate = _tool(ACTIVATE, "Load the instructions of a skill.", name=name | {"enum": list(self.listed)})
        read = _tool(READ, "Read a file that the instructions of a skill refer to.", name=name, path=path)
        return (activate, read) if self.listed else ()

    def with_skill(self, skill: Skill) -> "Catalog":
        """The catalogue with this skill in place of any other of the same name."""
        return self if self.skills.get(skill.name) is skill else Catalog({**self.skills, skill.name: skill})

    def without(self, name: str) -> "Catalog":
        return Catalog({other: skill for other, skill in self.skills.items() if other != name})

    def answer(self, tool: str, arguments: Mapping[str, Any]) -> Result:
        """The result of a valid call. Files were gathered beforehand, so no path from a model reaches the disk."""
        skill, path = self.listed.get(arguments["name"]), wanted_file(tool, arguments)
        if skill is None:
            result = _refusal("there is no skill of that name")
        elif path is None:
            result = Result(_instructions(skill))
        elif (text := skill.files.get(path)) is not None:
            result = Result(text)
        else:
            result = _refusal("that file is not text, or too long" if path in skill.files else "there is no such file")
        return replace(result, skill_hash=hash_of(result.text))

    def edits_since(self, transcript: Transcript) -> list[str]:
        """Names each part of a skill that a trial read, and that would now read otherwise."""
        edits = []
        for call, result in transcript.exchanges:
            if result.skill_hash and self.answer(call.name, call.parsed()).skill_hash != result.skill_hash:
                edits.append(_part_read(call))
        return list(dict.fromkeys(edits))


@lru_cache(maxsize=256)
def join(registry: Registry, catalog: Catalog) -> Registry:
    """The registry with the catalogue's tools after its own. A server's tool of the same name gets its prefix."""
    taken = {tool.name for tool in catalog.tools}
    own = (_prefixed(tool) if {tool.name, tool.shown.name} & taken else tool for tool in registry.tools)
    return replace(registry, tools=(*own, *catalog.tools))


def _prefixed(tool: Tool) -> Tool:
    face = tool.face and replace(tool.face, name=f"{tool.server}__{tool.face.name}")
    return replace(tool, name=f"{tool.server}__{tool.name}", face=face)


def skill_tools(registry: Registry) -> set[str]:
    return {name for name in (ACTIVATE, READ) if name in registry.by_name and registry.by_name[name].server == SKILLS}


def skills_in(registry: Registry) -> list[str]:
    """The skills that a model could activate when it was shown this registry."""
    return registry.by_name[ACTIVATE].parameters["properties"]["name"]["enum"] if skill_tools(registry) else []


def wanted_file(tool: str, arguments: Mapping[str, Any]) -> str | None:
    """The path that a valid call asks for, or None if the call asks for the skill's instructions."""
    path = posixpath.normpath(arguments["path"].strip().replace("\\", "/")) if tool == READ else "SKILL.md"
    return None if path.lower() == "skill.md" else path


def _tool(tool: str, description: str, **properties: Any) -> Tool:
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return Tool(tool, SKILLS, tool, description, parameters, read_only=True)


def _instructions(skill: Skill) -> str:
    paths = "".join(f"<file>{escape(path, quote=False)}</file>\n" for path in list(skill.files)[:MOST_FILES_LISTED])
    more = "<more/>\n" if len(skill.files) > MOST_FILES_LISTED else ""
    files = f"\n\n<skill_resources>\n{paths}{more}</skill_resources>" if paths else ""
    return f'<skill_content name="{escape(skill.name)}">\n{skill.body}{files}\n</skill_content>'


def _refusal(reason: str) -> Result:
    return Result(f"Error: {reason}", is_error=True, refused=True)


def _part_read(call: Call) -> str:
    arguments = call.parsed()
    return f"{wanted_file(call.name, arguments) or 'instructions'} of skill {arguments['name']}"
