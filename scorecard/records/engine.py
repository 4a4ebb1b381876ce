"""What an inference engine reveals about itself and about the model it serves."""

from dataclasses import dataclass
from typing import Literal

EngineName = Literal["ollama", "llama.cpp", "vllm", "lmstudio", "embedded", "openai"]


@dataclass(frozen=True, slots=True)
class Engine:
    """A field is None where the engine does not say. `openai` is any plain compatible endpoint."""

    name: EngineName = "openai"
    version: str | None = None
    digest: str | None = None
    window: int | None = None  # tokens that one request may use
    slots: int | None = None  # requests served at once
    memory: int | None = None  # bytes that the loaded model takes

    @property
    def is_llama_cpp(self) -> bool:
        return self.name in ("llama.cpp", "embedded")
