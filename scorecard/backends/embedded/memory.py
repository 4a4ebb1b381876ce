"""How many slots fit into the memory that is free."""

import re
from pathlib import Path

# llama.cpp's CPU kernels multiply four rows at a time. Four slots fill them, and more slots gain next to nothing.
USUAL_SLOTS = 4
CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def slots_that_fit(wanted: int, free: int, weights: int, slot: int) -> int:
    """The slots after the first take at most half of the bytes that the weights and the first slot leave free.

    The number is halved until it fits, so that a small change in free memory seldom changes it. A prefix that was
    saved with one number of slots is of no use with another.
    """
    spare = (free - weights - slot) // 2
    while wanted > 1 and (wanted - 1) * slot > spare:
        wanted //= 2
    return wanted


def available_bytes() -> int | None:
    """What Linux can give to a new program, within the limit of its container. None on other systems."""
    if (available := _read_bytes(Path("/proc/meminfo"), "MemAvailable")) is None:
        return None
    limits = [file.read_text().strip() for file in CONTAINER_LIMITS if file.exists()]
    return min([available, *(int(limit) for limit in limits if limit.isdigit())])


def resident_bytes() -> int | None:
    """What this process takes on Linux. None on other systems."""
    return _read_bytes(Path("/proc/self/status"), "VmRSS")


def _read_bytes(table: Path, name: str) -> int | None:
    row = re.search(rf"{name}:\s*(\d+) kB", table.read_text()) if table.exists() else None
    return int(row[1]) * 1024 if row else None
