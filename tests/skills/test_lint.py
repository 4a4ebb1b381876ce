"""What `lint` finds in skills, and what it leaves alone."""

import json

import pytest

from tests.projects import SHARED, WEATHER, needs_shared
from tests.skills.conftest import TRIGGERS, write_skill

FRONT = "name: guide\ndescription: Guides."
SOUND = """\
See [the map](./references/map%20one.md#north), [the folder](references/), [the web](https://example.com/a.md),
[a heading](#top), [a mail](mailto:a@example.com), `[code](gone.md)` and `their/scripts/build.sh`.
Call `get_weather`, then the `mcp__weather__get_forecast` tool. Set `some_flag`.

```markdown
[An example](gone.md). Call `nothing`.
```
"""
# Each row has a code, the front matter and body of skills/guide/SKILL.md, and the line of the finding.
DEFECTS = [
    (None, FRONT + "\nallowed-tools: Bash(git add *), Read get_weather mcp__weather__*\nmetadata: {v: 1}", SOUND, None),
    (None, f"name: guide\ndescription: {'x' * 1024}", "Go.\n" * 500, None),
    ("invalid_skill", f"name: guide\ndescription: {'x' * 1025}", "Go.", 3),
    ("invalid_skill", "name: guide\ndescription: Use when: asked", "Go.", 1),
    ("invalid_skill", "name: guide", "Go.", 1),
    ("invalid_skill", f"{FRONT}\ncompatibility: {'x' * 501}", "Go.", 4),
    ("invalid_skill", f"{FRONT}\nmetadata: {{tags: [a]}}", "Go.", 4),
    ("invalid_skill_name", "description: Guides.", "Go.", 1),
    *(("invalid_skill_name", f"name: {n}\ndescription: Guides.", "Go.", 2) for n in ("other", "Guide", "a--b", "-a")),
    ("unknown_skill_field", f"{FRONT}\nversion: 2", "Go.", 4),
    ("cut_description", "name: guide\ndescription: Posts to the #harbour channel", "Go.", 3),
    ("cut_description", "name: guide\r\ndescription: Posts to\r\n  the channel\r\n  #harbour", "Go.", 3),
    (None, "name: guide # short\ndescription: 'Posts to #harbour' # why\n# More to come.", "Go.", None),
    (None, "description: Writes C#, see a.md#top\n# Ours.\nname: guide", "Go.", None),
    (None, "name: guide\ndescription: >\n  Posts to the #harbour channel", "Go.", None),
    ("hidden_when_to_use", f"{FRONT}\nwhen_to_use: For a lost user.", "Go.", 4),
    ("long_skill", FRONT, "Go.\n" * 501, 5),
    ("dead_reference", FRONT, "Go.\nSee [this](gone.md).", 6),
    ("dead_reference", FRONT, "[this]: <gone away.md>", 5),
    ("dead_reference", FRONT, "See [this](../../scorecard.yaml).", 5),
    ("dead_reference", FRONT, "Read references/gone.md.", 5),
    ("dead_reference", FRONT, "```sh\npython scripts/gone.py\n```", 6),
    ("unknown_skill_tool", FRONT, "1. Call `get_wether` first.", 5),
    ("unknown_skill_tool", FRONT, "Use `get_wether` first.", 5),
    ("unknown_skill_tool", FRONT, "Then call get_tides.", 5),
    ("unknown_skill_tool", FRONT, "Ask mcp__weather__get_tides.", 5),
    ("unknown_skill_tool", f"{FRONT}\nallowed-tools: Read, mcp__notes__find", "Go.", 4),
    ("unknown_skill_tool", f"{FRONT}\nallowed-tools: [weather/get_tides]", "Go.", 4),
]
IN_USE = ("partial_skill", "skill_left_out", "colliding_skills", "untested_skill")
SKILL_CODES = {*IN_USE, *(code for code, *_ in DEFECTS if code)}


