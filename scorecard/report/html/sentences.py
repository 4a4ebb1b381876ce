"""The sentences that the Markdown reports have too, with each count as a link to its list."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from markupsafe import Markup, escape
from more_itertools import map_reduce

from scorecard.report.agentic import job_facts
from scorecard.report.escape import printable
from scorecard.report.figures import jobs_done
from scorecard.report.findings import OWNERS
from scorecard.report.habits import Told, habit_of, tell
from scorecard.report.html.lists import Lists, TaskList
from scorecard.report.triggers import TRIGGER_HEADER, trigger_row
from scorecard.score.blame import bracket
from scorecard.score.card import Scorecard
from scorecard.score.jobs_done import JobTotal, job_rows, task_rows
from scorecard.score.mistakes.findings import Finding, find
from scorecard.score.triggers import Triggers

Link = tuple[str, TaskList]  # the words that come just before a count, and its list


@dataclass(frozen=True)
class ShownFinding:
    told: Told
    page: TaskList  # of the model that it costs most
    cost: Markup
    advice: Markup

    @property
    def owner(self) -> str:
        return OWNERS[self.told.owner]


def spans(sentence: str) -> Markup:
    """Names in backticks become code."""
    pieces = map(escape, printable(sentence).split("`"))
    return Markup().join(Markup("<code>{}</code>").format(piece) if i % 2 else piece for i, piece in enumerate(pieces))


def linked(sentence: str, links: Iterable[Link]) -> Markup:
    """The links are in the order of the sentence. One whose count the sentence lacks is passed over."""
    html = Markup()
    for before, page in links:
        number = len(page.rows)
        pattern = rf"(?<={re.escape(before)})(?<![\d.])(?:{number:,}|{number})(?![.,]?\d)(?: (?:task|job|result)s?\b)?"
        if found := re.search(pattern, sentence):
            link = Markup('<a class="count" href="#{}">{}</a>').format(page.anchor, found[0]) if number else found[0]
            html, sentence = html + spans(sentence[: found.start()]) + link, sentence[found.end() :]
    return html + spans(sentence)


class Sentences:
    def __init__(self, card: Scorecard, lists: Lists) -> None:
        self._card, self._lists, self._bracket = card, lists, bracket(card)
        # The findings are those of AGENTIC.md and of SCORECARD.md, in the same order.
        self.of_jobs = [self._finding(finding) for finding in find(job_rows(card))]
        self.of_tasks = [self._finding(finding) for finding in find(task_rows(card))]

    def total(self, total: JobTotal) -> Markup:
        groups = {
            "that it did": total.done,
            "that have a result": total.scored,
            "that it did only in some repeats": total.sometimes,
            "that await a judge": total.undecided,
            "without a current result": total.unscored,
        }
        label, tag = total.model.label, total.model.tag
        shown = [(words, rows) for words, rows in groups.items() if rows or (total.scored and rows is total.done)]
        pages = (self._lists.add("jobs", (tag, w), f"{label}: the jobs {w}", rows, noun="job") for w, rows in shown)
        return linked(jobs_done(total), (("", page) for page in pages))

    def facts(self, total: JobTotal) -> list[Markup]:
        lines = []
        for text, rows in job_facts(total.scored):
            subject = text.partition(":")[0]
            page = self._lists.add("jobs", (total.model.tag, subject), f"{subject}: the jobs counted", rows, noun="job")
            lines.append(linked(text, [(" of ", page)]))
        return lines

    def triggers(self, found: Triggers) -> list[Markup]:
        """A line under TRIGGER_HEADER, without the skill."""
        _, model, *rates, takers = trigger_row(found)
        key, cells = (found.model.tag, found.skill), [spans(model)]
        for title, text, rows in zip(TRIGGER_HEADER[2:5], rates, found.requests, strict=True):
            page = self._lists.add("skill", (*key, title), f"`{found.skill}`: {title.lower()}", rows, noun="request")
            cells.append(linked(text, [(" of ", page)]))
        links = []
        for other, rows in found.missed.items():
            name = other or "no skill"
            title = f"Expected `{found.skill}`, got {name}"
            links.append((f"{name} ×", self._lists.add("skill", (*key, (other,)), title, rows, noun="trial")))
        return [*cells, linked(takers, links)]

    def _finding(self, finding: Finding) -> ShownFinding:
        told, noun, add = (
            tell(finding, self._card, self._bracket),
            "job" if finding.is_of_jobs else "task",
            self._lists.add,
        )
        pages: list[TaskList] = []
        for model, _ in finding.costs:
            # The finding's own address leads to the model that its sentences are about.
            key, own = (told.key, model.tag) if pages else told.key, finding.of(model)
            title = f"{model.label} {habit_of(own)}."
            pages.append(
                add("finding", key, title, own.rows, label=model.label, noun=noun, finding=told, related=pages)
            )
        first, *others = pages
        by_source = map_reduce(first.rows, lambda row: row.case.task.source)
        links: list[Link] = [("That costs ", first)]
        for source in (source for source in ("starter", "drafted") if source in by_source):
            title = f"{told.pattern} Its {source} {noun}s."
            links.append(("", add("finding", (told.key, (source,)), title, by_source[source], noun=noun, finding=told)))
        links += [(f"{page.label}: ", page) for page in others]
        return ShownFinding(told, first, linked(told.cost, links), linked(told.advice, self._effects(told)))

    def _effects(self, told: Told) -> Sequence[Link]:
        if not (replay := told.replay):
            return ()
        effects = (("mends", "it mends ", replay.mends), ("breaks", "and breaks ", replay.breaks))
        return [
            (before, self._lists.add(verb, told.key, f"What the override {verb}", rows, noun="result", finding=told))
            for verb, before, rows in effects
        ]
