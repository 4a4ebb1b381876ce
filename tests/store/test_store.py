"""Nothing that was measured is lost, and nothing is left running."""

import json
import random
import resource
import shutil
import signal
import subprocess
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorecard.store.journal import Journals
from tests.projects import NOTES, REPOSITORY, WEATHER, WEATHER_TASKS, good_model, wait_until
from tests.run.test_faults import OUTAGES
from tests.scripted import call, prompt_of, say
from tests.servers import wayward


def stall_at(model, number):
    """Holds the reply to that request. Returns events for its arrival and its release."""
    arrived, release, script = threading.Event(), threading.Event(), model.script

    def stalling(body):
        if len(model.requests) == number and not release.is_set():
            arrived.set()
            release.wait(60)
        return script(body)

    model.script = stalling
    return arrived, release


@pytest.mark.slow
@pytest.mark.parametrize(("number", "exit"), [(signal.SIGKILL, -9), (signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_after_a_kill_only_the_trial_in_flight_is_repeated(two_servers, model, number, exit):
    arrived, release = stall_at(model, 4)
    sweep = two_servers.start("sweep")
    assert arrived.wait(60)
    sweep.send_signal(number)
    output, _ = sweep.communicate()
    release.set()

    assert (sweep.returncode, "Traceback" in output) == (exit, False)
    [summary] = two_servers.root.glob("results/*.json")
    assert json.loads(summary.read_text())["cells"]["m::weather"]["status"] == "ok"
    in_flight = model.take()[-1]
    assert two_servers.json("sweep")["cells"]["m::all"]["args_rate"] == 1
    assert (len(model.requests), model.requests[0]) == (3, in_flight)


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, None])
def test_no_server_or_child_of_a_server_outlives_the_sweep(project, model, tmp_path, number):
    pids = tmp_path / "pids"
    project.servers(s=wayward(NOTES, pids=str(pids), settings={"execute": True}))
    project.write("scenarios/it.yaml", {"task": "Go", "required_tools": ["find_notes"]})
    model.script = lambda _: say("No.")
    arrived, release = stall_at(model, 1)
    sweep = project.start("sweep")
    wait_until(lambda: arrived.is_set() and len(pids.read_text().split()) == 4)
    sweep.send_signal(number) if number else release.set()
    sweep.communicate()
    release.set()

    def running():
        states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(pids.read_text().split())], capture_output=True)
        return [state for state in states.stdout.split() if not state.startswith(b"Z")]

    wait_until(lambda: not running(), seconds=20)


@pytest.mark.slow
def test_a_full_disk_stops_the_sweep_and_keeps_what_was_finished(two_servers, model, monkeypatch):
    # Under the limit Python would leave cut-off bytecode behind, on which every later process fails.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    two_servers.run("report")
    report = two_servers.read("SCORECARD.md")
    sweep = two_servers.start(
        "sweep", "--runs", "5", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
    )
    output, _ = sweep.communicate()
    assert (sweep.returncode, "Traceback" in output, "Finished trials are kept" in output) == (2, False, True)
    assert two_servers.read("SCORECARD.md") == report

    finished = len(model.take()) - 1
    two_servers.run("sweep", "--runs", "5")
    assert finished > 0 and len(model.take()) == 30 - finished


@pytest.mark.slow
def test_two_sweeps_at_once_both_count(two_servers, model):
    both = threading.Barrier(2, timeout=60)
    model.script = lambda body: (both.wait(), good_model(body))[1]
    two_servers.servers(weather=wayward(WEATHER), notes=wayward(NOTES))
    two_servers.write("scenarios/weather/tasks.yaml", WEATHER_TASKS[:1])
    for sweep in [two_servers.start("sweep", "--servers", name) for name in ("weather", "notes")]:
        sweep.communicate()
        assert sweep.returncode == 0
    assert len(two_servers.journals()) == 2
    assert [cell["status"] for cell in two_servers.json("report")["cells"].values()] == ["ok", "ok", "missing"]


@pytest.mark.slow
def test_a_journal_cut_at_any_byte_gives_every_whole_record(two_servers, model, tmp_path):
    model.script = say("naïve \u2028 😀")
    two_servers.run("sweep")
    [journal] = two_servers.journals()
    content = journal.read_bytes()
    records = list(Journals(journal.parent, None, pytest.fail).read_new())

    @given(st.integers(0, len(content)))
    def cut(size):
        (tmp_path / "cut").mkdir(exist_ok=True)
        (tmp_path / "cut/a.jsonl").write_bytes(content[:size])
        journals = Journals(tmp_path / "cut", None, pytest.fail)
        first = list(journals.read_new())
        assert first == records[: content[: size + 1].count(b"\n")]
        (tmp_path / "cut/a.jsonl").write_bytes(content)  # its writer goes on
        assert first + list(journals.read_new()) == records

    cut()


@pytest.mark.parametrize(
    "damage", [b"\xff\xfe{", b"<<<<<<< HEAD", b'{"format":1,"kind":"trial","repeat":"x"}', b"[" * 9999]
)
def test_a_damaged_line_costs_only_its_own_trial(two_servers, model, damage):
    two_servers.run("sweep")
    [journal] = two_servers.journals()
    lines = journal.read_bytes().split(b"\n")
    journal.write_bytes(b"\r\n".join([lines[0], damage, *lines[2:]]))
    model.take()
    assert f"{journal.name}:2: skipped this damaged line" in two_servers.run("sweep").stderr
    assert len(model.take()) == 1


