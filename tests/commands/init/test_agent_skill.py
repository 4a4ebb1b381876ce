"""The skill that teaches a coding agent to write tasks says only what is true."""

import re
import shlex

import pytest

from scorecard.cli import main
from scorecard.commands.init.scaffold import AGENT_SKILL
from scorecard.project.document import read_yaml
from scorecard.project.load import load_project
from scorecard.records.overrides import as_overrides
from tests.projects import tool
from tests.test_docs import blocks, parse, prose

LINK = {"type": "object", "properties": {key: {"type": "string"} for key in ("from", "to", "kind")}}
CONTACTS = [
    tool("find_contacts", "Search the contacts.", ["query"], query="string", group="string"),
    tool("get_contact", "Read one contact in full.", ["person"], person="string"),
    tool("link_contacts", "Record how people are related.", ["links"], links={"type": "array", "items": LINK}),
    tool("delete_contact", "Remove someone for good.", ["person"], person="string"),
]
WRITTEN = ".agents/skills/write-scorecard-tasks/SKILL.md"


@pytest.fixture
def contacts(project):
    project.servers({"skills": ".agents/skills"}, contacts=CONTACTS)
    (project.root / ".agents/skills").mkdir(parents=True)
    return project


def test_init_offers_the_skill_and_writes_it_only_when_asked(contacts):
    assert "--agent-skill .agents/skills" in contacts.run("init").stdout and WRITTEN not in contacts.files()
    asked = contacts.run("init", "--agent-skill", ".agents/skills").stdout
    assert f"created  {WRITTEN}" in asked and "--agent-skill" not in asked

    contacts.write(WRITTEN, "mine")
    assert f"kept     {WRITTEN}" in contacts.run("init", "--agent-skill", ".agents/skills").stdout
    assert contacts.read(WRITTEN) == "mine"


def test_a_file_is_no_folder_for_the_skill(contacts):
    before = contacts.files()
    assert "is a file" in contacts.run("init", "--agent-skill", "models.yaml", exit=2).stderr
    assert contacts.files() == before


def test_lint_has_nothing_against_the_skill_or_its_examples(contacts):
    examples = "".join(blocks(AGENT_SKILL, "yaml"))
    contacts.write("scenarios/contacts/tasks.yaml", examples)
    contacts.run("init", "--agent-skill", ".agents/skills")
    findings = contacts.json("lint")["findings"]
    assert [one for one in findings if one.keys() & {"task", "skill"} or one["code"] == "untested_tool"] == []

    contacts.edit(WRITTEN, "name: write-scorecard-tasks", "name: Other")
    contacts.edit("scenarios/contacts/tasks.yaml", "answer: Ewan is on 555-0142.", "answer: No idea.")
    codes = {finding["code"] for finding in contacts.json("lint", exit=1)["findings"]}
    assert codes >= {"invalid_skill_name", "reference_fails"}


def test_the_jobs_and_the_candidates_of_the_skill_are_well_formed(contacts):
    contacts.servers(contacts={"command": "unused", "execute": True, "fixture": ".agents"})
    contacts.write("scenarios/contacts/jobs.yaml", "".join(blocks(AGENT_SKILL, "yml")))
    jobs = load_project(contacts.root / "scorecard.yaml").tasks
    assert len(jobs) == 2 and all(job.setup.executes and job.reference for job in jobs)

    [text] = re.findall(r"^   ```\n(.*?)^   ```", AGENT_SKILL.read_text(encoding="utf-8"), re.M | re.S)
    *_, boldest = map(as_overrides, read_yaml(contacts.write("candidates.yaml", text)).value)
    assert boldest["contacts"].for_tool("find_contacts").follow.tool == "get_contact"


def test_every_command_that_the_skill_names_exists():
    commands = re.findall(r"`scorecard ([^`]*)`", prose(AGENT_SKILL))
    assert {"lock", "lint", "sweep"} <= set(commands)
    for command in commands:
        parse(main, shlex.split(command))
