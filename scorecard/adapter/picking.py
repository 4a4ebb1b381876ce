"""`pick`: takes values from the text of a result. It needs nothing but that text, so it works on stored results too."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import regex
from jsonpath import JSONPathEnvironment, JSONPathError
from jsonpath.function_extensions import Match, Search
from more_itertools import unique_everseen

from scorecard import limits
from scorecard.jsontext import check, dump, map_strings

_DOCUMENT_START = regex.compile(r"^[ \t\ufeff]*(?=[\[{])", regex.MULTILINE)
_deadline = ContextVar[float]("deadline")


class PickError(ValueError):
    """A pattern cannot be read, or cannot be applied within the limits."""


def pick(pattern: str, text: str) -> list[Any]:
    """Every value that the pattern finds, in order."""
    return list(filter(_is_value, _matches(pattern, text)))


def pick_rows(patterns: Mapping[str, str], text: str) -> list[dict[str, Any]]:
    """The first match of each pattern, then the second of each, and so on. Raises PickError if no row is whole."""
    columns = {name: _matches(pattern, text) for name, pattern in patterns.items()}
    if empty := [name for name, matches in columns.items() if not any(map(_is_value, matches))]:
        raise PickError(f"its 'pick' found nothing for '{empty[0]}'")
    if len({len(matches) for matches in columns.values()}) > 1:
        counts = " and ".join(f"{len(matches):,} for '{name}'" for name, matches in columns.items())
        raise PickError(f"its 'pick' found {counts}, so it cannot tell which belong together")
    rows = [row for row in zip(*columns.values(), strict=True) if all(map(_is_value, row))]
    if not rows:
        raise PickError("its 'pick' found no item with a value for every argument")
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _is_value(match: Any) -> bool:
    return match not in (None, "", [], {})


def _matches(pattern: str, text: str) -> list[Any]:
    find = compile_pick(pattern)
    _deadline.set(time.monotonic() + limits.PICK_SECONDS)
    try:
        return find(text)
    except TimeoutError:
        raise PickError(f"its 'pick' took longer than {limits.PICK_SECONDS} s") from None
    except JSONPathError as error:
        raise PickError(f"its 'pick' failed: {error.message}") from None


def distinct(values: list[Any]) -> list[Any]:
    return list(unique_everseen(values, key=dump))


@lru_cache(maxsize=256)
def compile_pick(pattern: str) -> Callable[[str], list[Any]]:
    """Raises PickError for a pattern that cannot be read."""
    is_path = pattern.startswith("$")
    try:
        return _by_path(pattern.rstrip()) if is_path else _by_line(pattern.rstrip("\r\n"))
    except (JSONPathError, regex.error, RecursionError) as error:
        reason = error.message if isinstance(error, JSONPathError) else error
        raise PickError(f"this is no {'JSONPath' if is_path else 'regular expression'} ({reason})") from None


def _by_line(pattern: str) -> Callable[[str], list[Any]]:
    compiled = regex.compile(pattern)

    def find(text: str) -> list[Any]:
        by_line = (enumerate(compiled.finditer(line, timeout=_seconds_left())) for line in text.splitlines())
        # A pattern such as `.*` also matches the nothing that follows its real match.
        return [match[min(compiled.groups, 1)] for matches in by_line for n, match in matches if match[0] or not n]

    return find


def _by_path(pattern: str) -> Callable[[str], list[Any]]:
    path = _Paths(strict=True).compile(pattern)

    def find(text: str) -> list[Any]:
        timed = [_timed(document) for document in _documents(text)]
        found = [value for document in timed for value in path.findall(document)]
        # Some SDKs send each item of a list as a block of its own, so the documents are tried as a list too.
        found = found or path.findall(_TimedList(document for document in timed if isinstance(document, dict)))
        return list(map_strings(found, str))  # The copy has plain containers again.

    return find


def documents(text: str) -> list[Any]:
    """What a JSONPath is applied to, as far as that can be read in the time that a pattern has."""
    _deadline.set(time.monotonic() + limits.PICK_SECONDS)
    with suppress(TimeoutError):
        return list(_documents(text))
    return []


def _documents(text: str) -> Iterator[Any]:
    """Each JSON object or list that starts a line. A result may hold several, or prose around one."""
    decoder, position = json.JSONDecoder(), 0
    while start := _DOCUMENT_START.search(text, position, timeout=_seconds_left()):
        position = start.end() + 1
        with suppress(ValueError, RecursionError):
            document, position = decoder.raw_decode(text, start.end())
            check(document)
            yield document


def _seconds_left() -> float:
    if (left := _deadline.get() - time.monotonic()) <= 0:
        raise TimeoutError
    return left


def _timed(value: Any) -> Any:
    """The library has no time limit, but every step of a query reads a container, and these look at the clock."""
    if isinstance(value, dict):
        return _TimedDict({key: _timed(item) for key, item in value.items()})
    return _TimedList(map(_timed, value)) if isinstance(value, list) else value


class _TimedDict(dict[str, Any]):
    def items(self) -> Any:
        _seconds_left()
        return super().items()

    def __getitem__(self, key: str) -> Any:
        _seconds_left()
        return super().__getitem__(key)


class _TimedList(list[Any]):
    def __iter__(self) -> Iterator[Any]:
        _seconds_left()
        return super().__iter__()

    def __getitem__(self, key: Any) -> Any:
        _seconds_left()
        return super().__getitem__(key)


class _TimedMatch(Match):
    def __call__(self, value: object, pattern: object) -> bool:
        compiled: Any = isinstance(pattern, str) and self.check_cache(pattern)
        return bool(compiled and isinstance(value, str) and compiled.fullmatch(value, timeout=_seconds_left()))


class _TimedSearch(Search):
    def __call__(self, value: object, pattern: object) -> bool:
        compiled: Any = isinstance(pattern, str) and self.check_cache(pattern)
        return bool(compiled and isinstance(value, str) and compiled.search(value, timeout=_seconds_left()))


class _Paths(JSONPathEnvironment):
    def setup_function_extensions(self) -> None:
        super().setup_function_extensions()
        self.function_extensions |= {"match": _TimedMatch(), "search": _TimedSearch()}
