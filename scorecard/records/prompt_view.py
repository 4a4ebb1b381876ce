"""What a model's chat template shows of a request, as read from the prompts that its engine renders."""

from dataclasses import dataclass
from typing import Literal

SchemaPart = Literal["argument", "fields", "values", "type", "description", "format", "limits", "default"]
ConversationPart = Literal["calls", "second_call", "results", "later_tools"]


@dataclass(frozen=True, slots=True)
class Hidden:
    """A part of a tool's schema that the prompt lacks. Names are those that the model is offered."""

    tool: str
    path: tuple[str, ...]  # from the arguments to the value, with "[]" for an item and "*" for any key
    part: SchemaPart
    shown_if_simple: bool = False  # The override `schema: simple` brings it into the prompt.

    @property
    def place(self) -> str:
        return ".".join((self.tool, *self.path)).replace(".[]", "[]")


@dataclass(frozen=True, slots=True)
class PromptView:
    shows_tools: bool = True
    hidden: tuple[Hidden, ...] = ()
    dropped: tuple[ConversationPart, ...] = ()  # what the prompts of later turns lack
    dated: bool = False  # The prompt holds today's date.
