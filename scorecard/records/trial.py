"""The immutable records that journals hold."""

from dataclasses import dataclass, field, fields
from typing import Literal, Self, get_args

from scorecard.errors import SetupCode
from scorecard.jsontext import hash_of
from scorecard.records.engine import Engine
from scorecard.records.prompt_view import PromptView
from scorecard.records.pruning import CellHistory, PrunedJournal
from scorecard.records.registry import Tool
from scorecard.records.transcript import Transcript, Turn

FORMAT = 1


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
