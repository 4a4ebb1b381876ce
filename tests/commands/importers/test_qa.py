"""`import qa` turns mcp-builder's evaluation files into tasks that run against the real server."""

import pytest
import yaml

from tests.projects import SHARED, WEATHER, needs_shared, tool
from tests.scripted import call, say, turns
from tests.servers import wayward

PAIR = "<qa_pair><question>What do 2 &amp; 3 crates weigh?</question><answer>1250</answer></qa_pair>"
TASK = {"server": "dock", "prompt": "What do 2 & 3 crates weigh?", "max_turns": 12, "expect_answer": "1250"}


def imported(project, content, *options, exit=0):
    result = project.run("import", "qa", project.write("qa.xml", content), *options, exit=exit)
    return yaml.safe_load(result.stdout), result.stderr


@pytest.mark.parametrize(("answer", "rate"), [("Together they weigh 1250 kg.", 1), ("Together, 12500 kg.", 0)])
def test_a_computed_answer_is_graded_after_real_calls(project, model, answer, rate):
    result = {"content": [{"type": "text", "text": "A crate weighs 250 kg."}]}
    project.servers(dock=wayward([tool("weigh")], result=result, settings={"execute": True}))
    model.script = turns(call("weigh"), say(answer))

    imported(project, f"<evaluation>{PAIR}</evaluation>", "--out", "scenarios/qa.yaml")

    assert project.json("sweep")["cells"]["m::dock"]["args_rate"] == rate
    assert model.take()[-1]["messages"][-1]["content"] == "A crate weighs 250 kg."


@pytest.mark.parametrize(
    "content",
    [
        f"\ufeff<?xml version='1.0'?>\r\n<evaluation>\r\n{PAIR}\r\n</evaluation>".encode(),
        f"<?xml version='1.0' encoding='UTF-16'?>\n<evaluation xmlns='urn:x'>\n{PAIR}</evaluation>".encode("utf-16"),
        "<QA_Pair><Answer>\n 1250</Answer><Question>\n <![CDATA[What do 2 & 3 crates weigh?]]>\n</Question></QA_Pair>",
    ],
)
def test_each_way_of_saving_gives_the_same_task(project, content):
    assert imported(project, content, "--server", "dock") == ([TASK], "")


def test_it_says_what_it_leaves_out_and_what_the_server_lacks(project):
    project.servers(dock=WEATHER)

    tasks, said = imported(project, f"<e>\n{PAIR}\n{PAIR}\n<qa_pair><question>Why?</question></qa_pair></e>")

    assert tasks == [TASK]
    assert "qa.xml:3: the question repeats line 2" in said
    assert "qa.xml:4: the pair has no answer" in said
    assert "Set 'execute: true' on server 'dock'" in said


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


@pytest.mark.parametrize(
    ("content", "server", "message"),
    [
        (f"<e>\n{PAIR.replace('&amp;', '&')}</e>", "dock", "qa.xml:2: this is not valid XML"),
        (f'<!DOCTYPE e [<!ENTITY e0 "ha">{LAUGHS}]><e>&e10;</e>', "dock", "qa.xml:1: this is not valid XML"),
        ("<?xml version='1.0' encoding='runes'?><e/>", "dock", "Save it as UTF-8"),
        ("<evaluation/>", "dock", "there is no <qa_pair>"),
        (PAIR, "dok", "Did you mean 'dock'?"),
    ],
)
def test_a_mistake_is_named(project, content, server, message):
    project.servers(dock=WEATHER)

    assert message in imported(project, content, "--server", server, exit=2)[1]


@needs_shared
def test_a_public_evaluation_loads_as_tasks(project):
    project.servers(land=WEATHER)

    project.run("import", "qa", SHARED / "qa/evaluation.xml", "--out", "scenarios/land/qa.yaml")

    assert project.json("sweep", "--dry-run")["trials"] == 10
