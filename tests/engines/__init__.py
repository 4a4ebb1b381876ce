"""Real engines for tests, each on a free loopback port with a data folder of its own."""

import asyncio
import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from scorecard.backends.embedded.source import TEMPLATES

SMALL_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
GO_TEMPLATE = Path(__file__).with_name("smollm2.gotmpl")


def _needs(variable, value):
    return pytest.mark.skipif(not os.environ.get(variable), reason=f"set {variable} to {value}")


needs_models = _needs("SCORECARD_TEST_MODELS", "1 to download and run a real model")
needs_ollama = _needs("SCORECARD_TEST_OLLAMA", "the path of ollama")
needs_llama_server = _needs("SCORECARD_TEST_LLAMA_SERVER", "the path of llama-server")


def real_gguf(repository=SMALL_MODEL):
    """The model as a GGUF file, from the embedded engine's cache."""
    from scorecard.backends.embedded.hub import fetch

    return fetch(repository, None, lambda line: None)


@dataclass(frozen=True)
class Ollama:
    url: str
    folder: Path
    pid: int

    @property
    def base_url(self):
        return f"{self.url}/v1"

    def create(self, name, gguf, *, num_ctx=None, tools=True, parser=None, renderer=None):
        """Create or replace a model. Without `tools`, its template has no place for them."""
        template = GO_TEMPLATE.read_text().rstrip("\n") if tools else "{{ .Prompt }}"
        lines = [f"FROM {gguf}", f'TEMPLATE """{template}"""', "PARAMETER stop <|im_end|>"]
        if parser:
            lines.append(f"PARSER {parser}")
        if renderer:
            lines.append(f"RENDERER {renderer}")
        if num_ctx:
            lines.append(f"PARAMETER num_ctx {num_ctx}")
        modelfile = self.folder / "Modelfile"
        modelfile.write_text("\n".join(lines))
        subprocess.run(
            [os.environ["SCORECARD_TEST_OLLAMA"], "create", name, "-f", modelfile],
            env=os.environ | {"OLLAMA_HOST": self.url, "HOME": str(self.folder)},
            check=True,
            capture_output=True,
        )

    def loaded(self):
        return [model["name"] for model in httpx.get(f"{self.url}/api/ps", trust_env=False).json()["models"]]


@contextmanager
def ollama(folder, **environment):
    """Yield a running `Ollama`. Started again on the same folder, it still has its models."""
    url = f"http://127.0.0.1:{_free_port()}"
    own = {"OLLAMA_HOST": url, "OLLAMA_MODELS": str(folder / "models"), "OLLAMA_NO_CLOUD": "1"}
    command = [os.environ["SCORECARD_TEST_OLLAMA"], "serve"]
    with _running(command, folder, own | environment, f"{url}/api/tags") as pid:
        yield Ollama(url, folder, pid)


@contextmanager
def llama_server(folder, gguf, *arguments, context=2048, router=False):
    """Yield the base URL of a running llama-server. A router serves the model under the file's stem."""
    port = _free_port()
    source = ["--models-dir", gguf.parent] if router else ["--model", gguf]
    command = [os.environ["SCORECARD_TEST_LLAMA_SERVER"], *source, "--host", "127.0.0.1", "--port", port]
    command += ["--ctx-size", context, "--parallel", 1, "--offline", "--jinja"]
    command += ["--chat-template-file", TEMPLATES / "smollm2.jinja", *arguments]
    own = {"LLAMA_CACHE": str(folder / "cache"), "HF_HOME": str(folder / "hub")}
    with _running(command, folder, own, f"http://127.0.0.1:{port}/health"):
        yield f"http://127.0.0.1:{port}/v1"


def with_client(function, *arguments):
    """Run one of `scorecard.backends.engines`' coroutines to its end."""

    async def run():
        async with httpx.AsyncClient(trust_env=False, verify=False) as http:
            return await function(http, *arguments)

    return asyncio.run(run())


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _running(command, folder, environment, ready_url):
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / "engine.log"
    with log.open("ab") as output:
        process = subprocess.Popen(
            [str(word) for word in command],
            env=os.environ | {"HOME": str(folder)} | environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + 120
        while not _answers(ready_url):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()[-2000:]
            time.sleep(0.1)
        yield process.pid
    finally:
        # The whole group, since both engines run models in processes of their own.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False
