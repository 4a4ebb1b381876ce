"""A repository with no self-hosted runner."""

import json

import pytest

from tests.commands.ci.runners import github, team

__all__ = ["github", "team"]
HUB = {"local": {"hub": "team/small"}}


def test_the_plan_sends_no_job_to_a_runner_that_does_not_exist(team, model):
    served = {"base_url": model.url}
    rows = {
        "hub": (HUB, ["ubuntu-latest"]),
        "in-git": ({"local": {"path": "weights.gguf"}}, ["ubuntu-latest"]),
        "api": (served | {"runner": "macOS-15"}, ["macOS-15"]),
        "elsewhere": ({"local": {"path": "absent.gguf"}}, None),
        "large": (HUB | {"runner": ["gpu"]}, None),
        "mixed": (served | {"runner": ["self-hosted", "ubuntu-22.04"]}, None),
        "served": (served, None),
    }
    team.project.write("weights.gguf", "weights")
    team.project.write("models.yaml", [{"tag": tag} | row for tag, (row, _) in rows.items()])
    team.push()

    def runners(*options):
        job = team.job()
        job.variables["XDG_CACHE_HOME"] = str(team.folder / "cache")
        job.step("plan", *options)
        return job, {entry["model"]: entry["runner"] for entry in json.loads(job.outputs["matrix"])["include"]}

    job, planned = runners("--self-hosted=false")
    assert planned == {tag: labels for tag, (_, labels) in rows.items() if labels}
    assert [tag for tag in rows if f"Skipped {tag}," in job.summary] == [tag for tag in rows if tag not in planned]
    assert list(runners()[1]) == list(rows)


@pytest.mark.slow
def test_a_sweep_that_can_measure_nothing_says_so_and_succeeds(team, model):
    job = team.sweep("--self-hosted=false")
    assert "Skipped m, which needs a self-hosted runner" in job.log
    assert model.take() == []


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("runner", "models", "cached"),
    [
        ("github-hosted", "", True),
        ("github-hosted", "small", True),
        ("github-hosted", "m", False),
        ("self-hosted", "", False),
    ],
)
def test_weights_are_cached_only_where_a_hosted_runner_would_download_them(team, model, runner, models, cached):
    team.project.write("models.yaml", [{"tag": "m", "base_url": model.url}, {"tag": "small"} | HUB])
    team.push()
    job = team.job()
    job.variables["RUNNER_ENVIRONMENT"] = runner
    job.step("restore", "sweep", f"--models={models}")
    assert bool(job.outputs["weights"]) == cached


@pytest.mark.slow
def test_each_quantization_has_a_cache_of_its_own(team):
    rows = [{"tag": str(bits), "local": HUB["local"] | {"quantization": bits}} for bits in (None, "Q8_0", "Q4_0")]
    team.project.write("models.yaml", rows)
    team.push()

    def key(tag):
        job = team.job()
        job.variables["RUNNER_ENVIRONMENT"] = "github-hosted"
        job.step("restore", "sweep", f"--models={tag}")
        return job.outputs["weights"]

    assert key("None") == key("Q8_0") != key("Q4_0")


@pytest.mark.slow
def test_a_download_that_failed_is_not_cached(team, model):
    team.project.write("models.yaml", [{"tag": "small"} | HUB])
    team.push()
    job = team.job()
    job.variables |= {"RUNNER_ENVIRONMENT": "github-hosted", "HF_ENDPOINT": model.url, "HF_HUB_OFFLINE": "1"}
    job.variables |= dict.fromkeys(("XDG_CACHE_HOME", "HF_HOME"), str(team.folder / "cache"))
    job.step("restore", "sweep")
    job.step("measure", "--self-hosted=false", exit=3)
    assert "downloaded" not in job.outputs
