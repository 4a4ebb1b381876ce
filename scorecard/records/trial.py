"""What happened: the immutable records that journals hold."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from itertools import pairwise, zip_longest
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field

from scorecard.errors import FaultCode, FaultError, LeftOutCode, SetupCode, SoundRun
from scorecard.jsontext import dump, hash_of, parse, stringify
from scorecard.records.engine import Engine
from scorecard.records.prompt_view import PromptView
from scorecard.records.pruning import CellHistory, PrunedJournal
from scorecard.records.registry import Tool
from scorecard.records.thinking import without_thinking

Message = dict[str, Any]
Chances = dict[str, float]  # the texts that one token could have been, with the chosen one first

FORMAT = 1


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


@dataclass(frozen=True, slots=True)
class ServerEvent:
    """Something that befell a server during a trial, and that no result shows."""

    server: str
    kind: Literal["session_lost", "label_passed_on"]
    label: str = ""  # what the model was shown in place of a secret, and sent to the server


@dataclass(frozen=True, slots=True)
class ServerFacts:
    """What is known of the real servers that a trial called."""

    events: tuple[ServerEvent, ...] = ()
    replay: Transcript | None = None  # what the task's reference met straight after the trial


@dataclass(frozen=True, slots=True)
class Inputs:
    """The hashes that make up a fingerprint. They are stored apart so that a report can say which one changed."""

    model: str
    prompt: str
    tools: str
    skill: str = ""
    instructions: str = ""
    setup: str = ""
    system: str = ""
    launch: str = ""  # the part of `setup` that says how the executed servers are launched; older trials lack it
    overrides: tuple[tuple[str, str], ...] = ()  # a name and a hash for each that the other parts do not cover

    @property
    def has_system_message(self) -> bool:
        return bool(self.system or self.instructions or self.skill)

    def changed_in(self, newer: Self) -> list[str]:
        """The names of the parts that differ, and then those of the overrides that do."""
        parts = [part.name for part in fields(self) if getattr(self, part.name) != getattr(newer, part.name)]
        unsaid = "setup" if "launch" in parts and self.launch and newer.launch else "launch"
        overrides = sorted({name for name, _ in {*self.overrides} ^ {*newer.overrides}})
        return [*(part for part in parts if part not in (unsaid, "overrides")), *overrides]

    def lacks_launch_of(self, newer: Self) -> bool:
        """True for an executed trial from a release that did not store launch settings. It goes stale once."""
        return bool(newer.launch) and not self.launch and self.setup != newer.setup


@dataclass(frozen=True, slots=True, kw_only=True)
class Trial:
    """One finished attempt. Its key is the fingerprint and the repeat number."""

    fingerprint: str
    repeat: int
    at: str
    date: str
    sweep: str = ""  # when the sweep began to measure this model
    model: str
    registry: str
    task: str
    control: bool = False
    cross_check: bool = False
    experiment: bool = False  # The trial met a candidate of `improve` or `fit`. It counts once that candidate ships.
    prompt: str
    inputs: Inputs
    engine: Engine = field(default_factory=Engine)
    retries: int = 0
    skipped: bool = False  # No request was sent, because the sweep had given up.
    transcript: Transcript
    server_facts: ServerFacts | None = None  # None if no server was called; older trials lack it too
    server_versions: dict[str, str] = field(default_factory=dict)  # by server: the name and version that it gave

    @property
    def version(self) -> tuple[str, str | None]:
        """A value that is equal for trials that sent the same request to the same weights."""
        return self.fingerprint, self.engine.digest

    @property
    def scored(self) -> bool:
        """This is final only for a trial that `faults` has classified."""
        return self.transcript.fault is None or self.transcript.fault.code not in get_args(SetupCode)


@dataclass(frozen=True, slots=True)
class ToolList:
    """The tools that trials with this hash were shown."""

    hash: str
    tools: tuple[Tool, ...]


@dataclass(frozen=True, slots=True)
class TemplateCheck:
    """What a template showed before some trials. It is recorded when it differs from the last with its key."""

    at: str
    key: str
    tools: str
    view: PromptView

    @staticmethod
    def key_for(tag: str, inputs: Inputs, engine: Engine) -> str:
        return hash_of([tag, inputs.model, inputs.tools, inputs.has_system_message, engine.name, engine.digest])


@dataclass(frozen=True, slots=True)
class DigestChange:
    """A model's digest, recorded when it differs from the newest stored digest of that model."""

    at: str
    model: str
    digest: str


@dataclass(frozen=True, slots=True)
class Held:
    """Says that the project had returned to these requests. A return costs no trial, so nothing else shows it."""

    at: str
    prompts: dict[str, str]  # by fingerprint: the hash of its prompt


@dataclass(frozen=True, slots=True)
class Opinion:
    """The judge's reading of one transcript, or the reason why the judge gave no reading."""

    fingerprint: str
    at: str
    judge: str
    scores: dict[str, float] = field(default_factory=dict)
    dismissed: bool | None = None  # whether `answer_rules_out` terms were named only to rule them out
    reason: str = ""
    failure: str | None = None
    outage: bool = False  # The set-up caused the failure, so a later sweep asks again.
    asking: int = 1  # the version of how the judge was asked and read; a failure of an older version is asked again


@dataclass(frozen=True, slots=True)
class WrittenText:
    """A writer's reply to a search. It is stored so that a search which is run again meets the same candidates."""

    question: str  # a hash of the writer and of all that it was told
    at: str
    writer: str
    text: str


@dataclass(frozen=True, slots=True)
class EndedEarly:
    """A trial that `fit` ended once it looked lost. It is no whole trial, so it counts only in that search's choice."""

    trial: Trial

    @property
    def at(self) -> str:
        return self.trial.at


@dataclass(frozen=True, slots=True)
class FirstTokens:
    """The start of a reply, by which `fit` ranks wordings. It is stored so that a second run ranks them alike."""

    request: str  # a hash of the model and of all that it was sent
    at: str
    model: str
    turn: Turn | None  # None if the engine refused the request


_SearchRecord = WrittenText | EndedEarly | FirstTokens
Record = Trial | ToolList | TemplateCheck | DigestChange | Held | Opinion | _SearchRecord | CellHistory | PrunedJournal
