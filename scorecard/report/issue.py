"""A short issue for a server's maintainer: a request that fails, the override that mends it, and the rates."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple

from more_itertools import map_reduce, unique_everseen

from scorecard.compare.pairs import Pair, pair_rows
from scorecard.errors import BadInput
from scorecard.jsontext import map_strings, strings
from scorecard.plan.cases import Case
from scorecard.plan.request import sampling
from scorecard.records import Transcript
from scorecard.records.overrides import EVERY_TOOL, INSTRUCTIONS, ServerOverrides
from scorecard.report.escape import code, fenced, line, md, page, printable, section, table
from scorecard.report.expected import expected_of
from scorecard.score.row import Graded, Row
from scorecard.score.sample import chosen_by_outcome
from scorecard.score.split import Split
from scorecard.score.tally import Tally
from scorecard.secrets import without_private
from scorecard.text import count, listed, shorten

MOST_WORDS = 400
MOST_MODELS = 3
_FOR_ALL = {EVERY_TOOL, INSTRUCTIONS}
_PINNED = re.compile(r"@?[\w./-]+(@|==)v?\d+(\.\d+){1,2}([a-z+-][\w.+-]*)?")  # a package with its version


class _Room(NamedTuple):
    """How much of the transcript and of the override is quoted."""

    characters: int  # of one text
    lines: int  # of the transcript
    entries: int  # tools of the override
    yaml_characters: int  # of one text of the override
    yaml_lines: int


# The first of these that keeps the issue under its limit is taken. The override is the last thing to be cut.
_ROOMS = (
    _Room(300, 12, 1000, 4000, 200),
    _Room(160, 8, 1000, 4000, 200),
    *(_Room(160, 8, entries, 4000, 200) for entries in (8, 6, 4, 3, 2, 1)),
    _Room(100, 6, 1, 4000, 200),
    _Room(100, 6, 1, 200, 20),
    _Room(40, 4, 1, 60, 6),
)


@dataclass(frozen=True)
class _Measured:
    """A task on the server as it is and, if the project has overrides for the server, behind them."""

    before: Row
    after: Row | None = None
    pair: Pair | None = None

    @property
    def case(self) -> Case:
        return self.before.case

    @property
    def rates(self) -> tuple[float, ...]:
        return (self.pair.before, self.pair.after) if self.pair else (self.before.pass_rate or 0.0,)

    @property
    def gain(self) -> float:
        return self.pair.gain if self.pair else 0.0

    @property
    def failure(self) -> Graded:
        return next(graded for graded in self.before.graded if graded.grade.misses)


def _results(server: str, tally: Tally) -> list[_Measured]:
    """Trials stay stored when an override is added, so those of the server as it is are found by leaving it out."""
    plan, others = tally.plan, {name: own for name, own in tally.plan.project.overrides.items() if name != server}
    before = _measured(server, Tally(plan.with_overrides(others), tally.index))
    if not plan.project.overrides_of(server).written:
        if not before:
            raise BadInput(f"nothing is measured on '{server}' as it is today. Run `scorecard sweep`.")
        return [_Measured(row) for row in before.values()]
    if not (after := _measured(server, tally)):
        raise BadInput(f"nothing is measured on '{server}' with today's overrides. Run `scorecard sweep`.")
    pairs = ((row, after[key], pair_rows(row, after[key])) for key, row in before.items() if key in after)
    if not (results := [_Measured(*parts) for parts in pairs if parts[-1]]):
        remedy = "Take them out, run `scorecard sweep`, and put them back."
        raise BadInput(f"nothing is measured on '{server}' without its overrides, to compare them with. {remedy}")
    return results


def _measured(server: str, tally: Tally) -> dict[object, Row]:
    card = tally.scorecard(case for case in tally.plan.cases if case.registry.name == server)
    biased = chosen_by_outcome(card.suites.values())
    rows = (row for row in card.suite_rows if row.status == "ok" and row.decided and row.case not in biased)
    return {(row.case.model.tag, row.case.task.key): row for row in rows}


def render_issue(server: str, tally: Tally, as_yaml: Callable[[Mapping[str, Any]], str]) -> str:
    """Raises BadInput if there is nothing to report, or if the overrides gain nothing."""
    by_model = map_reduce(_results(server, tally), lambda result: result.case.model.tag).values()
    # The model that gains most comes first or, with no override, the one that fails most.
    ranked = sorted(by_model, key=lambda own: (-sum(r.gain for r in own), sum(r.rates[0] - 1 for r in own)))
    own, overrides = ranked[0], tally.plan.project.overrides_of(server)
    if not any(result.before.misses for some in ranked for result in some):
        raise BadInput(f"no model fails on '{server}' as it is, so there is no issue to file.")
    if overrides.written and sum(result.gain for result in own) <= 0:
        raise BadInput(f"the overrides of '{server}' raise no model's rate. Improve them, or take them out.")
    texts = "\n".join(strings(overrides.written))
    example = min((result for result in own if result.before.misses), key=lambda result: _rank(result, texts))
    fixed = [_title(server, own), _set_up(server, example, tally)]
    for room in _ROOMS:
        quoted = _transcript(example, room), _override(overrides, example, room, as_yaml)
        issue = page(*fixed, *quoted, _rates(ranked, tally))
        if len(issue.split()) < MOST_WORDS:
            break
    return issue


def _rank(result: _Measured, override: str) -> tuple[float, bool, bool, bool, int]:
    """The best example is a short job that the override mends without quoting it, and that needs only its prompt."""
    case, transcript = result.case, result.failure.trial.transcript
    needs_more = len(case.messages) > 1 or bool(case.task.setup.images)
    length = len("".join(_said(case.task.prompt, transcript)))
    return -result.gain, case.task.prompt[:40] in override, needs_more, not case.counts_as_job, length


def _title(server: str, own: Sequence[_Measured]) -> str:
    model, rates = md(shorten(own[0].case.model.label, 40)), _sums(own)
    title = f"# {model} passes {rates[0]} of {count(len(own), 'request')} to {md(server)}"
    return f"{title}, and {rates[1]} with a change to its tools" if rates[1:] else title


def _set_up(server: str, example: _Measured, tally: Tally) -> str:
    settings, model, trial = tally.plan.project.settings.servers[server], example.case.model, example.failure.trial
    # A server's own figure is often just the version of its SDK, so a pinned package is named too.
    pinned = [word for word in settings.args if _PINNED.fullmatch(word)][:1]
    reported = [f"which reports itself as {md(version)}"] if (version := trial.server_versions.get(server)) else []
    known = ", ".join([*map(_literal, pinned), *reported]) or "whose version is not known"
    weights = (model.local.hub if model.local else None) or model.id
    temperature = sampling(model).get("temperature", "unset")
    return (
        f"- Server: {code(server)}, {known}\n"
        f"- Model: {_literal(weights)} on {md(shorten(trial.engine.label, 60))}, temperature {md(str(temperature))}\n"
        f"- Measured on {trial.date} with `scorecard`"
    )


def _literal(name: str) -> str:
    return f"`{name}`" if re.fullmatch(r"[\w./:@=+-]+", name) else md(shorten(name, 60))


def _transcript(example: _Measured, room: _Room) -> str:
    def short(text: str) -> str:
        return line(shorten(without_private(text[: room.characters * 8]), room.characters))

    case, failure = example.case, example.failure
    lines = [short(text) for text in _said(case.task.prompt, failure.trial.transcript)]
    if (left_out := len(lines) - room.lines) > 0:
        lines[room.lines // 2 : -(room.lines // 2)] = [f"({count(left_out, 'line')} left out)"]
    step = case.task.steps[(failure.grade.misses[0].step or 1) - 1]
    notes = ["Earlier messages, such as a system prompt, are left out."] if len(case.messages) > 1 else []
    notes.append(f"Expected: {md(short('; '.join(expected_of(step))))}.")
    notes.append(f"Found: {md(short(failure.grade.misses[0].detail).rstrip('.'))}.")
    if example.pair and example.pair.example and example.gain > 0:
        calls = example.pair.example[1].trial.transcript.calls
        made = ", ".join(f"{call.name}({call.arguments})" for call in calls)
        notes.append(f"With the change it passes, {f'calling {md(short(made))}' if calls else 'with no call'}.")
    return section("## A request that fails", fenced("text", lines), " ".join(notes))


def _said(prompt: str, transcript: Transcript) -> Iterator[str]:
    for later, part in transcript.steps:
        yield f"user: {prompt if later is None else later}"
        for turn in part.turns:
            if turn.answer or not turn.calls:
                yield f"model: {turn.answer or '(nothing)'}"
            for call, result in zip_longest(turn.calls, turn.results):
                yield f"model calls: {call.name}({call.arguments})"
                if result:
                    yield f"{'refused' if result.refused else 'result'}: {result.text}"


def _override(
    overrides: ServerOverrides, example: _Measured, room: _Room, as_yaml: Callable[[Mapping[str, Any]], str]
) -> str:
    if not (written := overrides.written):
        return ""
    case, called = example.case, [call.name for call in example.failure.trial.transcript.calls]
    involved = [tool.listed_name for tool in case.tools(*case.task.needed_tools, *called)]
    names = [name for name in unique_everseen([*involved, *written]) if name in written.keys() - _FOR_ALL]
    kept = {name: entry for name, entry in written.items() if name not in names[room.entries :]}

    def cut(text: str) -> str:
        text = without_private(text)
        return text if len(text) <= room.yaml_characters else shorten(text, room.yaml_characters)

    lines = as_yaml(map_strings(kept, cut)).splitlines()
    more = [f"# and {count(len(lines) - room.yaml_lines, 'more line')}"] if lines[room.yaml_lines :] else []
    if left_out := names[room.entries :]:
        more.append(f"# The rates also rest on entries for {line(shorten(listed(left_out, 3), 100))}.")
    needs_client = f" `{INSTRUCTIONS}` helps only where a client passes it on." if overrides.instructions else ""
    return section(
        "## The change",
        f"A proxy applied this override, by tool name. The server itself could do the same.{needs_client}",
        fenced("yaml", [*map(printable, lines[: room.yaml_lines]), *more]),
    )


def _rates(by_model: Sequence[Sequence[_Measured]], tally: Tally) -> str:
    lines, results = [], by_model[0]
    for own in by_model[:MOST_MODELS]:
        label = md(shorten(own[0].case.model.label, 40))
        for is_job, some in sorted(map_reduce(own, lambda result: result.case.counts_as_job).items(), reverse=True):
            lines.append([label, count(len(some), "job" if is_job else "task"), *_sums(some)])
    if not results[0].pair:
        return section("## Passed", table(["Model", "Of", "Passed"], lines), *_models_left_out(by_model))
    mended, broken = (sum(sign * result.gain > 0 for result in results) for sign in (1, -1))
    notes = [f"For the first model, {mended} got better and {broken} worse.", *_models_left_out(by_model)]
    held_out = Split.of(tally.plan.cases).held_out
    unseen = [result for result in results if result.case.task.key in held_out]
    # Only `fit` and `improve` mark their trials so, and they choose a candidate without the held-out tasks.
    if unseen and all(result.after and any(trial.experiment for trial in result.after.trials) for result in unseen):
        was, now = _sums(unseen)
        notes.append(f"Of the {len(unseen)} that were held out while the change was chosen, {was} passed before")
        notes.append(f"and {now} after.")
    else:
        notes.append("The change may have been written with these requests in view, so others may gain less.")
    return section("## Passed, before and after", table(["Model", "Of", "Before", "After"], lines), " ".join(notes))


def _models_left_out(by_model: Sequence[Sequence[_Measured]]) -> list[str]:
    return [f"Left out: {count(len(by_model) - MOST_MODELS, 'more model')}."] if by_model[MOST_MODELS:] else []


def _sums(results: Sequence[_Measured]) -> list[str]:
    """How many tasks passed on each side. A task with repeats counts by the share of them that passed."""
    return [f"{round(sum(side), 1):g}" for side in zip(*(result.rates for result in results), strict=True)]
