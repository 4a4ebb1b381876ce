"""What published chat templates show of a request, on the embedded engine and weights that write a fixed reply."""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.commands import SCORECARD
from scorecard.records.prompt_view import Hidden
from scorecard.report.hidden import name_hidden

FOLDER = "SCORECARD_TEMPLATES"
FAMILIES = {
    "Qwen2.5": "Qwen-Qwen2.5-7B-Instruct",
    "Qwen3": "Qwen-Qwen3-0.6B",
    "Qwen3.5": "Qwen3.5-4B",
    "Qwen3-Coder": "Qwen3-Coder",
    "Gemma 2": "google-gemma-2-2b-it",
    "Gemma 4": "google-gemma-4-31B-it",
    "Llama 3.2": "meta-llama-Llama-3.2-3B-Instruct",
    "Phi-3.5": "microsoft-Phi-3.5-mini-instruct",
    "Ministral 3": "mistralai-Ministral-3-14B-Reasoning-2512",
    "Mistral Nemo": "mistralai-Mistral-Nemo-Instruct-2407",
    "gpt-oss": "openai-gpt-oss-120b",
    "Granite 3.3": "ibm-granite-granite-3.3-2B-Instruct",
    "Granite 4.0": "ibm-granite-granite-4.0",
    "LFM2": "LFM2-8B-A1B",
    "LFM2.5": "LFM2.5-Instruct",
    "Hermes 3": "NousResearch-Hermes-3-Llama-3.1-8B-tool_use",
    "GLM-4.7": "GLM-4.7-Flash",
    "Nemotron 3": "NVIDIA-Nemotron-3-Nano-30B-A3B-BF16",
}
_TEXT = {"type": "string"}
_PAIR = {"type": "object", "properties": {"before": _TEXT, "after": _TEXT}}
# Each argument is named after the form that it has, except `type`, whose name is what it tests.
ARGUMENTS = {
    "type": _TEXT,
    "enum": _TEXT | {"enum": ["low", "high"], "description": "How much."},
    "int_enum": {"type": "integer", "enum": [1, 2]},
    "optional": {"anyOf": [_TEXT, {"type": "null"}]},
    "ref": {"$ref": "#/$defs/Pair"},
    "objects": {"type": "array", "items": _PAIR},
    "pattern": _TEXT | {"pattern": "^[a-z]+$"},
    "bounded": {"type": "integer", "maximum": 9, "default": 3},
}
TOOL = {
    "name": "t",
    "description": "A tool.",
    "inputSchema": {"type": "object", "properties": ARGUMENTS, "$defs": {"Pair": _PAIR}},
}


def templates() -> Iterator[tuple[str, ...]]:
    """A sweep of one tool under each template in the folder $SCORECARD_TEMPLATES, llama.cpp's models/templates."""
    from tests.engines.spelling import spelling_gguf

    yield "Family", "Tools", "Hidden of the schema", "Dropped from later turns", "Refused"
    with TemporaryDirectory() as name:
        folder = Path(name)
        weights, published = spelling_gguf(folder / "weights", "Done."), Path(os.environ[FOLDER]).resolve()
        files = {
            "tools.json": {"tools": [TOOL]},
            "scorecard.yaml": {"servers": {"s": {"tools": "tools.json"}}, "tasks": ["tasks.yaml"]},
            "tasks.yaml": [{"server": "s", "prompt": "Go on.", "expect_tool": None} | task for task in _tasks()],
            "models.yaml": [_model(weights, published / f"{file}.jinja") for file in FAMILIES.values()],
        }
        for path, content in files.items():
            (folder / path).write_text(json.dumps(content))
        cached = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
        done = subprocess.run([*SCORECARD, "sweep", "--json"], cwd=folder, env=cached, capture_output=True)
    assert done.stdout, done.stderr.decode()
    cells = json.loads(done.stdout)["cells"]
    yield from ((family, *_describe(cells[f"{file}::s"])) for family, file in FAMILIES.items())


def _model(weights: Path, template: Path) -> dict[str, Any]:
    local = {"path": str(weights), "template": str(template), "slots": 1}
    return {"tag": template.stem, "local": local, "params": {"max_tokens": 4}}


def _tasks() -> list[dict[str, Any]]:
    def history(calls: int) -> list[dict[str, Any]]:
        ids, function = [f"call{n:05}" for n in range(calls)], {"name": "t", "arguments": "{}"}
        made = [{"id": id, "type": "function", "function": function} for id in ids]
        results = [{"role": "tool", "tool_call_id": id, "content": "Fine."} for id in ids]
        return [{"role": "user", "content": "Begin."}, {"role": "assistant", "tool_calls": made}, *results]

    answer = {"role": "assistant", "content": "Done."}
    return [
        {"id": "a first request"},
        {"id": "an earlier call", "history": [*history(1), answer]},
        {"id": "two calls in one turn", "history": [*history(2), answer]},
        {"id": "a user's message straight after a result", "history": history(1)},
    ]


def _describe(cell: dict[str, Any]) -> tuple[str, ...]:
    if cell.get("mark") == "template!":
        return "**not shown**", "", "", ""
    assert cell["status"] == "ok", cell["cause"]
    hidden = [Hidden(**part | {"path": tuple(part["path"])}) for part in cell.get("hidden", ())]
    named = name_hidden(hidden).replace("`t.", "`"), name_hidden((), cell.get("dropped", ()))
    return "shown", *named, "; ".join(cell.get("left_out", ()))
