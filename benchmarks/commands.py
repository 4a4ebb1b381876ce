"""The command line of each harness, and what running one costs."""

import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

HARNESSES = Path(__file__).with_name("harnesses")
METER = Path(__file__).with_name("meter.py")
ENVIRONMENTS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "scorecard-benchmarks"
PINS = {
    "pydantic-evals": ["pydantic-evals==2.82.0", "pydantic==2.14.4", "httpx==0.29.0", "sniffio"],
    "inspect": ["inspect-ai==0.3.298", "openai==3.76.1", "pydantic==2.14.4"],
    "gepa": ["gepa==0.1.4", "mcp==2.4.1"],
}
VARIABLES = {
    # Every harness starts from compiled bytecode, as an installed one does.
    "PYTHONDONTWRITEBYTECODE": "",
    "PYTHONPYCACHEPREFIX": str(ENVIRONMENTS / "bytecode"),
    # A proxy cannot reach loopback, and a developer's key has no business here.
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
    "OPENAI_API_KEY": "",
}
SCORECARD = [sys.executable, "-m", "scorecard"]
NAMES = ("bare httpx", "scorecard", "pydantic-evals", "Inspect")


@dataclass(frozen=True)
class Cost:
    cpu: float  # seconds, user and system
    wall: float
    megabytes: float  # peak resident memory
    output: str


def put_own_programs_first() -> None:
    """The example servers start with `python` or `scorecard`, which must be those of this environment."""
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@cache
def programs(peer: str) -> Path:
    """The `bin` folder of a peer's own environment, which is made on first use."""
    folder = ENVIRONMENTS / peer
    if not folder.exists():
        subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, folder], check=True)
    install = ["uv", "pip", "install", "--quiet", "--python", folder / "bin" / "python"]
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
    metered = [sys.executable, "-I", "-S", METER, *command]
    done = subprocess.run(metered, cwd=folder, env=os.environ | VARIABLES, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command} ended with status {done.returncode}:\n{done.stderr[-3000:]}")
    return Cost(*map(float, done.stdout.split()), done.stderr)
