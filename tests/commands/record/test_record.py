"""`record` names what is wrong between a client and its engine, and stores what `import log` needs."""

import json
import random
import socket
import stat
import threading

import pytest
import yaml

from tests.commands.importers.logs import OPENAI, PROMPT, RESULT, SYSTEM, assistant, user
from tests.commands.importers.test_log import damaged
from tests.commands.record.recorder import TOOLS, Recorder, chat
from tests.ollama import as_ollama
from tests.projects import WEATHER, Folder
from tests.scripted import Reply, ScriptedModel, call, chunk, error, say, stream, turns, usage

CALL = call("get_weather", city="Oslo")
AS_TEXT = say('<tool_call>{"name": "get_weather", "arguments": {"city": "Oslo"}}</tool_call>')
LONG = "Rain falls on the plain. " * 100
WORDY = [{"type": "function", "function": TOOLS[0]["function"] | {"description": LONG}}]


def counted(tokens):
    return stream(chunk(content="Sleet."), chunk("stop"), usage(tokens))


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    """One recorder for many tests, in front of a scripted Ollama with a window of 1,024 tokens."""
    with ScriptedModel() as model:
        as_ollama(model, {"m": "a1"}, window=1024)
        model.routes["/api/ps"] = {"models": [{"name": "m", "context_length": 1024}]}
        project = Folder(tmp_path_factory.mktemp("project"), model)
        with Recorder(project, model.url) as recorder:
            yield model, recorder
            assert "Traceback" not in recorder.stop()[1]
        assert list(project.files()) == ["models.yaml"]  # Nothing is stored without --out.


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "reply", "line", "facts"),
    [
        (
            chat(),
            CALL,
            '2 tools (get_weather, get_forecast) | 100 of 1,024 tokens | called get_weather {"city": "Oslo"}',
            [],
        ),
        (
            chat(),
            stream(chunk(content="No.\n::error::x"), chunk("stop")),
            'of 1,024 tokens | said "No. ::error::x"',
            [],
        ),
        (chat(tools=None), say("I cannot tell."), "m | no tools | 100 of", ["No tools arrived. Turn the server on"]),
        (chat(tool_choice="none"), say("No."), "2 tools", ["The client sent tool_choice: none"]),
        (chat(), AS_TEXT, "said", ["A call came as text. Ollama finds calls by the model's template."]),
        (chat(tools=[]), AS_TEXT, "said", ["No tools arrived.", "A call came as text. The engine parses calls only"]),
        (chat(user(LONG * 2)), counted(1024), "1,024 of 1,024", ["The prompt was cut: about 1,"]),
        (chat(user(LONG * 2), options={"num_ctx": 8192}), counted(1024), "", ["The prompt was cut"]),
        (chat(tools=WORDY), counted(900), "1 tool", ["Its tools take about"]),
        (chat({"role": "system", "content": LONG}, user("Hi")), counted(900), "", ["The client's system prompt takes"]),
        (chat(), say("It is", "length"), 'said "It is"', ["The reply was cut short."]),
        (chat(), stream(chunk(content=""), chunk("stop"), usage()), "failed: Ollama dropped a call", []),
        (chat(), error(400, "m does not support tools"), "failed: HTTP 400", ["The engine rejects the tools."]),
        (chat(), error(400, "exceeds the available context size"), "failed", ["The prompt does not fit the window."]),
        (chat(n=2), CALL, "failed: the client asked for several replies", []),
    ],
    ids=range(15),
)
def test_each_chat_gets_a_line_and_its_problems(ollama, body, reply, line, facts):
    model, recorder = ollama
    model.script = reply

    assert line in recorder.ask(body)
    problems = recorder.problems()
    assert [problem[: len(fact)] for problem, fact in zip(problems, facts, strict=True)] == facts
    assert ("which Ollama's /v1 ignores" in "".join(problems)) == ("options" in body)


def native(*messages, **last):
    lines = [{"message": {"role": "assistant", **message}, "done": False} for message in messages]
    lines[-1] |= {"done": True, "done_reason": "stop", "eval_count": 9, **last}
    return Reply([f"{json.dumps(line)}\n".encode() for line in lines], headers={"Content-Type": "application/x-ndjson"})


def answer_natively(model, script):
    others = model.respond
    model.respond = lambda path, body: script(body) if path == "/api/chat" else others(path, body)


