"""`init --skills`."""

import pytest

from tests.projects import SHARED, WEATHER, needs_shared
from tests.servers import wayward
from tests.skills.conftest import activate, write_skill


@pytest.mark.slow_but_first
@pytest.mark.parametrize("given", [".claude/skills", ".claude/skills/pdf", ".claude/skills/pdf/SKILL.md", "."])
def test_a_project_of_skills_alone_is_ready_to_sweep(project, model, given):
    write_skill(project, "pdf", "Fill in PDF forms. Use it for any form.", folder=".claude/skills")
    assert "pdf: a skill" in project.run("init", "--skills", given).stdout
    model.script = activate("pdf")
    pdf = project.json("sweep")["skills"]["m::pdf"]
    assert (pdf["should_trigger"]["rate"], pdf["should_not_trigger"]["rate"]) == (1, 1)
    assert project.json("lint")["findings"] == []


def test_skills_in_the_home_folder_are_named_without_it(project, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_skill(project, "pdf", "Fill in PDF forms.", folder="../mine")
    project.run("init", "--skills", "~/mine")
    assert 'skills: "~/mine"' in project.read("scorecard.yaml")
    assert list(project.json("sweep")["skills"]) == ["m::pdf"]


def test_skills_may_come_with_a_server(project):
    write_skill(project, "pdf", "Fill in PDF forms.")
    project.write(
        "client.json", {"mcpServers": {"skills": {key: wayward(WEATHER)[key] for key in ("command", "args")}}}
    )
    project.run("init", "--skills", "skills", "--from", "client.json")
    assert sorted(project.json("sweep")["cells"]) == ["m::skills", "m::skills-2"]


@pytest.mark.parametrize(("given", "message"), [("nowhere", "holds no SKILL.md"), ("skills", "it has no description")])
def test_nothing_is_written_without_a_usable_skill(project, given, message):
    write_skill(project, "pdf", "")
    before = project.files()
    assert message in project.run("init", "--skills", given, exit=2).stderr
    assert project.files() == before


@needs_shared
def test_real_skills_start_a_project(project, model):
    project.run("init", "--skills", SHARED / "skills")
    assert len(project.json("sweep")["skills"]) == 13
    assert model.take()[0]["messages"][0]["content"].count("<skill>") == 13
