"""Loads a model into llama.cpp's server, with as many slots as fit."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import xllamacpp
from pydantic import TypeAdapter, ValidationError

from scorecard.backends.embedded.memory import available_bytes, resident_bytes, slots_that_fit
from scorecard.backends.embedded.prefixes import prefix_folder
from scorecard.backends.embedded.template import DATE_VARIABLES
from scorecard.backends.embedded.weights import parts
from scorecard.cache import recall, remember

WARNINGS = 2  # llama.cpp's log level
# A model with a sliding window or a recurrent state can go back only to a checkpoint. Each is held in memory, so the
# slots divide llama.cpp's default number among them.
CHECKPOINTS, FEWEST_CHECKPOINTS = 32, 4


@dataclass(frozen=True)
class Setup:
    gguf: Path
    digest: str
    template: str | None
    context: int


@dataclass(frozen=True)
class Footprint:
    """The bytes that a model takes."""

    loaded: int | None  # with one slot, where the system tells
    slot: int  # for each further slot, at most


def start(setup: Setup, slots: int | None, wanted: int) -> tuple[object, dict[str, Any]]:
    """Load the model with `slots`, or else with as many of `wanted` as fit.

    Returns the server, which runs while it is referenced, and what the parent process has to know about it.
    """
    footprint = None
    if slots is None and wanted > 1:
        footprint = _footprint(setup)
        weights = sum(Path(part).stat().st_size for part in parts(str(setup.gguf)))
        slots = slots_that_fit(wanted, _free_bytes(), weights, footprint.slot)
    server = _load(setup, slots or 1, prefix_folder())
    props = httpx.get(f"{server.listening_address}/props", trust_env=False, timeout=60).json()
    engine = {
        "version": xllamacpp.__version__,
        "digest": setup.digest,
        "window": props["default_generation_settings"]["n_ctx"],
        "slots": props["total_slots"],
        # Reports rank models by their memory, which must not depend on how much happened to be free.
        "memory": footprint.loaded if footprint else _loaded_bytes(),
    }
    return server, {"address": server.listening_address, "engine": engine, "build": _build()}


def _load(setup: Setup, slots: int, saves: Path) -> Any:
    params = xllamacpp.CommonParams()
    params.model.path = str(setup.gguf)
    params.model_alias = {setup.gguf.stem}
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.ui = False
    params.endpoint_slots = False
    params.verbosity = WARNINGS
    params.warmup = False

    params.use_jinja = True
    params.chat_template = setup.template or ""
    params.default_template_kwargs = DATE_VARIABLES
    params.n_parallel = slots
    params.n_ctx = setup.context * slots  # The server divides the context among the slots.
    params.ctx_shift = False  # An overflow must be refused, never cut.
    params.n_ctx_checkpoints = max(CHECKPOINTS // slots, FEWEST_CHECKPOINTS)
    params.slot_save_path = f"{saves}{os.sep}"
    # Prefixes wait on disk. The server's own cache would change what a slot holds without telling `Slots`.
    params.cache_ram_mib = 0
    params.cache_idle_slots = False
    params.n_gpu_layers = -1  # A build with GPU support takes as many layers as fit.
    if not _gpus():
        params.fit_params = False  # It loads the vocabulary once more, to divide the layers among GPUs.
        # On a CPU, flash attention generates a third slower.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    for cpu in (params.cpuparams, params.cpuparams_batch):
        cpu.poll = 0
        if threads := _allowed_cores():
            cpu.n_threads = threads
    return xllamacpp.Server(params)


def _footprint(setup: Setup) -> Footprint:
    """It is remembered, because measuring it takes a load of the model."""
    key, form = ("footprint", setup.digest, setup.context, _build()), TypeAdapter(Footprint)
    with suppress(ValidationError):
        return form.validate_json(recall(*key) or "")
    footprint = _measure_footprint(setup)
    remember(form.dump_json(footprint).decode(), *key)
    return footprint


def _measure_footprint(setup: Setup) -> Footprint:
    """Saves a slot that holds one token and then two, which shows the size of a full slot for any architecture."""
    with TemporaryDirectory() as folder:
        server = _load(setup, 1, Path(folder))
        loaded, sizes = _loaded_bytes(), []
        with httpx.Client(base_url=server.listening_address, trust_env=False, timeout=None) as http:
            for tokens in ([0], [0, 0]):
                # The reply does not matter. It can even be an error, if its one token is half a character.
                http.post("/completion", json={"prompt": tokens, "n_predict": 0, "cache_prompt": False})
                saved = http.post("/slots/0?action=save", json={"filename": "slot"}).raise_for_status()
                sizes.append(saved.json()["n_written"])
    return Footprint(loaded, sizes[0] + (sizes[1] - sizes[0]) * setup.context)


def _build() -> str:
    """Names the code and the hardware that compute a slot's state."""
    devices = [device["description"] for device in xllamacpp.get_device_info()]
    return " ".join([xllamacpp.__version__, xllamacpp.get_system_info(), *devices])


def _free_bytes() -> int:
    if gpus := _gpus():
        return sum(gpu["memory_free"] for gpu in gpus)
    # On Linux, llama.cpp reports all of the machine's memory as free.
    return available_bytes() or max(int(device["memory_free"]) for device in xllamacpp.get_device_info())


def _loaded_bytes() -> int | None:
    return None if _gpus() else resident_bytes()


def _gpus() -> list[dict[str, Any]]:
    return [device for device in xllamacpp.get_device_info() if device["type"].name.endswith("GPU")]


def _allowed_cores() -> int | None:
    """The number of cores that this process is confined to, if any. llama.cpp would count all of the machine's."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    return allowed if allowed != os.cpu_count() else None
