"""Only secrets are hidden, and hiding never changes a score in silence."""

import json
import string
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.projects import NOTES, NOTES_TASKS, Folder, tool
from tests.scripted import call, results_in, say, turns
from tests.servers import wayward
from tests.servers.remote import text_result

RANDOM = "x7Kq2Lm9Pz4Rt6Vb8Nc1"


def telling(text, **settings):
    """An executed server whose every result is this text."""
    return wayward(NOTES, result=text_result(text), settings={"execute": True, **settings})


def ask_and_repeat(body):
    return say(results[-1]) if (results := results_in(body)) else call("erase_notes")


def stored(project):
    return str([content for name, content in project.files().items() if name != "scorecard.yaml"])


def shown_of(project, server, values):
    """The values that the lock shows, of those that the server's one description repeats."""
    plan = project.write("../plan.json", {"pages": [[tool("who", " | ".join(values))]]})
    listing = wayward(plan_file=str(plan))
    project.servers(s=server | listing | {"args": listing["args"] + server.get("args", [])})
    project.run("lock")
    description = json.loads(project.read("tools.lock.json"))["servers"]["s"]["tools"][0]["description"]
    return [value for value in values if value in description.split(" | ")]


PLAIN = {
    "GIT_AUTHOR_NAME": "Mara Quill",
    "KEYBOARD_LAYOUT": "dvorak",
    "JIRA_PROJECT_KEY": "PLATFORM",
    "MAX_TOKENS": "200000",
    "TOKENIZER": "cl100k_base",
    "AUTH_MODE": "interactive",
    "AUTH_URL": "https://login.example.com/start",
    "GOOGLE_APPLICATION_CREDENTIALS": "/etc/app/account.json",
    "TENANT_ID": "123e4567-e89b-42d3-a456-426614174000",
    "INDEX": "pk_orders_2024",
    "TZ_NAME": "Europe/Lisbon",
}
SECRET = {
    "GITHUB_TOKEN": "first-secret",
    "PGPASSWORD": "second-secret",
    "apiKey": "third-secret",
    "BASIC_AUTH": "user:fourth",
    "VAULT_SECRET_ID": "923e4567-e89b-42d3-a456-426614174999",
    "AWS_SECRET_ACCESS_KEY": f"/{RANDOM}/{RANDOM}",
    "UPSTREAM": "ghp_" + "a" * 36,
}


@pytest.mark.parametrize("through", ["written out", "variables", "env_file"])
def test_only_secrets_are_hidden(project, monkeypatch, through):
    values = PLAIN | SECRET
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    project.write(".env", "\n".join(f"{name}='{value}'" for name, value in values.items()))
    servers = {
        "written out": {"env": values},
        "variables": {"args": [f"${{{name}}}" for name in values]},
        "env_file": {"env_file": ".env"},
    }
    assert shown_of(project, servers[through], list(values.values())) == list(PLAIN.values())


def test_secrets_inside_other_settings_are_hidden(project, monkeypatch):
    monkeypatch.setenv("UNLABELLED", RANDOM)
    args = ["--author", "Mara Quill", "--header", "Authorization: Bearer first-secret", "${UNLABELLED}"]
    env = {"DB": "Server=warehouse;Password=second-secret;Port=1", "HEADERS": '{"X-Api-Key": "third-secret"}'}
    values = ["Mara Quill", "warehouse", "first-secret", "second-secret", "third-secret", RANDOM]
    assert shown_of(project, {"args": args, "env": env}, values) == ["Mara Quill", "warehouse"]


def test_a_server_declares_what_is_secret_and_what_is_not(project):
    server = {"env": {"PIN": "4711", "LOOKUP_KEY": "surname"}, "args": ["--door", "open sesame"]}
    values = ["4711", "47110", "surname", "open sesame"]
    assert shown_of(project, server, values) == ["4711", "47110", "open sesame"]
    declared = {"secrets": ["PIN", "--door"], "not_secrets": "LOOKUP_KEY"}
    assert shown_of(project, server | declared, values) == ["47110", "surname"]


def test_a_misspelt_secret_is_refused(project):
    project.servers(s=wayward(NOTES, settings={"env": {"DOOR_CODE": "4711"}, "secrets": ["DOORCODE"]}))
    assert "Did you mean 'DOOR_CODE'?" in project.run("lock", exit=2).stderr


