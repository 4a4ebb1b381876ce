"""`import log` turns each recorded request into a task that expects only what the conversation supplied."""

import json
import random

import pytest
import yaml

from tests.commands.importers import logs
from tests.commands.importers.logs import assistant, entry, session, used, user
from tests.projects import NOTES, SHARED, WEATHER, needs_shared, tool
from tests.scripted import call, calls, results_in, say, turns

OUT = "scenarios/recorded.yaml"
TASK = {
    "tags": ["unreviewed"],
    "system": logs.SYSTEM,
    "prompt": logs.PROMPT,
    "expect_tool": "get_weather",
    "expect_args": {"city": "Oslo"},
    "mocks": {"get_weather": logs.RESULT},
}
DONE = assistant("Done.")


def imported(project, content, *options):
    """The tasks without their ids, and the notes. It also checks that the project loads them."""
    said = project.run("import", "log", project.write("log.json", content), "--out", OUT, *options).stderr
    project.run("sweep", "--dry-run")
    return [{k: v for k, v in task.items() if k != "id"} for task in yaml.safe_load(project.read(OUT))], said


def rate(project, column):
    return project.json("sweep", "--no-write", "--servers", column)["cells"][f"m::{column}"]["args_rate"]


@pytest.fixture
def desk(project):
    project.servers(weather=WEATHER, notes=[*NOTES, tool("act")])
    return project


@pytest.mark.parametrize("form", logs.WITH_TOOLS)
def test_a_log_with_its_own_tools_needs_no_server(project, form):
    project.servers()

    assert imported(project, logs.WITH_TOOLS[form]) == ([TASK | {"tools": WEATHER}], f"Wrote 1 task to {OUT}.\n")


@pytest.mark.parametrize("form", logs.WITHOUT_TOOLS)
def test_a_call_goes_to_the_server_that_offers_its_tool(desk, form):
    assert imported(desk, logs.WITHOUT_TOOLS[form])[0] == [TASK | {"server": "weather"}]


@pytest.mark.parametrize(("city", "passed"), [("Oslo", 1), ("Rome", 0)])
def test_a_chosen_server_replaces_the_recorded_tools_and_the_task_can_pass_or_fail(desk, model, city, passed):
    model.script = turns(call("get_weather", city=city, unit="F"), say("Sleet."))

    assert imported(desk, logs.ANTHROPIC, "--server", "weather")[0] == [TASK | {"server": "weather"}]
    assert rate(desk, "weather") == passed
    assert results_in(model.take()[-1]) == [logs.RESULT]


def test_a_session_keeps_only_what_the_user_typed_and_the_projects_calls(desk):
    thinking = assistant([{"type": "thinking", "thinking": "Hm."}])
    log = session(
        entry(user("Caveat: these are local commands."), isMeta=True),
        user("<command-name>/model</command-name><command-args></command-args>"),
        user("<local-command-stdout>Set.</local-command-stdout>"),
        user("Never mind"),
        user([{"type": "text", "text": "[Request interrupted by user]"}]),
        user("List the files"),
        *used("Bash", "private.txt", command="ls"),
        user(
            [{"type": "text", "text": "<system-reminder>Be good.</system-reminder>"}, {"type": "text", "text": "Oslo?"}]
        ),
        thinking,
        *used("Read", "private text"),
        entry(user("Look it up for the main agent"), isSidechain=True),
        *used("mcp__Weather__get_weather", "Sleet.", city="Oslo"),
        *used("mcp__other__find_notes", query="x"),
        DONE,
        user("Thanks!"),
        assistant("Welcome."),
    )

    (first, second), said = imported(desk, log + b'{"type": "user", "mess')

    assert (first["server"], first["prompt"], first["mocks"]) == ("weather", "Oslo?", {"get_weather": "Sleet."})
    assert "history" not in first
    assert [message["role"] for message in second["history"]] == ["user", "assistant", "tool", "assistant"]
    assert second["history"][1]["tool_calls"][0]["function"] == {"name": "get_weather", "arguments": '{"city":"Oslo"}'}
    assert (second["prompt"], second["expect_tool"]) == ("Thanks!", None)
    assert "private" not in desk.read(OUT).partition("\n\n")[2]
    for note in ("1 request that got no reply", "1 request that made only calls", "Bash, Read, mcp__other__find_notes"):
        assert note in said
    assert "log.json:22: the last line is not whole JSON" in said


def test_what_the_user_rewound_is_no_history(desk):
    tree = [("a", None, user("One")), ("b", "a", DONE), ("c", "note", user("Two")), ("d", "c", DONE)]
    tree += [("e", "note", user("Three")), ("f", "e", DONE), ("g", "f", user("Four")), ("h", "g", DONE)]
    entries = [entry(message, uuid=uuid, parentUuid=parent) for uuid, parent, message in tree]
    entries.insert(2, {"type": "system", "sessionId": "s", "uuid": "note", "parentUuid": "b"})

    tasks, _ = imported(desk, session(*entries))

    histories = {task["prompt"]: [message["content"] for message in task.get("history", [])[::2]] for task in tasks}
    assert histories == {"One": [], "Two": ["One"], "Three": ["One"], "Four": ["One", "Three"]}


