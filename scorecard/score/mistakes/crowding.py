"""What each server loses when its tools share a registry with every other server's."""

from collections import Counter
from dataclasses import dataclass

from scorecard.records import ALL, Model
from scorecard.score.card import Scorecard
from scorecard.score.row import Row
from scorecard.score.statistics import mean


@dataclass(frozen=True, slots=True)
class Crowding:
    model: Model
    server: str
    alone: float | None  # Both rates cover the same tasks. This one is None if the tasks run only in `all`.
    together: float | None
    taken_by: Counter[tuple[str, str]]  # by server and tool: the trials in which that tool took a request


def crowding(card: Scorecard) -> list[Crowding]:
    found = []
    for model in card.models:
        shared = card.cell(model, ALL)
        if shared is None or shared.status != "ok":
            continue
        for server in card.project.settings.servers:
            own = card.cell(model, server)
            alone = {row.case.task.id: row.pass_rate for row in own.rows if row.status == "ok"} if own else {}
            rows = [row for row in shared.rows if row.case.task.home == server]
            paired = [row for row in rows if row.case.task.server and row.case.task.id in alone]
            if rows:
                rates = mean(alone[row.case.task.id] for row in paired), mean(row.pass_rate for row in paired or rows)
                found.append(Crowding(model, server, *rates, _takers(rows, server)))
    return found


def _takers(rows: list[Row], server: str) -> Counter[tuple[str, str]]:
    takers: Counter[tuple[str, str]] = Counter()
    for graded in (graded for row in rows for graded in row.graded):
        called = (graded.registry.by_name.get(miss.called or "") for miss in graded.grade.misses)
        takers.update(sorted({tool.key for tool in called if tool and tool.server != server}))
    return takers
