"""`improve --skill` on a description."""

import json
import re

import pytest

from tests.commands.fit.halves import is_held_out
from tests.projects import WEATHER
from tests.scripted import prompt_of, say
from tests.skills.conftest import TRIGGERS, activate, write_skill

TASKS = [
    *({"prompt": f"form {n}", "expect_skill": "pdf"} for n in range(32)),
    *({"prompt": f"near miss {n}", "expect_skill": None, "skill": "pdf"} for n in range(8)),
    *({"prompt": f"deck {n}", "expect_skill": "slides"} for n in range(3)),
]


def reader(body):
    """Takes pdf for forms if its description says "good", and can be lured to it."""
    if "response_format" in body:
        return say(json.dumps({"description": "A good one." if "brief" in prompt_of(body) else "good " * 300}))
    listed = re.search(r"<name>pdf</name>\n<description>(.*)<", body["messages"][0]["content"])
    text, kind = listed[1] if listed else "", prompt_of(body).split()[0]
    lure = {"form": "good", "near": "eager", "deck": "greedy"}[kind]
    return activate("pdf") if lure in text else activate("slides") if kind == "deck" else say("No.")


@pytest.fixture
def triggers(skills, model):
    skills.write(TRIGGERS, TASKS)
    model.script = reader
    return skills


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("file", "content", "verdict"),
    [
        ("texts.yaml", ["Useless.", "A good one."], "improved"),
        ("text.txt", "A good one.\n", "improved"),
        ("SKILL.md", "---\nname: pdf\ndescription: A good one.\n---\nBody.", "improved"),
        ("texts.yaml", ["Useless."], "unproven"),
        ("texts.yaml", ["A good and greedy one."], "harmful"),
        ("texts.yaml", ["A good and eager one."], "harmful"),
    ],
)
def test_a_description_is_proven_on_held_out_requests(triggers, file, content, verdict):
    triggers.write(file, content)
    found = triggers.json("improve", "--skill", "pdf", "--candidates", file)
    assert (found["verdict"], found["part"], found["before"]) == (verdict, "description", "Fill in PDF forms.")
    assert found["after"] == ("A good one." if verdict == "improved" else None)


@pytest.mark.slow
def test_a_writer_fills_in_a_blank_description_whose_trials_count_once_it_ships(triggers, model):
    write_skill(triggers, "pdf", "", "Use the form filler.")
    assert triggers.json("improve", "--skill", "pdf")["after"] == "A good one."
    asked = [prompt_of(body) for body in model.take() if "response_format" in body]
    assert "- slides: Make slide decks." in asked[0]
    assert "Use the form filler." in asked[0]
    assert not [t for t in TASKS if is_held_out(t["prompt"]) and f"User: {t['prompt']}\n" in "".join(asked)]
    assert triggers.json("report")["skills"]["m::pdf"]["should_trigger"]["rate"] == 0
    write_skill(triggers, "pdf", "A good one.", "Use the form filler.")
    assert triggers.json("sweep")["skills"]["m::pdf"]["should_trigger"]["rate"] == 1
    assert model.take() == []


@pytest.mark.slow
def test_a_body_is_varied_whole(project, model):
    project.servers({"skill_mode": "body"}, weather=WEATHER)
    write_skill(project, "guide", "Guides.")
    project.write(
        "scenarios/t.yaml", [{"prompt": f"Hi {n}", "skill": "guide", "expect_answer": "yes"} for n in range(40)]
    )
    model.script = lambda body: say("yes" if "## Rules" in body["messages"][0]["content"] else "no")
    project.write("texts.yaml", ["Go.\n## Rules\nAgree."])
    assert project.json("improve", "--skill", "guide", "--candidates", "texts.yaml")["after"] == "Go.\n## Rules\nAgree."


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--skill", "pdf"], "texts.yaml:1: a skill's description has at most 1,024 characters"),
        (["--skill", "pfd"], "Did you mean 'pdf'?"),
        (["--skill", "pdf", "--part", "procedure"], "no task tests the procedure of 'pdf'"),
        (["--part", "description"], "--part needs --skill"),
    ],
)
def test_mistakes_are_refused_before_any_request(triggers, model, flags, message):
    triggers.write("texts.yaml", ["x" * 1025])
    assert message in triggers.run("improve", *flags, "--candidates", "texts.yaml", exit=2).stderr
    assert model.take() == []
