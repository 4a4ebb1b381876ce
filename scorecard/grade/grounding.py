"""Decides whether a term came from a tool, or whether the tool only handed the model's own guess back."""

import json
import re
from collections.abc import Iterator
from typing import Any

from scorecard.jsontext import decoded, dump, strings
from scorecard.records import Call, Evidence, Result
from scorecard.text import comparable, mentions, spoken

# Many servers report a failure only in the text of a result, and leave its error flag unset.
_ERROR = re.compile(r'(?i)\s*(error\b|\{\s*"error"\s*:\s*["{])')
_NOTHING_FOUND = re.compile(
    r"\b(?:no|0|zero) (?:such|(?:\w+ ){0,3}(?:results?|match\w*|hits?|found|named|called|for|with))\b|^no \w|^unknown "
    r"|(?:not|n't|never) (?:be |been |an? )?(?:find|found|exist|match|known|valid|recogni)|\bis unknown|\bnothing\b"
    r"|\b(?:unable|failed) to\b|\b(?:keine?|nicht gefunden|aucune?|introuvable|sin resultados|no se encontr\w+)\b"
    r"|не найден|未找到|没有找到|見つかりません"
)
_RESTATED = re.compile(r"\b(?:(?:results?|matches|hits|search\w*|look\w+)(?: \w+)? (?:for|matching)|query:) [^:\n]*")
# In JSON, by the key: what repeats the request, what holds the findings, and what is only about the reply.
_REQUEST_KEY = re.compile(r"(?:\w+ )?(?:q|query|search|terms?|pattern|filters?|input|request|args|arguments|params)")
_FINDINGS_KEY = re.compile(r"results?|items|matches|hits|data|rows|records|entries|found|exists|count|total(?: \w+)?")
_REMARK_KEY = re.compile(r"message|detail|error|note|status|ok|success|page|limit|offset|(?:took|elapsed)(?: \w+)?")
_FILLER = "a an the you your i for of to is was it ok done echo said asked sent received got result results search"
_STORES = re.compile(
    r"(?!.*\b(?:get|list|search|find|read)\b).*\b(?:add|append|create|insert|put|remember|save|store|write)\b"
)


def readable(text: str) -> str:
    """A result with its JSON decoded too, because escapes hide words."""
    value = decoded(text)
    return text if value is text else "\n".join([text, json.dumps(value, ensure_ascii=False), *strings(value)])


def holds(text: str, term: str) -> bool:
    """Whether a result holds a term. JSON gives a price as a bare number, with its currency elsewhere or nowhere."""
    read = readable(text)
    return mentions(read, term, units=read is text)


def is_grounded(term: str, evidence: Evidence) -> bool:
    if any(message["role"] == "tool" and holds(str(message.get("content")), term) for message in evidence.history):
        return True
    from_user = any(mentions(prompt, term) for prompt in evidence.prompts)
    for call, result in (*evidence.earlier.sources, *evidence.transcript.sources):
        was_sent = holds(call.arguments, term)
        if result.refused or (was_sent and found_nothing(result)):
            continue
        is_guess = was_sent and not from_user
        if is_guess and _STORES.match(spoken(call.name)):
            return False  # From here on, any result may be reading back what the model stored.
        if holds(result.text, term) and (not is_guess or _confirms(result, call, term)):
            return True
    return False


def is_failure(result: Result) -> bool:
    return result.is_error or bool(_ERROR.match(result.text))


def found_nothing(result: Result) -> bool:
    value = decoded(result.text)
    if is_failure(result):
        return True
    if not isinstance(value, dict):
        first_line = value.strip().partition("\n")[0] if isinstance(value, str) else ""
        return _NOTHING_FOUND.search(comparable(first_line)) is not None
    findings = [item for key, item in value.items() if _FINDINGS_KEY.fullmatch(spoken(key))]
    remarks = [item for key, item in value.items() if _REMARK_KEY.fullmatch(spoken(key)) and isinstance(item, str)]
    return (bool(findings) and not any(findings)) or any(_NOTHING_FOUND.search(spoken(text)) for text in remarks)


def _confirms(result: Result, call: Call, term: str) -> bool:
    """Whether the result lists the guess among its findings, or says something about it that the model did not."""
    passages = list(_passages(decoded(result.text), is_listed=False))
    naming = [is_listed for text, is_listed in passages if mentions(text, term, units=False)]
    known = _words(f"{readable(call.arguments)} {term} {_FILLER}")
    return any(naming) or (bool(naming) and any(_words(text) - known for text, _ in passages))


def _passages(value: Any, *, is_listed: bool) -> Iterator[tuple[str, bool]]:
    """The parts of a result that do not restate the request, each with whether it is in an item of a list."""
    if isinstance(value, dict):
        for key, item in value.items():
            if not _REQUEST_KEY.fullmatch(spoken(key)) and not (_REMARK_KEY.fullmatch(key) and item in (True, "ok")):
                yield from _passages(item, is_listed=is_listed)
                yield from [(key, is_listed)] if isinstance(item, dict | list) and item else ()
    elif isinstance(value, list):
        for item in value:
            yield from _passages(item, is_listed=True)
    elif value is not None:
        lines = map(comparable, value.splitlines()) if isinstance(value, str) else [dump(value)]
        yield from ((_RESTATED.sub("", line), is_listed) for line in lines if not _NOTHING_FOUND.search(line))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", comparable(text)))
