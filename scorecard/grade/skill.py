"""The check on which skill a model chose from a catalogue."""

from collections.abc import Iterator
from dataclasses import dataclass

from scorecard.adapter.calls import read_call
from scorecard.records import Check, Evidence, Miss, Registry, Transcript
from scorecard.records.catalog import skill_tools, skills_in, wanted_file


@dataclass(frozen=True, slots=True)
class SkillChoice(Check):
    """The skill is activated or, unless it is `wanted`, is not. Without a name, no skill may be activated."""

    name: str | None
    wanted: bool
    keys = ("expect_skill",)

    def grade(self, evidence: Evidence) -> Iterator[Miss]:
        chosen = self.chosen(evidence)
        if not self.wanted:
            unwanted = (name for name in chosen if self.name in (name, None))
            yield from (Miss("unexpected_skill", f"activated {name}") for name in unwanted)
        elif self.name not in skills_in(evidence.registry):
            yield Miss("skill_left_out", f"{self.name} is not in the catalogue; `scorecard lint` says why")
        elif not chosen:
            yield Miss("no_skill", f"{self.name} was not activated")
        elif self.name not in chosen:
            yield Miss("wrong_skill", f"expected {self.name}, got {' and '.join(chosen)}")
        else:
            yield from (Miss("unexpected_skill", f"also activated {name}") for name in chosen if name != self.name)

    def chosen(self, evidence: Evidence) -> list[str]:
        """The skills that a step activated, up to the turn of a wanted skill, whose instructions may ask for others.

        A wanted skill that an earlier step of a conversation activated is still loaded, and need not be loaded again.
        """
        chosen: list[str] = []
        earlier = [name for names in _activations(evidence.earlier, evidence.registry) for name in names]
        for names in _activations(evidence.transcript, evidence.registry):
            if not (self.wanted and self.name in chosen):
                chosen += names
        kept = [name for name in earlier if self.wanted and name == self.name]
        return list(dict.fromkeys(chosen or kept))

    def describe(self) -> Iterator[str]:
        yield "no skill" if self.name is None else f"{'the' if self.wanted else 'not the'} skill {self.name}"


def _activations(transcript: Transcript, registry: Registry) -> Iterator[list[str]]:
    """For each turn, the skills whose instructions it asked for."""
    tools, known = skill_tools(registry), skills_in(registry)
    for turn in transcript.turns:
        attempts = (read_call(call, registry) for call in turn.calls if call.name in tools)
        valid = ((attempt.name, attempt.arguments) for attempt in attempts if attempt.arguments and not attempt.flaws)
        yield [args["name"] for tool, args in valid if args["name"] in known and wanted_file(tool, args) is None]
