"""What a working tree or a commit has held and measured, as the team knows it. Nothing here reads the results."""

from dataclasses import dataclass, field, replace

from tests.histories.edits import three_way
from tests.histories.versions import Version


@dataclass(frozen=True)
class Past:
    version: Version
    held: tuple = ()  # every version up to this one, but for those that were tried and undone
    swept: Version | None = None  # the version that a sweep met last
    stored: frozenset = frozenset()  # the cases that are sure to have a trial
    # By request: its case in the last version that measured it and was kept. There are several if nothing tells
    # which is the last, as after a merge of two branches that both swept.
    last: dict = field(default_factory=dict)
    needs_log: bool = False  # only git's log shows that some edit was undone

    def stand_ins(self, case):
        """The cases by whose trials this one may count. Other mocks make another set-up, which says nothing of it."""
        if case in self.stored:
            return {case}
        earlier = self.last.get(case.request, set())
        return earlier if all(other.mocks == case.mocks for other in earlier) else set()

    def after_edit(self, version):
        # An edit may happen to return to a measured version, and until a sweep meets it nothing records that.
        returned = {case.request: {case} for case in version.cases if case in self.stored}
        return replace(self, version=version, held=(*self.held, version), last=_either(self.last, returned))

    def after_sweep(self, measured):
        stored = self.stored | measured
        last = {case.request: {case} for case in self.version.cases if case in stored}
        return replace(self, swept=self.version, stored=stored, last=self.last | last)

    def after_undo(self, before):
        """Forgets all that was held since `before`. The trials stay, for a return to the same wording."""
        return replace(before, stored=self.stored, needs_log=self.needs_log)

    def after_unseen_undo(self, before):
        """An undo that leaves no trace. The tried edit may then count as kept, or not."""
        return replace(self.after_edit(before.version), last=_either(before.last, self.last))

    def after_prune(self):
        last = {case.request: cases for case in self.version.cases if (cases := self.stand_ins(case))}
        return replace(self, last=last, stored=frozenset(min(cases) for cases in last.values() if len(cases) == 1))

    def after_merge(self, fork, theirs, version):
        changed = [{r: cases for r, cases in side.last.items() if cases != fork.last.get(r)} for side in (self, theirs)]
        pruned = (fork.stored - self.stored) | (fork.stored - theirs.stored)
        return Past(
            version,
            held=(*self.held, *theirs.held[len(fork.held) :]),
            stored=(self.stored | theirs.stored) - pruned,
            last=three_way(fork.last, self.last, theirs.last) | _either(*changed),
            needs_log=self.needs_log or theirs.needs_log,
        ).after_edit(version)


def _either(one, other):
    return {request: one.get(request, set()) | other.get(request, set()) for request in one | other}
