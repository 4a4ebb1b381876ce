"""Notes where each trial lies in the journals, and decodes a trial only when it is asked for.

After a year, nearly every stored trial is superseded. Reading the labels at the start of a line takes a fraction of
the time that decoding the line takes, and the note takes 58 bytes. Nothing is cached on disk, so nothing can go stale.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from struct import Struct

from scorecard.plan.trial_index import Labels, labels_of
from scorecard.records import Trial
from scorecard.records.trial import FORMAT

# The start of a trial's line, as `encode` writes it. Any other line, such as an experiment's, is decoded at once.
_LABELS = re.compile(
    rb' *+\{"format":%d,"kind":"trial","fingerprint":"([^"]{16})","repeat":\d++,"at":"([^"]{26})\+00:00",'
    rb'"date":"([^"]*+)",(?:"sweep":"[^"]*+",|)'
    rb'("model":"([^"\\]*+)","registry":"[^"\\]*+","task":"[^"\\]*+"(?:,"control":true|))'
    rb'(?:,"cross_check":true|),"prompt":"[^"]*+(?:(?<=\\)"[^"]*+)*?",'
    rb'"inputs":\{"model":"[^"]*+","prompt":"([^"]*+)",("tools":"[^"]*+"(?:,"skill":"[^"]*+"|))[^}]*+\},'
    rb'("engine":\{[^}]*+\},|(?!"engine"))"' % FORMAT
)
_POSITION = Struct(">Q")
_STAMPED = Struct(">26sQ")
_PREFIX = 3  # The first characters of a fingerprint choose its bucket, which is then searched.
_MOST_UNSAMPLED = 50_000  # Batches are closed this often, as they would otherwise take half as much memory again.


class LazyTrials:
    """`fetch` decodes the line at a position, and gives None if that line is damaged."""

    def __init__(self, fetch: Callable[[int], Trial | None]) -> None:
        self._fetch = fetch
        self._by_fingerprint = defaultdict[bytes, bytearray](bytearray)  # fingerprints, each followed by a position
        self._by_task = defaultdict[bytes, bytearray](bytearray)  # stamps, each followed by a position
        self._tasks = defaultdict[bytes, set[bytes]](set)  # by the hash of a prompt: the keys of `_by_task`
        self._batches = defaultdict[tuple[bytes, ...], bytearray](bytearray)  # likewise
        self._unsampled = 0  # the number of trials in the batches
        self._samples: list[Trial] = []
        self._decoded: dict[int, Trial | None] = {}

    def put(self, line: bytes, position: int) -> bool:
        """Returns False for a line that has to be decoded now."""
        if not (labels := _LABELS.match(line)) or not line.endswith(b"\n"):
            return False
        fingerprint, at, date, task, model, prompt, shown, engine = labels.groups()
        where = _POSITION.pack(position)
        self._by_fingerprint[fingerprint[:_PREFIX]] += fingerprint + where
        self._by_task[task] += (stamped := at + where)
        self._tasks[prompt].add(task)
        self._batches[date, model, shown, engine] += stamped
        self._unsampled += 1
        if self._unsampled == _MOST_UNSAMPLED:
            self._sample()
        return True

    def samples(self) -> list[Trial]:
        """The first and the last trial of each batch that was put here since the previous call.

        The trials of a batch share a date, a model, an engine, tools and a skill. So these two trials tell the index
        all that it notes about the whole batch.
        """
        self._sample()
        samples, self._samples = self._samples, []
        return samples

    def _sample(self) -> None:
        self._unsampled = 0
        while self._batches:
            positions = _oldest_first(self._batches.popitem()[1])
            for order in (positions, positions[::-1]):
                if trial := next(filter(None, map(self._fetch, order)), None):
                    self._samples.append(trial)

    def with_fingerprint(self, fingerprint: str) -> list[Trial]:
        """These trials are kept, because grades are computed from them."""
        wanted = fingerprint.encode()
        found = self._by_fingerprint.get(wanted[:_PREFIX], b"").split(wanted)[1:]
        positions = [_POSITION.unpack_from(rest)[0] for rest in found]
        self._decoded |= {position: self._fetch(position) for position in positions if position not in self._decoded}
        # Git may have put another version of a journal in place since its lines were noted.
        return [trial for at in positions if (trial := self._decoded[at]) and trial.fingerprint == fingerprint]

    def of_task(self, key: Labels) -> Iterator[Trial]:
        """Newest first. These trials are not kept, so reading every task's history takes little memory."""
        tag, registry, task, control = key
        labels = f'"model":"{tag}","registry":"{registry}","task":"{task}"' + (',"control":true' if control else "")
        for position in reversed(_oldest_first(self._by_task.get(labels.encode(errors="surrogatepass"), b""))):
            if (trial := self._decoded.get(position) or self._fetch(position)) and labels_of(trial) == key:
                yield trial

    def labels_with(self, prompt: str) -> set[Labels]:
        found = (json.loads(b"{%s}" % task) for task in self._tasks.get(prompt.encode(), ()))
        return {(task["model"], task["registry"], task["task"], "control" in task) for task in found}


def fingerprint_on(line: bytes) -> bytes | None:
    """The fingerprint of a trial's line, or None where only decoding the line would tell."""
    return labels[1] if (labels := _LABELS.match(line)) else None


def _oldest_first(stamped: bytes | bytearray) -> list[int]:
    return [position for _, position in sorted(_STAMPED.iter_unpack(stamped))]
