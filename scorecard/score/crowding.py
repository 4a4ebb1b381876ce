"""What each server loses when its tools share a registry with every other server's."""

from collections import Counter
from dataclasses import dataclass

from scorecard.records.model import Model
from scorecard.records.registry import ALL
from scorecard.score.card import Row, Scorecard
from scorecard.score.statistics import mean


@dataclass(frozen=True, slots=True)
class Crowding:
    model: Model
    server: str
    alone: float | None  # both rates cover the same tasks; None for a server that has only probes
    together: float | None
    taken_by: Counter[tuple[str, str]]  # by server and tool: trials in which it took this server's request


def crowding(card: Scorecard) -> list[Crowding]:
    found = []
    for model in card.models:
        shared = card.cells.get((model.tag, ALL))
        if shared is None or shared.status != "ok":
            continue
        for server in card.project.settings.servers:
            own = card.cells.get((model.tag, server))
            alone = {row.case.task.id: row.pass_rate for row in own.rows if row.status == "ok"} if own else {}
            rows = [row for row in shared.rows if row.case.task.home == server]
            paired = [row for row in rows if row.case.task.server and row.case.task.id in alone]
            if rows:
                rates = (
                    mean(alone[row.case.task.id] for row in paired),
                    mean(r.pass_rate for r in paired or rows),
                )
                found.append(Crowding(model, server, *rates, _takers(rows, server)))
    return found


def _takers(rows: list[Row], server: str) -> Counter[tuple[str, str]]:
    takers: Counter[tuple[str, str]] = Counter()
    for graded in (graded for row in rows for graded in row.graded):
        called = (graded.registry.by_name.get(miss.called or "") for miss in graded.verdict.misses)
        takers.update(sorted({(tool.server, tool.listed_name) for tool in called if tool and tool.server != server}))
    return takers
