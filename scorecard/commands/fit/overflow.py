"""Makes room where the engine cannot take today's tools, or a job's results, so that there is something to measure."""

from collections.abc import Sequence

from scorecard.commands.fit.subject import Edits, Slot
from scorecard.plan import Plan
from scorecard.records.engine import SMALL_WINDOW
from scorecard.records.overrides import EVERY_TOOL, as_overrides
from scorecard.run.windows import known_windows
from scorecard.score.row import Row
from scorecard.score.tally import Tally
from scorecard.trim import trim

FEWEST_CHARACTERS = 500


def trimmed_plan(tally: Tally, rows: Sequence[Row], column: str) -> Plan | None:
    """The plan with `trim`'s overrides, if the engine has refused a first request and they change anything."""
    first = [trial.transcript.fault for row in rows for trial in row.failed if not trial.transcript.turns]
    if not (codes := {fault.code for fault in first if fault} & {"context_overflow", "schema_rejected"}):
        return None
    window = min(known_windows(tally.plan, tally.counting).values(), default=SMALL_WINDOW)
    trimmed = trim(tally.plan, column, window // 2, refused="schema_rejected" in codes)
    return tally.plan.with_overrides(as_overrides(trimmed.overrides)) if trimmed.cuts else None


def shorter_results(rows: Sequence[Row]) -> Edits:
    """A limit for each server whose results have filled a window: half of the longest one that the model was sent."""
    edits: dict[Slot, int] = {}
    for row in rows:
        for trial in row.failed:
            fault, shown = trial.transcript.fault, row.case.registry.by_shown_name
            if not (fault and fault.code == "context_overflow" and trial.transcript.served):
                continue
            call, result = max(trial.transcript.served, key=lambda exchange: len(exchange[1].text))
            room = (trial.engine.window or SMALL_WINDOW) - row.case.registry.tokens
            # A token has about four characters, so a result of `room` characters leaves space for a few more.
            if call.name in shown and (limit := min(room, len(result.text) // 2) // 100 * 100) >= FEWEST_CHARACTERS:
                slot = shown[call.name].server, EVERY_TOOL, "result", "max_chars"
                edits[slot] = min(limit, edits.get(slot, limit))
    return edits
