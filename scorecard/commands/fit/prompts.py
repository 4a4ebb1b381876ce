"""What a writer is told when it is asked for another text. It sees only the rows that it is handed."""

from collections.abc import Mapping, Sequence

from scorecard.commands.fit.rules.quoting import reteller
from scorecard.commands.fit.subject import Text
from scorecard.jsontext import dump
from scorecard.records import Question
from scorecard.score.row import Row
from scorecard.text import shorten

MOST_FAILURES = 5
MOST_NEIGHBOURS = 12
_ANGLES = ("Be brief.", "Include one example.", "Say what to avoid.")
_TOOL = """\
An assistant misuses a tool because its description is poor. Write a better description: what the tool does, when to \
use it, and how to write its arguments. State the general rule behind the failures; do not list them. Reply in JSON."""
_SKILL = """\
An assistant fails at its work because its procedure is poor. Write a better procedure, as numbered steps. State the \
general rule behind the failures; do not list them or give away their answers. Reply in JSON."""
_TRIGGER = """\
An assistant loads a skill for the wrong requests, or fails to load it, because its description is poor. Write a \
better description, in a few sentences: what the skill does, when to use it, and when not to. State the general rule \
behind the failures; do not list them. Reply in JSON."""


def ask_for_text(varied: Text, rows: Sequence[Row], round: int, attempt: int) -> Question:
    """`rows` are the choosing cases under the text. Each round shows other failures, if there are enough."""
    failing = list({row.case.id: row for row in rows if row.passes < row.decided}.values())
    start = round * MOST_FAILURES % max(len(failing), 1)
    shown = (failing[start:] + failing[:start])[:MOST_FAILURES]
    key = "description" if varied.part == "description" else "procedure"
    catalog = rows[0].case.task.setup.catalog
    if catalog and varied.describes_skill:
        others = {name: skill.description for name, skill in catalog.listed.items() if name != varied.name}
        system, lines = _TRIGGER, _neighbours("Other skills:", others, shown)
        lines.append(f"The skill: {varied.name}\nIts instructions: {shorten(catalog.skills[varied.name].body, 1200)}")
    else:
        offered = rows[0].case.registry.by_shown_name.values()
        tools = [tool.shown for tool in offered if not varied.tool or tool.key != varied.tool.key]
        system, title = (_TOOL, "Other tools:") if varied.tool else (_SKILL, "Tools:")
        lines = _neighbours(title, {tool.name: tool.description or "" for tool in tools}, shown)
        if own := varied.tool and varied.tool.shown:
            lines.append(f"The tool: {own.name}\nIts arguments: {dump(own.parameters)}")
    lines += [f"The poor {key}: {varied.text}", "Failures:", *map(_failure, shown)]
    lines.append(f"Write the new {key}. {_ANGLES[attempt % len(_ANGLES)]}")
    return Question.of(system, "\n".join(lines), **{key: {"type": "string"}})


def _neighbours(title: str, descriptions: Mapping[str, str], failing: Sequence[Row]) -> list[str]:
    """The tools or skills that the failing trials used are listed first."""
    calls = [call for row in failing for trial in row.trials for call in trial.transcript.calls]
    unused = {name: not any(name == c.name or dump(name) in c.arguments for c in calls) for name in descriptions}
    names = sorted(descriptions, key=unused.__getitem__)[:MOST_NEIGHBOURS]
    return [title, *(f"- {name}: {shorten(descriptions[name], 160)}" for name in names)] if names else []


def _failure(row: Row) -> str:
    transcript = next(graded.trial.transcript for graded in row.graded if graded.grade.misses)
    told = reteller(row.case.task)
    did = [told(f"{call.name}({call.arguments})", 200) for call in transcript.calls[:6]]
    did += [f"said {dump(told(transcript.answer, 200))}"] if transcript.answer else []
    wanted = told("; ".join(row.case.task.expectations), 400)
    return f"- User: {told(row.case.task.prompt, 400)}\n  Right: {wanted}\n  Wrong: {', '.join(did) or 'nothing'}"
