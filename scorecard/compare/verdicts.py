"""Whether the differences between two sides prove anything. Every command that gives a verdict asks `decide`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import fsum
from typing import NamedTuple

from more_itertools import flatten, map_reduce

from scorecard.compare.edits import Edit
from scorecard.compare.pairs import Change, Pair, Verdict
from scorecard.score.sample import Sample
from scorecard.score.statistics import ALPHA, fall_test, fewest_flips, reaches, sign_test, spread_test, threshold

EVERY_MODEL = "all models"
# Models add to each other's evidence only where they agree on as many requests as this, and disagree on none.
FEWEST_REQUESTS = 4


@dataclass(frozen=True)
class Comparison:
    verdict: Verdict
    cells: Mapping[str, Change]
    level: float  # the p-value that a test had to reach
    detectable: int  # the fewest tasks that would have to flip one way in a cell
    tools: Mapping[str, Change]  # each tool whose tasks flipped
    losing_tools: Mapping[str, Change]  # by tag: the tasks of the tools that lost some and won none
    failed_gates: Sequence[str] = ()
    edits: Mapping[Edit, Sequence[Pair]] = field(default_factory=dict)  # each with the flips that met it
    added: Sequence[str] = ()
    removed: Sequence[str] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)  # by a cell's key: its former key
    servers_down: Mapping[str, str] = field(default_factory=dict)  # by server: why it did not start


class _Test(NamedTuple):
    name: str
    p_value: float
    least: float  # the least p-value that its data could have given
    is_fall: bool


def decide(
    cells: Mapping[str, Change], *, alpha: float = ALPHA, sides: int = 1, by_tool: bool = False, complete: bool = True
) -> Comparison:
    """Tests each cell and, with `by_tool`, the tools. All the tests share `alpha`.

    With two `sides`, a gain and a fall share it too. It is not `complete` if something is missing beside the cells.
    """
    pairs = [pair for cell in cells.values() for pair in cell.pairs] if by_tool else []
    tested = [
        {key: (cell, list(_tests(cell))) for key, cell in cells.items()},
        {key: (tool, list(_tests(tool))) for key, tool in _by_tool(pairs)},
        dict(_losing_tools(pairs)),
    ]
    # Tests that the same replies give the same result are one test.
    distinct = {(_flipped(change), test) for some in tested for change, tests in some.values() for test in tests}
    level = threshold([test.least * sides for _, test in distinct], alpha)
    cells, tools, losing = ({key: _judge(*some[key], level, sides) for key in some} for some in tested)

    verdicts = {change.verdict for some in (cells, tools, losing) for change in some.values()}
    complete = complete and all(cell.status == "ok" for cell in cells.values())
    has_risen = not reaches(0, fsum(cell.gain * len(cell.pairs) for cell in cells.values()))
    verdict: Verdict = "unchanged" if complete and verdicts <= {"unchanged"} else "inconclusive"
    if "regressed" in verdicts:
        verdict = "regressed"
    elif "improved" in verdicts and complete and has_risen:
        verdict = "improved"
    return Comparison(verdict, cells, level, fewest_flips(level / sides), tools, losing)


def count_flips(pairs: Sequence[Pair]) -> tuple[int, int]:
    """How many pieces of evidence got worse, and how many better.

    A request counts once for each unrelated model, provided that the models agree on enough requests. Otherwise it
    counts once in all, because what one edit does to one request by chance, it may do on every model.
    """
    signs = [_signs(request) for request in _requests(pairs)]
    each = _count(flatten(signs))
    agreed = _count(sum(request) for request in signs if abs(sum(request)) > 1)
    towards, against = agreed if each[0] > each[1] else agreed[::-1]
    return each if sign_test(towards, against) <= 0.5**FEWEST_REQUESTS else _count(map(sum, signs))


def _tests(change: Change) -> Iterator[_Test]:
    worse, better = count_flips(change.pairs)
    yield _Test("paired", sign_test(max(worse, better), min(worse, better)), 0.5 ** (worse + better), worse > better)
    # Only a fall is tested unpaired, because replacing hard tasks with easy ones is no gain.
    if all(change.unpaired) and len(set(flatten(change.unpaired))) > 1:
        yield _Test("unpaired", *fall_test(worse, better, *change.unpaired), is_fall=True)


def _losing_tools(pairs: Sequence[Pair]) -> Iterator[tuple[str, tuple[Change, list[_Test]]]]:
    """A fall may be spread too thinly for any one tool to prove it, while other tools' gains hide it in the cells."""
    for tag, own in _by_model(pairs).items():
        by_tools = map_reduce(_requests(own), lambda request: frozenset(flatten(pair.tools for pair in request)))
        counts = {tools: _count(sum(_signs(request)) for request in by_tools[tools]) for tools in by_tools}
        losing = [by_tools[tools] for tools, (worse, better) in counts.items() if worse and not better]
        if len(losing) > 1:  # A single such tool has a test of its own.
            test = _Test("paired", spread_test(counts.values()), 0.5 ** sum(flatten(counts.values())), is_fall=True)
            yield tag, (Change(list(flatten(flatten(losing)))), [test])


