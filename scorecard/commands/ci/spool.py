"""Moves journals between folders.

A journal only grows, so the longer of two copies holds all of the shorter. The exception is a journal that has been
pruned, and the folder that holds such a journal says so.
"""

from collections.abc import Mapping
from pathlib import Path

from scorecard.atomic import replace_file
from scorecard.store.journal import journals_in
from scorecard.store.pruning import pruned_lines


def unlinked_journals(folder: Path) -> list[Path]:
    return [path for path in journals_in(folder) if not path.is_symlink()]


def copy_journals(source: Path, target: Path) -> int:
    """Copies what `target` lacks and has not pruned, and counts those journals."""
    pruned, copied = pruned_lines(target), 0
    for path in unlinked_journals(source):
        if lacking := _lacking(path, path.relative_to(source).as_posix(), target, pruned):
            replace_file(*lacking)
            copied += 1
    return copied


def drop_published(spool: Path, published: Path) -> None:
    """Deletes the journals that a published results folder holds in full, or has pruned."""
    pruned = pruned_lines(published)
    for path in unlinked_journals(spool):
        if not _lacking(path, path.relative_to(spool).as_posix(), published, pruned):
            path.unlink(missing_ok=True)


def _lacking(journal: Path, name: str, target: Path, pruned: Mapping[str, int]) -> tuple[Path, bytes] | None:
    """The file that `target` needs for this journal, if any, with its content."""
    try:
        if name not in pruned and _holds(target / name, journal.stat().st_size):
            return None
        content = journal.read_bytes()
    except FileNotFoundError:  # Another job on this machine has found the journal published, and deleted it.
        return None
    # The journal may have grown since the copy that was pruned. Its further lines make a journal of their own.
    while name in pruned:
        content = b"".join(line + b"\n" for line in content.split(b"\n")[pruned[name] : -1])
        name = f"{name.removesuffix('.jsonl')}+{pruned[name]}.jsonl"
    return (target / name, content) if content and not _holds(target / name, len(content)) else None


def _holds(copy: Path, size: int) -> bool:
    return copy.is_file() and copy.stat().st_size >= size
