"""A comparison as a pull request comment: the verdict and the rates, each edit with what it did, and a fold."""

from collections.abc import Iterable, Iterator, Sequence

from more_itertools import map_reduce, unique_everseen

from scorecard.compare.edits import Edit
from scorecard.compare.pairs import Pair
from scorecard.compare.verdicts import Comparison
from scorecard.jsontext import dump
from scorecard.report.comparison import HEADER, change_figures, details, headline, meaning, notices, overview
from scorecard.report.edits import diff_lines, reply_line
from scorecard.report.escape import bullets, fenced, folded, line, md, page, section, table
from scorecard.text import count, listed, shorten

EXAMPLES = 3
OPEN_ROWS = 20
OPEN_GATES = 5
OPEN_EDITS = 5
MOST_FLIPS = 40

Flip = tuple[str, Pair]  # with the key of its cell


def comparison_markdown(comparison: Comparison, ref: str) -> str:
    unchanged = [[key, *change_figures(cell)] for key, cell in comparison.cells.items() if cell.verdict == "unchanged"]
    rows = overview(comparison) or unchanged
    others = [f"{count(len(unchanged), 'other cell')} did not change."] if unchanged and rows is not unchanged else []
    gates = [f"**Gate failed:** {md(gate)}" for gate in comparison.failed_gates]
    edits = list(_edits(comparison))
    rest = [bullets(gates[OPEN_GATES:]), _table(rows[OPEN_ROWS:]), *edits[OPEN_EDITS:], *by_cell(comparison)]
    return page(
        f"## Scorecard: {md(headline(comparison))}",
        f"Against {md(ref)}. {meaning(comparison)}",
        _table(rows[:OPEN_ROWS]),
        bullets([*gates[:OPEN_GATES], *map(md, notices(comparison)), *others]),
        *edits[:OPEN_EDITS],
        folded("The rest", *rest),
    )


def by_cell(comparison: Comparison) -> list[str]:
    cells = details(comparison, MOST_FLIPS)
    return [section(f"### {md(title)}", bullets(map(md, sentences))) for title, sentences in cells]


def examples(flips: Iterable[Flip], sides: tuple[str, str] = ("before", "after")) -> str:
    """The first few different requests, each with the reply of both sides."""
    shown = ((key, pair, *pair.example) for key, pair in flips if pair.example)
    blocks = []
    for key, pair, old, new in list(unique_everseen(shown, key=lambda flip: flip[3].trial.prompt))[:EXAMPLES]:
        replies = [
            f"{side}: {reply_line(graded.trial.transcript)}  [{', '.join(graded.grade.codes) or 'passed'}]"
            for side, graded in zip(sides, (old, new), strict=True)
        ]
        title = f"**{md(shorten(new.trial.prompt, 200))}** ({md(pair.task)} in {md(key)})"
        blocks += [title, fenced("text", list(map(line, replies)))]
    return "\n\n".join(blocks)


def _edits(comparison: Comparison) -> Iterator[str]:
    """A flip stands under one edit only: that of a tool which it needs or calls, or else the first that it met."""
    causes: dict[Pair, Edit] = {}
    for edit, pairs in comparison.edits.items():
        for pair in pairs:
            if pair not in causes or _relevance(edit, pair) > _relevance(causes[pair], pair):
                causes[pair] = edit
    every = [(key, pair) for key, cell in comparison.cells.items() for pair in (*cell.worse, *cell.better)]
    # The flips that go the way of the verdict come first.
    every.sort(key=lambda flip: (flip[1].after > flip[1].before) != (comparison.verdict == "improved"))
    under = map_reduce(every, lambda flip: causes.get(flip[1]))
    for edit in sorted(comparison.edits, key=lambda edit: -len(under.get(edit, ()))):
        flips = sorted(under.get(edit, ()), key=lambda flip: -_relevance(edit, flip[1]))
        yield section(f"### Changed: {md(edit.title)}", fenced("diff", diff_lines(edit)), examples(flips))
    for changed, flips in map_reduce(under.get(None, ()), lambda flip: flip[1].changed).items():
        yield section(f"### Changed: {md(listed(changed)) or 'nothing; measured again'}", examples(flips))


def _relevance(edit: Edit, pair: Pair) -> int:
    """2 for an edit of a tool or skill that the task needs or calls, 0 for another tool, and 1 for any other text."""
    calls = [(graded.registry, call) for graded in pair.example or () for call in graded.trial.transcript.calls]
    if edit.skill:
        return 1 + (("skill", edit.skill) in pair.tools or any(dump(edit.skill) in c.arguments for _, c in calls))
    called = (tool.listed_name for registry, call in calls if (tool := registry.by_shown_name.get(call.name)))
    return 1 if edit.tool is None else 2 * (edit.tool in (*(name for _, name in pair.tools), *called))


def _table(rows: Sequence[Sequence[str]]) -> str:
    return table(HEADER, [[md(key), *figures] for key, *figures in rows]) if rows else ""
