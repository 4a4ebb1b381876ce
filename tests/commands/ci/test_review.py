"""The action's review of a pull request, and the badges."""

from xml.etree import ElementTree

import pytest

from scorecard.commands.ci.render import SUMMARY_BYTES, cut
from tests.commands.ci.github import BOT, READ_ONLY
from tests.commands.ci.runners import RESULTS, github, team
from tests.projects import NOTES, WEATHER, good_model, tool
from tests.scripted import error, prompt_of, say
from tests.servers import wayward

__all__ = ["github", "team"]


@pytest.fixture
def measured(team, model):
    team.project.run("sweep")
    team.push()
    model.take()
    return team


def test_a_second_comment_replaces_the_first(team, github, model):
    team.project.servers(weather=wayward(WEATHER), notes=NOTES)
    team.project.run("sweep")
    team.push()
    model.take()
    team.project.edit("scorecard.yaml", "The weather now.", "The weather at this moment.")  # and not the lock
    job = team.review(team.propose())
    [comment] = github.comments
    for text in (comment["body"], job.summary):
        assert "This cell is stale: description of get_weather." in text
        assert "m::notes" not in text

    team.project.edit("scorecard.yaml", "The weather at this moment.", "The weather now.")
    team.review(team.propose())
    [comment] = github.comments
    assert "## Scorecard: unchanged" in comment["body"]
    assert not model.take()


@pytest.mark.slow
def test_its_comment_is_found_on_a_later_page_and_a_strangers_copy_is_left(measured, github):
    event = measured.propose()
    measured.review(event)
    ours = github.comments.pop()["body"]
    copy = github.comment(7, ours + "Mine.", {"user": {"type": "User"}, "author_association": "NONE"})
    for _ in range(100):
        github.comment(7, "Another bot.", BOT)
    own = github.comment(7, ours + "Old.", BOT)
    github.failures.append(502)
    measured.review(event)
    assert (len(github.comments), own["body"], copy["body"]) == (102, ours, ours + "Mine.")


@pytest.mark.slow
def test_a_fork_gets_the_job_summary_instead(measured, github):
    job = measured.review(measured.propose(), token=READ_ONLY)
    assert "## Scorecard: unchanged" in job.summary
    assert "job summary only" in job.log
    assert not github.comments


@pytest.mark.slow
def test_a_lint_error_fails_the_review_and_is_annotated(measured, github):
    measured.project.edit("scenarios/notes/tasks.yaml", "find_notes", "find_nodes")
    job = measured.review(measured.propose(), exit=1)
    assert "::error file=scenarios/notes/tasks.yaml,line=1" in job.log
    assert "**error** `task_misfit`" in github.comments[0]["body"]


@pytest.mark.slow
def test_a_broken_file_replaces_the_comment_too(measured, github):
    measured.review(measured.propose())
    measured.project.write("models.yaml", "- tga: m")
    measured.review(measured.propose(), exit=2)
    [comment] = github.comments
    assert "not reviewed" in comment["body"]
    assert "models.yaml:1" in comment["body"]


@pytest.mark.slow
def test_a_checkout_without_the_base_names_the_remedy(measured):
    assert "fetch-depth: 2" in measured.review(measured.propose(), depth=1, exit=2).log


@pytest.mark.slow
def test_a_measured_loss_can_fail_a_pull_request_but_never_the_sweeps_own(team, github, model):
    team.project.servers({"gates": {"max_newly_failing": 0}}, weather=WEATHER, notes=NOTES)
    team.project.run("sweep")
    team.push()
    team.project.edit("weather.json", "The weather now.", "Things.")
    team.review(team.propose())
    model.script = say("No idea.")
    team.project.run("sweep")
    team.review(team.propose(), exit=1)
    assert "now: 100% → 0%" in github.comments[0]["body"]
    team.review(team.propose(RESULTS))


@pytest.mark.slow
def test_a_long_review_is_cut_to_fit_a_comment(team, github):
    team.project.models(*(f"{'é' * 3000}{number}" for number in range(4)))
    team.project.servers(weather=WEATHER, notes=NOTES, more=[tool("ping")])
    team.project.run("sweep")
    team.push()
    team.project.edit("weather.json", "The weather now.", "Things.")
    team.project.edit("notes.json", "Search the notes.", "Things.")
    job = team.review(team.propose())
    assert len(job.summary) > 65536
    assert "Cut to GitHub's size limit" in github.comments[0]["body"]


def test_a_summary_is_cut_between_lines_and_only_when_too_long():
    text = "| é | 100% |\n" * 100_000
    short = cut(text, SUMMARY_BYTES)
    assert SUMMARY_BYTES - 100 < len(short.encode()) <= SUMMARY_BYTES
    assert set(short.splitlines()[:-2]) == {"| é | 100% |"}
    assert cut(short, SUMMARY_BYTES) == short


def badge(project, name):
    return ElementTree.fromstring(project.read(f"badges/{name}")).findtext("{*}title")


def test_a_badge_shows_the_best_current_figure_and_never_an_old_one(two_servers, model):
    two_servers.servers({"badges": "badges"}, weather=WEATHER, notes=NOTES)
    two_servers.models("weak", {"tag": "strong", "display": "<Strong> & co"})
    two_servers.run("report")
    assert badge(two_servers, "weather.svg") == "weather: not measured"
    model.script = lambda body: good_model(body) if body["model"] == "strong" else say("No idea.")
    two_servers.run("sweep")
    assert badge(two_servers, "weather.svg") == "weather: 100% with <Strong> & co"

    two_servers.edit("weather.json", "The weather now.", "Things.")
    assert "weather.svg is out of date" in two_servers.run("report", "--check", exit=1).output
    two_servers.run("report")
    assert badge(two_servers, "weather.svg") == "weather: stale"
    assert badge(two_servers, "notes.svg") == "notes: 100% with <Strong> & co"
    two_servers.run("report", "--check")


def test_an_outage_is_no_figure_and_a_name_cannot_leave_the_folder(two_servers, model):
    servers = {"weather": {"tools": "weather.json"}, "notes": {"tools": "notes.json"}, "../x": {"tools": "notes.json"}}
    two_servers.write("scorecard.yaml", {"servers": servers, "badges": "badges"})
    two_servers.models({"tag": "m", "retries": 0})
    model.script = lambda body: error(503, "Busy") if "rye" in prompt_of(body) else good_model(body)
    two_servers.run("sweep", "--servers", "notes", exit=3)
    assert badge(two_servers, "notes.svg") == "notes: error"
    assert [path.parent.name for path in two_servers.root.rglob("*.svg")] == ["badges"] * 3


@pytest.mark.slow
def test_badges_are_published_with_the_reports(team, github):
    team.project.servers({"badges": "docs/badges"}, weather=WEATHER, notes=NOTES)
    team.push()
    team.sweep()
    assert "weather: 100% with m" in github.read(RESULTS, "docs/badges/weather.svg")
