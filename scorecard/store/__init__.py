"""Trial journals, the tools lock, and what git holds of them."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from scorecard.plan.trial_index import TrialIndex
from scorecard.records.trial import DigestChange, Record
from scorecard.store.journal import Journals
from scorecard.store.lazy_trials import LazyTrials


class TrialStore:
    """The stored records of a project. A new record joins the index, and a journal too if `folder` is given."""

    def __init__(
        self, source: Path | None, folder: Path | None, warn: Callable[[str], None], day: str | None = None
    ) -> None:
        """It reads the journals in `source`, and files its own journal in `folder` under the date `day`."""
        self.folder = folder
        self.date = day or date.today().isoformat()
        self._journals = Journals(source, folder, warn)
        self._stored = LazyTrials(self._journals.fetch)
        tomorrow = date.today() + timedelta(days=1)  # It is already today in another time zone.
        self.index = TrialIndex(self._stored, horizon=tomorrow.isoformat())
        self.refresh()

    def refresh(self) -> None:
        """Takes in the records that other processes have written since the last reading."""
        for record in self._journals.read_new(self._stored.put):
            self.index.add(record)
        for trial in self._stored.samples():
            self.index.note(trial)

    def record(self, record: Record) -> None:
        self._journals.append(record, self.date)
        self.index.add(record)

    def see(self, tag: str, digest: str | None) -> None:
        """Makes `digest` the model's current digest, even if the model has returned to earlier weights."""
        if digest and digest != self.index.digest(tag):
            self.record(DigestChange(self.stamp(), tag, digest))

    def stamp(self) -> str:
        """The time now or, if another machine's clock ran ahead, a time just after the newest stored record."""
        now = datetime.now(UTC)
        with suppress(ValueError, TypeError, OverflowError):
            now = max(now, datetime.fromisoformat(self.index.newest) + timedelta(microseconds=1))
        return now.isoformat(timespec="microseconds")

    def close(self) -> None:
        self._journals.close()
