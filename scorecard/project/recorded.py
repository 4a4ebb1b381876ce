"""Turns a recorded exchange into a task. `import log` and `probe`'s /save share these rules."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from more_itertools import map_reduce, unique_everseen

from scorecard.jsontext import dump, map_strings, strings
from scorecard.plan.request import replay
from scorecard.project.tasks import SCENARIO_TURNS, derive_id
from scorecard.records import Call, Message, Result, Turn
from scorecard.records.task import UNREVIEWED
from scorecard.secrets import HIDDEN
from scorecard.text import mentions, spoken


@dataclass(frozen=True, slots=True)
class Exchange:
    """A user's request, and the replies up to the next request."""

    prompt: str
    turns: tuple[Turn, ...]

    def messages(self, *, reasoning: bool = False) -> list[Message]:
        """The exchange as history. Calls that got no result are left out, because engines refuse them."""
        answered = (turn if turn.results else replace(turn, calls=()) for turn in self.turns)
        replies = [m for turn in answered if turn.calls or turn.content for m in replay(turn, reasoning=reasoning)]
        return [{"role": "user", "content": self.prompt}, *replies] if replies else []

    @property
    def calls(self) -> list[Call]:
        return [call for turn in self.turns for call in turn.calls]

    @property
    def texts(self) -> list[str]:
        replies = (text for turn in self.turns for text in (turn.content, *(result.text for result in turn.results)))
        return [self.prompt, *replies, *(call.arguments for call in self.calls)]

    def keeping(self, keep: Callable[[Call], object]) -> "Exchange":
        """A copy with only these calls and their results. A reply that loses all its calls goes with those calls."""
        turns = []
        for turn in self.turns:
            kept = [position for position, call in enumerate(turn.calls) if keep(call)]
            if kept or not turn.calls:
                results = tuple(turn.results[position] for position in kept if turn.results)
                turns.append(Turn(turn.content, tuple(turn.calls[position] for position in kept), results=results))
        return Exchange(self.prompt, tuple(turns))

    def rewritten(self, change: Callable[[str], str]) -> "Exchange":
        """A copy with `change` applied to each text: the prompt, replies, arguments and results."""

        def rewrite(turn: Turn) -> Turn:
            calls = tuple(replace(call, arguments=change(call.arguments)) for call in turn.calls)
            return Turn(change(turn.answer), calls, results=tuple(map(rewrite_result, turn.results)))

        def rewrite_result(result: Result) -> Result:
            further = tuple(
                replace(call, arguments=map_strings(call.arguments, change), text=change(call.text))
                for call in result.override_calls
            )
            own_text = result.own_text and change(result.own_text)
            return replace(result, text=change(result.text), own_text=own_text, override_calls=further)

        return Exchange(change(self.prompt), tuple(map(rewrite, self.turns)))


class _RecordedCall(NamedTuple):
    tool: str
    arguments: dict[str, Any]
    supplied: dict[str, Any]  # the expectation for the arguments that the model did not have to make up
    result: Result | None


def task_from(exchange: Exchange, history: Sequence[Message], column: dict[str, Any]) -> dict[str, Any]:
    """The entry of a task file. `column` holds the keys that say where it runs. Every call must be well formed."""
    made = list(_calls(exchange, history))
    worked = [call for call in made if not (call.result and call.result.is_error)]
    # A call that failed is the model's own detour, unless no call worked.
    wanted = list(unique_everseen(worked or made[:1], key=lambda call: dump([call.tool, call.supplied])))
    task = {"id": derive_id(exchange.prompt, history), "tags": [UNREVIEWED], **column}
    task |= {"history": list(history)} if history else {}
    task["prompt"] = exchange.prompt
    if len(wanted) > 1:
        task["expect_calls"] = [{"tool": c.tool} | ({"args": c.supplied} if c.supplied else {}) for c in wanted]
    else:
        task["expect_tool"] = wanted[0].tool if wanted else None
        task |= {"expect_args": wanted[0].supplied} if wanted and wanted[0].supplied else {}
    # Without the `follow`, a model has to make its calls itself, so they are allowed and have mocks of their own.
    made += [further for call in made if call.result for further in _followed(call.result)]
    if len(made) > len(wanted):
        task["allow_tools"] = list(dict.fromkeys(c.tool for c in made if not any(c is other for other in wanted)))
    if answered := [call for call in made if call.result]:
        task |= {"max_turns": len(exchange.turns) + 1} if len(exchange.turns) >= SCENARIO_TURNS else {}
        task["mocks"] = dict(map_reduce(answered, lambda call: call.tool, reducefunc=_mock))
    return task


