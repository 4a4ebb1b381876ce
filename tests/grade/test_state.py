"""`other_files: unchanged` catches every change that the checks beside it do not cover."""

from types import SimpleNamespace

import pytest

from scorecard.grade.state import State
from scorecard.project.task_format import StateEntry
from scorecard.records import Transcript
from scorecard.records.transcript import Observation
from scorecard.servers.fixture import TrialDir

MOVED = [{"file": "inbox/bill.txt", "exists": False}, {"file": "paid/*.txt"}, {"other_files": "unchanged"}]


@pytest.mark.parametrize(
    ("damage", "details"),
    [
        (lambda folder: None, []),
        (lambda folder: (folder / "notes.txt").write_text("first"), []),
        (lambda folder: (folder / "notes.txt").write_text("other"), ["notes.txt was changed unasked"]),
        (lambda folder: (folder / "notes.txt").unlink(), ["notes.txt was removed unasked"]),
        (lambda folder: (folder / "paid/.copy").touch(), ["paid/.copy was added unasked"]),
        (lambda folder: (folder / "in").mkdir(), ["in/ was added unasked"]),
        (lambda folder: (folder / "notes.txt").rename(folder / "a"), ["a was added unasked, with 1 other change"]),
    ],
)
def test_a_move_may_empty_one_folder_and_fill_another_but_touch_nothing_else(tmp_path, damage, details):
    for name in ("inbox", "paid"):
        (tmp_path / name).mkdir()
    (tmp_path / "inbox/bill.txt").write_text("due")
    (tmp_path / "notes.txt").write_text("first")
    trial = TrialDir(tmp_path)
    (trial.path / "inbox/bill.txt").rename(trial.path / "paid/bill.txt")
    damage(trial.path)

    check = State(tuple(StateEntry(**entry).expected() for entry in MOVED))
    state = []
    for query in (expected.query for expected in check.expected):
        files = trial.observe(query.file, read=False, changes_only=query.changes_only)
        state.append(Observation(query.key, tuple(files)))
    trial.remove()
    misses = check.grade(SimpleNamespace(transcript=Transcript(state=tuple(state))))
    assert [miss.detail for miss in misses] == details


@pytest.mark.parametrize(
    ("check", "remedy"),
    [("{other_files: true}", "unchanged"), ("{other_files: unchanged, file: a}", "a check of its own")],
)
def test_a_miswritten_check_is_named_with_its_line(project, check, remedy):
    project.servers(s=[])
    project.write("scenarios/s/jobs.yaml", f"- prompt: Go\n  expect_state:\n    - {check}\n")
    error = project.run("lint", exit=2).stderr
    assert "jobs.yaml:3" in error and remedy in error
