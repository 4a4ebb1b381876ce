"""Makes room where the engine cannot take today's tools, or a job's results, so that there is something to measure."""

from collections.abc import Sequence

from scorecard.commands.fit.subject import Edits, Slot
from scorecard.faults.token_limits import oversized_result
from scorecard.plan import Plan
from scorecard.records.engine import SMALL_WINDOW
from scorecard.records.overrides import as_overrides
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
    """A limit for each tool whose result has filled a window. It is at most half of that result, so it only falls."""
    edits: dict[Slot, int] = {}
    for row in rows:
        for trial in row.failed:
            if oversized := oversized_result(trial, row.case):
                tool, length = oversized
                # A token has about four characters, so a result of `room` characters leaves space for a few more.
                room = (trial.engine.window or SMALL_WINDOW) - row.case.registry.tokens
                slot = *tool.key, "result", "max_chars"
                if (limit := min(room, length // 2, edits.get(slot, room)) // 100 * 100) >= FEWEST_CHARACTERS:
                    edits[slot] = limit
    return edits