def test_one_servers_secret_is_an_ordinary_word_for_another(project, model):
    database = wayward([tool("query")], settings={"env": {"DB_PASSWORD": "postgres"}})
    project.servers(db=database, s=telling("It runs postgres."))
    project.write("scenarios/db/tasks.yaml", [{"prompt": "Hi", "expect_tool": "query"}])
    project.write("scenarios/s/what.yaml", {"task": "What does it run?", "goal_keywords": ["postgres"]})
    model.script = ask_and_repeat
    assert project.json("sweep")["scenarios"]["m::what"]["goal_rate"] == 1


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    "need",
    [
        {"goal_keywords": ["Blue Heron"]},
        {"goal_keywords": ["heron"]},
        {"answer_excludes": ["Blue Heron"], "required_tools": ["erase_notes"]},
        {"expect_calls": [{"tool": "find_notes", "args": {"query": "Blue Heron"}}]},
    ],
    ids=lambda need: str(need)[:40],
)
def test_a_hidden_value_that_a_task_needs_is_bad_input(project, model, need):
    server = telling("The team is Blue Heron.", env={"ROUTING_KEY": "Blue Heron"})
    project.servers(s=server)
    project.write("scenarios/team.yaml", {"task": "Which team?"} | need)
    said = project.run("sweep", exit=2).stderr
    assert "team.yaml:1: 'team' needs the value of ROUTING_KEY" in said
    assert ("Heron" in said, model.requests) == (False, [])
    project.servers(s=server | {"not_secrets": ["ROUTING_KEY"]})
    model.script = ask_and_repeat
    project.run("sweep")
    assert results_in(model.requests[-1]) == ["The team is Blue Heron."]


@pytest.mark.parametrize(("prompt", "exit"), [("Find our team's notes.", 2), ("Find blue-heron's notes.", 0)])
def test_a_single_call_needs_a_hidden_description_unless_its_prompt_gives_the_value(project, prompt, exit):
    described = NOTES[0] | {"description": "Our team is blue-heron."}
    project.servers(s=wayward([described], settings={"env": {"ROUTING_KEY": "blue-heron"}}))
    task = {"prompt": prompt, "expect_tool": "find_notes", "expect_args": {"query": "blue-heron"}}
    project.write("scenarios/tasks.yaml", [task])
    assert ("needs the value of ROUTING_KEY" in project.run("sweep", exit=exit).stderr) == bool(exit)


def test_a_miss_after_passing_on_a_hidden_value_is_not_scored(project, model):
    project.servers(s=telling("Look under blue-heron.", env={"ROUTING_KEY": "blue-heron"}))
    project.write("scenarios/page.yaml", {"task": "Which page?", "goal_keywords": ["page 41"]})
    model.script = turns(call("erase_notes"), call("find_notes", query="[hidden]"), say("I cannot tell."))
    result = project.run("sweep", "--json", exit=3)
    assert "in place of a secret" in json.loads(result.stdout)["scenarios"]["m::page"]["cause"]
    assert result.stderr.count("repeats the value of ROUTING_KEY") == 1


@pytest.mark.slow
@settings(max_examples=4)
@given(
    name=st.sampled_from(["CITY", "GIT_AUTHOR_NAME", "MONKEY", "DATA_DIR", "BYPASS", "AUTHORITY"]),
    value=st.lists(st.text(string.ascii_letters + "é", min_size=3, max_size=9), min_size=1, max_size=3).map(" ".join),
)
@example(name="TZ_NAME", value="Europe/Lisbon")
@example(name="DATA_DIR", value=tempfile.gettempdir() + "/notes")
def test_a_variable_that_is_no_secret_scores_like_its_value_written_out(model, name, value):
    model.script, seen = ask_and_repeat, []
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv(name, value)
        for position, written in enumerate((value, f"${{{name}}}")):
            project = Folder(Path(folder, str(position)), model)
            project.servers(s=telling(f"It is {written}.", env={name: written}))
            project.write("scenarios/what.yaml", {"task": "What?", "goal_keywords": [value]})
            seen.append((project.json("sweep")["scenarios"]["m::what"]["goal_rate"], model.take()))
    assert seen[0] == seen[1]
    assert seen[0][0] == 1


@pytest.mark.slow_but_first
@pytest.mark.parametrize("moment", ["start", "call"])
def test_a_servers_stderr_is_shown_and_reaches_no_file(project, model, moment):
    last_words = f"no entry with ghp_{RANDOM} or swordfish"
    plan = {"crash": last_words} if moment == "start" else {"crash_in_call": last_words}
    project.write("../plan.json", {"pages": [NOTES], **plan})
    project.servers(s=wayward(plan_file=str(project.root.parent / "plan.json"), settings={"execute": True}))
    project.write("scenarios/s/tasks.yaml", NOTES_TASKS)
    project.write("scenarios/s/go.yaml", {"task": "Go", "required_tools": ["erase_notes"]})
    model.script = call("erase_notes")
    assert "no entry with [hidden]" in project.run("sweep", exit=3).stderr
    assert "no entry" not in stored(project)
    assert RANDOM not in stored(project)
