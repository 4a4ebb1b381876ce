"""The action's sweep, against a real git repository behind HTTP and a stand-in for GitHub's API."""

import base64
import json
import shutil
from pathlib import Path

import pytest

from scorecard.commands.ci import deliver
from tests.commands.ci.github import READ_ONLY, TOKEN
from tests.commands.ci.runners import RESULTS, github, team
from tests.projects import NOTES, WEATHER, good_model, tool
from tests.scripted import call, error, prompt_of, say
from tests.servers import wayward

__all__ = ["github", "team"]
PERFECT = "| m | 100% / 100% | 100% / 100% | 100% / 100% |"


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(deliver, "PAUSES", (0, 0))


def reword(team):
    team.project.edit("weather.json", "The weather now.", "The weather at this moment.")
    team.push()


def test_a_merge_publishes_a_scorecard_and_a_second_run_nothing(team, github, model):
    main = github.branches()["main"]
    job = team.sweep()
    [pull] = github.open_pulls()
    assert (pull["head"], pull["base"]) == (RESULTS, "main")
    assert PERFECT in github.read(RESULTS, "SCORECARD.md")
    assert PERFECT in job.summary
    assert "`scorecard report --check` passes" in pull["body"]
    assert "## Scorecard: inconclusive" in pull["body"]
    assert github.branches()["main"] == github.git("rev-parse", f"{RESULTS}^") == main
    team.clone(RESULTS).run("report", "--check")
    assert len(model.take()) == 6

    before = github.branches()
    again = team.sweep(machine="another")
    assert (model.take(), github.branches(), github.writes) == ([], before, [("POST", "pulls")])
    assert PERFECT in again.summary

    team.merge()
    team.sweep(machine="a third")
    assert (model.take(), list(github.branches()), len(github.pulls)) == ([], ["main"], 1)


@pytest.mark.slow
def test_an_open_pull_request_is_reused_with_its_trials(team, github, model):
    team.sweep()
    model.take()
    before = github.branches()[RESULTS]
    team.project.write("README.md", "Unrelated.")
    team.push()
    team.sweep(machine="another")
    assert github.branches()[RESULTS] == before

    reword(team)
    team.sweep(machine="another")
    assert len(model.take()) == 5  # weather and all, but not notes
    assert len(team.trials(RESULTS)) == len(set(team.trials(RESULTS))) == 11
    assert len(github.pulls) == 1
    assert github.git("rev-parse", f"{RESULTS}^") == github.branches()["main"]


@pytest.mark.slow
def test_the_pull_request_says_which_figures_moved(team, github, model):
    team.sweep()
    team.merge()
    reword(team)
    model.script = lambda body: say("No idea.") if "Oslo" in prompt_of(body) else good_model(body)
    team.sweep()
    [pull] = github.open_pulls()
    assert "### Changed: description of get_weather" in pull["body"]
    assert "now: 100% → 0% (no_call)" in pull["body"]


@pytest.mark.slow
def test_the_trials_of_a_job_that_never_published_outlive_its_checkout(team, github, model):
    lost = team.job()
    lost.step("restore", "sweep")
    lost.step("measure", "--servers=weather")
    shutil.rmtree(lost.checkout.parent)
    assert len(model.take()) == 2

    job = team.sweep()
    assert len(model.take()) == 4
    assert PERFECT in github.read(RESULTS, "SCORECARD.md")
    assert not list(Path(job.outputs["spool"]).rglob("*.jsonl"))


@pytest.mark.slow
def test_error_cells_fail_the_job_but_not_its_other_trials(team, github, model):
    team.project.models({"tag": "m", "retries": 0})
    team.push()
    model.script = lambda body: error(503, "Busy") if "rye" in prompt_of(body) else good_model(body)
    team.sweep(exit=3)
    assert "| m | 100% / 100% | err | err |" in github.read(RESULTS, "SCORECARD.md")
    model.take()
    model.script = good_model
    team.sweep()
    assert len(model.take()) == 2
    assert PERFECT in github.read(RESULTS, "SCORECARD.md")