def test_a_server_that_the_client_knew_by_another_name_is_found_by_its_tools(desk):
    log = session(user("Oslo?"), *used("mcp__plugin_sky__get_weather", city="Oslo"), DONE)

    assert "nothing in it can become a task" in desk.run("import", "log", desk.write("log", log), exit=2).stderr
    assert imported(desk, log, "--server", "weather")[0][0]["expect_tool"] == "get_weather"


def test_calls_to_two_servers_run_in_all_under_exact_names(project, model):
    project.servers(a=[tool("search")], b=[tool("search")])
    first, second = used("mcp__a__search", "One."), used("mcp__b__search", "Two.")
    second[0]["content"][0]["id"] = second[1]["content"][0]["tool_use_id"] = "t2"
    model.script = turns(calls(("a__search", {}), ("b__search", {})), say("Both."))

    (task,), _ = imported(project, session(user("Look everywhere"), first[0], second[0], second[1], first[1], DONE))

    assert (task["server"], task["mocks"]) == ("all", {"a__search": "One.", "b__search": "Two."})
    assert rate(project, "all") == 1


SUPPLIED = [
    ("kyoto-1", "kyoto-1"),
    ("Kyoto-1", {"$loose": "Kyoto-1"}),
    ("kyoto", "kyoto"),
    ("kyo", None),
    ("note-77", "note-77"),
    ("note-99", None),
    ("my own idea", None),
    (3, 3),
    (7, 7),
    (10, None),
    (True, None),
    ("", None),
    (["kyoto-1", "note-77"], {"$unordered": ["kyoto-1", "note-77"]}),
    (["kyoto-1", "made up"], None),
    ({"in": "kyoto-1", "sort": "newest", "$regex": "kyoto"}, {"in": "kyoto-1"}),
]


@pytest.mark.parametrize(("value", "expected"), SUPPLIED)
def test_only_values_from_the_user_or_an_earlier_result_are_expected(desk, model, value, expected):
    found = '{"id": 7, "note": "note-77", "day": "2026-10-01", "open": true}'
    log = [user("Take 3 from kyoto-1"), *used("find_notes", found, query="q"), assistant("It is my own idea.")]
    log += [user("Go on"), *used("act", "Made note-99.", note_id=value), DONE]

    (_, task), _ = imported(desk, log)

    assert task.get("expect_args", {}).get("note_id") == expected


def test_the_recorded_route_passes_with_its_detours_and_gets_its_results_again(desk, model):
    route = [("Olso", "Error: no such city"), ("Oslo", "Sleet."), ("Bergen", "Rain."), ("Rome", "Sun.")]
    log = [user("Oslo, and the two that it is twinned with?")]
    for city, result in route:
        log += used("get_weather", result.removeprefix("Error: "), failed=city == "Olso", city=city)
    model.script = turns(*(call("get_weather", city=city) for city, _ in route), say("Mixed."))

    (task,), said = imported(desk, [*log, *used("get_weather", "Error: bad", town="Oslo"), DONE])

    assert task["expect_calls"] == [{"tool": "get_weather", "args": {"city": "Oslo"}}, {"tool": "get_weather"}]
    assert "Left out 1 call whose arguments the tool would refuse: get_weather." in said
    assert rate(desk, "weather") == 1
    assert results_in(model.take()[-1]) == [result for _, result in route]


def test_a_call_with_no_recorded_result_makes_a_single_turn(desk):
    (task,), _ = imported(desk, logs.OPENAI[:3])

    assert (task["expect_tool"], "mocks" in task) == ("get_weather", False)


SECRETS = {
    "Use ghp_" + "a1B2" * 9: "a1B2a1B2",
    "My password is Tr0ub4dor": "Tr0ub4dor",
    "curl -H 'Authorization: Bearer 9f8e7d6c5b'": "9f8e7d6c5b",
    "postgres://me:s3cr3tpw@db/app": "s3cr3tpw",
    "LANG=C\nAPI_KEY=zzTop9911": "zzTop9911",
    json.dumps({"body": json.dumps({"password": "correct horse, battery"})}): "battery",
    "-----BEGIN RSA PRIVATE KEY-----\nMIIEow\nabcdEF\n-----END RSA PRIVATE KEY-----": "abcdEF",
}


@pytest.mark.parametrize("text", SECRETS)
def test_a_secret_reaches_no_part_of_a_task(desk, text):
    log = [{"role": "system", "content": text}, user(text), *used("find_notes", text, query=text), assistant(text)]

    (task, _), said = imported(desk, [*log, user("Thanks"), DONE])

    assert SECRETS[text].lower() not in (desk.read(OUT) + said).lower()
    assert "expect_args" not in task
    assert "Replaced what looks like a secret" in said


