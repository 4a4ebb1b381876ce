"""A sweep measures what is not yet measured, and nothing else."""

import json
import os
import pty
import shutil

import pytest

from tests.projects import NOTES, NOTES_TASKS, WEATHER, WEATHER_TASKS, good_model, tool
from tests.scripted import ScriptedModel, call, prompt_of, say


def statuses(summary):
    return {key: cell["status"] for key, cell in summary["cells"].items()}


def test_a_sweep_scores_every_cell_and_writes_its_files(two_servers):
    result = two_servers.run("sweep", "--date", "2026-01-02")

    summary = json.loads(two_servers.read("results/2026-01-02.json"))
    assert (summary["format"], summary["date"]) == (1, "2026-01-02")
    assert statuses(summary) == {"m::weather": "ok", "m::notes": "ok", "m::all": "ok"}
    cell = summary["cells"]["m::all"]
    assert (cell["tool_rate"], cell["args_rate"], cell["scored"], cell["planned"]) == (1, 1, 3, 3)
    assert cell["interval"] == [pytest.approx(0.4385, abs=1e-4), 1]
    assert "| m | 100% / 100% | 100% / 100% | 100% / 100% |" in two_servers.read("SCORECARD.md")
    assert result.stdout.splitlines()[1].split() == ["m", *["100%", "/", "100%"] * 3]
    assert "Ran 6 trials and reused 0" in result.stderr
    assert [path.parent.name for path in two_servers.journals()] == ["2026-01-02"]
    assert list(json.loads(two_servers.read("tools.lock.json"))["servers"]) == ["notes", "weather"]


def test_a_second_sweep_sends_no_request_even_on_another_day(two_servers, model):
    first = two_servers.json("sweep", "--date", "2026-01-02")
    report, model.seen = two_servers.read("SCORECARD.md"), []

    assert two_servers.json("sweep", "--date", "2026-03-04")["cells"] == first["cells"]
    assert model.seen == []
    assert two_servers.read("SCORECARD.md") == report
    assert len(two_servers.journals()) == 1


def test_a_description_edit_reruns_that_server_and_all_and_reverting_is_free(two_servers, model):
    two_servers.run("sweep")
    model.take()
    two_servers.edit("notes.json", "Search the notes.", "Look things up.")

    assert statuses(two_servers.json("report")) == {"m::weather": "ok", "m::notes": "stale", "m::all": "stale"}
    assert "| 100% / 100% | 100% / 100% (stale) |" in two_servers.read("SCORECARD.md")
    plan = two_servers.json("sweep", "--dry-run")
    assert {key: cell["reasons"] for key, cell in plan["cells"].items()} == {
        "m::notes": {"tools changed": 1},
        "m::all": {"tools changed": 3},
    }
    assert model.take() == []
    two_servers.run("sweep")
    assert sorted(len(body["tools"]) for body in model.take()) == [2, 4, 4, 4]

    two_servers.edit("notes.json", "Look things up.", "Search the notes.")
    assert set(statuses(two_servers.json("sweep")).values()) == {"ok"}
    assert model.take() == []


def test_an_expectation_edit_changes_the_score_at_no_cost(two_servers, model):
    two_servers.run("sweep")
    model.take()
    two_servers.edit("scenarios/weather/tasks.yaml", '"city": "Oslo"', '"city": "Bergen"')

    cell = two_servers.json("sweep")["cells"]["m::weather"]
    assert (cell["tool_rate"], cell["args_rate"], cell["tasks"][0]["codes"]) == (1, 0.5, ["wrong_argument"])
    assert model.take() == []


@pytest.mark.parametrize(
    ("change", "requests"),
    [
        ({"timeout": 9, "concurrency": 2, "display": "M", "role": "upper", "retries": 1}, 0),
        ({"tag": "renamed", "model": "m"}, 0),
        ({"revision": 2}, 6),
        ({"params": {"temperature": 0.5}}, 6),
        ({"model": "other"}, 6),
    ],
)
def test_only_what_the_model_meets_is_fingerprinted(two_servers, model, change, requests):
    two_servers.run("sweep")
    model.take()
    two_servers.models({"tag": "m"} | change)
    assert set(statuses(two_servers.json("sweep")).values()) == {"ok"}
    assert len(model.take()) == requests


