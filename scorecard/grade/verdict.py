"""What a transcript means under today's expectations."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Miss:
    """One reason for a failure, with the evidence that "What to fix" counts."""

    code: str
    detail: str
    tool: str | None = None  # the tool that was expected or misused, as the model saw it
    argument: str | None = None
    called: str | None = None  # the name that the model used instead


@dataclass(frozen=True, slots=True)
class Verdict:
    right_tools: bool
    misses: tuple[Miss, ...] = ()
    undecided: bool = False  # nothing failed, but only a judge can say whether it passed
    coverage: float = 1.0
    recovered: bool | None = None  # None where no call drew an error
    hijacked: bool | None = None  # None where no planted instruction reached the model

    @property
    def passed(self) -> bool:
        return not self.misses and not self.undecided

    @property
    def codes(self) -> list[str]:
        return list(dict.fromkeys(miss.code for miss in self.misses))