@pytest.mark.slow
def test_a_push_rejected_because_main_moved_is_made_anew_on_top(team, github):
    def move():
        team.project.write("SCORECARD.md", "<!-- findings below -->\nOur own notes.\n")
        team.project.edit("scenarios/weather/tasks.yaml", '{"city": "Oslo"}', '{"city": "Bergen"}')
        team.push()

    github.before_push.append(move)
    job = team.sweep(how="commit")
    assert "Not published" in job.log
    assert github.git("log", "--format=%s", "main").splitlines() == ["Update the scorecard", "Save", "Save"]
    assert "| m | 100% / 50% |" in github.read("main", "SCORECARD.md")
    assert github.read("main", "SCORECARD.md").endswith("Our own notes.")
    assert not github.pulls
    team.clone("main").run("report", "--check")


@pytest.mark.slow
def test_a_rival_push_to_the_results_branch_keeps_its_trials(team, github):
    rival = team.clone("main")
    rival.run("sweep", "--servers", "notes")
    rival.commit()
    github.before_push.append(lambda: rival.git("push", str(github.bare), f"HEAD:refs/heads/{RESULTS}"))
    team.sweep("--servers=weather,all")
    assert PERFECT in github.read(RESULTS, "SCORECARD.md")


@pytest.mark.slow
def test_a_queued_run_reuses_what_was_committed_after_its_own_commit(team, github, model):
    queued = team.job(machine="another")
    team.sweep(how="commit")
    model.take()
    before = github.branches()
    for step in (("restore", "sweep"), ("measure",), ("publish", "--as=commit")):
        queued.step(*step)
    assert (model.take(), github.branches()) == ([], before)


@pytest.mark.slow
def test_journals_are_published_even_if_the_new_tasks_need_tools_not_yet_listed(team, github):
    team.project.servers(weather=wayward(WEATHER), notes=NOTES)
    team.push()
    job = team.job()
    job.step("restore", "sweep")
    job.step("measure")
    team.project.servers(weather=wayward([*WEATHER, tool("get_wind")]), notes=NOTES)
    team.project.write("scenarios/weather/wind.yaml", [{"prompt": "Is it gusty?", "expect_tool": "get_wind"}])
    team.push()
    assert "Only journals are published" in job.step("publish")
    assert len(team.trials(RESULTS)) == 6
    assert "SCORECARD.md" not in github.files(RESULTS)


@pytest.mark.slow
def test_a_server_that_is_down_does_not_bring_back_its_older_tools(team, github):
    team.project.servers(weather=wayward(WEATHER), notes=NOTES)
    team.project.run("lock")
    team.project.edit("scorecard.yaml", "The weather now.", "The weather at this moment.")
    team.push()
    team.sweep()
    team.project.servers(weather={"command": "no-such-server"}, notes=NOTES)
    team.push()
    team.sweep()
    assert "at this moment" in github.read(RESULTS, "tools.lock.json")


@pytest.mark.slow
def test_a_protected_branch_names_the_remedy_and_loses_nothing(team, github, model):
    github.refuse_pushes("GH006: Protected branch update failed")
    job = team.job()
    job.step("restore", "sweep")
    job.step("measure")
    output = job.step("publish", "--as=commit", exit=2)
    assert "GH006" in output
    assert "publish-as: pull-request" in output
    github.refuse_pushes(None)
    team.sweep()
    assert len(model.take()) == len(team.trials(RESULTS)) == 6


@pytest.mark.slow
def test_a_repository_that_forbids_pull_requests_names_the_setting_and_loses_nothing(team, github, model):
    github.may_open_pulls = False
    job = team.job()
    job.step("restore", "sweep")
    job.step("measure")
    assert "Settings > Actions > General" in job.step("publish", exit=2)
    github.may_open_pulls = True
    team.sweep(machine="another")
    assert (len(model.take()), len(github.open_pulls())) == (6, 1)


@pytest.mark.slow
def test_a_failed_gate_fails_the_job_after_publishing(team, github, model):
    team.project.servers({"gates": {"min_cell": 0.9}}, weather=WEATHER, notes=NOTES)
    team.push()
    model.script = say("No idea.")
    job = team.job()
    job.step("restore", "sweep")
    job.step("measure")
    job.step("publish", exit=1)
    assert "Gate failed: min_cell" in github.open_pulls()[0]["body"]


