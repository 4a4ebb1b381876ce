"""The comment of `diff --markdown`."""

import pytest
from markdown_it import MarkdownIt

from tests.projects import NOTES, WEATHER
from tests.scripted import call, prompt_of, say

TASKS = [{"id": f"t{i}", "prompt": f"Rain {i}?", "expect_tool": "get_weather"} for i in range(8)]


def comment(project, model, change, script, exit=1):
    project.models("a", "b")
    project.servers(weather=WEATHER, notes=NOTES)
    project.write("scenarios/weather/tasks.yaml", [task | {"skill": "look"} for task in TASKS])
    project.write("skills/look/SKILL.md", "Look outside.\nThen answer.")
    model.script = call("get_weather", city="Oslo")
    project.run("sweep")
    project.commit()
    for edit in change:
        project.edit(*edit)
    model.script = script
    project.run("sweep")
    return project.run("diff", "--markdown", exit=exit).stdout


def test_it_opens_with_the_rates_and_shows_each_edit_once_with_three_requests(project, model):
    edits = [("notes.json", "Erase them all.", "Erase."), ("weather.json", "The days ahead.", "Any weather.")]
    text = comment(project, model, edits, call("get_forecast", city="Oslo"))
    shown, _, folded = text.partition("<details>")
    assert shown.startswith("## Scorecard: regressed")
    assert "| a::weather | 100% | 0% | 8 | 0 | regressed" in shown.partition("###")[0]
    first, second = shown.split("### ")[1:]
    assert first.startswith("Changed: description of get_forecast\n\n```diff\n-The days ahead.\n+Any weather.\n```")
    assert first.count('before: get_weather({"city": "Oslo"}) [passed]\nafter: get_forecast(') == 3
    assert "erase_notes" in second and "before:" not in second
    assert text.count("description of get_forecast") == 1
    assert "t7: 100% → 0%" in folded and "t7" not in shown


@pytest.mark.slow
def test_a_skill_a_schema_and_a_new_name_are_diffs_too(project, model):
    edits = [
        ("skills/look/SKILL.md", "Look outside.", "Guess."),
        ("weather.json", '"integer"', '"number"'),
        ("notes.json", "find_notes", "search"),
    ]
    text = comment(project, model, edits, call("get_weather", city="Oslo"), exit=0)
    for diff in (
        "-Look outside.\n+Guess.\n Then",
        '-      "type": "integer"\n+      "type": "number"',
        "-find_notes\n+search",
    ):
        assert text.count(diff) == 1
    assert "| a::weather | 100% | 100% | 0 | 0 | unchanged |" in text


@pytest.mark.slow
def test_an_override_is_an_edit_like_any_other(project, model):
    override = '{"get_weather": {"name": "now", "description": "Things."}, "get_forecast": {"hide": true}}'
    edits = [("scorecard.yaml", '{"servers"', f'{{"overrides": {{"weather": {override}}}, "servers"')]
    text = comment(project, model, edits, say("No."))
    for diff in ("-get_weather\n+now", "-The weather now.\n+Things.", "-The days ahead."):
        assert text.count(diff) == 1


@pytest.mark.slow
def test_a_key_in_a_system_prompt_is_not_posted(project, model, monkeypatch):
    monkeypatch.setenv("KEY", key := "ghp_" + "a1B2c3" * 6)
    text = comment(
        project, model, [("scorecard.yaml", '{"servers"', '{"system": "Use ${KEY}.", "servers"')], say("No.")
    )
    assert "+Use " in text and key not in text


@pytest.mark.slow
def test_text_from_a_server_or_a_model_stays_text(project, model):
    markup = "```\\n</details><img src=x> @owner\\n````\\n# Heading"
    edits = [("weather.json", "The weather now.", markup)]
    text = comment(project, model, edits, lambda body: say(f"```\n<img src=x> {prompt_of(body)}"))
    html = MarkdownIt().render(text)
    assert "<img" not in html and "<h1" not in html and html.count("</details>") == 1


def test_a_catalogues_description_is_shown_once(project, model):
    project.servers()
    project.write("skills/look/SKILL.md", "---\nname: look\ndescription: For rain.\n---\nLook outside.")
    project.write("scenarios/triggers.yaml", [{"prompt": task["prompt"], "expect_skill": "look"} for task in TASKS])
    model.script = lambda body: call("activate_skill", name="look") if "For rain." in str(body) else say("No.")
    project.run("sweep")
    project.commit()
    project.edit("skills/look/SKILL.md", "For rain.", "For things.")
    project.run("sweep")
    text = project.run("diff", "--markdown", exit=1).stdout
    assert text.count("### Changed") == 1
    assert "### Changed: description of skill look\n\n```diff\n-For rain.\n+For things.\n```" in text
