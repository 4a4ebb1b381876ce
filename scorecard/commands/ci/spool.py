"""Moves journals between folders. A journal only grows, so the longer of two copies holds all of the shorter."""

from pathlib import Path

from scorecard.atomic import replace_file


def journals_in(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("**/*.jsonl")) if path.is_file() and not path.is_symlink()]


def copy_journals(source: Path, target: Path) -> int:
    """Copies what `target` lacks, and counts those journals."""
    lacking = [path for path in journals_in(source) if not _holds(target / path.relative_to(source), path)]
    for path in lacking:
        replace_file(target / path.relative_to(source), path.read_bytes())
    return len(lacking)


def drop_published(spool: Path, published: Path) -> None:
    """Deletes the journals that a published results folder holds in full."""
    for path in journals_in(spool):
        if _holds(published / path.relative_to(spool), path):
            path.unlink(missing_ok=True)


def _holds(copy: Path, journal: Path) -> bool:
    try:
        size = journal.stat().st_size
    except FileNotFoundError:  # Another job on this machine has found the journal published, and deleted it.
        return True
    return copy.is_file() and copy.stat().st_size >= size
