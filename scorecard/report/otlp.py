"""The current trials as OTLP JSON, under OpenTelemetry's conventions for generative AI."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from itertools import count
from typing import Any

from more_itertools import always_iterable, map_reduce

from scorecard.jsontext import dig, dump, map_strings, parse, whole_characters
from scorecard.plan.cases import Case
from scorecard.plan.request import cap_of, request
from scorecard.records import Call, Message, Result, Trial, Turn
from scorecard.records.transcript import NOT_RUN, OverrideCall
from scorecard.score.card import Scorecard, rows_of
from scorecard.score.row import Graded
from scorecard.secrets import Secrets

Json = dict[str, Any]

_INTERNAL, _CLIENT = 1, 3  # kinds of span
_ERROR = 2  # a span's status
_NANOSECONDS = 10**9
_SAMPLING = ("temperature", "top_p", "top_k", "frequency_penalty", "presence_penalty")


def render_otlp(card: Scorecard) -> bytes:
    """One line, which is both the body of an export request and a file of JSON lines. It depends on no clock."""
    rows = [row for row in rows_of(card.cells.values()) if row.status != "stale"]
    found: list[tuple[Case, Trial, Graded | None]] = [(row.case, g.trial, g) for row in rows for g in row.graded]
    found += [(row.case, trial, None) for row in rows for trial in row.failed]
    # Tasks that send the same request share a trial, whose tokens must not be counted twice.
    shared = map_reduce((entry for entry in found if not entry[1].skipped), lambda entry: _name_of(entry[1]))
    spans = [span for entries in shared.values() for span in _Trace(*entries[0][:2]).spans(entries)]
    resource, scope = {"attributes": _attributes({"service.name": "scorecard"})}, {"name": "scorecard"}
    export = {"resourceSpans": [{"resource": resource, "scopeSpans": [{"scope": scope, "spans": spans}]}]}
    return f"{whole_characters(dump(export))}\n".encode()


def _name_of(trial: Trial) -> str:
    return json.dumps([trial.model, trial.fingerprint, trial.repeat, trial.at])


class _Trace:
    """A trial. Only its end and the length of each reply are stored, so the replies are laid end to end."""

    def __init__(self, case: Case, trial: Trial) -> None:
        self._case, self._trial, self._numbers = case, trial, count(1)
        self._now = _nanoseconds(trial.at) - sum(map(_length, trial.transcript.turns))
        self._model = {"gen_ai.provider.name": trial.engine.name, "gen_ai.request.model": case.model.id}

    def spans(self, entries: Sequence[tuple[Case, Trial, Graded | None]]) -> list[Json]:
        case, trial, start, children = self._case, self._trial, self._now, list(self._children())
        labels = {"model": case.model.tag, "column": case.registry.name, "task": case.id, "kind": case.cell.kind}
        attributes = {f"scorecard.{key}": value for key, value in (labels | {"repeat": trial.repeat}).items()}
        attributes |= {**self._model, "gen_ai.agent.name": case.id}
        error = (fault.code, fault.message) if (fault := trial.transcript.fault) else None
        root = self._span("invoke_agent", case.id, start, attributes, error, number=0)
        root["events"] = [
            {"timeUnixNano": str(self._now), "name": "gen_ai.evaluation.result", "attributes": _attributes(scores)}
            for own, _, graded in entries
            if graded
            for scores in _evaluations(own, graded)
        ]
        return [root, *children]

    def _children(self) -> Iterator[Json]:
        messages = list(map(_message, _without_keys(self._case.messages)))
        for prompt, part in self._trial.transcript.steps:
            messages += [] if prompt is None else [_message({"role": "user", "content": prompt})]
            for turn in part.turns:
                yield from self._made_by_overrides(turn.override_calls)
                yield self._chat(turn, messages)
                for call, result in zip(turn.calls, turn.results, strict=False):
                    yield self._tool(call, result)
                    yield from self._made_by_overrides(result.override_calls)
                results = turn.results or (NOT_RUN,) * len(turn.calls)
                messages += [_reply(turn, reasoning=self._case.model.replay_reasoning)]
                messages += [
                    _response(call.id, r.text, r.is_error) for call, r in zip(turn.calls, results, strict=True)
                ]

    def _chat(self, turn: Turn, messages: Sequence[Json]) -> Json:
        model, start = self._case.model, self._now
        self._now += _length(turn)
        sent = request(model, (), repeat=self._trial.repeat)
        tools = [{"type": "function", **tool["function"]} for tool in self._case.registry.offered]
        finish = "tool_call" if turn.finish == "tool_calls" else turn.finish
        attributes = {
            **self._model,
            **{
                f"gen_ai.request.{key}": float(sent[key]) for key in _SAMPLING if isinstance(sent.get(key), int | float)
            },
            "gen_ai.request.seed": sent.get("seed"),
            "gen_ai.request.max_tokens": cap_of(model),
            "gen_ai.response.finish_reasons": [turn.finish],
            "gen_ai.usage.input_tokens": turn.usage.prompt,
            "gen_ai.usage.cache_read.input_tokens": turn.usage.cached,
            "gen_ai.usage.output_tokens": turn.usage.completion,
            "gen_ai.tool.definitions": dump(tools),
            "gen_ai.input.messages": dump(messages),
            "gen_ai.output.messages": dump([_reply(turn, reasoning=True) | {"finish_reason": finish}]),
        }
        return self._span("chat", model.id, start, attributes) | {"kind": _CLIENT}

    def _tool(self, call: Call, result: Result, override: str | None = None) -> Json:
        attributes = {
            "gen_ai.tool.name": call.name,
            "gen_ai.tool.type": "function",
            "gen_ai.tool.call.id": call.id or None,
            "gen_ai.tool.call.arguments": call.arguments,
            "gen_ai.tool.call.result": None if result.is_error else result.text,
            "scorecard.override": override,
        }
        error = ("refused" if result.refused else "tool_error", result.text) if result.is_error else None
        return self._span("execute_tool", call.name, self._now, attributes, error)

    def _made_by_overrides(self, calls: Sequence[OverrideCall]) -> Iterator[Json]:
        for call in (call for call in calls if call.sent):
            result = Result(call.failure or call.gave, is_error=bool(call.failure))
            yield self._tool(Call("", call.name, dump(call.arguments)), result, call.key)

    def _span(
        self,
        operation: str,
        subject: str,
        start: int,
        attributes: Json,
        error: tuple[str, str] | None = None,
        number: int | None = None,
    ) -> Json:
        """A span that ends now. The one with the number 0 is the parent of the rest."""
        trace, number = self._id("trace", 32), next(self._numbers) if number is None else number
        common = {"gen_ai.operation.name": operation, "gen_ai.conversation.id": trace, "error.type": error and error[0]}
        return {
            "traceId": trace,
            "spanId": self._id(number, 16),
            **({"parentSpanId": self._id(0, 16)} if number else {}),
            "name": f"{operation} {subject}",
            "kind": _INTERNAL,
            "startTimeUnixNano": str(start),
            "endTimeUnixNano": str(self._now),
            "attributes": _attributes(common | attributes),
            **({"status": {"code": _ERROR, "message": error[1]}} if error else {}),
        }

    def _id(self, part: str | int, digits: int) -> str:
        return sha256(f"{_name_of(self._trial)} {part}".encode()).hexdigest()[:digits]


def _evaluations(case: Case, graded: Graded) -> Iterator[Json]:
    grade, opinion = graded.grade, graded.opinion
    label = "pass" if grade.passed else "undecided" if grade.undecided else "fail"
    why = "\n".join(f"{miss.code}: {miss.detail}" for miss in grade.misses)
    scores: list[tuple[str, float | None, str | None, str]] = [
        ("passed", None if grade.undecided else float(grade.passed), label, why)
    ]
    scores += [(name, score, None, opinion.reason) for name, score in opinion.scores.items()] if opinion else []
    for name, value, word, reason in scores:
        facts = {"name": name, "score.value": value, "score.label": word, "explanation": reason or None}
        yield {f"gen_ai.evaluation.{key}": fact for key, fact in facts.items()} | {"scorecard.task": case.id}


def _without_keys(messages: list[Message]) -> Iterator[Message]:
    """A variable may have put a key into the system prompt, which no journal holds."""
    for message in messages:
        secrets = Secrets()
        if message["role"] == "system":
            secrets.add_found_in(str(message["content"]))
        yield map_strings(message, secrets.hide)


def _message(message: Message) -> Json:
    parts = [_part(part) for part in always_iterable(message.get("content"), base_type=(str, dict))]
    if message["role"] == "tool":
        return _response(message.get("tool_call_id"), "\n".join(part.get("content", "") for part in parts))
    for call in message.get("tool_calls") or ():
        parts.append(_call(Call(call.get("id", ""), call["function"].get("name", ""), call["function"]["arguments"])))
    return {"role": message["role"], "parts": parts}


def _part(part: Any) -> Json:
    if isinstance(url := dig(part, "image_url", "url"), str):
        kind, is_inline, data = url.removeprefix("data:").partition(";base64,")
        source = {"type": "blob", "mime_type": kind, "content": data} if is_inline else {"type": "uri", "uri": url}
        return source | {"modality": "image"}
    if isinstance(part, dict) and part.get("type") != "text":
        return part
    return {"type": "text", "content": str(part.get("text", "") if isinstance(part, dict) else part)}


def _reply(turn: Turn, *, reasoning: bool) -> Json:
    texts = (("reasoning", turn.reasoning if reasoning else ""), ("text", turn.content))
    parts = [{"type": kind, "content": text} for kind, text in texts if text]
    return {"role": "assistant", "parts": [*parts, *map(_call, turn.calls)]}


def _call(call: Call) -> Json:
    """Arguments that are no JSON stay as the model wrote them."""
    arguments: Any = call.arguments
    with suppress(ValueError):
        arguments = parse(arguments)
    return {"type": "tool_call", "id": call.id, "name": call.name, "arguments": arguments}


def _response(id: str | None, text: str, is_error: bool = False) -> Json:
    part = {"type": "tool_call_response", "id": id, "response": text}
    return {"role": "tool", "parts": [part | {"is_error": True} if is_error else part]}


def _attributes(values: Json) -> list[Json]:
    return [{"key": key, "value": _wrapped(value)} for key, value in values.items() if value is not None]


def _wrapped(value: Any) -> Json:
    """OTLP names the type of each value, and writes integers as text."""
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(_wrapped, value))}}
    if isinstance(value, float):
        return {"doubleValue": value}
    return {"intValue" if isinstance(value, int) else "stringValue": str(value)}


def _length(turn: Turn) -> int:
    return round(turn.seconds * _NANOSECONDS)


def _nanoseconds(stamp: str) -> int:
    return round(datetime.fromisoformat(stamp).timestamp() * 10**6) * 1000
