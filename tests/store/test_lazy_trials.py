"""A command decodes only the trials that it needs, and gets the result that decoding all of them would give."""

import json
import random
from dataclasses import MISSING, fields, replace

import pytest

from scorecard.errors import BadInput
from scorecard.records import Engine, Transcript, Trial
from scorecard.records.trial import Inputs, ServerFacts
from scorecard.store import TrialStore, journal
from scorecard.store.journal import encode
from tests.projects import good_model
from tests.scripted import say

TRIAL = Trial(
    fingerprint="0123456789abcdef",
    repeat=0,
    at="2026-01-01T10:00:00.000000+00:00",
    date="2026-01-01",
    model="m",
    registry="r",
    task="t",
    prompt="Go",
    inputs=Inputs("model", "prompt", "tools"),
    transcript=Transcript(),
)


@pytest.fixture
def decoded(monkeypatch):
    """The lines that have been decoded."""
    lines, decode = [], journal.decode
    monkeypatch.setattr(journal, "decode", lambda line: lines.append(line) or decode(line))
    return lines


def reword(project, versions):
    for version in versions:
        project.edit("weather.json", "The weather now", f"{version} The weather now")
        project.run("sweep", "--runs", "4")


@pytest.mark.slow
def test_superseded_trials_are_not_decoded(two_servers, decoded):
    reword(two_servers, "abcdef")
    decoded.clear()
    two_servers.run("report")
    trials = sum(path.read_text().count('"kind":"trial"') for path in two_servers.journals())
    # 24 trials count, and each of the 13 tool lists has two samples.
    assert (trials, sum(b'"kind":"trial"' in line for line in decoded)) == (124, 24 + 26)


def test_the_labels_of_a_trial_with_every_field_set_are_read(tmp_path, decoded):
    inputs = replace(Inputs(*(part.name for part in fields(Inputs))), overrides=(("tool", "hash"),))
    examples = {bool: True, int: 1, str: "text", ServerFacts | None: ServerFacts()}
    optional = {part.name: examples[part.type] for part in fields(Trial) if part.default is not MISSING}
    full = replace(TRIAL, inputs=inputs, engine=Engine("ollama", "1", "d"), **optional | {"experiment": False})
    (tmp_path / "a.jsonl").write_bytes(encode(full) * 10)
    assert TrialStore(tmp_path, None, pytest.fail).index.digest("m") == "d"
    assert len(decoded) == 2


@pytest.mark.parametrize("text", ['say "hi"', "back\\", '\\"', "naïve 😀", '","inputs":{"model":"', "a}b", "\n"])
@pytest.mark.parametrize("field", ["model", "registry", "task", "prompt", "engine"])
def test_no_text_hides_a_trial_or_passes_for_a_label(tmp_path, field, text):
    trial = replace(
        TRIAL, **{"engine": Engine(digest="d")} | {field: Engine("ollama", text, "d") if field == "engine" else text}
    )
    (tmp_path / "a.jsonl").write_bytes(encode(trial))
    index = TrialStore(tmp_path, None, pytest.fail).index
    assert index.with_fingerprint(trial.fingerprint) == [trial]
    assert list(index.of_task((trial.model, trial.registry, trial.task, False))) == [trial]
    assert (index.digest(trial.model), set(index.shipped)) == ("d", {("tools", "")})


def test_a_journal_that_changes_under_a_command_gives_no_wrong_trial(tmp_path):
    (path := tmp_path / "a.jsonl").write_bytes(encode(TRIAL))
    replaced, cut = (TrialStore(tmp_path, None, pytest.fail).index for _ in range(2))
    path.write_bytes(encode(replace(TRIAL, fingerprint="f" * 16, task="u")) + encode(TRIAL))
    assert [*replaced.with_fingerprint(TRIAL.fingerprint), *replaced.of_task(("m", "r", "t", False))] == []
    path.write_bytes(b"")
    with pytest.raises(BadInput, match="cut or pruned while this command ran"):
        cut.with_fingerprint(TRIAL.fingerprint)


@pytest.mark.slow
@pytest.mark.parametrize("stale", [False, True])
def test_neither_the_order_nor_the_spelling_of_lines_changes_a_report(two_servers, model, stale):
    luck = random.Random(1)
    model.script = lambda body: good_model(body) if luck.random() < 0.5 else say("No.")
    reword(two_servers, "abc")
    if stale:
        two_servers.edit("weather.json", "The days ahead", "The week")

    def reports():
        return two_servers.json("report", "--html", "page.html"), two_servers.read("page.html")

    before = reports()
    lines = [line for path in two_servers.journals() for line in path.read_text().splitlines()]
    for respaced in (0, 0.5, 1):
        luck.shuffle(lines)
        spelt = [json.dumps(json.loads(line)) if luck.random() < respaced else line for line in lines]
        for number, path in enumerate(two_servers.journals()):
            path.write_bytes("".join(f"{line}\r\n" for line in spelt[number::3]).encode())
        assert reports() == before


def test_a_line_that_is_damaged_after_its_labels_costs_only_its_own_trial(two_servers, model):
    two_servers.run("sweep")
    [path] = two_servers.journals()
    lines = path.read_bytes().split(b"\n")
    path.write_bytes(b"\n".join([*lines[:2], lines[2][:-20], *lines[3:]]))
    model.take()
    assert two_servers.run("sweep").stderr.count(f"{path.name}:3: skipped this damaged line") == 1
    assert len(model.take()) == 1


@pytest.mark.slow_but_first
@pytest.mark.parametrize("change", ["none", "cut", "deleted", "committed"])
def test_the_base_is_what_git_holds_whatever_became_of_its_journals(two_servers, change):
    two_servers.run("sweep")
    two_servers.commit()
    base, [path] = two_servers.git("rev-parse", "HEAD").stdout.strip(), two_servers.journals()
    if change in ("cut", "committed"):
        path.write_bytes(b"")
    if change == "deleted":
        path.unlink()
    if change == "committed":
        two_servers.commit()
    files = {name: content for name, content in two_servers.files().items() if not name.startswith(".git/")}
    assert two_servers.json("diff", base, exit=None)["cells"]["m::all"]["before"] == 1
    assert files.items() <= two_servers.files().items()