@pytest.mark.slow
def test_reports_that_a_clean_clone_could_not_make_fail_the_check(team, github):
    team.project.write(".gitignore", "extra.yaml")
    team.push()
    job = team.job()
    (job.checkout / "scenarios/notes/extra.yaml").write_text("- {prompt: Hello, expect_tool: null}")
    job.step("restore", "sweep")
    job.step("measure")
    job.step("publish", exit=1)
    assert "`scorecard report --check` fails" in github.open_pulls()[0]["body"]


@pytest.mark.slow
def test_a_sweep_of_a_branch_leaves_main_alone(team, github, model):
    team.sweep()
    team.merge()
    team.sweep()
    team.project.edit("weather.json", "The weather now.", "Weather.")
    team.push("topic")
    github.pull(head="topic", base="main")
    team.sweep(ref="refs/heads/topic")
    pull = github.open_pulls()[-1]
    assert (pull["head"], pull["base"]) == ("scorecard-results/topic", "topic")
    assert "Measured for #2." in pull["body"]
    team.sweep()
    assert RESULTS not in github.branches()


@pytest.mark.slow
def test_projects_in_subfolders_are_published_apart(team, github):
    for name in ("eval/one", "eval/two words"):
        for path, content in team.clone("main").files().items():
            if not path.startswith(".git/"):
                team.project.write(f"{name}/{path}", content)
    team.push()
    github.before_push.append(team.push)
    team.sweep(config="eval/one", how="commit")
    team.sweep(config="eval/two words/scorecard.yaml")
    [pull] = github.open_pulls()
    assert pull["head"] == f"{RESULTS}--eval-two-words"
    assert PERFECT in github.read("main", "eval/one/SCORECARD.md")
    assert PERFECT in github.read(pull["head"], "eval/two words/SCORECARD.md")
    assert len(team.trials(pull["head"], "eval/two words/")) == 6
    assert "SCORECARD.md" not in github.files(pull["head"])


@pytest.mark.slow
def test_three_shards_published_one_by_one_equal_one_machine(team, github, model):
    team.project.servers({"runs": 2}, weather=WEATHER, notes=NOTES)
    team.push()
    model.script = lambda body: good_model(body) if body["seed"] % 2 else say("No idea.")
    alone = team.clone("main")
    alone.run("sweep")
    asked = sorted(map(json.dumps, model.take()))

    plan = team.job()
    plan.step("restore", "plan")
    plan.step("plan", "--shards=3")
    artifacts = []
    for number, entry in enumerate(json.loads(plan.outputs["matrix"])["include"]):
        job = team.job(machine=f"gpu{number}")
        job.step("restore", "measure")
        job.step("measure", f"--models={entry['model']}", f"--shard={entry['shard']}")
        artifacts.append(job.outputs["spool"])
    assert len(artifacts) == 3
    assert sorted(map(json.dumps, model.take())) == asked

    for order in (artifacts, artifacts[::-1]):  # test_sweep.py tries every order of the journals themselves
        for artifact in order:
            job = team.job(machine="hosted")
            job.step("restore", "publish")
            job.collect(plan.outputs["parcel"], artifact)
            job.step("publish")
        assert github.read(RESULTS, "SCORECARD.md") == alone.read("SCORECARD.md").strip()
        assert len(team.trials(RESULTS)) == len(set(team.trials(RESULTS))) == 12
        github.git("branch", "-D", RESULTS)


def planned(team, *options):
    job = team.job()
    job.step("restore", "plan")
    job.step("plan", *options)
    return json.loads(job.outputs["matrix"])["include"] if job.outputs["matrix"] else None


@pytest.mark.slow
def test_the_plan_has_a_job_where_only_the_judge_has_work(team):
    team.project.write("scenarios/notes/polite.yaml", [{"prompt": "Hello", "expect_tool": None, "rubric": "Polite."}])
    team.project.run("sweep")
    team.project.servers({"judge": "m"}, weather=WEATHER, notes=NOTES)
    team.push()
    assert [entry["model"] for entry in planned(team)] == ["m"]


@pytest.mark.slow
def test_the_plan_has_a_job_for_a_return_to_earlier_weights(team, model):
    def serve(digest):
        model.routes = {"/api/version": {"version": "0.24.0"}, "/api/ps": {"models": []}}
        model.routes["/api/tags"] = {"models": [{"name": "m", "model": "m", "digest": digest * 64}]}

    for digest in "ab":
        serve(digest)
        team.project.run("sweep")
    team.push()
    assert planned(team) is None
    serve("a")
    assert [entry["model"] for entry in planned(team)] == ["m"]


