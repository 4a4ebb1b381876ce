"""What each server loses when its tools share a registry with every other server's."""

from dataclasses import dataclass

from scorecard.records import ALL, Model
from scorecard.score.card import Scorecard
from scorecard.score.mistakes import Mistake, ToolKey, tasks_by
from scorecard.score.mistakes.reading import current_mistakes
from scorecard.score.row import Row
from scorecard.score.statistics import mean


@dataclass(frozen=True, slots=True)
class Crowding:
    model: Model
    server: str
    alone: float | None  # Both rates cover the same tasks. This one is None if the tasks run only in `all`.
    together: float | None
    taken_by: dict[ToolKey, list[Row]]  # the requests that each tool of another server took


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
                found.append(Crowding(model, server, *rates, tasks_by(current_mistakes(rows), _foreign_taker)))
    return found


def _foreign_taker(mistake: Mistake) -> ToolKey | None:
    is_foreign = mistake.tool and mistake.tool.server != mistake.row.case.task.home
    return mistake.called if mistake.took_request and is_foreign else None