def test_two_tags_for_one_model_on_two_endpoints_keep_their_own_trials(two_servers):
    with ScriptedModel() as other:
        two_servers.models({"tag": "a", "model": "m"}, {"tag": "b", "model": "m", "base_url": other.url})
        cells = two_servers.json("sweep")["cells"]
    assert (cells["a::notes"]["args_rate"], cells["b::notes"]["args_rate"]) == (1, 0)
    two_servers.models({"tag": "a", "model": "m"})
    assert two_servers.json("report")["cells"]["a::notes"]["args_rate"] == 1


def test_reordering_or_renaming_tasks_is_free_and_a_new_task_costs_its_own_trials(two_servers, model):
    two_servers.run("sweep")
    model.take()
    renamed = [{key: value for key, value in task.items() if key != "id"} for task in WEATHER_TASKS[::-1]]
    two_servers.write("scenarios/weather/tasks.yaml", [{"prompt": "Hi", "expect_tool": None}, *renamed])

    assert "m::weather  1 trial  new task (1)" in two_servers.run("sweep", "--dry-run").stdout
    two_servers.run("sweep")
    assert [prompt_of(body) for body in model.take()] == ["Hi", "Hi"]


def test_more_runs_add_only_new_repeats_each_with_its_own_seed(two_servers, model):
    model.script = lambda body: say("No.") if body["seed"] == 3 else good_model(body)
    two_servers.run("sweep", "--servers", "notes")
    cell = two_servers.json("sweep", "--servers", "notes", "--runs", "4")["cells"]["m::notes"]

    assert [body["seed"] for body in model.take()] == [1, 2, 3, 4]
    assert (cell["args_rate"], cell["planned"], cell["pass_k"]) == (0.75, 4, {"k": 4, "rate": 0})
    assert two_servers.json("report")["cells"]["m::notes"]["planned"] == 4
    assert "pass^4 0%" in two_servers.read("SCORECARD.md")
    assert "show only the engine's noise" in two_servers.read("SCORECARD.md")


def test_a_cell_averages_repeats_first(two_servers, model):
    two_servers.write("scenarios/weather/tasks.yaml", [WEATHER_TASKS[0] | {"runs": 5}, WEATHER_TASKS[1]])
    model.script = call("get_weather", city="Oslo")
    cell = two_servers.json("sweep")["cells"]["m::weather"]
    assert (cell["args_rate"], cell["scored"]) == (0.5, 6)


def test_force_measures_again_deletes_nothing_and_the_newest_counts(two_servers, model):
    two_servers.run("sweep")
    before = {path: path.read_bytes() for path in two_servers.journals()}
    model.script = say("No idea.")

    cells = two_servers.json("sweep", "--force", "--servers", "notes")["cells"]
    assert (cells["m::notes"]["args_rate"], cells["m::all"]["args_rate"]) == (0, 1)
    assert all(path.read_bytes() == content for path, content in before.items())


def test_reports_cover_the_whole_matrix_whatever_was_selected(two_servers):
    two_servers.models("m", "n")
    summary = two_servers.json("sweep", "--models", "n", "--servers", "weather")
    assert [key for key, status in statuses(summary).items() if status != "missing"] == ["n::weather"]
    assert summary["cells"]["m::all"]["args_rate"] is None
    assert "| m | – | – | – |" in two_servers.read("SCORECARD.md")


@pytest.mark.parametrize("command", ["sweep --no-write", "sweep --dry-run", "run --server notes", "lock --check"])
def test_some_commands_write_nothing(two_servers, command):
    before = two_servers.files()
    two_servers.run(*command.split(), exit=None)
    assert two_servers.files() == before


def test_out_names_the_summary_and_config_is_found_from_anywhere(two_servers, tmp_path):
    config, two_servers.root = two_servers.root / "scorecard.yaml", two_servers.root / "scenarios"
    two_servers.run("sweep", "--out", tmp_path / "summary.json")
    assert json.loads((tmp_path / "summary.json").read_text())["cells"]["m::all"]["args_rate"] == 1
    two_servers.root = tmp_path
    two_servers.run("report", "--check", "--config", config)
    two_servers.run("--config", config, "report", "--check")
    assert "no scorecard.yaml" in two_servers.run("report", exit=2).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--models x", "no model has the tag 'x'"),
        ("--servers wether", "'weather'?"),
        ("--only scenarios", "no scenarios"),
    ],
)
def test_a_selection_of_nothing_is_bad_input(two_servers, flags, message):
    assert message in two_servers.run("sweep", *flags.split(), exit=2).stderr