def test_a_secret_is_hidden_where_it_stands_bare_and_ordinary_text_is_not(desk):
    prompt = "Token: is it expired? The password is wrong, says author: Quill. Try hunter22"

    (task,), _ = imported(desk, [user(prompt), *used("act", "token: expired", password="hunter22", key="Quill"), DONE])

    assert (task["prompt"], task["mocks"]) == (prompt.replace("hunter22", "[hidden]"), {"act": "token: expired"})


def test_repeats_are_dropped_but_the_same_words_with_another_meaning_are_not(desk):
    def chat(city):
        return [user(f"I am in {city}."), DONE, user("Rain?"), *used("get_weather", city=city), DONE]

    tasks, said = imported(desk, [chat("Oslo"), chat("Oslo"), [*chat("Rome"), user("rain?"), *chat("Rome")[3:]]])

    assert [task["expect_args"] for task in tasks if task["expect_tool"]] == [{"city": "Oslo"}, {"city": "Rome"}]
    assert "Left out 3 requests that repeated another." in said


def test_history_is_bounded_and_a_request_with_an_image_is_left_out(desk):
    log = [m for n in range(4) for m in (user(f"Tell story {n} \ud83d"), assistant("word " * 3000))]

    tasks, said = imported(desk, [*log, user([{"type": "image", "source": {}}, "What is this?"]), DONE])

    assert [len(task.get("history", ())) for task in tasks] == [0, 2, 4, 4]
    assert "oldest history of 1 request" in said
    assert "1 request that came with an image" in said


def test_a_long_conversation_gives_each_task_its_last_twelve_requests(desk):
    tasks, _ = imported(desk, [message for number in range(15) for message in (user(f"Say {number}"), DONE)])

    assert [message["content"] for message in tasks[-1]["history"][::2]] == [f"Say {n}" for n in range(2, 14)]


def test_lint_and_the_report_say_what_is_unreviewed_until_the_tag_goes(desk):
    imported(desk, logs.OPENAI)

    for tag, shown in ("unreviewed", True), ("read", False):
        desk.edit(OUT, "[unreviewed]", f"[{tag}]")
        desk.run("sweep")
        assert ("1 unreviewed" in desk.read("SCORECARD.md")) == shown
        assert ("unreviewed_task" in desk.run("lint").stdout) == shown


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "log.json:1: the file holds no conversation"),
        ({"tools": WEATHER}, "log.json:1: the file holds no conversation"),
        (logs.otlp({"gen_ai.system": "openai"}), "log.json:1: no span holds the messages"),
        (b'{"role": "user"}\n{"role": \n{"role": "user"}\nrest\n', "log.json:4: this is not usable JSON"),
        (b'\n{"messages": [{"role": "narrator"}]}', "log.json:2: in this conversation, each message needs a 'role'"),
        (b"[" * 100_000, "nests deeper than 64 levels"),
    ],
    ids=range(6),
)
def test_a_mistake_is_named(project, content, message):
    assert message in project.run("import", "log", project.write("log.json", content), exit=2).stderr


ODD = [None, 7, "", "[1]", [], {}, [None], [[7]], {"type": []}, {"role": {}}, float("nan"), "\ud83d"]
SOUND = [
    logs.OPENAI,
    logs.RESPONSES,
    logs.ANTHROPIC,
    *(logs.WITH_TOOLS[f] for f in ("otlp", "structured otlp", "jaeger")),
]
SOUND += [[entry(message, uuid="u", parentUuid=None) for message in logs.ANTHROPIC["messages"]]]


def damaged(value, choose):
    """A copy with one value, at any depth, replaced by something odd."""
    if not isinstance(value, dict | list) or not value or choose.random() < 0.15:
        return choose.choice(ODD)
    copy, key = value.copy(), choose.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = damaged(value[key], choose)
    return copy


@pytest.mark.slow
def test_a_damaged_log_is_refused_or_gives_tasks_that_load(project):
    project.servers(weather=WEATHER)
    choose, outcomes = random.Random(1), set()
    for _ in range(40):
        project.write("log.json", json.dumps(damaged(choose.choice(SOUND), choose)).encode())
        outcomes.add(code := project.run("import", "log", "log.json", "--out", OUT, exit=None).exit_code)
        if code == 0:
            project.run("sweep", "--dry-run")
            (project.root / OUT).unlink()
    assert outcomes == {0, 2}


def test_a_log_past_the_limit_is_refused(project):
    with project.write("log.json", b"").open("wb") as file:
        file.truncate(200 * 1024 * 1024)

    assert "larger than the limit of 64 MB" in project.run("import", "log", "log.json", exit=2).stderr


@needs_shared
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("jaeger-helm.json", "helm_list_releases"),
        ("otlp-helm.json", "helm_list_releases"),
        ("claude-code-session.jsonl", None),
    ],
)
def test_the_public_logs_load_as_tasks(desk, name, expected):
    tasks, _ = imported(desk, (SHARED / "logs" / name).read_bytes())

    assert [(task["expect_tool"], list(task.get("mocks", [None]))) for task in tasks] == [(expected, [expected])]
