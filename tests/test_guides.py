"""A reader's way through the guides, in order: every file is written and every command is run, on the real server."""

import os
import re
import shlex

import pytest

from tests.commands.fit.halves import names
from tests.projects import REPOSITORY
from tests.scripted import call, prompt_of, results_in, say
from tests.test_docs import FENCE, GUIDES

ORDER = ["measure-a-server", "write-tasks", "get-a-gain", "gate-pull-requests", "choose-a-model", "test-a-skill"]
RECALL = [{"prompt": f"Who is guest {n}?", "expect_tool": "search_nodes"} for n in range(40)]

needs_npm = pytest.mark.skipif(
    not os.environ.get("SCORECARD_TEST_INSTALL"), reason="set SCORECARD_TEST_INSTALL=1 to use npm"
)


def forgetful(body):
    """Searches only where the description quotes such a request."""
    if "tools" not in body or results_in(body):
        return say("Born on 9 May.")
    is_told = "Who is" in str(body["tools"]) and prompt_of(body).startswith("Who is")
    return call("search_nodes", query="guest") if is_told else say("I have no memory.")


def steps(guide):
    """Each is a command's words, or the name of a file with its text."""
    text = (REPOSITORY / f"docs/guides/{guide}.md").read_text(encoding="utf-8")
    text = re.sub(r"@modelcontextprotocol/server-\w+\b(?!@)", r"\g<0>@2026.8.31", text)
    for kind, block in FENCE.findall(text):
        if kind == "yaml":
            yield re.match(r"# (\S+)", block)[1], block
        else:
            yield from ((None, shlex.split(line)[1:]) for line in block.splitlines() if line.startswith("scorecard "))


def test_no_guide_is_left_out():
    assert sorted([*ORDER, "finish-whole-jobs"]) == [page.stem for page in GUIDES]


@needs_npm
def test_the_guides_lead_from_nothing_to_serve(project, model):
    model.script, printed = forgetful, {}
    project.write(".claude/skills/pdf/SKILL.md", "---\nname: pdf\ndescription: Fill in PDF forms.\n---\nFill it in.\n")
    for guide in ORDER:
        if guide == "get-a-gain":
            project.write("scenarios/memory/more.yaml", RECALL)
        if guide == "gate-pull-requests":
            project.commit()
        for file, step in steps(guide):
            if file == "models.yaml":  # The scripted model stands in for each real one.
                project.models(*re.findall(r"- tag: (\S+)", step))
            elif file:
                project.write(file, step)
            else:
                # This model fails doctor's own request, and writes no draft.
                result = project.run(*step, exit=None if step[0] in ("doctor", "draft") else 0)
                printed.setdefault(step[0], result.stdout)
                assert result.exit_code != 2, result.output
    assert "Next: scorecard" in printed["sweep"] and "Improved" in printed["fit"] and "mcpServers" in printed["serve"]


def chooses_a_listed_file(body):
    if results_in(body):
        return say(results_in(body)[-1])
    word = re.search(r"box\d+|shed|$", prompt_of(body))[0]
    paths = re.findall(rf"[^']*/{word}\.txt(?=')", str([tool["function"]["parameters"] for tool in body["tools"]]))
    return call("read_text_file", path=paths[0]) if paths else say("I have no access to your files.")


def box_job(prompt, project):
    box = re.search(r"box\d+", prompt)[0]
    project.write(f"fixture/{box}.txt", f"It holds lark{box}.")
    search = {"tool": "search_files", "args": {"path": ".", "pattern": "**/*.*"}}
    calls = [search, {"tool": "read_text_file", "args": {"path": f"${{TRIAL_DIR}}/{box}.txt"}}]
    return {"prompt": prompt, "goal_keywords": [f"lark{box}"], "reference": {"calls": calls, "answer": f"lark{box}"}}


@needs_npm
def test_the_guide_to_jobs_leads_from_failed_jobs_to_a_served_gain(project, model):
    model.script, printed = chooses_a_listed_file, {}
    prompts = [prompt for held in (False, True) for prompt in names("What is in box{}?", 5, held_out=held)]
    project.write("scenarios/files/more.yaml", [box_job(prompt, project) for prompt in prompts])
    (project.root / "notes").mkdir()
    for file, step in steps("finish-whole-jobs"):
        if file:
            project.write(file, step)
        else:
            hurry = ["--minutes", "1e-9"] if "--out" in step else []  # One candidate is enough.
            printed.setdefault(step[0], project.run(*(word.removeprefix("~/") for word in step), *hurry).stdout)
    assert "0 of 12 jobs done" in printed["sweep"] and "Improved" in printed["fit"]
    assert "search_files" in project.read("overrides.yaml") and "127.0.0.1:8931/mcp" in printed["serve"]
