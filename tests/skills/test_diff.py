"""`diff` tests a change to a skill, and names it."""

import pytest

from tests.scripted import call, prompt_of, results_in, say
from tests.skills.conftest import TRIGGERS, activate, write_skill

TASKS = [{"prompt": f"{name} {n}", "expect_skill": name} for name in ("pdf", "slides") for n in range(6)]


def reader(body):
    """Finds a skill by the last word of its original description."""
    name = prompt_of(body).split()[0]
    return (
        activate(name) if {"pdf": "forms.", "slides": "decks."}[name] in body["messages"][0]["content"] else say("No.")
    )


@pytest.fixture
def committed(skills, model):
    skills.write(TRIGGERS, TASKS)
    model.script = reader
    skills.run("sweep")
    skills.commit()
    return skills


@pytest.mark.slow_but_first
@pytest.mark.parametrize("description", ["Helps.", ""])
def test_a_worse_description_regresses_and_is_named(committed, description):
    committed.edit("skills/pdf/SKILL.md", "Fill in PDF forms.", description)
    assert committed.json("diff", exit=None)["cells"]["m::triggers"]["unmeasured"] == ["description of skill pdf"]
    committed.run("sweep")
    found = committed.json("diff", exit=1)
    cell = found["cells"]["m::triggers"]
    assert (found["verdict"], cell["paired"], cell["before"], cell["after"]) == ("regressed", 12, 1, 0.5)
    assert [flip["changed"] for flip in cell["flips"]] == [["description of skill pdf"]] * 6
    assert [(edit["skill"], edit["before"], edit["after"]) for edit in found["edits"]] == [
        ("pdf", "Fill in PDF forms.", description)
    ]


def test_flips_stand_under_the_description_of_their_own_skill(committed):
    write_skill(committed, "pdf", "Complete PDF forms.")
    write_skill(committed, "slides", "Helps.")
    committed.run("sweep")
    sections = committed.run("diff", "--markdown", exit=1).stdout.split("### Changed: ")[1:]
    assert [text.split("\n")[0] for text in sections if "**slides 0**" in text] == ["description of skill slides"]


def test_an_edited_file_is_named(skills, model):
    skills.write(TRIGGERS, [{"prompt": "Which?", "expect_skill": "pdf", "goal_keywords": ["f_17"]}])
    replies = [activate("pdf"), call("read_skill_file", name="pdf", path="references/fields.md"), say("f_17")]
    model.script = lambda body: replies[len(results_in(body))]
    skills.run("sweep")
    skills.commit()
    skills.edit("skills/pdf/references/fields.md", "f_17", "f_18")
    skills.run("sweep")
    [flip] = skills.json("diff", exit=None)["cells"]["m::triggers"]["flips"]
    assert flip["changed"] == ["references/fields.md of skill pdf"]
