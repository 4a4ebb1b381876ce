"""The markup in which each model family thinks. An engine with no parser for it leaves it in the reply's content."""

import re
from functools import lru_cache
from typing import NamedTuple


class Thinking(NamedTuple):
    opening: str
    closing: str
    preopened: bool = True  # A template may write the opening itself, so that a reply holds only the closing.


THINKING = (
    # Qwen, DeepSeek, GLM, Kimi K2, MiniMax, SmolLM3, and Granite from 3.3. MiniMax M3 and Seed add a prefix.
    Thinking(r"<(?:\w+:)?think>", r"</(?:\w+:)?think>"),
    Thinking(r"<(?:thinking|thought|reasoning)>", r"</(?:thinking|thought|reasoning)>"),  # tunes and gateways
    Thinking(r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    Thinking(r"<\|channel>", r"<channel\|>"),  # Gemma 4
    Thinking("◁think▷", "◁/think▷"),  # Kimi VL
    Thinking(r"<\|open\|>think<\|sep\|>", r"<\|close\|>think<\|sep\|>"),  # Kimi K3
    Thinking(r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Command
    # gpt-oss, with its special tokens and as an engine that drops them leaves it.
    Thinking(r"<\|channel\|>analysis<\|message\|>", r"<\|end\|>|(?=<\|start\|>|<\|channel\|>)", preopened=False),
    Thinking(r"\Aanalysis(?=[A-Z]|.*assistantfinal)", r"assistantfinal|(?=assistantcommentary)"),
    # Granite 3.2. Any model may write the first phrase in an answer, so it counts only with the second.
    Thinking(
        r"\AHere(?: is|'s) my thought process:(?=.*Here(?: is|'s) my response:)",
        r"Here(?: is|'s) my response:",
        preopened=False,
    ),
)
_FINAL_CHANNEL = r"<\|channel\|>final<\|message\|>"
# What gpt-oss, Granite 3.3, Kimi K3 and Command put round the answer itself.
_FRAME = re.compile(
    rf"<\|start\|>assistant|{_FINAL_CHANNEL}|<\|(?:return|end)\|>|\A\s*<response>|</response>\s*\Z"
    r"|<\|(?:open|close)\|>(?:response|message)<\|sep\|>|<\|(?:START|END)_(?:RESPONSE|TEXT)\|>"
)
_OPENING = re.compile("|".join(f"({markup.opening})" for markup in THINKING), re.DOTALL)
_CLOSINGS = [re.compile(markup.closing) for markup in THINKING]
_LONE_CLOSING = re.compile("|".join([_FINAL_CHANNEL, *(markup.closing for markup in THINKING if markup.preopened)]))


@lru_cache(maxsize=256)
def without_thinking(content: str, *, has_thought: bool) -> str:
    """What a reply says to the user. `has_thought` means that the engine has already set some thinking apart."""
    content, said, position = content.strip(), [], 0
    lone = None if has_thought else _LONE_CLOSING.search(content)
    if lone and not _is_quoted(lone) and not _OPENING.search(content, 0, lone.end()):
        position, has_thought = lone.end(), True
    for opening in _OPENING.finditer(content, position):
        if opening.start() < position or _is_quoted(opening) or content.count("```", position, opening.start()) % 2:
            continue
        before = content[max(position, opening.start() - 2) : opening.start()]
        in_sentence = re.fullmatch(r"[\w,:] ", before) is not None
        closing = None if in_sentence and has_thought else _closing_of(opening)
        if closing or not in_sentence:
            said.append(content[position : opening.start()])
            position = closing.end() if closing else len(content)
        has_thought = True
    return _FRAME.sub("", "".join([*said, content[position:]])).strip()


def _closing_of(opening: re.Match[str]) -> re.Match[str] | None:
    return _CLOSINGS[(opening.lastindex or 1) - 1].search(opening.string, opening.end())


def _is_quoted(tag: re.Match[str]) -> bool:
    """Whether the tag stands in quotation marks, in a code span or between words, as in an answer about the tag."""
    before = tag.string[max(0, tag.start() - 2) : tag.start()]
    is_a_word = re.fullmatch(r"\w ", before) and re.match(r" [a-z]", tag.string[tag.end() : tag.end() + 2])
    return bool(is_a_word or re.fullmatch(r"[\s(]?[`'\"“‘]", before))
