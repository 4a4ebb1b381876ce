"""The pages that list the tasks behind a count. A count is printed from its list, so the two cannot differ."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from more_itertools import map_reduce

from scorecard.jsontext import hash_of
from scorecard.report.glossary import CODES
from scorecard.report.habits import Told
from scorecard.score.card import Cell, Scorecard
from scorecard.score.mistakes import Swap, ToolKey, once_each, tasks_by
from scorecard.score.mistakes.confusion import Confusion, confusion
from scorecard.score.mistakes.reading import current_mistakes
from scorecard.score.mistakes.suspects import tool_concerned
from scorecard.score.row import Row


@dataclass(frozen=True)
class TaskList:
    anchor: str
    title: str  # Names stand in backticks.
    rows: Sequence[Row]
    label: str = ""  # short enough for a link
    noun: str = "task"
    cell: Cell | None = None  # the page that it belongs to, if that is not the overview
    finding: Told | None = None
    related: Sequence["TaskList"] = ()  # for a finding, the list of each model

    @property
    def by_model(self) -> dict[str, list[Row]]:
        return map_reduce(self.rows, lambda row: row.case.model.label)


@dataclass(frozen=True)
class ConfusionLists:
    counts: Confusion
    swaps: dict[Swap, TaskList]
    extras: list[TaskList]


class Lists:
    """Each mapping has its longest list first. Templates add lists too, so `pages` is rendered last."""

    def __init__(self, card: Scorecard) -> None:
        rows = [row for row in card.suite_rows if row.status == "ok"]
        self._uses = Counter(tool.listed_name for tool in card.plan.tools)
        self.pages: dict[str, TaskList] = {}
        codes = {code for row in rows for code in row.codes}
        by_code = {code: once_each(row for row in rows if code in row.codes) for code in sorted(codes)}
        self.codes = {
            code: self.add("code", code, f"`{code}`: the model {CODES.get(code, 'failed')}", some, label=code)
            for code, some in sorted(by_code.items(), key=lambda group: -len(group[1]))
        }
        # As in the Markdown, a tool is not charged with what a chat template hid.
        mistakes = (mistake for mistake in current_mistakes(rows) if not mistake.unseen)
        self.tools = {
            key: self.add("tool", self.name(key), f"Failures on `{self.name(key)}`", some, label=self.name(key))
            for key, some in tasks_by(mistakes, tool_concerned).items()
        }
        self.everywhere = self.confusion(rows)

    def add(
        self,
        kind: str,
        key: Hashable,
        title: str,
        rows: Sequence[Row],
        *,
        label: str = "",
        noun: str = "task",
        cell: Cell | None = None,
        finding: Told | None = None,
        related: Sequence[TaskList] = (),
    ) -> TaskList:
        """The address depends on `kind`, `key` and `cell` alone, so that it outlasts a change in the results."""
        if cell:
            key, title = (key, str(cell.key)), f"{title} in {cell.name}"
        page = TaskList(f"{kind}-{hash_of(key)}", title, rows, label, noun, cell, finding, related)
        if rows:
            self.pages[page.anchor] = page
        return page

    def name(self, key: ToolKey | None) -> str:
        """A tool's own name, after its server's where several servers have a tool of that name."""
        if key is None:
            return "no call"
        server, name = key
        return f"{server}__{name}" if server and self._uses[name] > 1 else name

    def confusion(self, rows: Iterable[Row], cell: Cell | None = None) -> ConfusionLists:
        counts, swaps = confusion(list(rows)), {}
        for swap, some in counts.swaps.items():
            wanted, called = map(self.name, swap)
            key, title = tuple(tool and self.name(tool) for tool in swap), f"Expected {wanted}, got {called}"
            swaps[swap] = self.add("swap", key, title, some, label=f"{wanted} → {called}", cell=cell)
        extras = [
            self.add("extra", name, f"An extra call to {name}", some, label=name, cell=cell)
            for name, some in zip(map(self.name, counts.extras), counts.extras.values(), strict=True)
        ]
        return ConfusionLists(counts, swaps, extras)
