"""Everything that the user's files say, read and validated."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from scorecard.errors import BadInput, Place, suggest
from scorecard.records.model import Model
from scorecard.records.overrides import Overrides, ServerOverrides, ToolFilter
from scorecard.records.registry import ALL, Listing
from scorecard.records.settings import Settings
from scorecard.records.skill import Skill
from scorecard.records.task import Task


@dataclass(frozen=True, kw_only=True)
class Project:
    config: Path
    settings: Settings
    models: tuple[Model, ...]
    tasks: tuple[Task, ...]
    skills: tuple[Skill, ...] = ()  # those that tasks meet
    saved: Mapping[str, Listing] = field(default_factory=dict)  # by server: its saved tool list
    setups: Mapping[str, str] = field(default_factory=dict)  # by server: a hash of launch, fixture and watched files
    launches: Mapping[str, str] = field(default_factory=dict)  # by server: a hash of its launch settings alone
    weights: Mapping[str, Any] = field(default_factory=dict)  # by tag: what the embedded engine would load
    server_places: Mapping[str, Place] = field(default_factory=dict)
    model_places: Mapping[str, Place] = field(default_factory=dict)
    overrides: Overrides = field(default_factory=dict)
    locate_override: Callable[..., Place | None] = lambda *_: None  # It takes the keys that lead to an override.
    filters: Mapping[str, ToolFilter] = field(default_factory=dict)  # by server: what its client config says
    warnings: tuple[str, ...] = ()

    @property
    def root(self) -> Path:
        return self.config.parent

    @property
    def results(self) -> Path:
        return self.root / self.settings.results

    @property
    def skills_folder(self) -> Path:
        return self.root / Path(self.settings.skills).expanduser()

    @property
    def live_servers(self) -> list[str]:
        """The servers that have to be asked for their tools, because they are no saved list."""
        return [name for name, server in self.settings.servers.items() if not server.tools]

    @property
    def server_columns(self) -> list[str]:
        """Each server, each combination, and then `all` if there are two or more servers."""
        return [*self.settings.servers, *self.joined_columns]

    @property
    def joined_columns(self) -> dict[str, tuple[str, ...]]:
        """The servers of each combination, and then of `all`."""
        servers = tuple(self.settings.servers)
        return {**self.settings.combine, ALL: servers} if len(servers) > 1 else {}

    def servers_in(self, *columns: str) -> list[str]:
        """The servers whose tools any of these columns shows."""
        joined = self.joined_columns
        shown = {server for column in columns for server in joined.get(column, (column,))}
        return [server for server in self.settings.servers if server in shown]

    @property
    def columns(self) -> list[str]:
        """The servers, the columns of tasks with inline tools, the combinations, and `all` last."""
        names = dict.fromkeys([*self.server_columns, *(name for task in self.tasks for name in self.columns_of(task))])
        return sorted(names, key=self.joined_columns.__contains__)

    def overrides_of(self, server: str) -> ServerOverrides:
        return self.overrides.get(server) or ServerOverrides()

    def place_of_override(self, server: str, tool: str, *keys: str) -> Place | None:
        return self.locate_override(server, *self.overrides_of(server).keys_to(tool, *keys))

    def columns_of(self, task: Task) -> list[str]:
        """The names of the registries that a task runs against. The first is the task's own."""
        own = task.server or task.combination or next(reversed(self.server_columns), ALL)
        if not task.in_all or task.scenario or task.setup.tools is not None:
            return [own]
        needed = set(self.servers_in(task.server or task.combination or task.origin or ALL))
        return [own, *(name for name, servers in self.joined_columns.items() if name != own and needed <= {*servers})]

    def system_prompt(self, model: Model, task: Task | None = None) -> str:
        """The nearest one wins: the task's, the model's, the project's. An empty text means no system prompt."""
        choices = (task.setup.system if task else None, model.system, self.settings.system)
        return next((text.strip() for text in choices if text is not None), "")

    def for_task(self, task: Task) -> "Project":
        """The project with the task's own fixtures in place of its servers' fixtures."""
        own = {
            name: self.settings.servers[name].model_copy(update={"fixture": fixture.path})
            for name, fixture in task.setup.fixtures.items()
        }
        if not own:
            return self
        return replace(self, settings=self.settings.model_copy(update={"servers": self.settings.servers | own}))

    @property
    def contenders(self) -> list[Model]:
        """The models of the matrix."""
        return [model for model in self.swept_models if not model.pass_k]

    @property
    def swept_models(self) -> list[Model]:
        """The models of the matrix, and those that only repeat scenarios."""
        return [model for model in self.models if not model.judge_only]

    def model(self, tag: str) -> Model:
        for model in self.models:
            if model.tag == tag:
                return model
        raise BadInput(f"no model has the tag '{tag}'. {suggest(tag, (model.tag for model in self.models))}")
