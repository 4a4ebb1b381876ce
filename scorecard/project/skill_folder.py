"""Finds a project's skills, and gathers the files that each may hand to a model."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from scorecard import limits
from scorecard.errors import BadInput, Place, suggest
from scorecard.jsontext import whole_characters
from scorecard.project.files import read_text, shown_path
from scorecard.project.skills import read_skill
from scorecard.records.catalog import Catalog
from scorecard.records.skill import Skill

_INSTALLED = ("node_modules", "__pycache__", "venv")
_DEEPEST = 6  # levels of folders above a skill


class SkillFolder:
    """Reads each skill once, when it is first asked for. Nothing at or beneath a `private` path is a skill's file."""

    def __init__(self, folder: Path, private: Iterable[Path] = ()) -> None:
        self.shown = shown_path(folder)
        self._folder = folder
        self._private = {path.resolve() for path in private}
        self._read: dict[Path, Skill] = {}
        self._unreadable: dict[Path, Skill] = {}

    @property
    def used(self) -> tuple[Skill, ...]:
        return (*self._read.values(), *self._unreadable.values())

    @cached_property
    def skills(self) -> list[Skill]:
        """Every skill in the folder. One that cannot be read is kept with its flaw, as a client would skip it."""
        found = []
        for path in _skill_files(self._folder, set(), _DEEPEST):
            try:
                found.append(self._load(path))
            except BadInput as error:
                place, flaw = error.place or Place(shown_path(path)), error.message.rstrip(".")
                found.append(self._unreadable.setdefault(path, Skill(path=path, place=place, flaw=flaw)))
        return found

    @cached_property
    def catalog(self) -> Catalog:
        """Where skills share a name, the first that can be listed wins."""
        ranked = sorted(self.skills, key=lambda skill: bool(skill.left_out))
        return Catalog({skill.name: skill for skill in reversed(ranked)})

    def find(self, name: str, bases: Iterable[Path], named_at: Place | None) -> Skill:
        """`name` is a skill's name, or the path of its file or folder, relative to this folder or one of `bases`."""
        for base in (self._folder, *bases):
            with suppress(OSError, ValueError):  # The name need not be a possible path.
                if path := _skill_file(base / name) or (base / name if (base / name).is_file() else None):
                    return self._load(path)
        by_folder = (skill for skill in self.skills if skill.path.parent.name.lower() == name.lower())
        by_name = (skill for known, skill in self.catalog.skills.items() if known.lower() == name.lower())
        if skill := self.catalog.skills.get(name) or next(by_name, None) or next(by_folder, None):
            return self._load(skill.path)
        remedy = suggest(name, sorted(self.catalog.skills))
        raise BadInput(f"there is no skill '{name}' in {self.shown}. {remedy}", named_at)

    def _load(self, path: Path) -> Skill:
        if (key := path.parent.resolve() / path.name) not in self._read:
            # A skill that is a loose Markdown file has no folder of its own.
            files = self._files(key.parent) if path.name.lower() == "skill.md" else {}
            self._read[key] = replace(read_skill(Path(os.path.normpath(path))), files=files)
        return self._read[key]

    def _files(self, folder: Path) -> dict[str, str | None]:
        def is_inside(real: Path) -> bool:
            if not real.is_relative_to(folder):
                return False
            steps = real.relative_to(folder).parts
            private = any(folder.joinpath(*steps[: n + 1]) in self._private for n in range(len(steps)))
            return not private and not any(map(_is_skipped, steps))

        paths = islice(_files_beneath(folder, is_inside, (folder,)), limits.SKILL_FILES)
        names = {whole_characters(path.relative_to(folder).as_posix()): path for path in paths}
        return {name: _text_of(path) for name, path in names.items() if name.lower() != "skill.md"}


def procedure_of(skill: Skill, *, whole: bool = False) -> str:
    """The text that goes into the system message."""
    if text := skill.body if whole else skill.procedure:
        return text
    raise BadInput("the skill has no text. Write its steps under '## Procedure'.", Place(skill.place.file))


def _skill_file(folder: Path) -> Path | None:
    return next((path for path in _entries(folder) if path.name.lower() == "skill.md" and path.is_file()), None)


def _skill_files(folder: Path, seen: set[Path], depth: int) -> Iterator[Path]:
    """Links are followed, because installers link skills into place. A SKILL.md inside a skill is one of its files."""
    if depth < 0 or not folder.is_dir() or folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    if path := _skill_file(folder):
        yield path
        return
    for inner in _entries(folder):
        if inner.name not in (".git", ".venv", *_INSTALLED):
            yield from _skill_files(inner, seen, depth - 1)


def _files_beneath(folder: Path, is_inside: Callable[[Path], bool], above: tuple[Path, ...]) -> Iterator[Path]:
    """A link counts for the place that it leads to. `above` holds the folders that a link must not lead back to."""
    for path in _entries(folder):
        if _is_skipped(path.name) or not path.exists() or not is_inside(real := path.resolve()):
            continue
        if real.is_file():
            yield path
        elif real not in above:
            yield from _files_beneath(path, is_inside, (*above, real))


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir(), key=lambda path: path.name)
    except OSError:
        return []


def _is_skipped(name: str) -> bool:
    """Hidden files may hold secrets, and installed packages differ between machines."""
    return name.startswith(".") or name in (*_INSTALLED, "Thumbs.db")


def _text_of(path: Path) -> str | None:
    try:
        text = read_text(path, limit=limits.RESULT_BYTES)
    except BadInput:
        return None
    return None if "\0" in text else text
