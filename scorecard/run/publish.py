"""Writes the generated files: the Markdown reports, the badges and the summary."""

import re
import time
from collections.abc import Callable
from pathlib import Path

from scorecard.atomic import replace_file
from scorecard.report.agentic import render_agentic
from scorecard.report.badge import badge_name, render_badge
from scorecard.report.matrix import GENERATED, render_scorecard
from scorecard.report.summary import render_json, summarise
from scorecard.run.workspace import Workspace
from scorecard.score.card import Scorecard

MARKER = b"<!-- findings below"
_FOOTER = MARKER + b": this line and everything after it survive regeneration -->\n"


def generated_files(card: Scorecard) -> dict[Path, bytes]:
    """The checked-in files as they should be, each report with its owner's findings."""
    root, settings = card.project.root, card.project.settings
    pages = {root / "SCORECARD.md": render_scorecard(card)}
    if card.scenarios or _is_ours(root / "AGENTIC.md"):
        pages[root / "AGENTIC.md"] = render_agentic(card)
    files = {path: text.encode() + b"\n" + (_split(path)[1] or _FOOTER) for path, text in pages.items()}
    if folder := settings.badges:
        files |= {root / folder / badge_name(name): render_badge(card, name).encode() for name in settings.servers}
    return files


def outdated(files: dict[Path, bytes]) -> list[Path]:
    """Git may have changed the line ends on checkout, which makes no difference here."""
    return [
        path
        for path, content in files.items()
        if not path.exists() or path.read_bytes().splitlines() != content.splitlines()
    ]


def orphaned(workspace: Workspace) -> list[Path]:
    """The reports that show figures although no trial is stored: regenerating would blank them."""
    if workspace.archive.tags_measured:
        return []
    pages = (workspace.project.root / name for name in ("SCORECARD.md", "AGENTIC.md"))
    return [path for path in pages if re.search(rb"^\|.*\d% / ", _split(path)[0], re.MULTILINE)]


def write_reports(card: Scorecard, warn: Callable[[str], None]) -> None:
    for path, content in generated_files(card).items():
        if path.suffix == ".md" and path.exists() and not _is_ours(path):
            replace_file(copy := path.with_suffix(".md.orig"), path.read_bytes())
            warn(f"{path.name} was not written by scorecard. Its text is kept in {copy.name}.")
        replace_file(path, content)


class SummaryFile:
    """results/<date>.json, or the file that --out names."""

    def __init__(self, workspace: Workspace, path: Path | None = None) -> None:
        self._workspace = workspace
        self._path = path or (workspace.results / f"{workspace.date}.json" if workspace.writes else None)
        self._rest_until = 0.0

    def write(self, card: Scorecard) -> None:
        if self._path:
            replace_file(self._path, render_json(summarise(card, self._workspace.date)).encode())

    def update(self) -> None:
        """Rewrites it as cells finish, but never spends more than a twentieth of the time doing so."""
        if self._path and (started := time.monotonic()) >= self._rest_until:
            self.write(self._workspace.scorecard())
            self._rest_until = started + 20 * (time.monotonic() - started)


def _is_ours(path: Path) -> bool:
    return path.exists() and any(sign in path.read_bytes() for sign in (MARKER, GENERATED.encode()))


def _split(path: Path) -> tuple[bytes, bytes]:
    """The generated part of a report, and the owner's."""
    content = path.read_bytes() if path.exists() else b""
    found = re.search(b"^" + re.escape(MARKER), content, re.MULTILINE)
    return (content[: found.start()], content[found.start() :]) if found else (content, b"")
