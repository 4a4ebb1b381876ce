"""The order in which a winner's edits are taken away, to see whether they are needed."""

from collections.abc import Iterator, Sequence

from more_itertools import map_reduce

from scorecard.commands.fit.experiment import PRUNED
from scorecard.commands.fit.subject import Edits, Proposal, aim_of
from scorecard.records.overrides import INSTRUCTIONS
from scorecard.score.row import Row


def removals(edits: Edits, before: Sequence[Row], after: Sequence[Row]) -> Iterator[Proposal]:
    """Each names some of the slots, and aims at the gains that may rest on them.

    Instructions go first, since they tie the gain to some clients. Edits to tools that gained nothing go together.
    """
    pairs = zip(before, after, strict=True)
    gains = [(new, _involved(old) | _involved(new)) for old, new in pairs if new.passes > old.passes]
    involved = {key for _, keys in gains for key in keys}
    groups = map_reduce(edits, lambda slot: slot[:4] if slot[:2] in involved or slot[1] == INSTRUCTIONS else ())
    for key in sorted(groups, key=lambda key: (INSTRUCTIONS not in key, key)) if len(groups) > 1 else ():
        aim = aim_of(row for row, keys in gains if key[:2] in keys or key[:2] not in involved)
        yield Proposal(dict.fromkeys(groups[key]), PRUNED, aim)


def _involved(row: Row) -> set[tuple[str, str]]:
    """The keys of the tools that a task needs, or that its trials called."""
    offered = row.case.registry.by_shown_name
    called = (offered[call.name] for trial in row.trials for call in trial.transcript.calls if call.name in offered)
    return {tool.key for tool in (*row.case.route, *called)}
