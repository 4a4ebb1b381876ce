"""The one loop. It has two seams, `chat` and `execute`, and never sees an expectation."""

from collections.abc import Awaitable, Callable, Sequence, Set
from dataclasses import replace

from scorecard.errors import FaultError
from scorecard.plan.request import replay
from scorecard.records import Call, Fault, Message, Result, Transcript, Turn

FREE_TURNS = 4

Chat = Callable[[Sequence[Message], Turn | None], Awaitable[Turn]]  # It takes the messages and the previous turn.
Execute = Callable[[Call], Awaitable[Result]]


async def converse(
    first_messages: Sequence[Message],
    chat: Chat,
    execute: Execute,
    *,
    max_turns: int,
    replay_reasoning: bool = True,
    free_tools: Set[str] = frozenset(),
) -> Transcript:
    """Runs until the model answers, is cut off or has had its turns. Calls of the last turn are not executed.

    The first few turns that call only `free_tools` do not count towards `max_turns`.
    """
    messages = list(first_messages)
    turns: list[Turn] = []
    try:
        while True:
            turn = await chat(messages, turns[-1] if turns else None)
            turns.append(turn)
            free = sum(all(call.name in free_tools for call in earlier.calls) for earlier in turns)
            if not turn.calls or turn.finish == "length" or len(turns) == max_turns + min(free, FREE_TURNS):
                return Transcript(tuple(turns))
            turns[-1] = replace(turn, results=tuple([await execute(call) for call in turn.calls]))
            messages += replay(turns[-1], reasoning=replay_reasoning)
    except FaultError as failure:
        return Transcript(tuple(turns), Fault.of(failure))