def _judge(change: Change, tests: list[_Test], level: float, sides: int) -> Change:
    falls = [test for test in tests if test.is_fall and test.p_value * sides <= level]
    test = min(falls or tests, key=lambda test: test.p_value)
    is_doubtful = change.worse or change.better or change.not_comparable or change.status != "ok"
    verdict: Verdict = "inconclusive" if is_doubtful else "unchanged"
    if change.broken or falls:
        verdict = "regressed"
    elif test.p_value * sides <= level and change.status == "ok" and not reaches(0, change.gain):
        verdict = "improved"
    return replace(change, verdict=verdict, p_value=min(1.0, test.p_value * sides), test=test.name)


def _by_tool(pairs: Sequence[Pair]) -> Iterator[tuple[str, Change]]:
    """A tool's tasks in every column: on all the models where some flipped, and on each of those alone."""
    named = ((f"{tool} ({server})", pair) for pair in pairs for server, tool in pair.tools)
    toolless = (("(no tool)", pair) for pair in pairs if not pair.tools)
    for name, own in map_reduce([*named, *toolless], lambda entry: entry[0], lambda entry: entry[1]).items():
        groups = _by_model(own)
        for tag, some in groups.items():
            yield name if tag == EVERY_MODEL or len(groups) == 1 else f"{name} on {tag}", Change(some)


def _by_model(pairs: Sequence[Pair]) -> dict[str, Sequence[Pair]]:
    """The pairs of each model that has a flip and, if there are several such models, all the pairs."""
    by_tag = map_reduce(pairs, lambda pair: pair.tag)
    flipped: dict[str, Sequence[Pair]] = {tag: own for tag, own in by_tag.items() if any(pair.gain for pair in own)}
    return flipped | {EVERY_MODEL: pairs} if len(flipped) > 1 else flipped


def _requests(pairs: Sequence[Pair]) -> Sequence[Sequence[Pair]]:
    return Sample.of(pairs, lambda pair: pair.ties).units if any(pair.gain for pair in pairs) else []


def _signs(request: Sequence[Pair]) -> list[int]:
    """For each unrelated model, -1 if the request got worse, 1 if it got better, and otherwise 0."""
    gains = Sample.of(request, lambda pair: pair.weights).means(lambda pair: pair.gain)
    return [reaches(gain, 0) - reaches(0, gain) for gain in gains]


def _count(signs: Iterable[int]) -> tuple[int, int]:
    flips = [sign for sign in signs if sign]
    return sum(sign < 0 for sign in flips), sum(sign > 0 for sign in flips)


def _flipped(change: Change) -> frozenset[object]:
    return frozenset((pair.weights[0], pair.ties[0], pair.gain > 0) for pair in change.pairs if pair.gain)
