"""What `scorecard trim` makes of big servers, and how long it takes."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import SCORECARD, run

CATALOGS = Path(__file__).parents[2] / "shared" / "data" / "catalogs"
TASKS = Path(__file__).with_name("everyday")
SERVERS = ("github", "notion", "playwright")
LIMIT = 4000


def write_project(folder: Path, server: str) -> None:
    """The server's saved tool list with its ten everyday tasks."""
    (folder / "scenarios" / server).mkdir(parents=True)
    (folder / "scenarios" / server / "tasks.yaml").write_bytes((TASKS / f"{server}.yaml").read_bytes())
    (folder / "scorecard.yaml").write_text(json.dumps({"servers": {server: {"tools": f"{CATALOGS / server}.json"}}}))


def trim() -> Iterator[tuple[str, ...]]:
    """Each server of ../shared/data/catalogs that has everyday tasks, trimmed to 4,000 tokens."""
    yield "Server", "Tools before", "Tokens before", "Tools after", "Tokens after", "Seconds", "CPU seconds"
    for server in SERVERS:
        with TemporaryDirectory() as folder:
            write_project(Path(folder), server)
            command: list[str | Path] = [*SCORECARD, "trim", "--tokens", str(LIMIT), "--config", folder]
            run(command)  # The first run compiles the bytecode.
            cost = run(command)
            found = json.loads(subprocess.run([*command, "--json"], capture_output=True, check=True).stdout)
        sizes = (f"{found[side][key]:,}" for side in ("before", "after") for key in ("tools", "tokens"))
        yield server, *sizes, f"{cost.wall:.1f}", f"{cost.cpu:.1f}"