@pytest.mark.slow
def test_ollamas_own_api_is_read_and_a_check_keeps_the_clients_window(project, model):
    as_ollama(model, {"m": "a1"})
    model.routes["/api/ps"] = {"models": [{"name": "m", "context_length": 512}]}
    made = [{"function": {"name": "get_weather", "arguments": {"city": city}}} for city in ("Oslo", "Rome")]
    checks = []

    def script(body):
        if body.get("truncate") is False:
            checks.append(body)
            return error(400, "the input length exceeds the context length")
        if body["messages"][-1]["role"] == "tool":
            return native({"content": "Sle"}, {"content": "et."}, prompt_eval_count=300)
        return native({"thinking": "Hm."}, *({"tool_calls": [one]} for one in made), prompt_eval_count=90)

    answer_natively(model, script)
    first = chat(user("Oslo or Rome?"), options={"num_ctx": 512}, keep_alive="1h")
    results = [{"role": "tool", "tool_name": "get_weather", "content": text} for text in (LONG, "Sun.")]
    with Recorder(project, model.url, "--out", "chats.jsonl") as recorder:
        assert recorder.ask(first, "/api/chat").endswith(
            '90 of 512 tokens | called get_weather {"city":"Oslo"}, get_weather {"city":"Rome"}'
        )
        assert checks == []
        second = first | {"messages": [*first["messages"], {"role": "assistant", "tool_calls": made}, *results]}
        assert recorder.ask(second, "/api/chat").endswith('300 of 512 tokens | said "Sleet."')
        assert "saw only a part. The client sets num_ctx, which overrides Ollama's own" in recorder.stop()[0]

    assert [(check["options"], check["keep_alive"]) for check in checks] == [({"num_ctx": 512, "num_predict": 1}, "1h")]
    (task,) = yaml.safe_load(project.run("import", "log", "chats.jsonl").stdout)
    assert [expected["args"] for expected in task["expect_calls"]] == [{"city": "Oslo"}, {"city": "Rome"}]
    assert task["mocks"]["get_weather"]["$cases"][-1] == {"result": "Sun."}


@pytest.mark.parametrize("servers", [{"weather": WEATHER}, {}], ids=["with servers", "without"])
@pytest.mark.slow_but_first
def test_a_recording_becomes_tasks_with_the_clients_prompt_and_without_what_the_model_could_not_do(
    project, model, servers
):
    project.servers(**servers)
    sent = [
        (chat(*OPENAI[:2]), CALL),
        (chat(*OPENAI[:4]), say("Sleet.")),
        (chat(*OPENAI[:4], assistant("Sleet."), user("Thanks!")), say("Welcome.")),
        (chat(user("Write a title for this chat."), tools=None), say("Oslo")),
        (chat(user("And in Bergen?")), AS_TEXT),
        (chat(user("And in Rome?")), error(500, "out of memory")),
    ]
    with Recorder(project, model.url, "--out", "logs/chats.jsonl") as recorder:
        for body, model.script in sent:
            recorder.ask(body)
        assert "Added 6 requests to logs/chats.jsonl. `scorecard import log" in recorder.stop()[1]
    assert [json.loads(line)["request"] for line in project.read("logs/chats.jsonl").splitlines()] == [
        b for b, _ in sent
    ]

    result = project.run("import", "log", "logs/chats.jsonl")

    first, second = yaml.safe_load(result.stdout)
    assert (first["prompt"], first["system"], first["mocks"]) == (PROMPT, SYSTEM, {"get_weather": RESULT})
    assert (second["prompt"], second["expect_tool"], len(second["history"])) == ("Thanks!", None, 4)
    for task in first, second:
        assert (task.get("server"), task.get("tools")) == (("weather", None) if servers else (None, WEATHER))
    assert result.stderr.splitlines() == [
        "Left out 1 request that offered the model no tools.",
        "Left out 1 request that got a call as text, which no engine had parsed.",
        "Left out 1 request that got no reply.",
    ]


