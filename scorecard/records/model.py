"""A row of models.yaml."""

from fnmatch import fnmatchcase
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from scorecard import limits
from scorecard.jsontext import decoded
from scorecard.records.fields import Entry, Name, Text, Texts, caseless

_NUMERIC_PARAMS = frozenset(
    {"temperature", "top_p", "top_k", "min_p", "seed", "max_tokens", "max_completion_tokens"}
    | {"presence_penalty", "frequency_penalty", "repeat_penalty", "repetition_penalty"}
)


class Local(Entry):
    """Weights for the embedded engine."""

    hub: Text | None = Field(None, description="A Hugging Face repository: GGUF, or safetensors to convert.")
    file: Text | None = Field(None, description="Which GGUF file of that repository; a glob will do.")
    path: Text | None = Field(None, description="A GGUF file on this machine.")
    quantization: Literal["Q8_0", "Q4_0"] | None = Field(None, description="For converting safetensors. Default: Q8_0.")
    template: Text | None = Field(None, description="A built-in chat template's name, or a Jinja file.")
    context: int = Field(8192, ge=128, description="The window of each request, in tokens.")
    slots: int | None = Field(None, ge=1, le=64, description="Requests served at once. Default: up to 4, by memory.")

    _quantization = caseless("quantization", str.upper)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.quantization and (self.file or self.path):
            raise ValueError("a GGUF file is quantised already; remove 'quantization'")
        if (self.hub is None) == (self.path is None):
            raise ValueError("give either 'hub' or 'path'")
        return self


class PassK(Entry):
    """Repeats at a temperature above 0, which show how often a job is done every time."""

    runs: int = Field(3, ge=2, le=limits.RUNS, description="Repeats of each job.")
    scenarios: Texts = Field(("*",), min_length=1, description="The ids of those jobs, or globs. Default: all.")

    def covers(self, id: str) -> bool:
        return any(id == pattern or fnmatchcase(id, pattern) for pattern in self.scenarios)


class Model(Entry):
    """A model and the way to reach it."""

    tag: Name = Field(description="The model's name in results; also the id sent, unless `model` is given.")
    display: Text | None = Field(None, description="Its label in reports.")
    model: Text | None = Field(None, description="The id sent to the endpoint.")
    base_url: Text | None = Field(None, description="An OpenAI-compatible endpoint, usually ending in /v1.")
    api_key_env: Text | None = Field(None, description="The environment variable that holds the key.")
    local: Local | None = Field(None, description="Serve the model with the embedded engine.")
    params: dict[str, Any] = Field({}, description="Merged into each request; null removes a default.")
    system: Text | None = Field(None, description="Its system prompt, in place of the project's.")
    concurrency: int | None = Field(None, ge=1, le=256, description="Default: what the engine reports.")
    timeout: float = Field(300, gt=0, description="Seconds for one whole reply.")
    trial_timeout: float | None = Field(None, gt=0, description="Seconds for a whole trial. Default: the project's.")
    retries: int = Field(4, ge=0, le=20, description="Further attempts at a request after an outage.")
    backoff: float = Field(0.5, ge=0, description="Seconds before the first retry; doubled each time.")
    role: Literal["lower", "upper"] | None = Field(None, description="Its side of the bracket.")
    runner: Texts = Field((), description="Labels of the GitHub runner that serves it.")
    revision: Text | None = Field(None, description="Change it when the weights change and no digest shows it.")
    vision: bool = Field(False, description="The model takes images.")
    replay_reasoning: bool = Field(True, description="Send its reasoning back on later turns.")
    judge_only: bool = Field(False, description="Keep it out of the matrix; it only judges or writes.")
    pass_k: PassK | None = Field(None, description="Keep it out of the matrix; it only repeats jobs.")

    _role = caseless("role")

    @field_validator("params")
    @classmethod
    def _read_numbers(cls, params: dict[str, Any]) -> dict[str, Any]:
        """Quotes or a variable turn a number into text, which an engine may refuse or ignore."""
        return params | {key: decoded(params[key]) for key in _NUMERIC_PARAMS if isinstance(params.get(key), str)}

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.local and self.base_url:
            raise ValueError("give either 'local' or 'base_url', not both")
        if reserved := sorted({"messages", "tools", "stream", "model"} & self.params.keys()):
            raise ValueError(f"'params' cannot set '{reserved[0]}', which the sweep fills in; remove it")
        if self.params.get("n") not in (None, 1):
            raise ValueError("'params' cannot ask for several replies with 'n'; use 'runs'")
        if not isinstance(self.params.get("seed") or 0, int):
            raise ValueError("'seed' in 'params' must be a whole number")
        if self.pass_k and (self.judge_only or self.role):
            raise ValueError(f"'{'role' if self.role else 'judge_only'}' does not go with 'pass_k'; remove one")
        if self.pass_k and self.params.get("temperature", 0) == 0:
            raise ValueError("at temperature 0 every run is alike; for 'pass_k', raise 'temperature' in 'params'")
        return self

    @property
    def id(self) -> str:
        return self.model or self.tag

    @property
    def label(self) -> str:
        return self.display or self.tag
