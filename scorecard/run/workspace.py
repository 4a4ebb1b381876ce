"""A project with its lock and its stored trials: what every command starts from."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from pathlib import Path

from scorecard.atomic import replace_file
from scorecard.backends import embedded
from scorecard.errors import BadInput
from scorecard.plan.cases import Case, build_registries, plan
from scorecard.plan.misfits import check_task
from scorecard.plan.trial_index import TrialIndex
from scorecard.project.load import load_project
from scorecard.records.project import Project
from scorecard.records.registry import Listing, Registry
from scorecard.records.trial import DigestChange, Record, ToolList, Trial
from scorecard.score.card import Row, Scorecard
from scorecard.score.tally import grade_case, tally
from scorecard.secrets import Secrets
from scorecard.store.journal import Journals
from scorecard.store.lock import LOCK, read_lock, render_lock


class Workspace:
    """Opening one needs no model, server or secret. Unless `writes` is set, nothing reaches the disk."""

    def __init__(self, config: Path, warn: Callable[[str], None], *, writes: bool = False, stored: bool = True) -> None:
        """With `stored` off, it knows only the trials that it records itself."""
        self.project = _with_weights(load_project(config))
        self.warn = warn
        self.writes = writes
        self.date = date.today().isoformat()
        self.secrets = Secrets()
        self.results = self.project.root / self.project.settings.results
        self.lock_path = self.project.root / LOCK
        self.locked = read_lock(self.lock_path)
        servers = self.project.settings.servers
        self.listings = {name: listing for name, listing in self.locked.items() if name in servers}
        self.listings |= self.project.saved
        self.archive = TrialIndex([model.tag for model in self.project.models])
        self.trying: set[str] = set()  # fingerprints whose new trials are experiments
        self.experiments: list[Trial] = []
        self._journals = Journals(self.results, warn)
        self._stored = stored
        self._listed: set[str] = set()
        self._rows: dict[str, dict[Case, Row]] = {}  # by fingerprint, so that a new trial regrades only its own
        for warning in self.project.warnings:
            warn(warning)
        self.refresh()

    @cached_property
    def registries(self) -> dict[str, Registry]:
        return build_registries(self.project, self.listings)

    @cached_property
    def cases(self) -> list[Case]:
        """Raises BadInput for a task that does not fit its tools."""
        for task in self.project.tasks:
            check_task(task, self.project, self.registries)
        return plan(self.project, self.registries)

    def drop_misfits(self) -> None:
        """Forgets the tasks that do not fit, as at a commit whose lock was behind its servers."""
        fitting = []
        for task in self.project.tasks:
            with suppress(BadInput):
                check_task(task, self.project, self.registries)
                fitting.append(task)
        self.project = replace(self.project, tasks=tuple(fitting))

    async def relist(self, names: Collection[str]) -> dict[str, str]:
        """Lists the live servers among these, and returns the errors. One that is down keeps its locked tools."""
        from scorecard.run.launch import list_servers

        live = [name for name, server in self.project.settings.servers.items() if name in names and not server.tools]
        errors = {}
        for name, listing in (await list_servers(self.project, live, self.secrets)).items():
            has_lock = not self.listings.get(name, Listing(error="never listed")).error
            if listing.error:
                errors[name] = listing.error
                kept = " Its locked tools stand in." if has_lock else ""
                self.warn(f"Server '{name}' could not be listed: {listing.error}.{kept}")
            if not (listing.error and has_lock):
                self.listings[name] = listing
        for name in sorted(self.listings.keys() & set(names)):
            for problem in self.listings[name].skipped:
                self.warn(f"Server '{name}': {problem}, so it is left out.")
        self._listed.update(live)
        self._replan()
        return errors

    def save_lock(self) -> None:
        """Takes in what another sweep has locked meanwhile, for the servers that this one did not list."""
        if not self.writes:
            return
        others = self.project.settings.servers.keys() - self.project.saved.keys() - self._listed
        for name, listing in read_lock(self.lock_path).items():
            if name in others and listing != self.locked.get(name) and listing != self.listings.get(name):
                self.listings[name] = listing
                self._replan()
        replace_file(self.lock_path, render_lock(self.listings))

    def _replan(self) -> None:
        for derived in ("registries", "cases"):
            self.__dict__.pop(derived, None)

    def refresh(self) -> None:
        """Takes in what other processes have recorded since."""
        for record in self._journals.read_new() if self._stored else ():
            self._take(record)

    def record(self, record: Record) -> None:
        if isinstance(record, Trial) and record.fingerprint in self.trying:
            record = replace(record, experiment=True)
        if self.writes:
            self._journals.append(record, self.date)
        self._take(record)

    def see(self, tag: str, digest: str | None) -> None:
        """Makes `digest` the model's current one, also where it is a return to an earlier one."""
        if digest and digest != self.archive.digest(tag):
            self.record(DigestChange(self.stamp(), tag, digest))

    def stamp(self) -> str:
        """Now, but later than every stored record, even where another machine's clock ran ahead."""
        now = datetime.now(UTC)
        with suppress(ValueError, TypeError, OverflowError):
            now = max(now, datetime.fromisoformat(self.archive.newest) + timedelta(microseconds=1))
        return now.isoformat(timespec="microseconds")

    def close(self) -> None:
        self._journals.close()

    def row(self, case: Case) -> Row:
        rows = self._rows.setdefault(case.fingerprint, {})
        if case not in rows:
            rows[case] = grade_case(case, self.archive, self.project)
        return rows[case]

    def scorecard(self, cases: Iterable[Case] | None = None) -> Scorecard:
        """The whole matrix, or just these cases."""
        return tally(self.project, self.registries, map(self.row, self.cases if cases is None else cases))

    def _take(self, record: Record) -> None:
        if isinstance(record, Trial) and record.engine.digest in (None, self.archive.digest(record.model)):
            self._rows.pop(record.fingerprint, None)
        elif not isinstance(record, ToolList):
            self._rows.clear()
        self.archive.add(record)
        if isinstance(record, Trial) and record.experiment:
            self.experiments.append(record)


def _with_weights(project: Project) -> Project:
    weights = {}
    for model in project.models:
        try:
            weights[model.tag] = model.local and embedded.identity(model.local, project.root)
        except BadInput as error:
            raise BadInput(str(error), project.model_places[model.tag]) from None
    return replace(project, weights=weights)
