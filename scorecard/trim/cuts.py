"""What can be given up of one tool, and the tokens that this saves."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from scorecard.adapter.listing import apply_overrides
from scorecard.jsontext import dig, dump
from scorecard.records import Registry, Tool
from scorecard.records.engine_schemas import rejected_keywords
from scorecard.records.overrides import EVERY_TOOL, ArgumentOverride, ServerOverrides

Kind = Literal["simple_schema", "short_texts", "hidden_tool", "hidden_argument", "bare_arguments"]

# Each kind of cut and whether it is for the tools that tasks use, the smallest loss first. Words go before abilities.
STAGES: tuple[tuple[Kind, bool], ...] = (
    ("simple_schema", False),
    ("simple_schema", True),
    ("short_texts", False),
    ("hidden_tool", False),
    ("short_texts", True),
    ("hidden_argument", True),
    ("bare_arguments", True),
)
FEWEST_WORDS = 3  # A shorter opening, such as "Optional.", says too little to stand alone.
# A line that goes on in lower case was only wrapped.
_END_OF_SENTENCE = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\s\d)[.!?](?=\s)|。|(?<=\S)(?=[ \t\r]*+\n\s*+[^a-z])"
)


@dataclass(frozen=True, eq=False)
class Cut:
    kind: Kind
    tool: Tool
    keys: dict[str, Any] = field(repr=False)  # what it adds to the tool's override
    argument: str | None = None


class ToolCuts:
    """`used` holds the arguments that tasks use, and is None if no task uses the tool."""

    def __init__(self, tool: Tool, overrides: ServerOverrides, used: Collection[str] | None, refused: bool) -> None:
        self.tool, self.is_used = tool, used is not None
        self._used = used or ()
        self._today = tool.override
        written = overrides.written
        self._written = {key: written.get(key, {}) for key in (EVERY_TOOL, tool.listed_name)}
        self._tokens: dict[frozenset[Cut], int] = {}
        simple = [] if self._today.schema_ else [Cut("simple_schema", tool, {"schema": "simple"})]
        # One schema that an engine refuses fails every request, so it is mended however much room there is.
        self.required = simple if refused or rejected_keywords(tool.shown.parameters) else []
        self._simple = [] if self.required else simple

    def possible(self, kind: Kind) -> list[Cut]:
        match kind:
            case "simple_schema":
                return self._simple
            case "short_texts":
                return [Cut(kind, self.tool, self._short_texts())]
            case "hidden_tool":
                return [Cut(kind, self.tool, {"hide": True})]
            case "hidden_argument":
                return [Cut(kind, self.tool, {"arguments": {name: {"hide": True}}}, name) for name in self._spare()]
        return [Cut(kind, self.tool, {"arguments": {name: {"description": ""} for name, _ in self._argument_texts()}})]

    def saving(self, cuts: frozenset[Cut]) -> int:
        if any(cut.kind == "hidden_tool" for cut in cuts):
            return self.tool.shown.tokens
        return self._tokens_with(frozenset()) - self._tokens_with(cuts)

    def _tokens_with(self, cuts: frozenset[Cut]) -> int:
        if cuts not in self._tokens:
            tool, name = self.tool, self.tool.listed_name
            written = self._written | {name: entry_with(self._written[name], cuts)}
            override = ServerOverrides.model_validate(written).for_tool(name, tool.arguments)
            alone = Registry(tool.server, (replace(tool, name=name, face=None),))
            self._tokens[cuts] = apply_overrides(alone, {tool.server: {name: override}}).tokens
        return self._tokens[cuts]

    def _short_texts(self) -> dict[str, Any]:
        texts = ((name, text, first_sentence(text)) for name, text in self._argument_texts())
        arguments = {name: {"description": short} for name, text, short in texts if short != text.strip()}
        keys: dict[str, Any] = {"arguments": arguments} if arguments else {}
        own = self.tool.description or ""
        if self._today.description is None and first_sentence(own) != own.strip():
            return {"description": first_sentence(own), **keys}
        return keys

    def _argument_texts(self) -> Iterator[tuple[str, str]]:
        """The shown arguments whose descriptions are the server's own."""
        for name in self.tool.arguments:
            change = self._today.arguments.get(name, ArgumentOverride())
            text = dig(self.tool.parameters, "properties", name, "description")
            if text and isinstance(text, str) and change.description is None and not change.hide:
                yield name, text

    def _spare(self) -> list[str]:
        """The arguments that no task or override names, and that the schema never requires, even as an alternative."""
        definitions = ("properties", "$defs", "definitions")
        rules = dump([value for key, value in self.tool.parameters.items() if key not in definitions])
        named = {*self._used, *self._today.arguments}
        return [name for name in self.tool.arguments if name not in named and dump(name) not in rules]


def entry_with(entry: dict[str, Any], cuts: Iterable[Cut]) -> dict[str, Any]:
    """A tool's written override with these cuts. Of two cuts to one argument, the greater loss stands."""
    kinds = [kind for kind, _ in STAGES]
    entry, arguments = dict(entry), dict(entry.get("arguments", {}))
    for cut in sorted(cuts, key=lambda cut: (kinds.index(cut.kind), cut.argument or "")):
        entry |= cut.keys
        for name, change in cut.keys.get("arguments", {}).items():
            if not dig(arguments, name, "hide"):
                arguments[name] = change if cut.kind == "hidden_argument" else arguments.get(name, {}) | change
    entry.pop("arguments", None)
    return entry | ({"arguments": arguments} if arguments else {})


def first_sentence(text: str) -> str:
    """A single sentence stays whole, and so does one that opens a list, as a part of a list would mislead."""
    text = text.strip()
    for end in _END_OF_SENTENCE.finditer(text):
        opening = text[: end.end()]
        if opening == text or opening.endswith(":"):
            break
        if end[0] == "。" or len(opening.split()) >= FEWEST_WORDS:
            return " ".join(opening.split())
    return text
