"""/save: the last exchange of a conversation becomes a task at the end of its server's task file."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from scorecard.adapter.calls import read_call
from scorecard.adapter.history import own_turn
from scorecard.atomic import replace_file
from scorecard.errors import BadInput
from scorecard.project.append import task_file, with_tasks
from scorecard.project.load import load_project
from scorecard.project.recorded import Exchange, task_from
from scorecard.records import Registry
from scorecard.run.access import Access
from scorecard.run.launch import resolve


def save_last(
    exchanges: Sequence[Exchange], registry: Registry, access: Access, skill: str | None, id: str | None
) -> tuple[Path, dict[str, Any]]:
    """The file, and the task that was added to it. Raises BadInput if there is nothing to save, or no place for it."""
    if not exchanges:
        raise BadInput("there is no answered prompt to save. Type one first.")
    secrets = deepcopy(access.secrets)  # What is found here must not change the results that the model gets later.
    for server in {tool.server for tool in registry.tools} & {*access.project.live_servers}:
        for value in resolve(access.project, server)[1].values:
            secrets.add(value, shortest=1)
    secrets.add_written_in(text for exchange in exchanges for text in exchange.texts)
    hidden = (exchange.rewritten(secrets.hide) for exchange in exchanges)
    valid = (exchange.keeping(lambda call: not read_call(call, registry).flaws) for exchange in hidden)
    find = registry.by_shown_name.get
    *earlier, last = (replace(e, turns=tuple(own_turn(turn, find) for turn in e.turns)) for e in valid)
    if exchanges[-1].calls and not last.calls:
        raise BadInput("no call of the model was valid, so none can be expected. Write this task by hand.")
    # A call that was declined, or had no server to reach, has no result that could be a mock.
    turns = tuple(replace(t, results=()) if any(result.refused for result in t.results) else t for t in last.turns)
    setting = {"server": registry.name} | ({"skill": skill} if skill else {})
    task = task_from(replace(last, turns=turns), [m for exchange in earlier for m in exchange.messages()], setting)
    task["id"] = id or task["id"]
    # The files may have changed since the conversation began.
    project = load_project(access.project.config, needs_models=False)
    # The tasks of `all` and of every combination share one set of ids.
    columns = project.joined_columns if registry.is_joined else [registry.name]
    if same := [t for t in project.tasks if t.id == task["id"] and project.columns_of(t)[0] in columns]:
        raise BadInput(f"the id '{task['id']}' is already at {same[0].place}. Type /save and another id.")
    path = task_file(project, registry.name)
    replace_file(path, with_tasks(path, [task]))
    return path, task
