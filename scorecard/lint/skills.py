"""Defects in skills: breaches of the Agent Skills format, and text that points at nothing."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from urllib.parse import unquote

from scorecard.errors import Place
from scorecard.grade.skill import SkillChoice
from scorecard.jsontext import estimate_tokens, mapping_at
from scorecard.lint.defects import Defect
from scorecard.lint.tools import ALIKE, likeness
from scorecard.plan import Plan
from scorecard.records import Task, Tool
from scorecard.records.catalog import ACTIVATE, READ
from scorecard.records.skill import Skill, prose_lines
from scorecard.text import count, listed, shorten

LONGEST = {"name": 64, "description": 1024, "compatibility": 500}
MOST_LINES = 500
MOST_TOKENS = 5000
_FIELDS = (*LONGEST, "license", "metadata", "allowed-tools")
_CODE = re.compile(r"`[^`]*`")
_LINK = re.compile(r"(?:\]\(|^ {0,3}\[[^\]^][^\]]{0,200}\]:) *(?:<([^<>]{1,300})>|([^\s()<>]{1,300}))")
_BUNDLED = re.compile(r"(?<![\w/.$}>~-])(?:\./)?((?:references|scripts|assets)/[\w./-]{1,200}\.\w+)(?![\w*{<\[/-])")
_CALLED = re.compile(r"(?i:\b(?:call|calling|invoke|tool)) `([\w-]+)[`(]|`([\w-]+)` tool\b|\b(mcp__[\w-]+__[\w-]+)")
_SNAKE_CASE = re.compile(r"(?:`|\b[Cc]all )([a-z]{1,30}_\w{1,60})(?![\w*./-]\w|[\w*])")

Facts = Iterator[tuple[str, str, Place]]  # a code, what was measured, and where


def lint_skills(skills: Sequence[Skill], plan: Plan) -> Iterator[Defect]:
    project = plan.project
    in_catalog = project.settings.skill_mode == "catalog" or any(task.setup.catalog for task in project.tasks)
    expected = {check.name for task in project.tasks for check in task.checks_of(SkillChoice) if check.wanted}
    for position, skill in enumerate(skills):
        facts = [*_format(skill), *_size(skill), *_references(skill), *_tools(skill, plan)]
        facts += _unsent(skill, project.tasks)
        if in_catalog:
            facts += _listing(skill, skills[:position], expected=skill.name in expected)
        yield from (Defect(code, fact, skill=skill.name, place=place) for code, fact, place in facts)


def _format(skill: Skill) -> Facts:
    if skill.path.name != "SKILL.md" and skill.path.name.lower() == "skill.md":
        yield "invalid_skill", f"Its file is named {skill.path.name}, not SKILL.md.", skill.at("")
    if skill.flaw:
        yield "invalid_skill", f"{skill.flaw[0].upper()}{skill.flaw[1:]}.", skill.at("")
        if not skill.fields:
            return
    name, folder = skill.text("name"), skill.path.parent.name
    if not name:
        yield "invalid_skill_name", "It has no name.", skill.at("name")
    elif name != name.lower() or not all(word.isalnum() for word in name.split("-")):
        yield "invalid_skill_name", "Its name is not lowercase words joined by single hyphens.", skill.at("name")
    if name and name != folder:
        yield "invalid_skill_name", f"Its name differs from that of its folder, {folder}.", skill.at("name")
    if not skill.description:
        yield "invalid_skill", "It has no description.", skill.at("description")
    if comment := skill.comments.get("description"):
        yield "cut_description", f"Its description ends before '{shorten(comment)}'.", skill.at("description")
    if skill.fields.get("when_to_use"):
        yield "hidden_when_to_use", "It has when_to_use, which the catalogue does not show.", skill.at("when_to_use")
    for key, most in LONGEST.items():
        if (length := len(skill.text(key))) > most:
            code = "invalid_skill_name" if key == "name" else "invalid_skill"
            yield code, f"Its {key} has {length:,} characters, more than {most:,}.", skill.at(key)
    metadata = skill.fields.get("metadata") or {}
    if not isinstance(metadata, dict) or not all(isinstance(value, str) for value in metadata.values()):
        yield "invalid_skill", "Its metadata is not a mapping from text to text.", skill.at("metadata")
    if others := [key for key in skill.fields if key not in (*_FIELDS, "when_to_use")]:
        yield "unknown_skill_field", f"It has {listed(others)}.", skill.at(others[0])


def _size(skill: Skill) -> Facts:
    lines, tokens = skill.body.count("\n") + 1, estimate_tokens(skill.body)
    if lines > MOST_LINES or tokens > MOST_TOKENS:
        yield "long_skill", f"Its body has {count(lines, 'line')} and about {tokens:,} tokens.", skill.place


def _references(skill: Skill) -> Facts:
    """A link in a code block is an example. A path in one of the format's own folders counts wherever it stands."""
    links = (
        (number, unquote(re.split(r"[#?]", found[1] or found[2])[0]))
        for number, line in prose_lines(skill.body)
        for found in _LINK.finditer(_CODE.sub("", line))
    )
    bundled = ((n, path) for n, line in enumerate(skill.body.split("\n")) for path in _BUNDLED.findall(line))
    present = {".", "SKILL.md", *skill.files}
    for number, written in sorted([*links, *bundled]):
        path = posixpath.normpath(written)
        is_path = re.search(r"[./]", written) and not re.search(r"^(\w+:|//)|[{$*]", written)
        if is_path and path not in present and not any(file.startswith(f"{path}/") for file in skill.files):
            present.add(path)
            where = "lies outside its folder" if path.startswith(("../", "/")) else "is not among its files"
            yield "dead_reference", f"{shorten(path)} {where}.", _line(skill, number)


