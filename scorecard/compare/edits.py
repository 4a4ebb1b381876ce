"""The texts that a model is shown and that differ between two versions of a case."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from more_itertools import map_reduce

from scorecard.plan.cases import Case
from scorecard.records import Registry, Tool
from scorecard.records.catalog import SKILLS, Catalog
from scorecard.records.overrides import ACTIONS
from scorecard.secrets import Secrets
from scorecard.text import count, listed

MOST_HIDDEN = 3  # If more tools of a server are hidden or shown again at once, that is a single edit.


@dataclass(frozen=True, slots=True)
class Edit:
    """Equal edits in many cells are one edit."""

    title: str
    before: str
    after: str
    tool: str | None = None  # as listed
    skill: str | None = None  # for a text of a catalogue


def edits_between(old: Case, new: Case) -> list[Edit]:
    was, now = old.task.setup, new.task.setup
    texts = (
        Edit("system prompt", _system(old), _system(new)),
        Edit(f"skill {new.task.skill or old.task.skill}", was.procedure or "", now.procedure or ""),
        *_registry_edits(old.registry, new.registry),
        *catalog_edits(was.catalog, now.catalog),
    )
    return [_without_keys(edit) for edit in texts if edit.before != edit.after]


@lru_cache(maxsize=256)
def _without_keys(edit: Edit) -> Edit:
    """A variable may have put a key into a system prompt, and an edit is posted where anyone can read it."""
    secrets = Secrets()
    secrets.add_found_in(f"{edit.before}\n{edit.after}")
    return replace(edit, before=secrets.hide(edit.before), after=secrets.hide(edit.after))


def description_of(skill: str | None) -> str:
    return f"description of skill {skill}"


def _system(case: Case) -> str:
    in_history = (str(m["content"]) for m in case.task.setup.history if m["role"] in ("system", "developer"))
    return "\n\n".join(filter(None, (case.system, *in_history)))


@lru_cache(maxsize=64)
def catalog_edits(old: Catalog | None, new: Catalog | None) -> list[Edit]:
    before, after = _catalog_texts(old), _catalog_texts(new)
    edits = [Edit(key[1], before.get(key, ""), after.get(key, ""), skill=key[0]) for key in before | after]
    return [edit for edit in edits if edit.before != edit.after]


def _catalog_texts(catalog: Catalog | None) -> dict[tuple[str, str], str]:
    """The texts by skill and title. A skill that is left out of the catalogue has lost only its description."""
    texts: dict[tuple[str, str], str] = {}
    for name, skill in catalog.skills.items() if catalog else ():
        texts[name, description_of(name)] = "" if skill.left_out else skill.description
        texts[name, f"skill {name}"] = skill.body
        texts |= {(name, f"{path} of skill {name}"): text or "" for path, text in skill.files.items()}
    return texts


@lru_cache(maxsize=64)
def _registry_edits(old: Registry, new: Registry) -> list[Edit]:
    if not (old.listed and new.listed):
        return []
    # The tools that load skills only repeat the catalogue.
    before, after = ([tool for tool in side.tools if tool.server != SKILLS] for side in (old, new))
    instructions = Edit("server instructions", old.instructions or "", new.instructions or "")
    return [instructions, *tool_edits(before, after), *_action_edits(before, after)]


def _action_edits(before: Sequence[Tool], after: Sequence[Tool]) -> Iterator[Edit]:
    """What differs in the overrides that act on calls and results. Tools with the same edit are named together."""
    old, edits = {tool.key: _actions(tool) for tool in before}, dict[tuple[str, str, str], list[str]]()
    for tool in after:
        was, now = old.get(tool.key, {}), _actions(tool)
        for key in was | now:
            edits.setdefault((key, was.get(key, ""), now.get(key, "")), []).append(tool.listed_name)
    for (key, text_before, text_after), names in edits.items():
        yield Edit(f"{key} of {listed(names, 3)}", text_before, text_after, None if names[1:] else names[0])


def _actions(tool: Tool) -> dict[str, str]:
    values = {key: tool.override.action(key) for key in ACTIONS}
    values["enum"] = {name: call.model_dump(exclude_defaults=True) for name, call in tool.override.lookups.items()}
    return {key: json.dumps(value, indent=2, ensure_ascii=False) for key, value in values.items() if value}


def tool_edits(before: Sequence[Tool], after: Sequence[Tool]) -> Iterator[Edit]:
    """What differs between two lists of tools, as a model sees them."""
    old, new = ({tool.name: _as_shown(tool) for tool in side if not tool.is_hidden} for side in (before, after))
    was_hidden, is_hidden = ({tool.key for tool in side if tool.is_hidden} for side in (before, after))
    gone = [tool for name, tool in old.items() if name not in new and tool.key not in is_hidden]
    come = [tool for name, tool in new.items() if name not in old and tool.key not in was_hidden]
    yield from _hiding_edits([tool for tool in old.values() if tool.key in is_hidden], after, hidden=True)
    yield from _hiding_edits([tool for tool in new.values() if tool.key in was_hidden], after, hidden=False)
    for key, tool in new.items():
        name = tool.listed_name
        if tool.key in was_hidden:
            continue
        if (was := old.get(key) or _former(tool, gone, come)) is None:
            yield Edit(f"tool {name} added", "", _whole(tool), name)
            continue
        gone = [other for other in gone if other is not was]
        parts = (
            Edit(f"tool {was.name} renamed to {tool.name}", was.name, tool.name, name),
            Edit(f"description of {name}", was.description or "", tool.description or "", name),
            Edit(f"schema of {name}", _schema(was), _schema(tool), name),
        )
        yield from (edit for edit in parts if edit.before != edit.after)
    yield from (Edit(f"tool {tool.listed_name} removed", _whole(tool), "", tool.listed_name) for tool in gone)


def _hiding_edits(tools: Sequence[Tool], now: Sequence[Tool], *, hidden: bool) -> Iterator[Edit]:
    """The edits of tools that an override has hidden or, without `hidden`, shows again."""

    def edit(subject: str, text: str, tool: str | None = None, tally: str = "") -> Edit:
        if hidden:
            return Edit(f"{subject} hidden{tally}", text, "", tool)
        return Edit(f"{subject} shown again{tally}", "", text, tool)

    for server, own in map_reduce(tools, lambda tool: tool.server).items():
        if len(own) <= MOST_HIDDEN:
            yield from (edit(f"tool {tool.listed_name}", _whole(tool), tool.listed_name) for tool in own)
            continue
        shown = [not tool.is_hidden for tool in now if tool.server == server]
        names = ", ".join(tool.listed_name for tool in own)
        yield edit(f"{count(len(own), 'tool')} of {server}", names, tally=f" ({sum(shown):,} shown of {len(shown):,})")


def _as_shown(tool: Tool) -> Tool:
    """A prefix that a name gets only in `all` is left off, so that an edit reads the same in every column."""
    return replace(tool.shown, name=tool.shown.name.removeprefix(f"{tool.server}__"))


def _former(tool: Tool, gone: list[Tool], come: list[Tool]) -> Tool | None:
    """The vanished tool that has most in common with a new one, unless another new tool has more in common with it."""

    def likeness(old: Tool, new: Tool) -> tuple[bool, ...]:
        same_text = bool(old.description) and old.description == new.description
        return old.listed_name == new.listed_name, same_text, old.parameters == new.parameters

    best = max(gone, key=lambda old: likeness(old, tool), default=None)
    if best and any(likeness(best, tool)) and all(likeness(best, other) <= likeness(best, tool) for other in come):
        return best
    return None


def _schema(tool: Tool) -> str:
    return json.dumps(tool.parameters, indent=2, ensure_ascii=False)


def _whole(tool: Tool) -> str:
    return "\n".join(filter(None, (tool.description, _schema(tool))))
