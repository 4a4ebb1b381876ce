"""`import log` leaves out, with the true reason, each request that it cannot be sure of, and imports the rest."""

import json

import pytest
import yaml

from tests.commands.importers import logs
from tests.commands.importers.logs import assistant, entry, lines, session, used, user
from tests.projects import WEATHER
from tests.scripted import call, say, turns

DONE, OSLO = assistant("Done."), {"city": "Oslo"}
TOOL = "mcp__weather__get_weather"
SOUND = [user("Rome?"), *used(TOOL, "Sun.", city="Rome"), DONE]


@pytest.fixture
def imported(project):
    """It gives the tasks by their prompts, and the notes."""
    project.servers(weather=WEATHER)

    def run(content, *options):
        result = project.run("import", "log", project.write("log.json", content), *options)
        tasks = yaml.safe_load(result.stdout)
        by_prompt = {task["prompt"]: task for task in tasks}
        assert len(by_prompt) == len(tasks)
        return by_prompt, result.stderr

    return run


CARD = (
    '<details type="tool_calls" done="true" name="get_weather">\n<summary>Tool Executed</summary>\n</details>\nSleet.'
)
UNKNOWN = {
    "(tool-call)": [assistant([{"type": "tool-call", "toolName": "get_weather", "input": OSLO}]), DONE],
    '(<details type="tool_calls">)': [assistant(CARD)],
    "(functionCall)": [
        {"role": "model", "parts": [{"functionCall": {"name": "get_weather", "args": OSLO}, "thoughtSignature": "x"}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "get_weather", "response": {}}}]},
        {"role": "model", "parts": [{"text": "Sleet."}]},
    ],
    "(function_call)": [{"role": "model", "parts": [{"text": None, "function_call": {"name": "get_weather"}}]}],
    "not known (functionCall)": [{"role": "model", "parts": [{"text": "", "functionCall": {"name": "a"}}]}, DONE],
    "(text that is no string)": [assistant([{"type": "text", "text": {"value": "Sleet.", "annotations": []}}])],
    "got results that do not match their calls": [
        used(TOOL, **OSLO)[0],
        {"role": "tool", "tool_call_id": "another", "content": "Sleet."},
        *used(TOOL, city="Bergen"),
        DONE,
    ],
    "(toolInvocations)": [DONE | {"toolInvocations": [{"toolName": "get_weather"}]}],
    "(tool_calls)": [DONE | {"additional_kwargs": {"tool_calls": [{"name": "get_weather"}]}}],
    "(file_search_call)": [{"type": "file_search_call", "queries": ["Oslo"]}, DONE],
    "(hologram)": [assistant([{"type": "hologram"}])],
    "got a call as text": [assistant(json.dumps({"name": "get_weather", "arguments": OSLO}))],
    "got a call that the log does not hold": [assistant("One moment."), {"role": "tool", "content": "Sleet."}, DONE],
    "that the log does not hold": [assistant("One moment.") | {"finish_reason": "tool_calls"}],
    "got a reply that was cut short": [assistant("Let me") | {"finish_reason": "length"}],
}


@pytest.mark.parametrize("reason", UNKNOWN)
def test_nothing_unknown_is_read_as_no_call(imported, reason):
    tasks, said = imported([user("Oslo?"), *UNKNOWN[reason], *SOUND])

    assert list(tasks) == ["Rome?"]
    assert said.startswith("Left out 1 request that") and reason in said and said.count("\n") == 1


@pytest.mark.parametrize(
    "reply",
    [
        assistant('<details type="reasoning"><summary>Thought</summary>Hm.</details>\nWelcome.'),
        {"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"text": "Welcome."}]},
        assistant("Welcome.") | {"tool_calls": [], "toolInvocations": [], "finish_reason": "stop"},
    ],
)
def test_a_plain_answer_in_any_dress_expects_no_call(imported, reply):
    tasks, said = imported([{"role": "user", "parts": [{"text": "Thanks!"}]}, reply, *SOUND])

    assert (tasks["Thanks!"]["expect_tool"], tasks["Rome?"]["history"][1], said) == (None, assistant("Welcome."), "")


def queued(prompt, **keys):
    return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt, **keys}}


REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected."
STUB = "<persisted-output>\nOutput too large. Full output saved to: /home/ana/.claude/r.txt\n</persisted-output>"
SESSIONS = {
    "1 request that led to a call that the user rejected": used(TOOL, REJECTED, failed=True, **OSLO),
    "1 request that got a reply that the client wrote": [assistant("No response.") | {"model": "<synthetic>"}],
    "that got a reply that the client wrote": [assistant("I will look."), entry(DONE, isApiErrorMessage=True)],
    "2 requests that overlapped": [*used(TOOL, **OSLO), queued("And Bergen?"), *used(TOOL, city="Bergen"), DONE],
    "1 request that got a result that the client stored elsewhere": [*used(TOOL, STUB, **OSLO), DONE],
    "1 request that got a reply that was cut short": [assistant("Let me") | {"stop_reason": "max_tokens"}],
    "1 request that got a call that the log does not hold": [assistant("I will look.") | {"stop_reason": "tool_use"}],
    "1 request that the user interrupted": [assistant("I will"), user("[Request interrupted by user]")],
}


@pytest.mark.parametrize("reason", SESSIONS)
def test_what_claude_code_or_its_user_did_is_not_expected_of_a_model(imported, reason):
    tasks, said = imported(session(user("Oslo?"), *SESSIONS[reason], *SOUND))

    assert list(tasks) == ["Rome?"] and reason in said
    assert "/home/ana" not in json.dumps(tasks)


@pytest.mark.parametrize(
    "aside",
    [
        used("Bash", STUB, command="ls"),
        [queued("<task-notification>Done.</task-notification>")],
        [DONE, assistant("No response.") | {"model": "<synthetic>"}],
        [DONE, user("<command-name>/trip</command-name>"), *used(TOOL, city="Bergen")],
    ],
    ids=["another tool's stub", "a queued notice", "a late synthetic reply", "the calls of a command"],
)
def test_what_is_beside_a_request_leaves_it_whole(imported, aside):
    tasks, _ = imported(session(user("Oslo?"), *used(TOOL, "Sleet.", **OSLO), *aside, DONE))

    assert [(task["expect_args"], task["mocks"]) for task in tasks.values()] == [(OSLO, {"get_weather": "Sleet."})]


def span(prompt, **changes):
    asked = {"gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text", "content": prompt}]}]}
    return logs.current_span(1) | asked | {f"gen_ai.{key}": value for key, value in changes.items()}


@pytest.mark.parametrize("key", ["input.messages", "output.messages", "tool.definitions", "system_instructions"])
def test_a_span_that_is_cut_short_is_named(imported, key):
    cut = json.dumps(span("Oslo?")[f"gen_ai.{key}"])[:-9]

    tasks, said = imported(lines([logs.otlp(span("Rome?")), logs.otlp(span("Oslo?", **{key: cut}))]))

    assert list(tasks) == ["Rome?"]
    assert said == f"log.json:2: left out 1 span, because gen_ai.{key} is cut short or damaged.\n"


def test_a_damaged_span_or_line_costs_no_other(imported):
    odd = span("Oslo?", **{"input.messages": [{"role": "narrator"}]})
    log = lines([logs.otlp(span("Bergen?"))])[:90] + b"\n" + lines([logs.otlp(odd, span("Rome?"))])

    tasks, said = imported(log)

    assert list(tasks) == ["Rome?"]
    assert "log.json:1: this line is not whole JSON" in said and "log.json:2: left out 1 span, because in this" in said


def test_a_line_in_an_unknown_form_is_named(imported):
    tasks, said = imported(lines([{"messages": SOUND}, {"contents": [{"parts": [{"text": "Oslo?"}]}]}]))

    assert (list(tasks), said) == (["Rome?"], "log.json:2: left out 1 value in a form that is not known.\n")


def test_a_session_loses_only_the_request_around_a_damaged_line(imported):
    tasks, said = imported(session(user("Oslo?"), assistant("I will look.")) + b'{"type": "assi\n' + session(*SOUND))

    assert list(tasks) == ["Rome?"] and "1 request that may have lost a part with a damaged line" in said


def test_a_trace_with_no_whole_span_is_refused_for_that_reason(project):
    project.write("log.json", logs.otlp(span("Oslo?", **{"input.messages": '[{"role": "us'})))

    assert "no span's messages are whole" in project.run("import", "log", "log.json", exit=2).stderr


