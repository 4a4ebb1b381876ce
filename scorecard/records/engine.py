"""What an inference engine reveals about itself and its model, and how a user mends its set-up."""

from dataclasses import dataclass
from typing import Literal

EngineName = Literal["ollama", "llama.cpp", "vllm", "lmstudio", "embedded", "openai"]

SMALL_WINDOW = 4096  # what is assumed while no model's window is known
END_TOKENS = 3  # the most that the marker at the end of a reply takes

_LABELS: dict[EngineName, str] = {
    "ollama": "Ollama",
    "llama.cpp": "llama.cpp",
    "vllm": "vLLM",
    "lmstudio": "LM Studio",
    "embedded": "the embedded engine",
    "openai": "an OpenAI-compatible endpoint",
}
_WINDOW_REMEDIES: dict[EngineName, str] = {
    "ollama": "Restart Ollama with OLLAMA_CONTEXT_LENGTH={size} or more. If the model's Modelfile sets "
    "num_ctx, raise that instead: it takes precedence.",
    "llama.cpp": "Restart llama-server with --ctx-size {total} or more; --parallel N divides it by N.",
    "vllm": "Restart vLLM with --max-model-len {size} or more. The prompt and max_tokens must fit together.",
    "lmstudio": "Load the model in LM Studio with a context length of {size} or more.",
    "embedded": "Set 'context' to {size} or more under the model's 'local' key.",
    "openai": "Serve the model with a context window of {size} tokens or more.",
}
_PARSER_HINTS: dict[EngineName, str] = {
    "ollama": "Ollama finds calls by the model's template. Check that 'ollama show' lists the tools "
    "capability and that the template renders .ToolCalls as the model writes them.",
    "llama.cpp": "llama-server finds calls by the chat template. Start it with --jinja and, if the model's "
    "own template ignores tools, --chat-template-file.",
    "vllm": "Start vLLM with --enable-auto-tool-choice and the --tool-call-parser of this model's family.",
    "lmstudio": "LM Studio leaves calls that it cannot parse in the text. Update it, and check that the "
    "model's prompt template supports tools.",
    "embedded": "The embedded engine finds calls by the chat template. If the model's own ignores tools, set "
    "'template' under its 'local' key.",
    "openai": "Check that the endpoint has tool calling turned on, with a parser for this model's format.",
}
_TEMPLATE_SETTINGS: dict[EngineName, str] = {
    "ollama": "TEMPLATE in the model's Modelfile",
    "llama.cpp": "--chat-template-file",
    "vllm": "--chat-template",
    "lmstudio": "the model's prompt template in LM Studio",
    "embedded": "'template' under the model's 'local' key",
    "openai": "the endpoint's chat template",
}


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

    @property
    def loads_on_demand(self) -> bool:
        """Whether the engine may reveal a model's window and memory only after a first request."""
        return self.name in ("ollama", "lmstudio", "llama.cpp")

    @property
    def label(self) -> str:
        return f"{_LABELS[self.name]} {self.version or ''}".strip()

    def window_remedy(self, prompt_tokens: int = 0) -> str:
        """How to give the model a larger window, and one that holds a prompt of this size."""
        size = max(8192, 2 * self.window if self.window else 32768, 2 ** prompt_tokens.bit_length())
        return _WINDOW_REMEDIES[self.name].format(size=size, total=size * (self.slots or 1))

    @property
    def restart_remedy(self) -> str:
        return "Sweep again, which restarts the engine." if self.name == "embedded" else "Restart the engine."

    @property
    def template_setting(self) -> str:
        """Where a user chooses the chat template."""
        return _TEMPLATE_SETTINGS[self.name]

    @property
    def template_remedy(self) -> str:
        return f"Set {self.template_setting} to one that renders the tools, earlier calls and their results."

    @property
    def parser_hint(self) -> str:
        """What to check when a model writes its calls as text, or never makes a native call."""
        return _PARSER_HINTS[self.name]
