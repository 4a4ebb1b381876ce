"""What happened in one trial: the replies, their calls and results, and the state that they left."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise, zip_longest
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field

from scorecard.errors import FaultCode, FaultError, LeftOutCode, SoundRun
from scorecard.jsontext import dump, parse, stringify
from scorecard.records.thinking import without_thinking

Message = dict[str, Any]
Chances = dict[str, float]  # the texts that one token could have been, with the chosen one first


@dataclass(frozen=True, slots=True)
class Call:
    id: str
    name: str
    arguments: str  # the text as sent, which need not be JSON

    @property
    def identity(self) -> tuple[str, str]:
        """A value that is equal for calls that differ only in their ids, spacing and order of arguments."""
        with suppress(ValueError):
            return self.name, json.dumps(self.parsed(), sort_keys=True)
        return self.name, self.arguments

    def parsed(self) -> dict[str, Any]:
        """Raises ValueError unless the arguments are a JSON object."""
        value = parse(self.arguments.strip() or "{}")
        if not isinstance(value, dict):
            raise ValueError("they are not a JSON object")
        return value


@dataclass(frozen=True, slots=True)
class OverrideCall:
    """A call that an override made, in the server's own terms. Its variables stand as the user wrote them."""

    key: Literal["follow", "enum"]
    name: str
    arguments: dict[str, Any]
    sent: bool = True  # False if no valid call could be picked from the first result
    failure: str | None = None  # why the model got nothing from it
    picked: tuple[str, ...] = ()  # for `follow`: the arguments that came from the first result
    text: str = ""  # for `follow`: what the model got of its result
    feeds: tuple[tuple[str, str], ...] = ()  # for `enum`: each tool and argument that the values are for
    values: tuple[Any, ...] = ()

    @property
    def gave(self) -> str:
        """What the model learnt from it."""
        return self.text or "\n".join(map(stringify, self.values))


@dataclass(frozen=True, slots=True)
class Result:
    """What a call returned, as the model received it."""

    text: str
    is_error: bool = False
    refused: bool = False  # The call reached no server and no mock, so the harness wrote the text.
    skill_hash: str = ""  # for a part of a skill, the hash by which a later edit to that part is noticed
    own_text: str | None = None  # the part that came from the called tool, where overrides cut it or added to it
    override_calls: tuple[OverrideCall, ...] = ()  # those that the call led to

    @property
    def own(self) -> Self:
        """The result with just the part that its tool gave."""
        return self if self.own_text is None else replace(self, text=self.own_text)


# The next message of a conversation cannot follow a call that has no result, so such a call gets this one.
NOT_RUN = Result("The result is not shown.", refused=True)


@dataclass(frozen=True, slots=True)
class Usage:
    prompt: int | None = None
    cached: int | None = None
    completion: int | None = None
    reasoning: int | None = None


@dataclass(frozen=True, slots=True)
class Turn:
    """One reply. It has a result for each call if the trial went on after this turn."""

    content: str = ""
    calls: tuple[Call, ...] = ()
    finish: str = "stop"
    reasoning: str = ""
    reasoning_key: str = "reasoning"
    extras: dict[str, Any] = field(default_factory=dict)  # by call id: what the engine wants replayed
    usage: Usage = Usage()
    seconds: float = 0.0
    results: tuple[Result, ...] = ()
    reasoning_details: tuple[dict[str, Any], ...] = ()  # signed blocks that OpenRouter wants replayed
    override_calls: tuple[OverrideCall, ...] = ()  # those that were made before the request, for its tools
    chances: Annotated[tuple[Chances, ...], Field(exclude=True)] = ()  # for each token, if asked for; never stored

    @property
    def answer(self) -> str:
        """The content without its thinking, in any model family's markup."""
        return without_thinking(self.content, has_thought=bool(self.reasoning.strip()))


@dataclass(frozen=True, slots=True)
class Fault:
    """Why a transcript ends early."""

    code: FaultCode
    message: str
    tools_unsupported: bool = False  # The engine takes no tools at all for this model, so no one schema is at fault.
    recurred: bool = False  # The engine gave this error, answered another request, and gave the error again.
    sound_run: SoundRun | None = None  # the engine's longest in this sweep, before this outage

    @classmethod
    def of(cls, failure: FaultError) -> Self:
        return cls(failure.code, str(failure), failure.tools_unsupported, failure.recurred, failure.sound_run)

    @property
    def leaves_task_out(self) -> bool:
        return self.code in get_args(LeftOutCode)