def _tools(skill: Skill, plan: Plan) -> Facts:
    """Only a project with servers can tell. Names such as `Read` and `Bash(git:*)` are a client's own tools."""
    servers = plan.project.settings.servers
    if not servers or not all(map(plan.is_listed, servers)):
        return
    allowed = skill.fields.get("allowed-tools") or []
    entries = re.sub(r"\([^()]*\)", "", allowed).replace(",", " ").split() if isinstance(allowed, str) else allowed
    named = [(e, skill.at("allowed-tools")) for e in entries if isinstance(e, str) and re.search(r"^[a-z]|/", e)]
    offered = [tool.listed_name for tool in plan.tools]
    for number, line in prose_lines(skill.body):
        lookalikes = [word for word in _SNAKE_CASE.findall(line) if _looks_like_tool(word, offered)]
        named += [(name, _line(skill, number)) for name in (*map("".join, _CALLED.findall(line)), *lookalikes)]
    inline = [tool["name"] for task in plan.project.tasks if task.setup.tools for tool in task.setup.tools.tools]
    known = {ACTIVATE, READ, *inline, *(name for tool in plan.tools for name in _spellings(tool))}
    for name, place in named:
        if name not in known and "*" not in name:
            known.add(name)
            yield "unknown_skill_tool", f"No server offers {shorten(name, 80)}.", place


def _looks_like_tool(word: str, tools: Sequence[str]) -> bool:
    """Whether a word begins with the verb of a tool, or is nearly the name of one."""
    verbs = {tool.partition("_")[0] for tool in tools}
    return word.partition("_")[0] in verbs or bool(get_close_matches(word, tools, n=1, cutoff=0.85))


def _spellings(tool: Tool) -> list[str]:
    """The ways in which clients name a tool. An argument or a whole server is no unknown tool either."""
    server, name = tool.key
    qualified = [f"{server}{mark}{name}" for mark in ("__", "/", ":")]
    return [name, *qualified, f"mcp__{server}__{name}", f"mcp__{server}", *mapping_at(tool.parameters, "properties")]


def _unsent(skill: Skill, tasks: Sequence[Task]) -> Facts:
    """What a client would give a model and `procedure` mode does not, apart from headings."""
    if any(task.setup.procedure == skill.procedure and task.setup.skill_mode == "procedure" for task in tasks):
        rest = skill.body.replace(skill.procedure.strip(), "", 1).split("\n")
        lines = sum(bool(line.strip()) and not line.lstrip().startswith("#") for line in rest)
        files = [path for path in skill.files if path in skill.body]
        if parts := ([f"{count(lines, 'line')} outside '## Procedure'"] if lines else []) + files:
            yield "partial_skill", f"The model does not get {listed(parts)}.", skill.place


def _listing(skill: Skill, earlier: Sequence[Skill], *, expected: bool) -> Facts:
    if reason := skill.left_out:
        if expected or not skill.opts_out:
            yield "skill_left_out", f"The catalogue leaves it out: {reason}.", skill.at("description")
        return
    others = [other for other in earlier if not other.left_out]
    if twin := next((other for other in others if other.name == skill.name), None):
        yield "colliding_skills", f"Its name is also that of {twin.place.file}.", skill.at("name")
        return
    for other in others:
        if (share := likeness(skill.description, other.description)) >= ALIKE:
            fact = f"Its description shares {share:.0%} of its words with that of {other.name}."
            yield "colliding_skills", fact, skill.at("description")
    if not expected:
        yield "untested_skill", "No task expects it.", skill.at("name")


def _line(skill: Skill, offset: int) -> Place:
    return Place(skill.place.file, skill.place.line + offset)