def findings(project):
    result = project.run("lint", "--json", exit=None)
    found = json.loads(result.stdout)["findings"]
    assert result.exit_code == any(finding["level"] == "error" for finding in found)
    return [finding for finding in found if "skill" in finding]


@pytest.mark.parametrize(("code", "front", "body", "line"), DEFECTS, ids=lambda value: str(value)[:24])
def test_each_defect_is_found_at_its_line(project, code, front, body, line):
    project.servers(weather=WEATHER)
    project.write("skills/guide/SKILL.md", f"---\n{front}\n---\n{body}".encode())
    project.write("skills/guide/references/map one.md", "North.")
    found = {(finding["code"], finding["file"], finding["line"]) for finding in findings(project)}
    assert found == ({(code, "skills/guide/SKILL.md", line)} if code else set())


@pytest.mark.parametrize(
    ("mode", "body", "left_out"),
    [
        ("procedure", "# Guide\n\n## Procedure\nGo.", None),
        ("procedure", "Go.\n\n## Rules\nBe brief.", None),
        ("procedure", "## Procedure\nGo.\n\n## Rules\nBe brief.", "1 line outside '## Procedure'"),
        ("procedure", "Read references/map.md.", "references/map.md"),
        ("body", "## Procedure\nGo.\n\n## Rules\nBe brief.", None),
    ],
)
def test_procedure_mode_says_what_it_leaves_out(project, mode, body, left_out):
    project.servers({"skill_mode": mode}, weather=WEATHER)
    write_skill(project, "guide", "Guides.", body)
    project.write("skills/guide/references/map.md", "North.")
    project.write("scenarios/weather/tasks.yaml", [{"prompt": "Hi", "skill": "guide", "expect_tool": None}])
    found = [(finding["code"], left_out in finding["message"]) for finding in findings(project)]
    assert found == ([("partial_skill", True)] if left_out else [])


def test_a_catalogue_is_checked_as_a_whole(skills):
    write_skill(skills, "pdf", "Something else.", folder="skills/vendor")
    write_skill(skills, "twin", "Make slide decks!")
    write_skill(skills, "blank", "")
    for name in ("manual", "wanted"):
        write_skill(skills, name, "Mine.\ndisable-model-invocation: true")
    skills.write(TRIGGERS, [{"prompt": name, "expect_skill": name} for name in ("pdf", "twin", "wanted")])
    assert [(finding["code"], finding["skill"]) for finding in findings(skills) if finding["code"] in IN_USE] == [
        ("skill_left_out", "blank"),
        ("skill_left_out", "wanted"),
        ("colliding_skills", "twin"),
        ("colliding_skills", "pdf"),
        ("untested_skill", "slides"),
    ]


@pytest.mark.parametrize(
    ("path", "codes"), [("references/fields.md", []), ("references/unread.md", ["reference_fails"])]
)
def test_a_reference_activates_the_skill_and_reads_its_files(skills, path, codes):
    reference = {"calls": [{"tool": "read_skill_file", "args": {"name": "pdf", "path": path}}], "answer": "f_17"}
    tasks = [{"prompt": "Which?", "expect_skill": "pdf", "goal_keywords": ["f_17"], "reference": reference}]
    skills.write(TRIGGERS, [*tasks, {"prompt": "Deck", "expect_skill": "slides", "reference": {}}])
    assert [finding["code"] for finding in skills.json("lint", exit=None)["findings"]] == codes


@needs_shared
def test_real_skills_are_all_listed_and_their_known_defects_found(project):
    project.write("scorecard.yaml", {"skills": str(SHARED), "skill_mode": "catalog"})
    found = {(finding["code"], finding["skill"]) for finding in findings(project)}
    assert sum(code == "untested_skill" for code, _ in found) == len(list(SHARED.rglob("SKILL.md")))
    assert {("long_skill", "copilot-cli-quickstart"), ("invalid_skill", "metadiscourse-audit")} <= found
    assert ("dead_reference", "qdrant-monitoring") in found
    assert not {code for code, skill in found if skill in ("linear", "daily-prep")} - {"untested_skill"}
