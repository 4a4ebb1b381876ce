"""What `pytest --scorecard` adds: a test for each case, and one sweep of the selected cases before any test runs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from scorecard.api.measuring import measure
from scorecard.commands.console import say
from scorecard.errors import BadInput
from scorecard.plan.cases import Case, list_cases
from scorecard.plan.jobs import Selection
from scorecard.project.load import find_config
from scorecard.report.escape import log_safe, printable
from scorecard.report.notes import problems
from scorecard.report.terminal import render_row
from scorecard.run.open_project import open_plan, open_tally
from scorecard.score.card import Cell
from scorecard.score.row import Row

Name = tuple[str, ...]  # the model, the column and the task


def name_cases(cases: Iterable[Case]) -> dict[Name, Case]:
    """No two tests share a name. Controls and the runs for pass^k are not meant to pass, so they are no tests."""
    named: dict[Name, Case] = {}
    tests = (case for case in cases if not (case.control or case.model.pass_k))
    for case in sorted(tests, key=lambda case: case.task.scenario):
        name = tuple(printable(part).replace("\n", "\\n") for part in (case.model.tag, case.registry.name, case.id))
        while name in named:
            name = (*name[:2], name[2] + ("(scenario)" if case.task.scenario else "(task)"))
        named[name] = case
    return named


@dataclass(frozen=True)
class _Chosen(Selection):
    """The cases that pytest has left selected, which need not be every task of each model."""

    names: frozenset[Name] = frozenset()

    def pick(self, cases: Iterable[Case]) -> list[Case]:
        return [case for name, case in name_cases(cases).items() if name in self.names]


class Suite:
    """The hooks. Under xdist only the controlling process measures, and the workers read what it has stored."""

    def __init__(self, config: pytest.Config, path: Path | None, given: Sequence[Path]) -> None:
        try:
            self.plan = open_plan(find_config(path), say)
        except BadInput as error:
            raise pytest.UsageError(log_safe(str(error))) from None
        # The tasks are not checked against the locked tools here, because the sweep lists the servers anew.
        self.cases = name_cases(list_cases(self.plan.project, self.plan.registries))
        if not self.cases:
            raise pytest.UsageError(f"{self.plan.project.config} has no task or no model, so there is nothing to test.")
        self._path = self.plan.project.config.resolve()
        self._measures = not hasattr(config, "workerinput")
        if not any(map(self._path.is_relative_to, given)):
            config.args.append(str(self._path))

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if file_path.name == self._path.name and file_path.resolve() == self._path:
            return Matrix.from_parent(parent, path=file_path, suite=self, within=())
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        stops = session.testsfailed and not session.config.option.continue_on_collection_errors
        if session.items and not (stops or session.config.option.collectonly):
            self._measure([item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self._measure(ids)

    def _measure(self, ids: Sequence[str]) -> None:
        selected = {id.partition("::")[2] for id in ids}
        names = frozenset(name for name in self.cases if "::".join(name) in selected)
        if self._measures and names:
            self._measures = False
            columns = tuple({self.cases[name].registry.name for name in names})
            try:
                measure(self.plan, _Chosen(servers=columns, names=names))
            except BadInput as error:
                pytest.exit(log_safe(str(error)), pytest.ExitCode.USAGE_ERROR)

    @cached_property
    def rows(self) -> dict[Name, Row]:
        """The plan is opened again, because the sweep may have locked newer tools."""
        tally = open_tally(open_plan(self._path, lambda _: None), say)
        return {name: tally.row(case) for name, case in name_cases(tally.plan.cases).items()}


class Group(pytest.Collector):
    """A model, or one of its columns."""

    def __init__(self, *, suite: Suite, within: Name, **given: Any) -> None:
        super().__init__(**given)
        self._suite, self._name = suite, within

    def collect(self) -> Iterator[pytest.Item | pytest.Collector]:
        cases, depth = self._suite.cases, len(self._name)
        for name in dict.fromkeys(name[: depth + 1] for name in cases if name[:depth] == self._name):
            kind = TaskTest if name in cases else Group
            yield kind.from_parent(self, name=name[-1], suite=self._suite, within=name)


class Matrix(Group, pytest.File):
    """The project's file, which holds every model."""


class TaskTest(pytest.Item):
    def __init__(self, *, suite: Suite, within: Name, **given: Any) -> None:
        super().__init__(**given)
        self._suite, self._name = suite, within

    def setup(self) -> None:
        """pytest calls a failure in this phase an error, which is what a fault of the set-up is."""
        row = self._suite.rows[self._name]
        if row.status != "ok":
            remedies = problems([Cell(row.case.cell, (row,))])
            pytest.fail(log_safe("\n".join([render_row(row, passing=False), *remedies])), pytrace=False)

    def runtest(self) -> None:
        row = self._suite.rows[self._name]
        if row.misses:
            pytest.fail(log_safe(render_row(row, passing=False)), pytrace=False)
        if row.undecided:
            pytest.skip("only a judge can decide this task; name one in scorecard.yaml")

    def reportinfo(self) -> tuple[Path, int, str]:
        place = self._suite.cases[self._name].task.place
        return Path(place.file).absolute(), place.line - 1, "::".join(self._name)
