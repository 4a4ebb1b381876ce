"""The rates of each skill, in every report."""

import json
import re
from collections import Counter

import pytest
import yaml

from tests.projects import NOTES, SHARED, WEATHER, needs_shared
from tests.scripted import error, prompt_of, say
from tests.skills.conftest import TRIGGERS, activate, by_prompt, write_skill

TASKS = [
    *({"prompt": f"form {n}", "expect_skill": "pdf"} for n in range(4)),
    {"prompt": "deck", "expect_skill": "slides"},
    {"prompt": "hello", "expect_skill": None},
    {"prompt": "deck of a form", "expect_skill": None, "skill": "pdf"},
    {"prompt": "what is a form", "expect_skill": None, "skill": "pdf"},
]
CHOSEN = {"form 0": "pdf", "form 1": "slides", "form 2": "slides", "deck of a form": "slides", "what is a form": "pdf"}


@pytest.fixture
def measured(skills, model):
    skills.write(TRIGGERS, TASKS)
    model.script = by_prompt({prompt: activate(name) for prompt, name in (CHOSEN | {"deck": "slides"}).items()})
    return skills


def figures(entry):
    kinds = ("should_trigger", "should_not_trigger", "for_other_skills")
    return [(entry[kind]["rate"], entry[kind]["requests"]) for kind in kinds]


def test_every_report_gives_the_rates_and_the_takers(measured):
    terminal = measured.run("sweep").stdout
    pdf, slides = measured.json("report", "--html", "report.html")["skills"].values()
    assert figures(pdf) == [(1 / 4, 4), (1 / 3, 3), (0, 1)]
    assert (pdf["status"], pdf["taken_by"], pdf["ignored"]) == ("ok", {"slides": 2}, 1)
    assert figures(slides) == [(1, 1), (0, 1), (2 / 4, 4)]
    row = ["m", "1 of 4", "1 of 3", "0 of 1", "no skill ×1, slides ×2"]
    assert f"| pdf | {' | '.join(row)} |" in measured.read("SCORECARD.md")
    assert f"pdf {' '.join(row)}" in re.sub(" +", " ", terminal)
    assert "".join(f"<td>{text}</td>" for text in row) in re.sub("</?a\\b[^>]*>", "", measured.read("report.html"))


def test_a_request_counts_once_whatever_its_columns_ids_and_family(skills, model):
    skills.servers(weather=WEATHER, notes=NOTES)
    twins = [{"id": id, "prompt": "form", "expect_skill": "pdf"} for id in "ab"]
    family = [{"prompt": f"variant {n}", "family": "f", "expect_skill": "pdf"} for n in range(3)]
    skills.write("scenarios/weather/tasks.yaml", twins + family)
    model.script = by_prompt({"form": activate("pdf")})
    assert figures(skills.json("sweep")["skills"]["m::pdf"])[0] == (0.5, 2)


def test_an_outage_leaves_no_rate_for_the_requests_that_it_met(measured, model):
    script = model.script
    model.script = lambda body: error(503, "down") if prompt_of(body) == "form 3" else script(body)
    pdf = measured.json("sweep", exit=3)["skills"]["m::pdf"]
    assert (pdf["status"], figures(pdf)[:2]) == ("error", [(None, 0), (1 / 3, 3)])


def test_stale_rates_are_marked(measured):
    measured.run("sweep")
    measured.edit("skills/pdf/SKILL.md", "Fill in", "Complete")
    assert measured.json("report", exit=None)["skills"]["m::pdf"]["status"] == "stale"
    assert "| pdf | m (stale) | 1 of 4" in measured.read("SCORECARD.md")


def test_a_new_skill_is_not_judged_by_trials_that_never_saw_it(measured):
    measured.run("sweep")
    write_skill(measured, "greet", "Say hello.")
    measured.write(
        TRIGGERS, [task | {"expect_skill": "greet"} if task["prompt"] == "hello" else task for task in TASKS]
    )
    assert figures(measured.json("report", exit=None)["skills"]["m::greet"]) == [(None, 0)] * 3


def test_a_skills_name_stays_text(skills):
    skills.write("skills/odd/SKILL.md", "---\nname: <b>a|b</b>\ndescription: Odd.\n---\nBody.")
    skills.write(TRIGGERS, [{"prompt": "Hello", "expect_skill": None}])
    skills.run("sweep")
    skills.run("report", "--html", "report.html")
    assert "| &lt;b&gt;a\\|b&lt;/b&gt; | m |" in skills.read("SCORECARD.md")
    assert "<code>&lt;b&gt;a|b&lt;/b&gt;</code>" in skills.read("report.html")


@needs_shared
def test_the_public_trigger_sets_run_against_one_catalogue(project, model):
    project.write("scorecard.yaml", {"skills": str(SHARED / "triggers")})
    files = sorted([*SHARED.glob("triggers/*/evals/trigger-eval.json"), *SHARED.glob("triggers/*/*.yaml")])
    wanted = {}
    for file in files:
        name = file.relative_to(SHARED / "triggers").parts[0]
        project.run("import", "triggers", file, "--skill", name, "--out", f"scenarios/{name}.yaml")
        tasks = yaml.safe_load(project.read(f"scenarios/{name}.yaml"))
        wanted |= {task["prompt"].strip(): name for task in tasks if task["expect_skill"]}
    model.script = lambda body: activate(wanted[p]) if (p := prompt_of(body)) in wanted else say("Here you are.")
    found = project.json("sweep")["skills"]
    assert {key: figures(entry)[0] for key, entry in found.items()} == {
        f"m::{name}": (1, number) for name, number in Counter(wanted.values()).items()
    }
    assert [figures(entry)[1][0] for entry in found.values()] == [0] * 4
    assert len({json.dumps(body["messages"][0]) for body in model.take()}) == 1
