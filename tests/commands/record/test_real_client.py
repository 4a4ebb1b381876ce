"""pydantic-ai takes its tools from `serve --http`, and reaches its model through `record`. `.ci/agent` runs this."""

import json
import os
import re
import socket
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import pytest
import yaml

from tests.commands.importers.logs import PROMPT, SYSTEM
from tests.commands.record.recorder import Recorder
from tests.engines import needs_ollama, ollama, real_gguf
from tests.scripted import call, prompt_of, results_in, say, whole

pytestmark = pytest.mark.skipif(
    not (os.environ.get("SCORECARD_TEST_AGENT") and [name for _, name in socket.if_nameindex()] == ["lo"]),
    reason="run .ci/agent, which installs the client and gives it a network that has only loopback",
)

SERVER = {"command": sys.executable, "args": [str(Path(__file__).with_name("weather.py"))]}
OVERRIDES = {"wx_now": {"name": "get_weather", "arguments": {"q": {"name": "city"}}}, "wx_reset": {"hide": True}}
PROMPTS = [PROMPT, "Thanks!"]


def recorded(project, engine, file, work):
    """The requests that `work` sends to the address that it is given."""
    with Recorder(project, engine, "--out", file) as recorder:
        work(recorder.url)
        print(*recorder.stop())
    return [json.loads(line)["request"] for line in project.read(file).splitlines()]


def run_agent(project, engine):
    project.servers({"overrides": {"weather": OVERRIDES}}, weather=SERVER)
    project.run("lock")
    with project.start("serve", "weather", "--http", "0") as serve:
        try:
            url = next(found[0] for line in serve.stdout if (found := re.search(r"http://\S+/mcp", line)))
            agent = [os.environ["SCORECARD_TEST_AGENT"], "-I", Path(__file__).with_name("agent.py"), url]

            def ask(at):
                subprocess.run([*agent, at, SYSTEM, *PROMPTS], check=True, timeout=120)

            return recorded(project, engine, "client.jsonl", ask)
        finally:
            serve.terminate()


def import_and_sweep(project, engine, *options):
    """The notes of the import, its tasks, and the requests of their sweep."""
    said = project.run("import", "log", "client.jsonl", "--out", "scenarios/recorded.yaml", *options).stderr

    def sweep(url):
        project.models({"tag": "m", "base_url": url, "params": {"max_tokens": 64}})
        print(said, project.run("sweep").output)

    swept = recorded(project, engine, f"sweep{len(options)}.jsonl", sweep)
    tasks = yaml.safe_load(project.read("scenarios/recorded.yaml"))
    (project.root / "scenarios/recorded.yaml").unlink()
    return said, tasks, swept


def messages_of(request):
    """The client writes a reply without text as null, and drops the spaces between a call's arguments."""
    messages = [message | {"content": message["content"] or ""} for message in deepcopy(request["messages"])]
    for made in (made for message in messages for made in message.get("tool_calls", ())):
        made["function"]["arguments"] = json.loads(made["function"]["arguments"])
    return messages


def weather_model(body):
    """It calls for the first prompt. The client asks for whole replies, and a sweep for streams."""
    is_asked = prompt_of(body) == PROMPT and body["messages"][-1]["role"] == "user"
    reply = call("get_weather", city="Oslo") if is_asked else say("It is.")
    if body.get("stream"):
        return reply
    first, last = (event["choices"][0] for event in reply.events[:2])
    calls = {"tool_calls": [{"type": "function", **made} for made in first["delta"].get("tool_calls", ())]}
    choice = last | {"message": {"role": "assistant", **first["delta"], **calls}}
    return whole({"id": "r", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]})


def test_a_sweep_of_the_recording_sends_what_the_client_sent(project, model):
    model.script = weather_model
    sent = run_agent(project, model.url)
    assert len(sent) == 3 and sent == model.take()
    assert results_in(sent[1]) == ["Sleet in Oslo."]

    _, _, swept = import_and_sweep(project, model.url, "--as-sent")
    assert sorted(map(messages_of, swept), key=len) == list(map(messages_of, sent))
    assert [json.dumps(request["tools"]) for request in swept] == [json.dumps(request["tools"]) for request in sent]

    # Against the server, the tools lack the one key that the client adds to each schema.
    said, (task, _), swept = import_and_sweep(project, model.url)
    assert (task["server"], task["expect_tool"], task["expect_args"]) == ("weather", "wx_now", {"q": "Oslo"})
    assert sorted(map(messages_of, swept), key=len) == list(map(messages_of, sent))
    assert "The client changed, added or withheld get_weather." in said
    assert sent[0]["tools"][0]["function"]["parameters"].pop("additionalProperties") is False
    assert swept[0]["tools"] == sent[0]["tools"]


@needs_ollama
def test_the_client_reaches_a_real_model(project, tmp_path):
    with ollama(tmp_path / "ollama") as engine:
        engine.create("m", real_gguf(), num_ctx=2048)
        sent = run_agent(project, engine.base_url)
        _, tasks, swept = import_and_sweep(project, engine.base_url, "--as-sent")

    print(tasks)
    for task in tasks:
        ours, theirs = (
            next(r for r in side if r["messages"][-1]["content"] == task["prompt"]) for side in (swept, sent)
        )
        assert (messages_of(ours), ours["tools"]) == (messages_of(theirs), theirs["tools"])
