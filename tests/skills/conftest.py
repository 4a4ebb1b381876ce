import pytest

from tests.scripted import call, prompt_of, results_in, say

TRIGGERS = "scenarios/triggers.yaml"


def write_skill(project, name, description, body="Do it well.", folder="skills"):
    return project.write(f"{folder}/{name}/SKILL.md", f"---\nname: {name}\ndescription: {description}\n---\n\n{body}\n")


def activate(name):
    return call("activate_skill", name=name)


def by_prompt(replies):
    """A script that gives each prompt its reply on the first turn, and otherwise just talks."""
    return lambda body: say("Done.") if results_in(body) else replies.get(prompt_of(body), say("Done."))


def codes(summary, cell="m::triggers"):
    return {task["id"]: task["codes"] for task in summary["cells"][cell]["tasks"]}


@pytest.fixture
def skills(project):
    """A project with two skills and no server."""
    project.write("scorecard.yaml", "servers: {}\n")
    write_skill(project, "pdf", "Fill in PDF forms.", "Read [the fields](references/fields.md) first.")
    project.write("skills/pdf/references/fields.md", "The tax field is called f_17.\n")
    project.write("skills/pdf/references/unread.md", "Nobody reads this.\n")
    write_skill(project, "slides", "Make slide decks.")
    return project
