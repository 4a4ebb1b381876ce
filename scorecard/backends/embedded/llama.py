"""The settings of llama.cpp's server."""

import os
import re
from pathlib import Path
from typing import Any

import httpx
import xllamacpp

from scorecard.backends.embedded.template import DATE_VARIABLES

WARNINGS = 2  # llama.cpp's log level


def start(gguf: Path, template: str | None, context: int, slots: int) -> tuple[object, str, dict[str, Any]]:
    """Load the model. Returns the server, which runs while it is referenced, its base URL and its facts."""
    params = xllamacpp.CommonParams()
    params.model.path = str(gguf)
    params.model_alias = {gguf.stem}
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.ui = False
    params.endpoint_slots = False
    params.verbosity = WARNINGS
    params.warmup = False

    params.use_jinja = True
    params.chat_template = template or ""
    params.default_template_kwargs = DATE_VARIABLES
    params.n_parallel = slots
    params.n_ctx = context * slots  # The server divides the context among the slots.
    params.ctx_shift = False  # An overflow must be refused, never cut.
    params.n_gpu_layers = -1  # A build with GPU support takes as many layers as fit.
    params.cache_ram_mib = 1024  # for prompts that have left their slot; the default is 8 GiB
    if not _has_gpu():
        # On a CPU, flash attention generates a third slower.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    for cpu in (params.cpuparams, params.cpuparams_batch):
        cpu.poll = 0
        if threads := _allowed_cores():
            cpu.n_threads = threads

    server = xllamacpp.Server(params)
    address = server.listening_address
    props = httpx.get(f"{address}/props", trust_env=False, timeout=60).json()
    facts = {
        "version": xllamacpp.__version__,
        "window": props["default_generation_settings"]["n_ctx"],
        "slots": props["total_slots"],
        "memory": None if _has_gpu() else _resident_bytes(),
    }
    return server, f"{address}/v1", facts


def _allowed_cores() -> int | None:
    """The number of cores that this process is confined to, if any. llama.cpp would count all of the machine's."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    return allowed if allowed != os.cpu_count() else None


def _has_gpu() -> bool:
    return any(device["type"].name.endswith("GPU") for device in xllamacpp.get_device_info())


def _resident_bytes() -> int | None:
    status = Path("/proc/self/status")
    resident = re.search(r"VmRSS:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return int(resident[1]) * 1024 if resident else None
