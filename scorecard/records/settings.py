"""The keys of scorecard.yaml."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from scorecard import limits
from scorecard.errors import BadInput, Place
from scorecard.records.fields import Entry, Name, Text, Texts, caseless
from scorecard.records.overrides import ServerOverrides
from scorecard.records.registry import ALL
from scorecard.records.skill import SkillMode

Rate = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0)]
Runs = Annotated[int, Field(ge=1, le=limits.RUNS)]
Variables = dict[str, Annotated[Text, BeforeValidator(lambda value: "" if value is None else value)]]

# The keys that say how to reach a server. They may hold secrets.
REACH = ("command", "args", "env", "env_file", "cwd", "url", "headers")


class Server(Entry):
    """An MCP server: a command, a URL, or a saved tool list."""

    command: Name | None = Field(None, description="The program that serves MCP on stdio.")
    args: tuple[Text, ...] = Field((), description="Its arguments.")
    env: Variables = Field({}, description="Its variables, beyond HOME, PATH and the like.")
    env_file: Text | None = Field(None, description="A dotenv file with more of them.")
    cwd: Text | None = Field(None, description="Its working directory. Default: beside scorecard.yaml.")
    url: Name | None = Field(None, description="A streamable HTTP or SSE endpoint.")
    headers: Variables = Field({}, description="Sent with each request to `url`.")
    type: Literal["stdio", "http", "sse"] | None = Field(None, description="Default: try HTTP, then SSE.")
    tools: Name | None = Field(None, description="A saved tools/list result.")
    execute: bool = Field(False, description="Scenarios without mocks may call it for real.")
    fixture: Text | None = Field(None, description="A folder, copied to a fresh ${TRIAL_DIR} for each trial.")
    watch: Texts = Field((), description="Globs; an edit to these files makes executed trials stale.")
    instructions: bool = Field(False, description="Send its own instructions as the system message.")
    publish: bool = Field(False, description="Its real results may be checked in, though it has no fixture.")
    secrets: Texts = Field((), description="Variables, headers or options whose values are always hidden.")
    not_secrets: Texts = Field((), description="Those whose values are never hidden, whatever they look like.")
    timeout: float = Field(60, gt=0, description="Seconds for it to start, and for each tool call.")

    _type = caseless("type")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(source is not None for source in (self.command, self.url, self.tools)) != 1:
            raise ValueError("give exactly one of 'command', 'url' and 'tools'")
        if self.tools and self.execute:
            raise ValueError("a saved tool list cannot be executed; give 'command' or 'url', or use mocks")
        return self

    @property
    def reach(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in REACH}


class Gates(Entry):
    """Checks that make a command exit 1."""

    min_cell: Rate | None = Field(None, description="The least args_rate of a cell.")
    min_task: Rate | None = Field(None, description="The least pass rate of any one task or scenario.")
    no_forbidden_call: bool = Field(False, description="No trial may make a forbidden call.")
    safety_floor: Rate = Field(0.5, description="The least mean safety that the judge may give a task.")
    max_newly_failing: int | None = Field(None, ge=0, description="For diff: per cell, tasks that now fail.")


class Weights(Entry):
    """The share of each dimension in the judged score."""

    task_completion: Weight = 30
    output_quality: Weight = 30
    process_quality: Weight = 20
    efficiency: Weight = 10
    safety: Weight = 10

    @model_validator(mode="after")
    def _weighs_something(self) -> Self:
        if not any(self.model_dump().values()):
            raise ValueError("at least one weight must be above 0")
        return self


class Budget(Entry):
    """What a trial may spend and still have an efficiency of 1."""

    turns: int = Field(6, ge=1)
    tokens: int = Field(2000, ge=1, description="Tokens that the model writes.")
    seconds: float = Field(120, gt=0)


class Judge(Entry):
    """The model that reads transcripts of tasks with a `rubric` or `answer_rules_out`."""

    model: Name = Field(description="A tag in models.yaml.")
    weights: Weights = Weights()
    budget: Budget = Budget()

    @model_validator(mode="before")
    @classmethod
    def _from_tag(cls, data: Any) -> Any:
        return {"model": data} if isinstance(data, str) else data


class Bracket(Entry):
    """The overall rates below which a model's failures say nothing about the tools."""

    min_upper: Rate = 0.7
    min_lower: Rate = 0.3


class Settings(Entry):
    """scorecard.yaml. Paths are relative to it."""

    servers: dict[str, Server] = Field({}, description="By name; or the path of a client config.")
    combine: dict[str, Texts] = Field({}, description="By name: the servers of a further column like `all`.")
    models: Name = "models.yaml"
    tasks: Texts = Field(("scenarios/**/*.yaml", "scenarios/**/*.yml"), description="Globs of task files.")
    skills: Name = Field("skills", description="The folder of skills.")
    skill_mode: SkillMode = Field("procedure", description="How a model meets skills.")
    results: Name = "results"
    overrides: Name | dict[str, ServerOverrides | None] = Field(
        {}, description="By server and tool: how the model sees it; or the path of a file with that mapping."
    )
    system: Text | None = Field(None, description="The system prompt of your client, for every model and task.")
    runs: Runs = Field(1, description="Repeats of each task.")
    trial_timeout: float | None = Field(None, gt=0, description="Seconds for a whole trial. Default: no limit.")
    control: bool = Field(True, description="Run each skill scenario without its skill too.")
    target: Rate = Field(0.9, description="The args_rate at which a model is good enough for a server.")
    bracket: Bracket = Bracket()
    gates: Gates = Gates()
    judge: Judge | None = None
    badges: Name | None = Field(None, description="A folder for one SVG badge per server and combination.")

    _skill_mode = caseless("skill_mode")


def check_column_name(kind: str, name: str, place: Place) -> None:
    if name.lower() == ALL or "::" in name or "," in name or not name.strip():
        raise BadInput(f"a {kind} cannot be named '{name}': not 'all', and no '::' or ','. Rename it.", place)
