"""Reads the overrides, which stand in scorecard.yaml or in a file of their own."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from pydantic import RootModel

from scorecard.errors import Place, unknown
from scorecard.jsontext import dig
from scorecard.project.document import Document, read_yaml
from scorecard.project.validate import validate
from scorecard.records.overrides import Overrides, ServerOverrides

Located = tuple[Overrides, Callable[..., Place]]  # with a function that gives the line of any of their keys


class OverridesFile(RootModel[dict[str, ServerOverrides | None]]):
    """By server. An entry that is left blank changes nothing."""


def read_overrides(document: Document, servers: Collection[str], *at: str | int) -> Located:
    """The overrides at these keys of a document."""
    written = validate(OverridesFile, dig(document.value, *at) or {}, document, *at).root
    for server in written:
        if server not in servers:
            raise unknown("server", server, servers, document.place(*at, server))
    overrides = {server: entries or ServerOverrides() for server, entries in written.items()}
    return overrides, partial(document.place, *at)


def read_overrides_file(path: Path, servers: Collection[str], named_at: Place | None = None) -> Located:
    return read_wrapped_overrides(read_yaml(path, named_at), servers)


def read_wrapped_overrides(document: Document, servers: Collection[str], *at: int) -> Located:
    """It takes the mapping itself or, as when it was cut from scorecard.yaml, the key `overrides` with it."""
    value = dig(document.value, *at)
    wrapped = isinstance(value, dict) and list(value) == ["overrides"] and "overrides" not in servers
    return read_overrides(document, servers, *at, *(["overrides"] if wrapped else []))
