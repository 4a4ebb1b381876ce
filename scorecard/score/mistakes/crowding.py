"""What each server loses when its tools share a registry with those of other servers, in a combination or in `all`."""

from dataclasses import dataclass
from itertools import product

from scorecard.records import Model
from scorecard.score.card import Scorecard
from scorecard.score.mistakes import Mistake, ToolKey, tasks_by
from scorecard.score.mistakes.reading import current_mistakes
from scorecard.score.row import Row
from scorecard.score.statistics import mean


@dataclass(frozen=True, slots=True)
class Crowding:
    model: Model
    server: str
    column: str
    alone: float | None  # Both rates cover the same tasks. This one is None if the tasks have no server.
    together: float | None
    taken_by: dict[ToolKey, list[Row]]  # the requests that each tool of another server took


def crowding(card: Scorecard) -> list[Crowding]:
    found = []
    for (column, servers), model in product(card.project.joined_columns.items(), card.models):
        shared = card.cell(model, column)
        if shared is None or shared.status != "ok":
            continue
        for server in servers:
            own = card.cell(model, server)
            alone = {row.case.task.id: row.pass_rate for row in own.rows if row.status == "ok"} if own else {}
            rows = [row for row in shared.rows if row.case.task.home == server]
            paired = [row for row in rows if row.case.task.server and row.case.task.id in alone]
            if rows:
                rates = mean(alone[row.case.task.id] for row in paired), mean(row.pass_rate for row in paired or rows)
                takers = tasks_by(current_mistakes(rows), _foreign_taker)
                found.append(Crowding(model, server, column, *rates, takers))
    return found


def _foreign_taker(mistake: Mistake) -> ToolKey | None:
    is_foreign = mistake.tool and mistake.tool.server != mistake.row.case.task.home
    return mistake.called if mistake.took_request and is_foreign else None