@pytest.mark.parametrize("name", ["results/2030-01-01/a.jsonl", "tools.lock.json"])
def test_a_newer_format_is_refused_by_name(two_servers, name):
    two_servers.write(name, '{"format": 2}\n')
    assert f"{name}:1: this has format 2" in two_servers.run("report", exit=2).stderr


def test_a_report_does_not_blank_figures_because_the_results_folder_is_absent(two_servers):
    two_servers.run("sweep")
    report = two_servers.read("SCORECARD.md")
    shutil.rmtree(two_servers.root / "results")
    assert "would go blank" in two_servers.run("report", exit=2).stderr
    two_servers.run("report", "--check", exit=1)
    assert two_servers.read("SCORECARD.md") == report
    assert "goes blank" in two_servers.run("sweep", "--servers", "notes").stderr


def test_the_owners_findings_survive_byte_for_byte_and_check_notices_other_edits(two_servers):
    two_servers.run("sweep", "--servers", "notes")
    findings = b"<!-- findings below: mine -->\r\n\xff | 5% / 5% |\n<!-- findings below again"
    page = two_servers.root / "SCORECARD.md"
    page.write_bytes(page.read_bytes().partition(b"<!-- findings")[0] + findings)
    before = page.read_bytes().splitlines()

    two_servers.run("sweep", "--servers", "weather")
    assert page.read_bytes().endswith(b"\n" + findings)
    assert [line for line in page.read_bytes().splitlines() if line[:1] == b"|" and line not in before] == [
        "| m | 100% / 100% | 100% / 100% | – |".encode()
    ]
    two_servers.run("report", "--check")
    page.write_bytes(page.read_bytes().replace(b"100%", b"99%", 1))
    assert "SCORECARD.md is out of date" in two_servers.run("report", "--check", exit=1).stderr


def test_a_page_that_someone_else_wrote_is_not_lost(two_servers):
    for name in ("SCORECARD.md", "AGENTIC.md"):
        two_servers.write(name, "My own notes.")
    assert "kept in SCORECARD.md.orig" in two_servers.run("sweep").stderr
    assert two_servers.read("SCORECARD.md.orig") == two_servers.read("AGENTIC.md") == "My own notes."
    assert "kept in" not in two_servers.run("report").stderr


def test_a_later_sweep_wins_even_over_a_clock_that_ran_ahead(two_servers, model):
    two_servers.run("sweep")
    [journal] = two_servers.journals()
    journal.write_bytes(journal.read_bytes().replace(b'"at":"20', b'"at":"29'))
    model.script = say("No.")
    assert two_servers.json("sweep", "--force")["cells"]["m::notes"]["args_rate"] == 0


def test_what_the_first_release_stored_still_opens_whole(project):
    shutil.copytree(REPOSITORY / "tests/formats/1", project.root, dirs_exist_ok=True)
    result = project.run("report", "--json")
    summary, then = json.loads(result.stdout), json.loads(project.read("summary.json"))
    assert result.stderr == ""
    # This one was executed with launch settings that were not stored. A stale scenario shows no judged score.
    then["scenarios"]["m::note"]["status"] = "stale"
    del then["scenarios"]["m::note"]["judge"]
    for part in ("cells", "scenarios"):
        for key, figures in then[part].items():
            assert {name: summary[part][key][name] for name in figures} == figures


@pytest.mark.slow
def test_outages_and_kills_never_change_a_score(project, model):
    def answer(body):
        luck = random.Random(f"{prompt_of(body)} {body['seed']}")
        return luck.choice(
            [call("get_weather", city="Oslo"), call("get_weather", city="Rome"), call("get_forecast"), say("No.")]
        )

    project.servers({"runs": 5}, weather=WEATHER)
    tasks = [{"prompt": f"Task {i}", "expect_tool": "get_weather", "expect_args": {"city": "Oslo"}} for i in range(200)]
    project.write("scenarios/tasks.yaml", tasks)
    project.models({"tag": "m", "concurrency": 4, "retries": 2})
    model.script = answer
    clean = project.json("sweep", "--no-write")["cells"]["m::weather"]
    model.take()

    attempts, met = {}, set()

    def faulty(body):
        key = f"{prompt_of(body)} {body['seed']}"
        attempts[key] = attempts.get(key, 0) + 1
        luck = random.Random(f"fault {key} {attempts[key]}")
        if luck.random() >= 0.3:
            return answer(body)
        met.add(kind := luck.choice(list(OUTAGES)))
        return OUTAGES[kind]

    model.script = faulty
    for requests in (150, 500, 900):
        sweep = project.start("sweep", stdout=subprocess.DEVNULL)
        wait_until(lambda: len(model.requests) >= requests or sweep.poll() is not None)  # noqa: B023
        sweep.kill()
        sweep.wait()
    exits = [project.run("sweep", exit=None).exit_code for _ in range(6)]

    cell = project.json("report")["cells"]["m::weather"]
    assert (exits[-1], met, cell["scored"]) == (0, set(OUTAGES), 1000)
    assert cell["retries"] > 200 and 0.2 < cell["args_rate"] < 0.3
    assert cell | {"retries": 0} == clean