@dataclass(frozen=True, slots=True)
class FileState:
    path: str
    change: Literal["same", "changed", "added", "removed"]
    text: str | None = None


@dataclass(frozen=True, slots=True)
class Observation:
    """What a StateQuery found after the trial."""

    probe: str  # the query's key
    files: tuple[FileState, ...] = ()
    result: Result | None = None
    step: int = 0  # the step of a conversation after which the query ran


@dataclass(frozen=True, slots=True)
class FollowUp:
    """A further message of the user in a conversation."""

    prompt: str
    after: int  # the number of turns that came before it


@dataclass(frozen=True, slots=True)
class Transcript:
    turns: tuple[Turn, ...] = ()
    fault: Fault | None = None
    state: tuple[Observation, ...] = ()
    follow_ups: tuple[FollowUp, ...] = ()

    @property
    def steps(self) -> list[tuple[str | None, "Transcript"]]:
        """Each of the user's messages with what followed it. The first message is the trial's prompt, given as None."""
        if not self.follow_ups:
            return [(None, self)]
        prompts = [None, *(follow_up.prompt for follow_up in self.follow_ups)]
        bounds = [0, *(follow_up.after for follow_up in self.follow_ups), len(self.turns)]
        steps = []
        for step, (start, end) in enumerate(pairwise(bounds)):
            fault = self.fault if step == len(self.follow_ups) else None
            state = tuple(observation for observation in self.state if observation.step == step)
            steps.append((prompts[step], Transcript(self.turns[start:end], fault, state)))
        return steps

    @property
    def repeated_call(self) -> Call | None:
        """The first call that the model made again on a later turn, unless the repeat brought a new result."""
        seen: dict[tuple[str, str], set[str | None]] = {}
        for turn in self.turns:
            pairs = zip_longest(turn.calls, turn.results)
            results = [(call, result.text if result and not result.refused else None) for call, result in pairs]
            for call, text in results:
                earlier = seen.get(call.identity, set())
                # A call on the last turn has no result, so it counts unless the earlier results kept changing.
                if text in earlier or (text is None and len(earlier) == 1):
                    return call
            for call, text in results:
                seen.setdefault(call.identity, set()).add(text)
        return None

    @property
    def calls(self) -> list[Call]:
        return [call for turn in self.turns for call in turn.calls]

    @property
    def exchanges(self) -> list[tuple[Call, Result]]:
        """The calls that were answered, with their results."""
        return [pair for turn in self.turns for pair in zip(turn.calls, turn.results, strict=False)]

    @property
    def served(self) -> list[tuple[Call, Result]]:
        """The calls that reached a server or a mock, with their results."""
        return [(call, result) for call, result in self.exchanges if not result.refused]

    @property
    def route(self) -> list[Call | OverrideCall]:
        """The model's calls, and those that overrides made, in order."""
        calls: list[Call | OverrideCall] = []
        for turn in self.turns:
            calls += turn.override_calls
            for call, result in zip_longest(turn.calls, turn.results):
                calls += [call, *(result.override_calls if result else ())]
        return calls

    @property
    def sources(self) -> list[tuple[Call, Result]]:
        """Each call whose result the model met, whoever made it, with just the part that its tool gave."""
        results, sources = {id(call): result for call, result in self.exchanges}, []
        for call in self.route:
            if isinstance(call, OverrideCall):
                sources.append((Call("", call.name, dump(call.arguments)), Result(call.gave)))
            elif result := results.get(id(call)):
                sources.append((call, result.own))
        return sources

    @property
    def answer(self) -> str:
        """The final answer; empty when the model never gave one."""
        finished = self.turns and not self.fault and not self.turns[-1].calls
        return self.turns[-1].answer if finished else ""

    @property
    def seconds(self) -> float:
        return sum(turn.seconds for turn in self.turns)

    def tokens(self, kind: Literal["prompt", "cached", "completion"]) -> int | None:
        """The sum over the turns, or None unless the engine counted the tokens of every turn."""
        counts = [getattr(turn.usage, kind) for turn in self.turns]
        return None if not counts or None in counts else sum(counts)
