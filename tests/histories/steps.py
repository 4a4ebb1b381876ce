"""Plays one seeded history: what a team does to its project, with the oracle's checks between the steps."""

import json
import shutil
import subprocess
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from random import Random
from types import SimpleNamespace

from tests.commands.ci.runners import Job
from tests.histories import oracle
from tests.histories.edits import Editor, merged
from tests.histories.past import Past
from tests.projects import Folder

MERGE = "results merge without a conflict"
RUNS = "a command takes a sound project"
EXITS = {oracle.FALL: 1, oracle.SAME: 0}
PULL_REQUEST = {"number": 7, "pull_request": {"number": 7, "head": {"ref": "topic"}, "base": {"ref": "main"}}}


class Stuck(Exception):
    """The history cannot go on."""


class History:
    def __init__(self, seed, folder, model):
        self.seed, self.folder, self.model = seed, folder, model
        self.random = Random(seed)
        self.editor = editor = Editor(self.random)
        self.project = Folder(folder / "project", model)
        self.steps = []
        self.applied = Counter()  # by property and command
        self.broken = set()  # of properties and commands
        self.tree = self.base = None  # the past of the working tree, and that of HEAD
        self.unseen = [editor.retag, editor.remove_model, editor.rename_server, editor.rename_tasks]
        self.unseen += [editor.refile_tasks, editor.label_families]
        self.moves = [editor.move_tool, editor.move_tool, editor.make_scenarios, editor.rephrase, editor.add_model]
        self.wordings = [editor.reword, editor.reword, editor.reword, editor.mislead, editor.mend]

    def __str__(self):
        return "\n  ".join([f"Seed {self.seed}:", *self.steps])

    def play(self):
        episodes = [self.change] * 4 + [self.try_and_undo] * 3 + [self.branch_and_merge, self.prune]
        with suppress(Stuck):
            self.start()
            for episode in self.random.choices(episodes, k=self.random.choice((1, 2, 2, 3))):
                episode()
            self.pull_request()
        return self

    # Episodes.

    def start(self):
        version, did = self.editor.first_version()
        self.tree = Past(version)
        self.hold(self.tree.after_edit(version), did)
        self.project.write(".gitignore", "results/*.json\n")
        self.project.git("init", "-q", "--initial-branch=main", "--template=")
        self.sweep(cut_short=self.chance(0.1))
        self.commit()

    def change(self):
        for _ in range(self.random.choice((1, 1, 2))):
            self.edit(self.wordings * 3 + self.moves + self.unseen)
        if self.chance(0.45):
            self.sweep(cut_short=self.chance(0.6))
        self.check()
        if self.chance(0.7):
            self.commit()

    def try_and_undo(self):
        before, was_committed = self.tree, self.tree.version == self.base.version
        self.edit([self.editor.collapse] * 3 + [self.editor.mislead, self.editor.mend, self.editor.move_tool])
        self.sweep(cut_short=self.chance(0.25))
        if self.chance(0.2):
            self.commit()
        sweeps, commits = self.chance(0.6), self.chance(0.5)
        was_swept = before.swept == before.version
        # An undo can be told from a further edit only if a sweep or a commit met the version on both sides of the try.
        # What they store is a return to measured trials, so the restored version must have some for what the try met.
        tried = {case.request for case in self.tree.stored - before.stored}
        has_trials = all(case in before.stored for case in before.version.cases if case.request in tried)
        if (was_swept or was_committed) and (sweeps or commits) and has_trials:
            past = self.tree.after_undo(before)
            past = replace(past, needs_log=past.needs_log or not (was_swept and sweeps))
        else:
            past = self.tree.after_unseen_undo(before)
        self.hold(past, "undo that edit")
        if sweeps:
            self.sweep(cut_short=self.chance(0.2))
        if commits:
            self.commit()
        if self.chance(0.6):
            self.edit([self.editor.reword])
        self.check()

    def branch_and_merge(self):
        self.commit()
        fork, sides = self.tree, []
        for switch in (("-C", "topic"), ("main",)):
            self.git("switch", "-q", "--discard-changes", *switch)
            self.tree = self.base = fork
            self.edit(self.wordings * 2 + self.moves + self.unseen)
            if self.chance(0.7):
                self.sweep(cut_short=self.chance(0.2))
            if self.chance(0.4):
                self.prune()
            self.commit()
            sides.append(self.tree)
        theirs, ours = sides
        self.merge()
        version = merged(fork.version, ours.version, theirs.version)
        self.hold(ours.after_merge(fork, theirs, version), "keep the edits of both branches")
        self.commit(always=True)
        self.check()

    def prune(self):
        self.commit()
        self.steps.append("prune")
        self.run("prune")
        self.tree = self.tree.after_prune()

    def pull_request(self):
        """A change that breaks requests behind other edits, or one that no model sees."""
        self.commit()
        breaks = self.chance(0.65)
        for _ in range(self.random.choice((0, 1, 1, 2))):
            self.edit([*self.moves, *self.unseen, self.editor.label_families] if breaks else self.unseen)
        if breaks and self.chance(0.4):
            self.edit([self.editor.mend])
        if breaks:
            self.edit([self.editor.collapse])
        if breaks or self.chance(0.7):
            self.sweep(cut_short=self.chance(0.1))
        self.check()
        if self.chance(0.4):
            self.check_review()

    # Steps.

    def chance(self, share):
        return self.random.random() < share

    def edit(self, edits):
        version, did = self.random.choice(edits)(self.tree.version)
        self.hold(self.tree.after_edit(version), did)

    def hold(self, past, did):
        self.steps.append(did)
        self.tree = past
        for folder in ("tools", "scenarios"):
            shutil.rmtree(self.project.root / folder, ignore_errors=True)
        for name, content in past.version.files(self.model.url).items():
            self.project.write(name, content)

    def sweep(self, cut_short):
        version, options, outage = self.tree.version, [], {}
        if cut_short:
            some = dict(sorted(self.random.sample(list(version.tasks.items()), self.random.choice((3, 6, 11)))))
            tag = self.random.choice(list(version.rows.values())).tag
            ids = ",".join(task.id for task in some.values())
            options = self.random.choice((["--tasks", ids], ["--models", tag], ["--shard", "1/2"], []))
            outage = {} if options else some
        self.steps.append(" ".join(["sweep", *options, *([f"with an outage on {list(outage)}"] if outage else [])]))
        self.model.answered, self.model.down_for = set(), {task.prompt for task in outage.values()}
        self.run("sweep", *options)
        answered = self.model.answered
        measured = {case for case in version.cases if not cut_short or (case.row, case.sent) in answered}
        self.tree = self.tree.after_sweep(measured)

    def commit(self, always=False):
        if always or self.base is not self.tree:
            self.project.git("add", "-A")
            self.project.git("-c", "maintenance.auto=false", "commit", "-q", "--allow-empty", "-m", "Save")
            self.steps.append("commit")
            self.base = self.tree

    def merge(self):
        self.applied[MERGE, "git"] += 1
        try:
            self.git("merge", "-q", "--no-ff", "--no-commit", "topic")
        except subprocess.CalledProcessError:
            conflicts = self.project.git("diff", "--name-only", "--diff-filter=U").stdout.split()
            if journals := [name for name in conflicts if name.startswith("results/")]:
                self.fail(MERGE, "git", f"{journals[0]} has a conflict")
                raise Stuck from None
            # Generated files keep one side. The team's own are written anew.
            if generated := {"tools.lock.json", "SCORECARD.md", "AGENTIC.md"}.intersection(conflicts):
                self.project.git("checkout", "--ours", *generated)

    def git(self, *arguments):
        self.steps.append(" ".join(["git", *(word for word in arguments if word not in ("-q", "--discard-changes"))]))
        self.project.git(*arguments)

    def run(self, *arguments):
        result = self.project.run(*arguments, exit=None)
        if result.exit_code == 2:
            self.fail(RUNS, arguments[0], result.stderr.strip())
            raise Stuck
        return result

    # Checks.

    def fail(self, rule, command, how):
        if (rule, command) not in self.broken:
            self.broken.add((rule, command))
            hint = " (only git's log shows one of the undos)" if self.tree.needs_log else ""
            self.steps.append(f"  BROKEN, {rule}: {how}{hint}")

    def check(self):
        if rule := oracle.property_of(self.base, self.tree):
            self.check_diff(rule)
        if self.chance(0.2) or not self.tree.stored.issuperset(self.tree.version.cases):
            self.check_report()

    def check_diff(self, rule):
        self.steps.append("diff")
        self.applied.update([(rule, "diff"), (oracle.FIGURE, "diff")])
        result = self.run("diff", "--json")
        comparison = json.loads(result.stdout)
        if result.exit_code != EXITS[rule]:
            gates = comparison["failed_gates"][:1]
            self.fail(rule, "diff", f"exit {result.exit_code}, {comparison['verdict']}, failed gates {gates}")
        for problem in oracle.false_comparison(self.base, self.tree, comparison):
            self.fail(oracle.FIGURE, "diff", problem)

    def check_report(self):
        self.steps.append("report")
        summary = json.loads(self.run("report", "--json").stdout)
        stale = any(cell["status"] == "stale" and cell["args_rate"] is not None for cell in summary["cells"].values())
        self.applied[oracle.FIGURE, "report, stale" if stale else "report"] += 1
        for problem in oracle.false_figures(self.tree, summary):
            self.fail(oracle.FIGURE, "report", problem)
        for problem in oracle.false_markdown(self.project.read("SCORECARD.md"), summary) if summary["cells"] else ():
            self.fail(oracle.FIGURE, "report", problem)

    def check_review(self):
        """Reviews the working tree as a pull request, in a checkout of its merge commit and that commit's parents."""
        # Such a checkout has no log, so no program could see in it an undo that only the log shows.
        if self.base.needs_log or not (rule := oracle.property_of(self.base, self.tree)):
            return
        self.commit(always=True)
        merge = self.project.git("commit-tree", "-p", "HEAD^", "-p", "HEAD", "-mMerge", "HEAD^{tree}").stdout.strip()
        self.project.git("update-ref", "refs/pull/7/merge", merge)
        self.steps.append("ci review")
        self.applied[rule, "ci review"] += 1
        # A review calls no API, so the project's own repository can stand in for GitHub.
        team = SimpleNamespace(folder=self.folder, github=SimpleNamespace(bare=self.project.root, url=self.model.url))
        job = Job(team, self.folder / "job", "refs/pull/7/merge", event=PULL_REQUEST, depth=2)
        try:
            job.step("review", exit=EXITS[rule])
        except AssertionError:
            self.fail(rule, "ci review", f"not exit {EXITS[rule]}, with {job.log.strip().splitlines()[-1:]}")
        # A lint error exits 1 too, and would hide a fall that went unseen.
        if "::error" in job.log:
            self.fail(RUNS, "ci review", "lint finds an error")
