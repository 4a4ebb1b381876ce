"""Overrides: how a user changes the tools that a model sees, without touching the server."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import ConfigDict, Field, TypeAdapter, field_validator, model_validator

from scorecard import limits
from scorecard.jsontext import dig, hash_of
from scorecard.records.fields import Entry, Name, Text, caseless

EVERY_TOOL, INSTRUCTIONS = "*", "$instructions"
ACTIONS = ("follow", "result", "error", "repeats")  # the keys that act on calls, and leave the listing as it is
_Merged = TypeVar("_Merged", bound=Entry)

Pick = Annotated[Text, Field(description="A JSONPath if it starts with '$', and else a regular expression.")]
_Choices = Annotated[list[Any], Field(min_length=1)]


class FurtherCall(Entry):
    """A call that an override makes, in the server's own terms."""

    tool: Name = Field(description="A tool of the same server. It may be hidden.")
    args: dict[str, Any] = Field({}, description="Arguments that are the same each time.")


class Follow(FurtherCall):
    """A call that is made after the tool succeeds. Its result is added to the tool's."""

    pick: dict[str, Pick] = Field({}, description="By argument: what takes its value from the first result.")
    count: int = Field(1, ge=1, le=limits.FOLLOWED_CALLS, description="How many of the picked values to follow.")


class Lookup(FurtherCall):
    """A call whose result holds the values that an argument may take."""

    pick: Pick = Field(description="What takes the values from its result.")


class ErrorOverride(Entry):
    """How a tool's errors are shown."""

    note: Text | None = Field(None, description="A sentence that is added to each.")


class ResultOverride(Entry):
    """How a tool's results are shown."""

    max_chars: int | None = Field(None, ge=1, description="A longer result is cut, and says how much is missing.")
    note: Text | None = Field(None, description="A sentence that is added to each.")


class ArgumentOverride(Entry):
    """How one argument of a tool is shown."""

    name: Name | None = Field(None, description="The name that the model sees.")
    description: Text | None = None
    enum: _Choices | Lookup | None = Field(None, description="The values to choose from, or a call that gives them.")
    default: Any = Field(None, description="What the server gets if the model leaves the argument out.")
    hide: bool = Field(False, description="The model does not see it, and cannot set it.")
    value: Any = Field(None, description="For a hidden argument, what the server always gets.")

    @property
    def choices(self) -> list[Any]:
        """The values that are written out."""
        return self.enum if isinstance(self.enum, list) else []

    @field_validator("enum", mode="before")
    @classmethod
    def _as_one_form(cls, value: Any) -> Any:
        """The form is chosen first, so that a mistake is reported for that form alone."""
        if value is None or isinstance(value, Lookup):
            return value
        return Lookup.model_validate(value) if isinstance(value, dict) else TypeAdapter(_Choices).validate_python(value)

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
    follow: Follow | None = None
    result: ResultOverride | None = None
    error: ErrorOverride | None = None
    repeats: Literal["refuse", "allow"] | None = Field(None, description="Whether a call may run twice in a row.")
    schema_: Literal["simple", "full"] | None = Field(
        None, alias="schema", description="'simple' shows a schema that every engine and chat template can take."
    )

    _repeats = caseless("repeats")
    _schema = caseless("schema_")

    @property
    def is_simple(self) -> bool:
        return self.schema_ == "simple"

    @property
    def lookups(self) -> dict[str, Lookup]:
        """By the server's name for each argument that is shown: the call that gives its values."""
        shown = {name: change.enum for name, change in self.arguments.items() if not change.hide}
        return {name: enum for name, enum in shown.items() if isinstance(enum, Lookup)}

    @property
    def further_calls(self) -> dict[tuple[str, ...], FurtherCall]:
        """By the keys that lead to each."""
        calls: dict[tuple[str, ...], FurtherCall] = {("follow",): self.follow} if self.follow else {}
        return calls | {("arguments", name, "enum"): lookup for name, lookup in self.lookups.items()}

    @property
    def acts(self) -> bool:
        """Whether it does more than change how the tool is listed."""
        return bool(self.model_fields_set) and (any(map(self.action, ACTIONS)) or bool(self.lookups))

    @property
    def only_rewords(self) -> bool:
        return self.model_fields_set <= {"name", "description", "arguments", "position", "hide"} and not self.lookups

    def action(self, key: str) -> Any:
        """One of the `ACTIONS` as plain values, or None if it does nothing."""
        value = getattr(self, key)
        if isinstance(value, Entry):
            return value.model_dump(exclude_defaults=True) or None
        return value if value == "refuse" else None

    @property
    def changes_listing(self) -> bool:
        """Whether the tool is listed otherwise even before any call has given values."""
        only_asked = {name for name in self.lookups if self.arguments[name].model_fields_set == {"enum"}}
        unseen = {*ACTIONS, *(["arguments"] if only_asked and only_asked == self.arguments.keys() else [])}
        return not self.model_fields_set <= unseen

    @property
    def changes_results(self) -> bool:
        return bool(self.follow or self.result)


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
        """The entries that name a tool. One that is left blank counts only where it spares its tool from hiding."""
        named = ((name, entry) for name, entry in self.__pydantic_extra__.items() if name != EVERY_TOOL)
        return {name: entry or ToolOverride() for name, entry in named if entry or self.defaults.hide}

    @property
    def sent_values(self) -> dict[tuple[str, ...], Any]:
        """What goes to the server and is never shown, so that it may hold variables; by the keys that lead to it."""
        values: dict[tuple[str, ...], Any] = {}
        for name, entry in {EVERY_TOOL: self.defaults, **self.tools}.items():
            values |= {(name, "arguments", own, "value"): change.value for own, change in entry.arguments.items()}
            values |= {(name, *keys, "args"): call.args for keys, call in entry.further_calls.items()}
        return values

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
                changes[key] = _argument_over(default, changes.get(key, default))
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
    """Each key that `own` gives wins. A key that holds further keys is merged in the same way, unless it is a call."""
    given = _given(own)
    for key, value in given.items():
        if isinstance(value, ResultOverride | ErrorOverride) and (inner := getattr(default, key)):
            given[key] = _over(inner, value)
    return default.model_copy(update=given)


def _argument_over(default: ArgumentOverride, own: ArgumentOverride) -> ArgumentOverride:
    """Only `hide: false` shows what the defaults hide. Of their other keys, a hidden argument takes just `value`."""
    merged = _over(default, own)
    if merged.hide:
        return own.model_copy(update={"hide": True, "value": merged.value, "default": None})
    return merged if merged.value is None else merged.model_copy(update={"value": None})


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
    full_parameters: dict[str, Any] | None = None  # what a call is checked against, where `parameters` is simplified

    @property
    def hash(self) -> str:
        """A field that came later counts only where it is set, so that stored trials stay current."""
        return hash_of({key: value for key, value in asdict(self).items() if value or key != "full_parameters"})

    @property
    def own_names(self) -> dict[str, str]:
        """By the name shown for a renamed argument: the server's name for it."""
        return {shown: own for own, shown in self.renamed.items()}
