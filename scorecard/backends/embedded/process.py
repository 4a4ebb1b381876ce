"""Starts the engine's process, relays its progress, and ends it."""

import asyncio
import json
import os
import shlex
import sys
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import requires
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import httpx

from scorecard.backends.embedded.memory import USUAL_SLOTS
from scorecard.backends.embedded.prefixes import Prefixes, prefix_folder
from scorecard.backends.embedded.slots import Slots
from scorecard.backends.embedded.source import locate, read_template
from scorecard.errors import FaultError
from scorecard.jsontext import hash_of
from scorecard.records import Engine
from scorecard.records.model import Local

LIBRARIES = ("xllamacpp", "gguf", "huggingface_hub")
LOG_LINES = 8
GRACE = 3  # seconds that the child has to tidy up before it is killed

# OpenMP's threads spin for milliseconds between steps by default. When another program takes a core, they
# spend their turn waiting for the thread that it displaced.
ENVIRONMENT = {"GOMP_SPINCOUNT": "300", "HF_HUB_DISABLE_TELEMETRY": "1"}


@dataclass(frozen=True)
class Served:
    url: str  # the base URL of chat completions
    engine: Engine
    slots: Slots


def installer() -> str | None:
    """The command that adds the `local` extra to this environment, or None if the extra is installed.

    It names the extra's libraries and not this project, which no package index holds.
    """
    if all(map(find_spec, LIBRARIES)):
        return None
    needs = (requirement.partition(";") for requirement in requires("tool-scorecard") or ())
    pip = [sys.executable, "-m", "pip", "install"]
    install = pip if find_spec("pip") else ["uv", "pip", "install", "--python", sys.executable]
    return shlex.join([*install, *(library.strip() for library, _, marker in needs if "local" in marker)])


@asynccontextmanager
async def serve(
    local: Local, root: Path, say: Callable[[str], None], timeout: float | None = None, concurrency: int | None = None
) -> AsyncIterator[Served]:
    """Serve the model on loopback. Leaving the block evicts it.

    Unless `local` sets the slots, there is one for each of `concurrency` requests, as far as memory allows.

    The child also does the downloading and converting, so cancelling stops both at once. It ends when its
    standard input closes, which happens however this process dies. `timeout` bounds its start and its
    loading of the model, but no download.
    """
    if install := installer():
        raise FaultError(
            f"The embedded engine is not installed. Give the model a 'base_url', or run: {install}",
            retry="hopeless",
        )
    order = local.model_dump() | {
        "path": local.path and str(locate(local.path, root)),
        "template": read_template(local, root),
        "wanted": concurrency or USUAL_SLOTS,
    }
    # -P keeps a file such as gguf.py in the user's folder from being imported in place of the library.
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", f"{__package__}.child"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        env=ENVIRONMENT | dict(os.environ),
        start_new_session=True,
    )
    assert child.stdin and child.stdout and child.stderr
    log = asyncio.create_task(_last_lines(child.stderr))
    try:
        child.stdin.write(json.dumps(order).encode() + b"\n")
        if (ready := await _await_ready(child.stdout, say, timeout)) is None:
            raise FaultError(
                f"The embedded engine ended with status {await child.wait()} before it could serve. Check "
                "the weights and the template, or lower 'context' or 'slots' to save memory. "
                "Its log ends:\n" + await log,
                retry="hopeless",
            )
        engine = Engine("embedded", **ready["engine"])
        prefixes = Prefixes(prefix_folder(), hash_of([ready["build"], engine.digest, engine.window, engine.slots]))
        # The engine closes a connection that is idle, and a request that reused it just then would be lost.
        async with httpx.AsyncClient(
            base_url=ready["address"], headers={"Connection": "close"}, trust_env=False
        ) as http:
            yield Served(f"{ready['address']}/v1", engine, Slots(http, engine.slots or 1, prefixes))
        if child.returncode is not None:
            say(f"The embedded engine ended early, with status {child.returncode}. Its log ends:\n{await log}")
    finally:
        await _stop(child)
        await log


async def _await_ready(
    answers: asyncio.StreamReader, say: Callable[[str], None], timeout: float | None
) -> dict[str, Any] | None:
    """The child's last answer, or None if the child ends first."""
    fetching = False
    try:
        while line := await asyncio.wait_for(answers.readline(), None if fetching else timeout):
            answer: dict[str, Any] = json.loads(line)
            fetching = answer.get("fetching", fetching)
            match answer:
                case {"say": text}:
                    say(text)
                case {"failure": text}:
                    raise FaultError(text, retry="hopeless")
                case {"address": _}:
                    return answer
    except TimeoutError:
        message = (
            f"The embedded engine did not start within {timeout:g} s. Raise 'timeout' if the machine is just slow."
        )
        raise FaultError(message, retry="hopeless") from None
    return None


async def _last_lines(stream: asyncio.StreamReader) -> str:
    """Drain the log, which would otherwise fill its pipe and stall the engine."""
    chunks: deque[bytes] = deque(maxlen=256)
    while chunk := await stream.read(4096):
        chunks.append(chunk)
    lines = [line[:300] for line in b"".join(chunks).decode(errors="replace").splitlines() if line.strip()]
    return "\n".join(lines[-LOG_LINES:])


async def _stop(child: asyncio.subprocess.Process) -> None:
    assert child.stdin
    child.stdin.close()
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(child.wait(), GRACE)
    finally:
        if child.returncode is None:
            with suppress(ProcessLookupError):
                child.kill()
    await child.wait()