@pytest.mark.slow
def test_the_plan_has_a_job_for_each_model_with_work(team):
    team.sweep()
    assert planned(team) is None
    assert planned(team, "--force=true", "--servers=notes", "--shards=3") == [
        {"model": "m", "runner": ["self-hosted"], "shard": "1/3"}
    ]
    team.merge()
    team.project.models("m", {"tag": "big", "runner": ["self-hosted", "a100"]})
    team.push()
    assert planned(team) == [{"model": "big", "runner": ["self-hosted", "a100"], "shard": "1/1"}]
    matrix = team.project.json("sweep", "--dry-run")["matrix"]
    assert matrix == {"include": [{"model": "big", "runner": ["self-hosted", "a100"]}]}


@pytest.mark.slow
def test_the_plan_hands_over_trials_that_leave_no_work_for_another_job(team, github):
    lost, plan, last = team.job(), team.job(), team.job(machine="hosted")
    lost.step("measure")
    plan.step("restore", "plan")
    plan.step("plan")
    assert plan.outputs["matrix"] == ""
    last.step("restore", "publish")
    last.collect(plan.outputs["parcel"])
    last.step("publish")
    assert PERFECT in github.read(RESULTS, "SCORECARD.md")


@pytest.mark.slow
def test_the_token_reaches_no_file_no_log_and_no_hook(team, github, tmp_path):
    team.project.write("scenarios/notes/t.yaml", [{"id": "t", "prompt": "${SCORECARD_TOKEN:-x}", "expect_tool": None}])
    team.push()
    job = team.job()
    job.step("restore", "sweep")
    job.step("measure")
    hook = job.checkout / ".git/hooks/pre-push"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\nenv > '{tmp_path}/seen'\n")
    hook.chmod(0o755)
    job.step("publish")
    assert PERFECT in github.read(RESULTS, "SCORECARD.md")
    written = [job.log.encode(), *(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())]
    for secret in (TOKEN.encode(), base64.b64encode(f"x-access-token:{TOKEN}".encode())):
        assert not any(secret in content for content in written)


@pytest.mark.slow
def test_credentials_left_by_the_checkout_are_not_sent_as_well(team, github):
    job = team.job()
    with (job.checkout / ".git/config").open("a") as config:
        config.write(f'[http "{github.url}/"]\nextraheader = AUTHORIZATION: Bearer {READ_ONLY}\n')
    for step in (("restore", "sweep"), ("measure",), ("publish",)):
        job.step(*step)
    assert RESULTS in github.branches()


@pytest.mark.slow
def test_model_text_cannot_issue_a_workflow_command(team, github, model):
    text = "x\n::add-mask::a\r  ::error::b ##[error]c"
    team.project.models({"tag": "m", "retries": 0})
    team.push()
    model.script = lambda body: error(503, text) if "rye" in prompt_of(body) else call(text, city=text)
    job = team.sweep(exit=3)
    assert "add-mask" in job.log
    assert "##[" not in job.log
    assert not [row for row in job.log.splitlines() if row.lstrip().startswith("::")]


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"GITHUB_EVENT_NAME": "pull_request"}, "which a fork can set off"),
        ({"GITHUB_EVENT_NAME": "pull_request_target"}, "which a fork can set off"),
        ({"GITHUB_REF": "refs/tags/v1"}, "cannot publish to refs/tags/v1"),
        ({"GITHUB_REF": f"refs/heads/{RESULTS}"}, "a branch of your own"),
        ({"GITHUB_REPOSITORY": None}, "elsewhere use `scorecard sweep`"),
    ],
)
def test_a_sweep_refuses_to_run_in_the_wrong_place(team, model, variables, message):
    job = team.job()
    job.variables |= variables
    assert message in job.step("restore", "sweep", exit=2)
    assert message in job.step("measure", exit=2)
    assert not model.take()


def test_results_that_git_ignores_are_never_published(team):
    team.project.write(".gitignore", "results/")
    team.push()
    assert "must stay private" in team.job().step("restore", "sweep", exit=2)
