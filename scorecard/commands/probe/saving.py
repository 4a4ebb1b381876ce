"""/save: the last exchange of a conversation becomes a task at the end of its server's task file."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from scorecard.atomic import replace_file
from scorecard.errors import BadInput
from scorecard.grade.calls import read_call
from scorecard.project.append import task_file, with_tasks
from scorecard.project.load import load_project
from scorecard.project.recorded import Exchange, task_from
from scorecard.records import Registry, Turn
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
    *earlier, last = (exchange.rewritten(secrets.hide) for exchange in exchanges)
    turns = tuple(_replayable(last.turns, registry))
    if any(turn.calls for turn in last.turns) and not any(turn.calls for turn in turns):
        raise BadInput("no call of the model was valid, so none can be expected. Write this task by hand.")
    setting = {"server": registry.name} | ({"skill": skill} if skill else {})
    task = task_from(Exchange(last.prompt, turns), [m for exchange in earlier for m in exchange.messages()], setting)
    task["id"] = id or task["id"]
    project = load_project(access.project.config)  # The files may have changed since the conversation began.
    if same := [t for t in project.tasks if t.id == task["id"] and project.columns_of(t)[0] == registry.name]:
        raise BadInput(f"the id '{task['id']}' is already at {same[0].place}. Type /save and another id.")
    path = task_file(project, registry.name)
    replace_file(path, with_tasks(path, [task]))
    return path, task


def _replayable(turns: Sequence[Turn], registry: Registry) -> Iterator[Turn]:
    """The valid calls. A call that was declined, or had no server to reach, has no result that could be a mock."""
    for turn in turns:
        valid = [(c, r) for c, r in zip(turn.calls, turn.results, strict=True) if not read_call(c, registry).flaws]
        results = () if any(result.refused for _, result in valid) else tuple(result for _, result in valid)
        yield Turn(turn.content, tuple(call for call, _ in valid), results=results)
