"""The review fails where it cannot tell that a pull request is harmless."""

import pytest

from tests.commands.ci.runners import RESULTS, github, team
from tests.projects import NOTES, WEATHER
from tests.scripted import say
from tests.servers import wayward

__all__ = ["github", "team"]


def test_a_base_that_cannot_be_read_fails_the_review(team, github):
    team.project.run("sweep")
    broken = team.project.write("scenarios/broken.yaml", "- promt: Hello")
    team.push()
    broken.unlink()
    team.review(team.propose(), exit=1)
    assert "## Scorecard: no comparison" in github.comments[0]["body"]
    assert "at HEAD^1: scenarios/broken.yaml:1:" in github.comments[0]["body"]


@pytest.mark.slow
@pytest.mark.parametrize(("repository", "exit"), [(1, 0), (2, 1)])
def test_a_fork_cannot_pass_for_the_sweeps_own_pull_request(team, model, repository, exit):
    team.project.servers({"gates": {"max_newly_failing": 0}}, weather=WEATHER, notes=NOTES)
    team.project.run("sweep")
    team.push()
    team.project.edit("weather.json", "The weather now.", "Things.")
    model.script = say("No idea.")
    team.project.run("sweep")
    event = team.propose(RESULTS)
    event["pull_request"]["base"]["repo"], event["pull_request"]["head"]["repo"] = {"id": 1}, {"id": repository}
    team.review(event, exit=exit)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("server", "gates", "headline", "exit"),
    [
        (wayward(WEATHER, crash="SyntaxError"), {}, "inconclusive, and weather did not start", 0),
        (wayward(WEATHER, crash="SyntaxError"), {"max_newly_failing": 9}, "inconclusive, and weather did not start", 1),
        (wayward(WEATHER, settings={"env": {"KEY": "${UNSET_KEY}"}}), {"min_cell": 1}, "unchanged", 0),
    ],
)
def test_a_server_that_no_longer_starts_is_in_the_headline(team, github, server, gates, headline, exit):
    team.project.servers({"gates": gates}, weather=wayward(WEATHER), notes=NOTES)
    team.project.run("sweep")
    team.push()
    team.project.servers({"gates": gates}, weather=server, notes=NOTES)
    team.review(team.propose(), exit=exit)
    assert f"## Scorecard: {headline}\n" in github.comments[0]["body"]
