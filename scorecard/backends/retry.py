"""How long a trial waits out outages."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from scorecard.errors import FaultError
from scorecard.records import Model

BACKOFF_SECONDS = 15.0
LONGEST_RETRY_AFTER = 120.0
LOADING_POLL = 1.0


@dataclass(slots=True)
class Retries:
    """One trial's allowance of retries. A wait that the engine asks for does not count against the time allowed."""

    model: Model
    used: int = 0
    _in_a_row: int = 0
    _backed_off: float = 0.0
    _loading: float = 0.0

    def wait(self, failure: FaultError) -> float | None:
        """Seconds until the next attempt, or None to give up."""
        if failure.retry in ("no", "hopeless") or (failure.retry_after or 0) > LONGEST_RETRY_AFTER:
            return None
        if failure.retry == "loading":
            delay = failure.retry_after or LOADING_POLL
            self._loading += delay
            return delay if self._loading <= self.model.timeout else None
        if self._in_a_row >= min(self.model.retries, 1 if failure.retry == "once" else self.model.retries):
            return None
        delay = self.model.backoff * 2**self._in_a_row if failure.retry_after is None else failure.retry_after
        if failure.retry_after is None:
            self._backed_off += delay
            if self._backed_off > BACKOFF_SECONDS and "backoff" not in self.model.model_fields_set:
                return None
        self._in_a_row += 1
        self.used += 1
        return delay

    def succeeded(self) -> None:
        self._in_a_row = 0


def seconds_to_wait(retry_after: str | None) -> float | None:
    """Retry-After holds seconds or a date."""
    if retry_after and re.fullmatch(r"\d{1,9}(\.\d+)?", retry_after):
        return float(retry_after)
    try:
        return max(0.0, (parsedate_to_datetime(retry_after or "") - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None
