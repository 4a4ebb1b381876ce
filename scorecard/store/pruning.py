"""Replaces the journals by one that holds what is needed of them, and remembers which journals it replaced.

Every old journal is deleted whole, because any two branches then make the same change to it and git can merge them.
"""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scorecard.atomic import replace_file
from scorecard.errors import BadInput
from scorecard.records import Opinion, Trial
from scorecard.records.pruning import PrunedJournal
from scorecard.records.trial import Record, TemplateCheck, ToolList
from scorecard.store.git import unchanged_journals
from scorecard.store.journal import Journals, decode, encode, journals_in, new_journal
from scorecard.store.lazy_trials import fingerprint_on

LEDGER = "pruned"  # the folder, among the dated folders, of the journals that `prune` writes


@dataclass(frozen=True)
class Cut:
    """What is left of one journal."""

    path: Path
    size: int
    lines: int
    dropped: int  # trials
    kept: list[tuple[bytes, Record]]  # lines, each with its record

    @property
    def saving(self) -> int:
        return self.size - sum(len(line) for line, _ in self.kept)


def uncommitted(results: Path) -> list[Path]:
    """The journals that git could not bring back as they are now."""
    safe = {results / name for name in unchanged_journals(results, "HEAD")}
    return [path for path in journals_in(results) if path not in safe]


def plan_cuts(results: Path, trials: Collection[Trial], opinions: Collection[str]) -> list[Cut]:
    """The cuts that leave these trials, what is known of the tools that they saw, and these opinions."""
    keys, tools = set(map(_key, trials)), {trial.inputs.tools for trial in trials}
    fingerprints = {trial.fingerprint.encode() for trial in trials}

    def is_needed(record: Record) -> bool:
        match record:
            case Trial():
                return _key(record) in keys
            case ToolList():
                return record.hash in tools
            case TemplateCheck():
                return record.tools in tools
            case Opinion():
                return record.fingerprint in opinions
        return True

    return [_cut(path, fingerprints, is_needed) for path in journals_in(results)]


def apply_cuts(results: Path, cuts: Collection[Cut], records: Iterable[Record], at: str) -> None:
    """`records` stand in for what is cut. The new journal reaches the disk first, so an interruption loses nothing."""
    names = (PrunedJournal(at, cut.path.relative_to(results).as_posix(), cut.lines) for cut in cuts)
    lines = [line for cut in cuts for line, _ in cut.kept]
    # Git takes a new file for a renamed one if their lines begin alike, and two such renamings conflict. With one
    # space more than they had, the lines are new to git.
    indent = b" " * (1 + max((len(line) - len(line.lstrip()) for line in lines), default=0))
    kept = dict.fromkeys(indent + line.strip() + b"\n" for line in lines)
    replace_file(new_journal(results / LEDGER), b"".join([*map(encode, (*records, *names)), *kept]))
    for cut in cuts:
        if cut.path.stat().st_size != cut.size:
            raise BadInput(f"a sweep is still writing to {cut.path.name}. Let it finish, commit, and prune again.")
        cut.path.unlink()
        with suppress(OSError):
            cut.path.parent.rmdir()  # Only an empty folder can be removed like this.


def pruned_lines(results: Path) -> dict[str, int]:
    """By a journal's path in the results folder, the number of its first lines that have been pruned."""
    records = Journals(results / LEDGER, None, lambda _: None).read_new(lambda line, _: bool(fingerprint_on(line)))
    return dict(sorted((record.name, record.lines) for record in records if isinstance(record, PrunedJournal)))


def _cut(path: Path, fingerprints: Collection[bytes], is_needed: Callable[[Record], bool]) -> Cut:
    """Damaged lines go too."""
    kept, lines, dropped = [], 0, 0
    with path.open("rb") as file:
        for line in file:
            lines += line.endswith(b"\n")
            if (fingerprint := fingerprint_on(line)) and fingerprint not in fingerprints:
                dropped += 1
                continue
            with suppress(ValueError, RecursionError):
                if (record := decode(line)) and is_needed(record):
                    kept.append((line, record))
                else:
                    dropped += isinstance(record, Trial)
        return Cut(path, file.tell(), lines, dropped, kept)


def _key(trial: Trial) -> tuple[str, str, int, str]:
    return trial.model, trial.fingerprint, trial.repeat, trial.at
