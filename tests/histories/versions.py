"""One version of a generated project, its files, and the scripted model's true behaviour on it.

The model calls the tool that a prompt names, unless a text that it is sent misleads it. A text that holds the word
`m1/7` misleads the model `m1` on request 7, and one that holds `any/7` misleads every model.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tests.projects import tool
from tests.scripted import ScriptedModel, call, error, prompt_of, results_in, say

ALL = "all"


class Task(NamedTuple):
    id: str
    tool: str
    prompt: str
    family: str = ""
    file: str = "tasks"
    mocks: bool = False
    scenario: bool = False


class Row(NamedTuple):
    tag: str
    model: str


class Sent(NamedTuple):
    """What the model meets in the first request of a trial."""

    model: str
    system: str
    tools: tuple  # of names and descriptions
    prompt: str

    @property
    def passes(self):
        words = " ".join([self.system, self.prompt, *(text for _, text in self.tools)]).split()
        request = re.match(r"Request (\d+)", self.prompt)[1]
        return f"{self.model}/{request}" not in words and f"any/{request}" not in words


class Case(NamedTuple):
    """A request to one row of models.yaml, which keeps its number when its tag changes."""

    row: int
    in_all: bool
    mocks: bool
    sent: Sent

    @property
    def request(self):
        """A value that stays the same wherever the task moves, and however the tools are worded."""
        return self.row, self.in_all, self.sent.prompt


@dataclass(frozen=True)
class Version:
    """A tool's home is a server or, if its name starts with `inline`, a folder of tasks with inline tools."""

    homes: dict  # by tool
    descriptions: dict  # by tool
    tasks: dict  # by the number of the request
    rows: dict  # by number
    overrides: dict = field(default_factory=dict)  # by tool: the description that is shown
    settings: dict = field(default_factory=dict)  # `system` and `gates`

    @cached_property
    def servers(self):
        return sorted({home for home in self.homes.values() if not home.startswith("inline")})

    def tools_of(self, home):
        return [name for name in self.homes if self.homes[name] == home]

    def is_overridden(self, name):
        return name in self.overrides and self.homes[name] in self.servers

    def shown(self, name):
        return (self.overrides if self.is_overridden(name) else self.descriptions)[name]

    def sent(self, model, task, in_all):
        homes = self.servers if in_all else [self.homes[task.tool]]
        tools = tuple((name, self.shown(name)) for home in homes for name in self.tools_of(home))
        return Sent(model, self.settings.get("system", ""), tools, task.prompt)

    @cached_property
    def cases(self):
        """Each case, with its task."""
        return {
            Case(number, in_all, task.mocks, self.sent(row.model, task, in_all)): task
            for number, row in self.rows.items()
            for task in self.tasks.values()
            for in_all in (False, True)
            if not in_all or (len(self.servers) > 1 and self.homes[task.tool] in self.servers and not task.scenario)
        }

    @cached_property
    def cells(self):
        """The cases under each key of the reports' JSON. A scenario is a cell of its own."""
        cells = {}
        for case, task in self.cases.items():
            column = ALL if case.in_all else task.id if task.scenario else self.homes[task.tool]
            cells.setdefault(f"{self.rows[case.row].tag}::{column}", []).append(case)
        return cells

    def files(self, url):
        files = {f"tools/{server}.json": {"tools": self._listing(server)} for server in self.servers}
        overrides = {}
        for name in filter(self.is_overridden, self.homes):
            overrides.setdefault(self.homes[name], {})[name] = {"description": self.overrides[name]}
        servers = {server: {"tools": f"tools/{server}.json"} for server in self.servers}
        files["scorecard.yaml"] = {"servers": servers, "overrides": overrides, **self.settings}
        files["models.yaml"] = [
            {"tag": row.tag, "model": row.model, "base_url": f"{url}/{number}", "retries": 0, "backoff": 0}
            for number, row in self.rows.items()
        ]
        for task in self.tasks.values():
            home = self.homes[task.tool]
            if task.scenario:
                files[f"scenarios/{home}/{task.id}.yaml"] = self._entry(task)
            else:
                file = task.file if home in self.servers else "tasks"
                files.setdefault(f"scenarios/{home}/{file}.yaml", []).append({"id": task.id, **self._entry(task)})
        return files

    def _listing(self, home):
        return [tool(name, self.descriptions[name]) for name in self.tools_of(home)]

    def _entry(self, task):
        entry = {"prompt": task.prompt, "expect_tool": task.tool}
        if task.family:
            entry["family"] = task.family
        if task.mocks:
            entry["mocks"] = {task.tool: "Found."}
        if self.homes[task.tool] not in self.servers:
            entry["tools"] = self._listing(self.homes[task.tool])
        return entry


class Model(ScriptedModel):
    """Serves each row under a path of its own, and notes what it has answered."""

    def __init__(self):
        super().__init__()
        self.answered = set()  # of a row's number and what it was sent
        self.down_for = set()  # the prompts that meet an outage

    def respond(self, path, body):
        self.seen.clear()
        if not (row := re.fullmatch(r"/v1/(\d+)/chat/completions", path)):
            return error(404, "no such path")
        system = "".join(message["content"] for message in body["messages"] if message["role"] == "system")
        tools = tuple((one["function"]["name"], one["function"]["description"]) for one in body["tools"])
        sent = Sent(body["model"], system, tools, prompt_of(body))
        if sent.prompt in self.down_for:
            return error(503, "Try later")
        self.answered.add((int(row[1]), sent))
        if results_in(body) or not sent.passes:
            return say("That is all.")
        return call(re.search(r"use (\w+)", sent.prompt)[1])
