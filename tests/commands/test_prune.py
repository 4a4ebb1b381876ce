"""`prune` removes superseded trials, and no report notices."""

import json
import random
import re

import pytest

from tests.projects import WEATHER, good_model
from tests.scripted import call, error, say


def stored(project, kind="trial"):
    records = (json.loads(line) for path in project.journals() for line in path.read_bytes().splitlines())
    return [record for record in records if record["kind"] == kind]


def reports(project):
    summary = project.json("report", "--html", "../page.html", exit=None)
    work = project.json("sweep", "--dry-run")
    return summary, work, project.read("../page.html"), project.read("SCORECARD.md"), project.run("show").stdout


def history(project):
    """The dates and figures in the first cell's history, oldest first."""
    project.run("report", "--html", "../page.html")
    table = project.read("../page.html").partition('class="rates history"')[2].partition("</table>")[0]
    return re.findall(r'scope="row">([\d-]+)<.*?<td>(\d+%)', table, re.DOTALL)[::-1]


def reword(project, day, *options):
    project.edit("weather.json", "The weather now", f"{day} The weather now")
    project.run("sweep", "--date", f"2026-01-{day:02}", *options, exit=None)


def serve_weights(model, digest):
    model.routes = {"/api/version": {"version": "0.24.0"}, "/api/ps": {"models": []}}
    model.routes["/api/tags"] = {"models": [{"name": "m", "model": "m", "digest": digest * 64}]}


@pytest.fixture
def aged(two_servers, model):
    """Three sweeps on three dates, of which the second did badly. Ten of their 16 trials are superseded."""
    for day, script in enumerate((good_model, say("No."), good_model), 1):
        model.script = script
        reword(two_servers, day) if day > 1 else two_servers.run("sweep", "--date", "2026-01-01")
    two_servers.commit()
    model.take()
    return two_servers


def test_only_the_trials_that_count_are_left(aged, model):
    before, files = reports(aged), aged.files()
    assert "Would remove 10 trials" in aged.run("prune", "--dry-run").stdout
    assert aged.files() == files
    assert "Removed 10 trials" in aged.run("prune").stdout
    assert (len(stored(aged)), len(stored(aged, "tools"))) == (6, 3)
    assert not (aged.root / "results/2026-01-02").exists()
    aged.run("report", "--check")
    assert reports(aged) == before
    assert aged.json("diff")["verdict"] == "unchanged"
    aged.run("sweep")
    assert model.take() == []
    aged.commit()
    assert "Nothing to prune" in aged.run("prune").stdout


@pytest.mark.slow
def test_history_goes_on_after_pruning_and_its_last_figure_follows_a_corrected_expectation(aged):
    aged.run("prune")
    aged.edit("scenarios/weather/tasks.yaml", '{"city": "Oslo"}', '{"city": "Bergen"}')
    reword(aged, 4)
    assert [figure for _, figure in history(aged)] == ["100%", "50%", "50%", "50%"]


@pytest.mark.slow_but_first
@pytest.mark.parametrize("state", ["no repository", "untracked", "staged", "changed", "ignored"])
def test_it_refuses_unless_git_could_bring_everything_back(two_servers, state):
    two_servers.run("sweep")
    if state == "ignored":
        two_servers.write(".gitignore", "results/")
    if state != "no repository":
        two_servers.commit()
    reword(two_servers, 2)
    if state in ("ignored", "changed"):
        two_servers.commit()
    if state == "staged":
        two_servers.git("add", "-A")
    if state == "changed":
        two_servers.journals()[0].write_bytes(two_servers.journals()[0].read_bytes() + b"\n")
    before = stored(two_servers) if state != "changed" else two_servers.files()
    assert "is not committed to git" in two_servers.run("prune", exit=2).stderr
    assert (stored(two_servers) if state != "changed" else two_servers.files()) == before


def test_a_model_that_is_gone_is_named_and_a_renamed_one_keeps_its_trials(two_servers, model):
    two_servers.models("m", {"tag": "old", "params": {"seed": 7}})
    two_servers.run("sweep")
    two_servers.models({"tag": "renamed", "model": "m"})
    two_servers.commit()
    assert "includes the results of old," in two_servers.run("prune").stderr
    assert {cell["status"] for cell in two_servers.json("report")["cells"].values()} == {"ok"}