def test_run_prints_task_by_task_and_ignores_stored_trials(two_servers, model):
    two_servers.run("sweep")
    model.script = call("get_weather", city="Rome")

    lines = two_servers.run("run", "--server", "weather", "--model", "m").stdout.splitlines()
    assert lines[0] == 'FAIL now: wrong_argument: city: expected "Oslo", got "Rome"'
    assert lines[1].startswith("FAIL chat: unexpected_call")
    assert list(two_servers.json("run", "--server", "notes", "--runs", "2")["cells"]) == ["m::notes"]


def test_show_gives_expected_against_actual(two_servers, model):
    model.script = lambda body: call("get_forecast", city="Oslo") if "Oslo" in prompt_of(body) else good_model(body)
    two_servers.run("sweep")

    shown = two_servers.run("show", "m::weather").stdout
    assert 'expected: get_weather({"city":"Oslo"})' in shown
    assert 'calls:   get_forecast({"city": "Oslo"})' in shown
    assert "Thanks!" not in shown
    assert "You are welcome." in two_servers.run("show", "chat").stdout
    assert two_servers.run("show", "notes").stdout == "No failures.\n"
    assert "Did you mean 'chat'?" in two_servers.run("show", "caht", exit=2).stderr


def test_all_prefixes_only_colliding_names_and_shows_who_took_a_request(two_servers, model):
    two_servers.servers(weather=[*WEATHER, tool("query")], notes=[*NOTES, tool("query")])
    two_servers.write(
        "scenarios/notes/tasks.yaml",
        [{"id": "ask", "prompt": "Ask", "expect_tool": "query"}, NOTES_TASKS[0] | {"in_all": False}],
    )
    two_servers.write(
        "scenarios/probes.yaml", [{"id": "p", "prompt": "P", "expect_tool": "query", "origin": "weather"}]
    )

    def script(body):
        if prompt_of(body) in ("Ask", "P"):
            return call("weather__query" if len(body["tools"]) == 6 else "query")
        return good_model(body)

    model.script = script
    tasks = two_servers.json("sweep")["cells"]["m::all"]["tasks"]
    assert {task["id"]: task["args_rate"] for task in tasks} == {"ask": 0, "p": 1, "now": 1, "chat": 1}
    names = [entry["function"]["name"] for entry in model.requests[-1]["tools"]]
    assert names == ["get_weather", "get_forecast", "weather__query", "find_notes", "erase_notes", "notes__query"]
    loss = "notes: 0% here, 100% alone (-100 points). Its requests went to `query` (weather) ×1"
    assert loss in two_servers.read("SCORECARD.md")


def test_one_server_has_no_all(project):
    project.servers(weather=WEATHER)
    project.write("scenarios/tasks.yaml", WEATHER_TASKS)
    assert list(project.json("sweep")["cells"]) == ["m::weather"]


def test_the_shared_key_goes_only_to_the_shared_endpoint(two_servers, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "shared-secret")
    with ScriptedModel() as shared:
        two_servers.models("own", {"tag": "shared", "base_url": None})
        two_servers.run("sweep", "--base-url", shared.url)
    assert {headers.get("Authorization") for *_, headers in shared.seen} == {"Bearer shared-secret"}
    assert {headers.get("Authorization") for *_, headers in model.seen} == {None}


def test_shards_merged_in_any_order_equal_one_machine(two_servers, model, tmp_path):
    whole = two_servers.json("sweep", "--no-write", "--runs", "2")["cells"]
    everything = sorted(map(json.dumps, model.take()))
    for shard in (1, 2, 3):
        two_servers.run("sweep", "--shard", f"{shard}/3", "--runs", "2")
        shutil.move(two_servers.root / "results", tmp_path / f"shard{shard}")
    assert sorted(map(json.dumps, model.take())) == everything

    for order in ((1, 2, 3), (3, 1, 2)):
        shutil.rmtree(two_servers.root / "results", ignore_errors=True)
        for position, shard in enumerate(order):
            [journal] = (tmp_path / f"shard{shard}").glob("*/*.jsonl")
            two_servers.write(f"results/{journal.parent.name}/{position}.jsonl", journal.read_bytes())
        assert two_servers.json("report")["cells"] == whole


@pytest.mark.slow
def test_a_terminal_gets_a_bar_and_a_log_gets_plain_lines(two_servers, monkeypatch):
    assert "[2/6] m::weather done" in two_servers.run("sweep").stderr

    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    two_servers.start("sweep", "--force", stderr=terminal).communicate()
    drawn = os.read(screen, 100_000).decode()
    assert "━" in drawn and "left" in drawn and "[2/6]" not in drawn