@pytest.mark.parametrize("has_list", [False, True])
@pytest.mark.parametrize("prefix", ["", "weather_", "mcp__weather__"])
@pytest.mark.slow_but_first
def test_a_log_from_behind_serve_gives_the_servers_own_names_and_replays_exactly(project, imported, prefix, has_list):
    renamed = {"name": "now", "arguments": {"city": {"name": "town"}}}
    project.servers({"overrides": {"weather": {"get_weather": renamed}}}, weather=WEATHER)
    tools = [{"name": f"{prefix}now", "parameters": {"type": "object", "properties": {"town": {"type": "string"}}}}]
    messages = [user("Oslo?"), *used(f"{prefix}now", "Sleet.", town="Oslo"), DONE]

    tasks, _ = imported({"messages": messages, "tools": tools if has_list else None})

    assert [(t["server"], t["expect_tool"], t["expect_args"]) for t in tasks.values()] == [
        ("weather", "get_weather", OSLO)
    ]
    project.write("scenarios/recorded.yaml", list(tasks.values()))
    project.model.script = turns(call("now", town="Oslo"), say("Sleet."))
    assert project.json("sweep")["cells"]["m::weather"]["args_rate"] == 1


def test_instructions_that_the_client_had_from_serve_are_sent_once(project, imported):
    project.servers({"overrides": {"weather": {"$instructions": "Call a tool first."}}}, weather=WEATHER)
    system = "Be brief.\n\nCall a tool first."

    tasks, _ = imported({"system": system, "messages": SOUND})

    project.write("scenarios/recorded.yaml", list(tasks.values()))
    project.run("sweep")
    assert project.model.requests[0]["messages"][0]["content"] == system


@pytest.mark.parametrize(("changes", "is_said"), [({}, False), ({"description": "Shorter."}, True)])
def test_a_tool_that_the_client_changed_is_named_and_can_be_kept(imported, changes, is_said):
    line = recorded(*logs.OPENAI[:3], tools=[logs.FUNCTIONS[0] | changes, logs.FUNCTIONS[1]])

    assert ("The client changed, added or withheld get_weather." in imported(line)[1]) == is_said
    assert imported(line, "--as-sent")[0][logs.PROMPT]["tools"] == [WEATHER[0] | changes, WEATHER[1]]


def test_a_log_without_tools_cannot_be_imported_as_sent(project):
    project.write("log.json", SOUND)

    assert "holds no list of tools" in project.run("import", "log", "log.json", "--as-sent", exit=2).stderr


def test_a_type_after_a_secrets_name_is_no_secret_and_spoils_no_schema(imported):
    code = 'interface User { password: string; token: "object" }'
    messages = [user("Oslo?"), *used("get_weather", code, **OSLO), DONE]

    tasks, said = imported({"messages": messages, "tools": logs.FUNCTIONS})

    assert (tasks["Oslo?"]["tools"], tasks["Oslo?"]["mocks"], said) == (WEATHER, {"get_weather": code}, "")


def recorded(*messages, **keys):
    """A line of `scorecard record`, in which the last message is the reply."""
    request = {"messages": messages[:-1], "tools": keys.pop("tools", logs.FUNCTIONS)}
    return {"recorded": "2026-01-01T00:00:00+00:00", "request": request, "reply": messages[-1], **keys}


def test_a_reply_to_a_cut_prompt_gives_way_to_a_later_try(imported):
    tries = [("Oslo?", True), ("Thanks!", True), ("Thanks!", False)]

    tasks, said = imported(lines(recorded(user(prompt), DONE, prompt_was_cut=is_cut) for prompt, is_cut in tries))

    assert list(tasks) == ["Thanks!"] and "1 request that the engine cut to fit its window" in said


def test_a_request_that_had_no_tools_does_not_return_as_the_history_of_one_that_had(imported):
    first = [user("Oslo?"), assistant("I cannot tell.")]

    tasks, _ = imported(lines([recorded(*first, tools=[]), recorded(*first, *SOUND)]))

    assert list(tasks) == ["Rome?"]


def test_a_system_prompt_that_holds_the_time_does_not_split_a_request(imported):
    chat = [user("Oslo and Rome?"), *used("get_weather", **OSLO), *used("get_weather", city="Rome"), DONE]

    log = lines(recorded({"role": "system", "content": f"It is 9:0{n}."}, *chat[:n]) for n in (2, 4, 6))

    tasks, said = imported(log, "--as-sent")

    assert ([len(task["expect_calls"]) for task in tasks.values()], said) == ([2], "")