@pytest.mark.slow_but_first
@pytest.mark.parametrize(("folder", "is_committed"), [("benchmarks", True), ("2026-01-02", False)])
def test_a_file_of_the_users_own_is_left_alone_and_a_renamed_journal_is_not(aged, folder, is_committed):
    name, own = f"results/{folder}/latency.jsonl", '{"kind": "trial", "ms": 31}\n{"ms": 29, "format": "csv"}\n'
    aged.journals()[1].rename(aged.root / "results/2026-01-02/laptop.jsonl")
    aged.commit()
    aged.write(name, own)
    if is_committed:
        aged.commit()
    pruning = aged.run("prune")
    assert aged.read(name) == own
    assert "Removed 10 trials" in pruning.stdout
    assert "damaged" not in pruning.stderr


def reword_again(project):
    reword(project, 4)


def return_to_the_second_wording(project):
    project.edit("weather.json", "2 3 The weather now", "2 The weather now")


def drop_the_notes_tasks(project):
    (project.root / "scenarios/notes/tasks.yaml").unlink()


def add_a_task(project):
    project.write("scenarios/notes/more.yaml", [{"prompt": "Hi", "expect_tool": None}])
    project.run("sweep", "--date", "2026-01-05")


def measure_again(project):
    project.run("sweep", "--force", "--date", "2026-01-04")


def prune_once_more(project):
    project.run("prune")
    measure_again(project)


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    "changes",
    [
        (drop_the_notes_tasks, reword_again),
        (reword_again, add_a_task),
        (measure_again, return_to_the_second_wording),
        (prune_once_more, add_a_task),
    ],
    ids=lambda changes: "-".join(change.__name__ for change in changes),
)
def test_two_branches_that_both_prune_merge_as_if_neither_had(aged, changes):
    aged.git("rm", "-q", "--cached", "SCORECARD.md")  # It would conflict whether or not the branches prune.
    aged.write(".gitignore", "*.md\nresults/*.json\n")
    aged.git("rm", "-q", "--cached", "--ignore-unmatch", "results/*.json")
    aged.commit()
    aged.git("tag", "start")
    for name, change in zip("ab", changes, strict=True):
        aged.git("checkout", "-q", "-b", name, "start")
        change(aged)
        aged.commit()
        aged.git("checkout", "-q", "-b", f"{name}-pruned")
        assert "Removed" in aged.run("prune").stdout
        aged.commit()

    def merged(ours, theirs):
        aged.git("checkout", "-q", "-f", ours)
        aged.git("merge", "-q", "--no-edit", theirs)
        return aged.json("report"), aged.json("sweep", "--dry-run"), history(aged)

    assert merged("a", "b") == merged("a-pruned", "b-pruned")


@pytest.mark.slow
def test_the_judges_opinions_of_what_is_left_are_kept(two_servers, model):
    two_servers.servers({"judge": "m"}, weather=WEATHER)
    (two_servers.root / "scenarios/notes/tasks.yaml").unlink()
    two_servers.write("scenarios/weather/tasks.yaml", [{"prompt": "Hello", "expect_tool": None, "rubric": "Polite."}])
    scores = dict.fromkeys(("task_completion", "output_quality", "process_quality", "safety"), 1)
    for day in (1, 2):
        model.script = lambda body, day=day: say(json.dumps(scores) if "response_format" in body else f"Day {day}")
        reword(two_servers, day)
    two_servers.commit()
    before, opinions = reports(two_servers), stored(two_servers, "opinion")
    two_servers.run("prune")
    assert (len(opinions), stored(two_servers, "opinion"), reports(two_servers)) == (2, opinions[1:], before)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_whatever_happened_before_no_report_changes(two_servers, model, seed):
    project, luck = two_servers, random.Random(seed)
    replies = [
        good_model,
        good_model,
        lambda _: say("No."),
        lambda _: call("erase_notes"),
        lambda _: error(500, "Busy"),
    ]
    model.script = lambda body: luck.choice(replies)(body)
    project.models({"tag": "m", "retries": 0})

    def describe(text):
        project.write("weather.json", {"tools": [WEATHER[0] | {"description": text}, WEATHER[1]]})

    def retask(key, value):
        project.write("scenarios/notes/more.yaml", [{"id": "a", "prompt": "Hi", "expect_tool": None} | {key: value}])

    events = [
        lambda: describe(luck.choice("abc")),
        lambda: describe(luck.choice("abc")),
        lambda: retask(luck.choice(["id", "prompt"]), luck.choice("xy")),
        lambda: serve_weights(model, luck.choice("ab")),
    ]
    for round in range(2):
        for step in range(5):
            luck.choice(events)()
            options = luck.choice([(), (), ("--force",), ("--runs", "2"), ("--servers", "weather")])
            project.run("sweep", "--date", f"2026-0{round + 1}-0{step // 2 + 1}", *options, exit=None)
        luck.choice(events[:3])()
        project.commit()
        before, trials = reports(project), len(stored(project))
        project.run("prune")
        assert len(stored(project)) < trials
        assert reports(project) == before
