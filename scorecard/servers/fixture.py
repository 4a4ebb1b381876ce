"""A trial's own copy of a fixture, and what became of its files."""

import filecmp
import glob
import shutil
import stat
import tempfile
from pathlib import Path
from typing import Literal

from scorecard import limits
from scorecard.errors import FaultError
from scorecard.records.transcript import FileState


class TrialDir:
    def __init__(self, fixture: Path | None) -> None:
        self._fixture = fixture
        self._folder = tempfile.TemporaryDirectory(prefix="scorecard-trial-", ignore_cleanup_errors=True)
        self.path = Path(self._folder.name).resolve()
        if fixture:
            # Links are followed, because a copied link would let a trial write to the original.
            shutil.copytree(fixture, self.path, dirs_exist_ok=True, ignore_dangling_symlinks=True)
            for path in (self.path, *self.path.rglob("*")):
                path.chmod(path.stat().st_mode | stat.S_IWUSR)

    def remove(self) -> None:
        self._folder.cleanup()

    def observe(self, pattern: str, *, read: bool, changes_only: bool = False) -> list[FileState]:
        """Each file that matches now or did at the start. A folder stands for its files, unless it is empty."""
        before = _matching(self._fixture, pattern) if self._fixture else set()
        after = _matching(self.path, pattern)
        if read and sum((self.path / name).stat().st_size for name in after) > limits.RESULT_BYTES:
            limit = limits.RESULT_BYTES // limits.MB
            raise FaultError(f"the files at '{pattern}' are larger than the limit of {limit} MB; narrow the check")
        states = []
        for name in sorted(before | after):
            path = self.path / name
            change: Literal["same", "changed", "added", "removed"] = "added" if name in after else "removed"
            if self._fixture and name in before and name in after:
                same = name.endswith("/") or filecmp.cmp(self._fixture / name, path, shallow=False)
                change = "same" if same else "changed"
            text = path.read_text("utf-8-sig", "replace") if read and name in after and path.is_file() else None
            states.append(FileState(name, change, text))
        return [state for state in states if state.change != "same"] if changes_only else states


def _matching(folder: Path, pattern: str) -> set[str]:
    names = glob.glob(pattern, root_dir=folder, recursive=True, include_hidden=True)  # noqa: PTH207
    paths = (path for name in names for path in (folder / name, *(folder / name).rglob("*")))
    leaves = (path for path in paths if path.is_file() or (path.is_dir() and not any(path.iterdir())))
    return {path.relative_to(folder).as_posix() + ("/" if path.is_dir() else "") for path in leaves}
