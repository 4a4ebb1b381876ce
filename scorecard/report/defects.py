"""Lint's findings, for a terminal and as annotations in GitHub Actions."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from scorecard.lint.defects import RULES, Defect
from scorecard.lint.results import ResultSize
from scorecard.report.escape import line, log_safe
from scorecard.text import count

MOST_SHOWN = 15  # for each code that is not an error


def render_defects(defects: Sequence[Defect]) -> str:
    """Findings of one code stand together, so that its reason and remedy are read once."""
    blocks = []
    for code, members in groupby(defects, key=lambda defect: defect.code):
        rule, group = RULES[code], list(members)
        shown = group if rule.level == "error" else group[:MOST_SHOWN]
        lines = [f"{rule.level} {code}: {rule.reason} {rule.remedy}"]
        lines += ["  " + line(f"{f.place}: {_told(f)}" if f.task or f.skill else _told(f)) for f in shown]
        if len(shown) < len(group):
            lines.append(f"  and {len(group) - len(shown):,} more, which --json lists")
        blocks.append("\n".join(lines))
    levels = Counter(defect.rule.level for defect in defects)
    total = f"{count(levels['error'], 'error')}, {count(levels['warning'], 'warning')}, {levels['info']:,} info."
    return "\n\n".join([*blocks, total])


def render_sizes(sizes: Sequence[ResultSize]) -> str:
    """The results of each reference, against the room in the smallest window. Empty if no window is known."""
    if not (sizes and sizes[0].model):
        return ""
    lines = [f"The tokens of each reference's results, against the room left in the window of {sizes[0].model}:"]
    lines += [f"{size.case.id}: about {size.tokens:,} of {size.room:,}" for size in sizes[:MOST_SHOWN]]
    if len(sizes) > MOST_SHOWN:
        lines.append(f"and {len(sizes) - MOST_SHOWN:,} smaller, which --json lists")
    return "\n  ".join(map(line, lines))


def annotation(defect: Defect, file: str | None) -> str:
    """A workflow command. `file` is the path of the finding's file from the root of the repository."""
    rule = defect.rule
    place = {"file": file, "line": str(defect.place.line)} if file and defect.place else {}
    properties = ",".join(
        f"{key}={_data(value).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in (place | {"title": defect.code}).items()
    )
    kind = "notice" if rule.level == "info" else rule.level
    return f"::{kind} {properties}::{_data(f'{_told(defect)} {rule.reason} {rule.remedy}')}"


def _told(defect: Defect) -> str:
    return f"{defect.subject}: {defect.fact}"


def _data(text: str) -> str:
    return log_safe(line(text)).replace("%", "%25")