def _calls(exchange: Exchange, history: Sequence[Message]) -> Iterator[_RecordedCall]:
    """The calls that a task can replay: those with results or, if the first reply got none, that reply's calls."""
    said = [exchange.prompt, *(m["content"] for m in history if m["role"] == "user")]
    returned = [m["content"] for m in history if m["role"] == "tool"]
    for position, turn in enumerate(turn for turn in exchange.turns if turn.calls):
        if position and not turn.results:
            return
        for call, result in zip(turn.calls, turn.results or [None] * len(turn.calls), strict=True):
            supplied = _supplied("", call.parsed(), "\n".join(said), "\n".join(returned))
            yield _RecordedCall(call.name, call.parsed(), supplied or {}, result and result.own)
        if not turn.results:
            return
        returned += [result.text for result in turn.results]


def _followed(result: Result) -> Iterator[_RecordedCall]:
    for call in result.override_calls:
        if call.key == "follow" and not call.failure:
            picked = {name: call.arguments[name] for name in call.picked}
            yield _RecordedCall(call.name, call.arguments, picked, Result(call.text))


def _supplied(name: str, value: Any, said: str, returned: str) -> Any:
    """The expectation for the part of a value that the user or a result supplied, or None if there is no such part."""
    if isinstance(value, dict):
        # A key such as $regex would be read as a matcher.
        parts = {key: _supplied(key, item, said, returned) for key, item in value.items() if not key.startswith("$")}
        return {key: part for key, part in parts.items() if part is not None} or None
    if isinstance(value, list):
        items = [_supplied(name, item, said, returned) for item in value]
        return None if not items or None in items else items if len(items) == 1 else {"$unordered": items}
    text = next(strings(value))
    if value is None or isinstance(value, bool) or HIDDEN in text or not re.search(r"\w", text):
        return None
    # A long result holds most small numbers by chance, so a short value counts only after the argument's own word.
    word = re.escape(spoken(name).rpartition(" ")[2].removesuffix("s"))
    by_chance = len(text) < 4 and not re.search(rf"(?i)({word}s?\W{{1,4}}|#){re.escape(text)}(?!\w)", returned)
    sources = said if by_chance else f"{said}\n{returned}"
    if not mentions(sources, text):
        return None
    return value if text in sources or not isinstance(value, str) else {"$loose": value}


def _mock(calls: list[_RecordedCall]) -> Any:
    """Each recorded call gets its result again, and any other call of the tool gets the last result that worked."""
    answers = {dump(call.arguments): (call, call.result) for call in calls if call.result}
    *others, (_, last) = sorted(answers.values(), key=lambda answer: not answer[1].is_error)
    cases = []
    for call, result in others:
        distinct = call.supplied and not result.is_error and [c.supplied for c in calls].count(call.supplied) == 1
        exact = {key: value for key, value in call.arguments.items() if '"$' not in dump([key, value])}
        cases.append({"when": call.supplied if distinct else exact | {"$closed": True}, **_outcome(result)})
    cases.sort(key=lambda case: -len(case["when"]))
    return {"$cases": [*cases, _outcome(last)]} if cases or last.is_error else last.text


def _outcome(result: Result) -> dict[str, Any]:
    return {"error" if result.is_error else "result": result.text}