@pytest.mark.slow
def test_no_key_and_no_header_is_stored_or_printed(project, model):
    key, password = "opensesame42", "Tr0ub4dor"
    headers = {"Authorization": f"Bearer {key}", "X-Team": "harbour"}
    with Recorder(project, model.url, "--out", "chats.jsonl") as recorder:
        model.script = error(401, f"Incorrect key {key}")
        said = recorder.ask(chat(), headers=headers, params={"api_key": "inthequery77"})
        model.script = turns(call("get_weather", city=password))
        said += recorder.ask(chat(user(f"My password is {password}"), api_key="inthebody88"), headers=headers)
        said += "".join(recorder.stop())

    said += project.read("chats.jsonl")
    assert [secret for secret in (key, password, "harbour", "inthequery77", "inthebody88") if secret in said] == []
    assert [seen[2]["authorization"] for seen in model.seen] == [f"Bearer {key}"] * len(model.seen)
    assert stat.S_IMODE((project.root / "chats.jsonl").stat().st_mode) == 0o600
    assert yaml.safe_load(project.run("import", "log", "chats.jsonl").stdout)[0]["prompt"] == "My password is [hidden]"


@pytest.mark.slow
def test_a_recording_that_broke_off_is_continued_and_a_remedy_is_given_once(project, model):
    project.write("chats.jsonl", b'{"recorded":"2026-01-01T00:00:00+00:00","request":{"mess')
    model.script = CALL
    with Recorder(project, model.url, "--out", "chats.jsonl") as recorder:
        recorder.http.post("/v1/responses", json={})
        for _ in range(2):
            recorder.http.post("/v1/chat/completions", json=chat(tools=[]))
        recorder.http.post("/v1/chat/completions", json=chat())
        out, said = recorder.stop()

    assert (out.count("No tools arrived."), out.count("Turn the server on")) == (2, 1)
    assert "Requests to /responses are passed on unread" in said
    result = project.run("import", "log", "chats.jsonl")
    assert "chats.jsonl:1: this line is not whole JSON" in result.stderr and "expect_tool: get_weather" in result.stdout


@pytest.mark.slow
def test_ctrl_c_during_a_slow_check_loses_no_chat_and_an_image_is_not_stored(project, model):
    as_ollama(model, {"m": "a1"})
    asked, released = threading.Event(), threading.Event()
    model.routes["/api/chat"] = lambda _: asked.set() or released.wait(60)
    picture = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{'Ab1+' * 9000}"}}
    with Recorder(project, model.url, "--out", "chats.jsonl") as recorder:
        recorder.http.post("/v1/chat/completions", json=chat(user(LONG * 4), assistant("Yes."), user([picture])))
        assert asked.wait(60)
        out, said = recorder.stop()
        released.set()

    assert 'said "Hello."' in out and said.startswith("Added 1 request")
    assert '"url":"[encoded data]"' in project.read("chats.jsonl")


@pytest.mark.slow
def test_an_odd_request_or_reply_is_passed_on_and_stops_nothing(project, model):
    as_ollama(model, {"m": "a1"})
    choose, sound = (
        random.Random(1),
        {"message": {"content": "Hi", "tool_calls": OPENAI[2]["tool_calls"]}, "done": True},
    )
    with Recorder(project, model.url, "--out", "chats.jsonl") as recorder:
        for number in range(60):
            body = damaged(chat(*OPENAI, options={"num_ctx": 9}), choose)
            odd = damaged(sound if number % 2 else {"choices": [sound | {"finish_reason": "stop"}]}, choose)
            reply = Reply([json.dumps(odd).encode()], headers={"Content-Type": "application/json"})
            model.respond = lambda path, _, reply=reply: (
                reply if "chat" in path else ScriptedModel.respond(model, path, _)
            )
            path = "/api/chat" if number % 2 else "/v1/chat/completions"
            assert recorder.http.post(path, content=json.dumps(body)).content == reply.events[0]
        assert "Traceback" not in recorder.stop()[1]
    assert project.run("import", "log", "chats.jsonl", exit=None).exit_code in (0, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--to", "localhost:1"], "--to is not a web address"),
        (["--to", "http://me:pw@127.0.0.1:1"], "--to takes no login"),
        (["--to", "http://localhost:1/v1", "--port", "1"], "each request would come back here"),
        (["--to", "http://127.0.0.1:1", "--port", "0", "--out", "models.yaml"], "exists, and is not a recording"),
    ],
)
def test_a_mistake_is_named(project, options, message):
    before = project.files()

    assert message in project.run("record", *options, exit=2).stderr
    assert project.files() == before


def test_a_port_in_use_is_named(project, model):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        said = project.run("record", "--to", model.url, "--port", taken.getsockname()[1], exit=2).stderr

    assert "Address already in use. Choose another --port." in said
