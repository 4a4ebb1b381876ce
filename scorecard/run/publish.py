"""Writes the generated files: the Markdown reports, the badges and the summary."""

import json
import re
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from scorecard.atomic import replace_file
from scorecard.plan import Plan
from scorecard.records import Project
from scorecard.report.agentic import render_agentic
from scorecard.report.badge import badge_name, render_badge
from scorecard.report.escape import render_json
from scorecard.report.matrix import GENERATED, render_scorecard
from scorecard.report.summary import summarise
from scorecard.score.card import Scorecard
from scorecard.score.jobs_done import job_rows
from scorecard.score.tally import Tally

MARKER = b"<!-- findings below"
_FOOTER = MARKER + b": this line and everything after it survive regeneration -->\n"


def generated_files(card: Scorecard) -> dict[Path, bytes]:
    """The checked-in files as they should be, each report with its owner's notes at the end."""
    root, settings = card.project.root, card.project.settings
    pages = {root / "SCORECARD.md": render_scorecard(card)}
    if job_rows(card) or _is_ours(root / "AGENTIC.md"):
        pages[root / "AGENTIC.md"] = render_agentic(card)
    files = {path: text.encode() + b"\n" + (_split(path)[1] or _FOOTER) for path, text in pages.items()}
    if folder := settings.badges:
        columns = (*settings.servers, *settings.combine)
        files |= {root / folder / badge_name(name): render_badge(card, name).encode() for name in columns}
    return files


def outdated(files: dict[Path, bytes]) -> list[Path]:
    """Git may have changed the line ends on checkout, so line ends are ignored."""
    return [
        path
        for path, content in files.items()
        if not path.exists() or path.read_bytes().splitlines() != content.splitlines()
    ]


def orphaned(tally: Tally) -> list[Path]:
    """The reports that show figures although no trial is stored. Regenerating such a report would blank it."""
    if tally.index.tags_measured:
        return []
    pages = (tally.plan.project.root / name for name in ("SCORECARD.md", "AGENTIC.md"))
    return [path for path in pages if re.search(rb"^\|.*\d% / | jobs? done", _split(path)[0], re.MULTILINE)]


def write_reports(card: Scorecard, warn: Callable[[str], None]) -> None:
    for path, content in generated_files(card).items():
        if path.suffix == ".md" and path.exists() and not _is_ours(path):
            replace_file(copy := path.with_suffix(".md.orig"), path.read_bytes())
            warn(f"{path.name} was not written by scorecard. Its text is kept in {copy.name}.")
        replace_file(path, content)


class SummaryFile:
    """results/<date>.json, or the file that --out names."""

    def __init__(self, date: str, folder: Path | None, out: Path | None = None) -> None:
        self._date = date
        self._path = out or (folder and folder / f"{date}.json")
        self._rest_until = 0.0

    def write(self, card: Scorecard) -> None:
        if self._path:
            replace_file(self._path, render_json(summarise(card, self._date)).encode())

    def update(self, tally: Tally) -> None:
        """Rewrites the file as cells finish, but never spends more than a twentieth of the time doing so."""
        if self._path and (started := time.monotonic()) >= self._rest_until:
            self.write(tally.scorecard())
            self._rest_until = started + 20 * (time.monotonic() - started)


def last_summary(project: Project) -> dict[str, Any]:
    """The newest summary, passing over any that a wrong clock dated ahead. It is empty if none can be read."""
    today, paths = date.today().isoformat(), project.results.glob("????-??-??.json")
    try:
        return dict(json.loads(max(paths, key=lambda path: (path.stem <= today, path.stem)).read_bytes()))
    except (ValueError, TypeError):
        return {}


def as_last_started(plan: Plan) -> Plan:
    """For a command that starts no server: the plan with the servers that did not start at the last sweep."""
    down = last_summary(plan.project).get("servers_down") or ()
    why = "it failed at the last sweep; mend it and sweep again"
    return replace(plan, down={name: why for name in plan.project.live_servers if name in down})


def _is_ours(path: Path) -> bool:
    return path.exists() and any(sign in path.read_bytes() for sign in (MARKER, GENERATED.encode()))


def _split(path: Path) -> tuple[bytes, bytes]:
    """The generated part of a report, and the owner's notes."""
    content = path.read_bytes() if path.exists() else b""
    found = re.search(b"^" + re.escape(MARKER), content, re.MULTILINE)
    return (content[: found.start()], content[found.start() :]) if found else (content, b"")
