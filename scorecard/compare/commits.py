"""A project against its base, as `diff` and the review of a pull request see it."""

from dataclasses import replace

from scorecard.compare.edits import Edit, edits_between
from scorecard.compare.gates import newly_failed_gates
from scorecard.compare.pairs import Pair, change_of
from scorecard.compare.partners import Partners, find_partners
from scorecard.compare.verdicts import Comparison, decide
from scorecard.score.card import Scorecard
from scorecard.score.sample import chosen_by_outcome


def compare(base: Scorecard, head: Scorecard) -> Comparison:
    partners, biased = find_partners(base, head), chosen_by_outcome([*base.suites.values(), *head.suites.values()])
    former = partners.cells
    cells = {
        key: change_of(partners.earlier[key], rows, partners.rows, biased)
        for key, rows in head.suites.items()
        # A cell that both sides lack figures for says nothing about the change.
        if key not in former or any(row.graded for row in (*rows, *partners.earlier[key]))
    }
    removed = [key for key in base.suites if key not in former.values()]
    comparison = decide(cells, by_tool=True, complete=bool(cells) and not (removed or head.plan.down))
    return replace(
        comparison,
        failed_gates=newly_failed_gates(base, head, partners, cells),
        edits=_edits(head, partners, comparison),
        added=[key for key in head.suites if key not in former],
        removed=removed,
        renamed={key: was for key, was in former.items() if key != was},
        servers_down=head.plan.down,
    )


def _edits(head: Scorecard, partners: Partners, comparison: Comparison) -> dict[Edit, list[Pair]]:
    edits: dict[Edit, list[Pair]] = {}
    for key, cell in comparison.cells.items():
        flips = {pair.task: pair for pair in cell.pairs if pair.gain}
        for case in (row.case for row in head.suites[key] if row.case in partners.rows):
            for edit in edits_between(partners.rows[case].case, case):
                edits.setdefault(edit, []).extend([flips[case.id]] if case.id in flips else [])
    return edits
