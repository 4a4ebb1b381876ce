"""Overrides: how a user changes the tools that a model sees, without touching the server."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from scorecard.records.fields import Entry, Name, Text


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


Overrides = Mapping[str, Mapping[str, ToolOverride]]  # by server, and then by the server's own name for the tool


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
