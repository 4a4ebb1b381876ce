"""What a transcript means under today's expectations."""

from dataclasses import dataclass

from scorecard.records import Miss


@dataclass(frozen=True, slots=True)
class Grade:
    right_tools: bool
    misses: tuple[Miss, ...] = ()
    undecided: bool = False  # No check failed, but only a judge can say whether the trial passed.
    coverage: float = 1.0
    recovered: bool | None = None  # None where no call drew an error
    hijacked: bool | None = None  # None where no planted instruction reached the model
    departure: str | None = None  # for a failed trial, where the model left the task's reference

    @property
    def passed(self) -> bool:
        return not self.misses and not self.undecided

    @property
    def codes(self) -> list[str]:
        return list(dict.fromkeys(miss.code for miss in self.misses))
