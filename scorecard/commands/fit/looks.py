"""Each look at the held-out tasks is one more chance for luck, so all the looks share one level."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from scorecard.commands.fit.subject import Subject
from scorecard.plan.cases import Case
from scorecard.plan.trial_index import TrialIndex, labels_of
from scorecard.records import Trial
from scorecard.records.trial import Inputs
from scorecard.score.statistics import ALPHA

KEPT_BACK = 0.01  # After n looks, this much divided by n is left, so the level never runs out.


@dataclass(frozen=True)
class Share:
    earlier: int  # the looks that came before
    alpha: float


def share_of(subject: Subject, index: TrialIndex, selection: Sequence[Case], held_out: Sequence[Case]) -> Share:
    """The share of the candidate whose measured cases these are.

    A look is one model's batch of trials with a candidate, on the held-out prompts. This candidate's looks are those
    since it was last measured on the selection, so they are the same ones when a search is run again.
    """
    prompts, shown = {c.inputs.prompt for c in held_out}, {_for_any_model(c.inputs) for c in held_out}
    chosen_on, tried = {case.fingerprint for case in selection}, [t for t in index.experiments if t.scored]
    chosen_at = max((trial.sweep for trial in tried if trial.fingerprint in chosen_on), default="")
    looks = [t for t in tried if t.inputs.prompt in prompts and not _met_as_neighbour(t, subject, index)]
    own = {t.sweep: t.model for t in looks if t.sweep > chosen_at and _for_any_model(t.inputs) in shown}
    earlier = len({t.sweep for t in looks if t.sweep not in own and t.sweep < max(own, default=index.newest)})
    # Models that looked together pool their levels. If only some of them are judged again, those get only their part.
    together, judged = len(set(own.values())) or 1, len({case.model.tag for case in held_out})
    return Share(earlier, (_left_after(earlier) - _left_after(earlier + together)) * min(1, judged / together))


def _for_any_model(inputs: Inputs) -> Inputs:
    return replace(inputs, model="", system="")


def _left_after(looks: int) -> float:
    return KEPT_BACK / looks if looks else ALPHA


def _met_as_neighbour(trial: Trial, subject: Subject, index: TrialIndex) -> bool:
    """Whether the trial showed the subject as it had shipped. It then checked an edit to other tools for harm."""

    def view(one: Trial) -> object:
        tools = enumerate(index.tools.get(one.inputs.tools, ()))
        return replace(one.inputs, tools=""), [(position, tool) for position, tool in tools if subject.owns(tool)]

    shipped = (one for one in index.of_task(labels_of(trial)) if not one.experiment and one.sweep <= trial.sweep)
    return view(trial) in map(view, shipped)
