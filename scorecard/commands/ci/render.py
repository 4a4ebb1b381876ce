"""What a workflow shows on GitHub: job summaries, the results pull request and the review comment."""

from collections.abc import Sequence

from scorecard.lint.defects import Defect
from scorecard.report.agentic import render_agentic
from scorecard.report.escape import bullets, code, md, page, prose, section
from scorecard.report.matrix import render_scorecard
from scorecard.score.card import Scorecard
from scorecard.score.jobs_done import job_rows

SUMMARY_BYTES = 1024 * 1024  # GitHub drops a larger summary altogether.
BODY_BYTES = 65_000  # GitHub's limit is 65,536 characters, and a comment also carries a marker.
MOST_DEFECTS = 30
_CUT = "\n\n*Cut to GitHub's size limit. `scorecard diff` and `scorecard report` show the rest.*\n"


def cut(text: str, limit: int) -> str:
    """At most `limit` bytes. It ends with a whole line, as half a row or half a figure could mislead."""
    if len(whole := text.encode()) <= limit:
        return text
    return whole[: limit - len(_CUT)].rpartition(b"\n")[0].decode() + _CUT


def render_reports(card: Scorecard) -> str:
    return page(render_scorecard(card).rstrip(), render_agentic(card).rstrip() if job_rows(card) else "")


def render_notes(title: str, notes: Sequence[str]) -> str:
    return section(f"## {title}", bullets([prose(note) for note in notes]))


def render_lint(defects: Sequence[Defect]) -> str:
    """A section with the errors and the warnings."""
    rows = [
        f"**{defect.rule.level}** {code(defect.code)} in {code(defect.subject)}: {md(defect.fact)}"
        for defect in defects
        if defect.rule.level != "info"
    ]
    if len(rows) > MOST_DEFECTS:
        rows[MOST_DEFECTS:] = [f"{len(rows) - MOST_DEFECTS:,} more; `scorecard lint` lists them."]
    return section("## Lint", bullets(rows))
