"""Makes a copy of an earlier commit readable where its project names files that git does not hold."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from scorecard.jsontext import dump
from scorecard.plan import Plan
from scorecard.project.document import read_yaml
from scorecard.project.setups import watched_by
from scorecard.records import Project
from scorecard.run.publish import last_summary
from scorecard.store.git import ignored, repository_of, submodules
from scorecard.store.lock import LOCK, read_lock


@dataclass(frozen=True)
class Copy:
    """A temporary copy of a repository at some commit."""

    root: Path
    repository: Path

    @classmethod
    def holding(cls, copied: Path, original: Path) -> Self:
        repository = repository_of(original.parent) or original.parent
        return cls(copied.parents[len(original.parent.resolve().relative_to(repository).parts)], repository)

    def former_config(self, name: str) -> Path | None:
        """The one config of this name that the working tree no longer has, because the project has moved."""
        gone = [path for path in self.root.rglob(name) if not (self.repository / path.relative_to(self.root)).exists()]
        return gone[0] if len(gone) == 1 else None

    def complete(self, config: Path, head: Project) -> None:
        """What decides the commit's figures never comes from the working tree, or the change would meet itself."""
        given = read_yaml(config).value
        if isinstance(given, dict) and self._holds(config):
            servers = given.get("servers")
            if (committed := self._committed_servers(servers, config, head)) != servers:
                config.write_text(dump(given | {"servers": committed}), encoding="utf-8")
        self._link_untracked(head.results.resolve())

    def _committed_servers(self, servers: Any, config: Path, head: Project) -> Any:
        """The lock stands in for a client config or a saved tool list. No server of the copy is ever started."""
        if isinstance(servers, dict):
            return {
                name: self._committed_server(s, config) if isinstance(s, dict) else s for name, s in servers.items()
            }
        if isinstance(servers, str) and not self._holds(config.parent / servers):
            locked = read_lock(config.with_name(LOCK))
            # The lock is sorted, and the order of the servers is the order of the tools in `all`.
            names = [*head.settings.servers, *locked]
            return {name: {"command": "locked"} for name in names if name in locked or not locked}
        return servers

    def _committed_server(self, server: dict[str, Any], config: Path) -> dict[str, Any]:
        """A server whose files are unknown watches the config instead, which gives a hash that no trial has."""
        server, root, watch = dict(server), config.parent, server.get("watch") or []
        if server.get("tools") and not self._holds(root / str(server["tools"])):
            server |= {"tools": None, "command": "locked"}
        if server.get("fixture") and not self._holds(root / str(server["fixture"])):
            (root / ".unknown").mkdir(exist_ok=True)
            server |= {"fixture": ".unknown", "watch": config.name}
        for pattern in map(str, watch if isinstance(watch, list) else [watch]):
            if not any(map(self._holds, watched_by(pattern, root))):
                server["watch"] = config.name
        return server

    def _link_untracked(self, results: Path) -> None:
        """Links in the ignored files and unfetched submodules, among which may be tasks, skills, images and weights."""
        for name in (*ignored(self.repository), *submodules(self.repository)):
            source, link = self.repository / name, self.root / name
            if not (source.is_relative_to(results) or results.is_relative_to(source)) and self._holds(link.parent):
                with suppress(OSError):
                    link.rmdir()  # Only the empty folder of a submodule can be removed like this.
                with suppress(OSError):
                    link.symlink_to(source, target_is_directory=source.is_dir())

    def _holds(self, path: Path) -> bool:
        return path.exists() and path.resolve().is_relative_to(self.root)


def with_published_setups(plan: Plan) -> Plan:
    """The commit's summary has the hashes of the files that git lacks. Without them, the last measured trials count."""
    project = plan.project
    unknown = [name for name in project.setups if project.config.name in project.settings.servers[name].watch]
    published = last_summary(project).get("setups", {}) if unknown else {}
    setups = {**project.setups, **{name: published[name] for name in unknown if name in published}}
    return replace(plan, project=replace(project, setups=setups))
