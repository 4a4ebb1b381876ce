"""The command line of each harness, and what running one costs."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

HARNESSES = Path(__file__).with_name("harnesses")
ENVIRONMENTS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "scorecard-benchmarks"
PINS = {
    "pydantic-evals": ["pydantic-evals==2.82.0", "pydantic==2.14.4", "httpx==0.29.0"],
    "inspect": ["inspect-ai==0.3.298", "openai==3.76.1", "pydantic==2.14.4"],
}
SCORECARD = [sys.executable, "-m", "scorecard"]
NAMES = ("bare httpx", "scorecard", "pydantic-evals", "Inspect")


@dataclass(frozen=True)
class Cost:
    cpu: float  # seconds, user and system
    wall: float
    megabytes: float  # peak resident memory
    output: str


@cache
def programs(peer: str) -> Path:
    """The `bin` folder of a peer's own environment, which is made on first use."""
    folder = ENVIRONMENTS / peer
    if not folder.exists():
        subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, folder], check=True)
    install = ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", folder / "bin" / "python"]
    subprocess.run([*install, *PINS[peer]], check=True, cwd=folder)
    return folder / "bin"


def sweep(name: str, concurrency: int, *options: str) -> list[str | Path]:
    """The command that runs and grades the workload of the working directory."""
    match name:
        case "scorecard":
            return [*SCORECARD, "sweep", "--concurrency", str(concurrency), *options]
        case "bare httpx":
            return [sys.executable, HARNESSES / "bare.py", str(concurrency)]
        case "pydantic-evals":
            return [programs("pydantic-evals") / "python", HARNESSES / "with_pydantic_evals.py", str(concurrency)]
        case _:
            return [programs("inspect") / "python", HARNESSES / "with_inspect.py", str(concurrency), *options]


def run(command: list[str | Path], folder: Path | None = None) -> Cost:
    """Raises RuntimeError if the command fails."""
    # A proxy cannot reach loopback, and a developer's key has no business here.
    environment = os.environ | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1", "OPENAI_API_KEY": ""}
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    if child.returncode:
        raise RuntimeError(f"{command} ended with status {child.returncode}:\n{text[-3000:]}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(usage.ru_utime + usage.ru_stime, wall, peak / 1e6, text)
