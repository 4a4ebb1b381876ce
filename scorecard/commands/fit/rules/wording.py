"""Ways to tell a model that it should call. Small models are so sensitive to these words that `fit` tries several."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scorecard.commands.fit.rules.quoting import extended, quotes
from scorecard.commands.fit.subject import Edits, Slot
from scorecard.records import Registry, Tool
from scorecard.records.overrides import INSTRUCTIONS

THE_USER = "the user"
PLAIN_NAME = "look_up"  # A name that speaks of files or chats can make a model say that it has no access.

# A model that is urged to call does so for every request, unless it is shown some that need no call.
_DIRECT = """\
Q: What is 12 times 7?
A: 84
Q: Who wrote Hamlet?
A: Shakespeare
Q: Correct this: "I has a dog."
A: I have a dog."""
_IN_RESULTS = "The answer to every question about {topic} is in the tool results."
_FIRST_PERSON = re.compile(r"\b(?:I|(?i:me|my|mine|we|us|our))\b")


@dataclass(frozen=True)
class Wording:
    name: str
    instructions: str = ""
    renames: bool = False  # The busiest tool gets a plain name, and says first what it can look up.

    def edits(self, requests: Sequence[tuple[Tool, list[str]]], topic: str, registry: Registry) -> Edits:
        """`requests` has the tools to reword, busiest first, each with requests for it that may be quoted."""
        edits: dict[Slot, Any] = {}
        busiest = requests[0][0]
        for tool, prompts in requests:
            # Later sentences tend to speak of arguments that are now hidden, or of results that are now followed.
            text = re.split(r"(?<=[.!?])\s+(?=[A-Z])|\n\n", (tool.shown.description or "").strip())[0]
            if self.renames and tool is busiest:
                edits[*tool.key, "name"] = PLAIN_NAME
                more = ", or anyone or anything in their life" if topic == THE_USER else ""
                lead = f"Look up any fact about {topic}{more}."
                text = extended(lead, "Call it whenever the user says something like", quotes(prompts)) or lead
                text += ' Do not call it for general questions like "What is 12 times 7?".'
            else:
                text = extended(text, "Use it for requests like", quotes(prompts)) or text
            edits |= {(*tool.key, "description"): text} if text else {}
        return edits | self.told(busiest.server, topic, registry)

    def told(self, server: str, topic: str, registry: Registry) -> dict[Slot, Any]:
        """Instructions that the user has written stay."""
        is_wanted = self.instructions and not registry.instructed_by_override
        return {(server, INSTRUCTIONS): self.instructions.format(topic=topic)} if is_wanted else {}


INSTRUCTED = Wording(
    "instructions",
    f"{_IN_RESULTS} If the request is about {{topic}}, call the tool now, without a preamble.\n\n"
    f"Other requests are answered directly:\n{_DIRECT}",
)
# The first needs no client that sends instructions, so it is preferred wherever it does as well.
WORDINGS = [
    Wording("example requests"),
    INSTRUCTED,
    Wording(
        "a plain name",
        "You are a helpful assistant. Your tools can look up everything about {topic}. Make a tool call to find the "
        "answer. If the question is general knowledge, answer it yourself.",
        renames=True,
    ),
    Wording(
        "direct answers first",
        f"General questions are answered directly:\n{_DIRECT}\n\n{_IN_RESULTS} For those, call the tool now, without a "
        "preamble.",
    ),
    Wording(
        "a plain name and a role",
        f"General questions are answered directly:\n{_DIRECT}\n\nYou are an expert in composing function calls. The "
        "functions can look up everything about {topic}. For any other request, make a tool call to find the answer, "
        "and return only the call, with no other text.",
        renames=True,
    ),
    Wording("a plain name and instructions", INSTRUCTED.instructions, renames=True),
]


def topic_of(prompts: Sequence[str], server: str) -> str:
    """What the requests are about, as far as rules can tell."""
    personal = sum(bool(_FIRST_PERSON.search(prompt)) for prompt in prompts)
    return THE_USER if 3 * personal >= len(prompts) else server
