"""Overrides: how a user changes the tools that a model sees, without touching the server."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Annotated, Any, Self, TypeVar

from pydantic import ConfigDict, Field, TypeAdapter, model_validator

from scorecard.jsontext import dig
from scorecard.records.fields import Entry, Name, Text

EVERY_TOOL, INSTRUCTIONS = "*", "$instructions"
_Merged = TypeVar("_Merged", bound=Entry)


class ArgumentOverride(Entry):
    """How one argument of a tool is shown."""

    name: Name | None = Field(None, description="The name that the model sees.")
    description: Text | None = None
    enum: Annotated[list[Any], Field(min_length=1)] | None = Field(None, description="The values to choose from.")
    default: Any = Field(None, description="What the server gets if the model leaves the argument out.")
    hide: bool = Field(False, description="The model does not see it, and cannot set it.")
    value: Any = Field(None, description="For a hidden argument, what the server always gets.")

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.value is not None and not self.hide:
            raise ValueError("'value' is for a hidden argument; add 'hide: true', or use 'default'")
        if self.hide and self.default is not None:
            raise ValueError("a hidden argument has no 'default'; use 'value'")
        return self


class ToolOverride(Entry):
    """How one tool is shown."""

    name: Name | None = Field(None, description="The name that the model sees.")
    description: Text | None = None
    arguments: dict[str, ArgumentOverride] = Field({}, description="By the server's own name for each.")
    position: int | None = Field(None, ge=1, description="Its place in the list that the model sees, counting from 1.")
    hide: bool = Field(False, description="The model does not see it, and cannot call it.")


class ServerOverrides(Entry):
    """By the server's own name for each tool. The entry "*" holds the defaults for every tool."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, ToolOverride | None]
    instructions: Text | None = Field(None, alias=INSTRUCTIONS, description="In place of the server's instructions.")

    @property
    def defaults(self) -> ToolOverride:
        return self.__pydantic_extra__.get(EVERY_TOOL) or ToolOverride()

    @property
    def tools(self) -> dict[str, ToolOverride]:
        """The entries that name a tool, except those that are left blank."""
        return {name: entry for name, entry in self.__pydantic_extra__.items() if entry and name != EVERY_TOOL}

    @property
    def written(self) -> dict[str, Any]:
        """As a user would write them."""
        entries = self.model_dump(by_alias=True, exclude_unset=True, exclude_none=True)
        blank: dict[str, Any] = {
            name: {} for name in self.__pydantic_extra__ if name not in entries and self.defaults.hide
        }
        return dict(sorted((entries | blank).items(), key=lambda entry: entry[0] != INSTRUCTIONS))

    def for_tool(self, name: str, arguments: Collection[str] = ()) -> ToolOverride:
        """The tool's entry over the defaults. Of the defaults for arguments, it takes those for `arguments`."""
        own = self.__pydantic_extra__.get(name) or ToolOverride()
        defaults = {key: value for key, value in _given(self.defaults).items() if key != "arguments"}
        if name in self.__pydantic_extra__:
            defaults.pop("hide", None)
        merged = _over(ToolOverride().model_copy(update=defaults), own)
        changes = dict(own.arguments)
        for key, default in self.defaults.arguments.items():
            if key in arguments:
                change = changes.get(key, default)
                changes[key] = change if change.hide or default.hide else _over(default, change)
        return merged.model_copy(update={"arguments": changes}) if changes else merged

    def keys_to(self, tool: str, *keys: str) -> tuple[str, ...]:
        """Where a key of a tool's override is written: in the tool's own entry, or among the defaults."""
        is_own = dig(self.written, tool, *keys[:2]) is not None or dig(self.written, EVERY_TOOL, *keys[:2]) is None
        return tool if is_own else EVERY_TOOL, *keys


Overrides = Mapping[str, ServerOverrides]  # by server


def as_overrides(written: Mapping[str, Mapping[str, Any]]) -> Overrides:
    """Raises ValidationError for what a user could not write."""
    return TypeAdapter(dict[str, ServerOverrides]).validate_python(written)


def _over(default: _Merged, own: _Merged) -> _Merged:
    """Each key that `own` gives wins. A key that holds further keys is merged in the same way."""
    given = _given(own)
    for key, value in given.items():
        if isinstance(value, Entry) and (inner := getattr(default, key)) and type(inner) is type(value):
            given[key] = _over(inner, value)
    return default.model_copy(update=given)


def _given(entry: Entry) -> dict[str, Any]:
    return {key: value for key, value in entry if key in entry.model_fields_set and value is not None}


@dataclass(frozen=True, slots=True)
class ToolFilter:
    """Which of a server's tools a client offers, by names or globs in its own config."""

    keys: tuple[str, ...]  # the client's words for it
    keep: tuple[str, ...]
    drop: tuple[str, ...]

    def passes(self, name: str) -> bool:
        return any(fnmatchcase(name, p) for p in self.keep) and not any(fnmatchcase(name, p) for p in self.drop)


@dataclass(frozen=True, slots=True)
class ShownTool:
    """A tool as the model sees it, where that differs from the server's own tool."""

    name: str
    description: str | None
    parameters: dict[str, Any]
    hidden: bool = False
    renamed: dict[str, str] = field(default_factory=dict)  # by the server's name for an argument: the name shown
    withheld: tuple[str, ...] = ()  # the hidden arguments
    supplied: dict[str, Any] = field(default_factory=dict)  # what the server gets where the model gives nothing

    @property
    def own_names(self) -> dict[str, str]:
        """By the name shown for a renamed argument: the server's name for it."""
        return {shown: own for own, shown in self.renamed.items()}
