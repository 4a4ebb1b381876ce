"""Real Ollama with its built-in parsers, on weights that spell a fixed reply."""

import json
import os
import signal

import pytest

from tests.engines import needs_ollama, ollama
from tests.engines.spelling import spelling_gguf
from tests.projects import WEATHER, WEATHER_TASKS, wait_until

pytestmark = needs_ollama

XML = ("<tool_call>\n<function=get_weather>\n", "<parameter=city>\nOslo\n</parameter>\n")
BROKEN_XML = (*XML, "</parameter>\n</tool_call>")
# Ollama 0.24 hangs if it has more to send between a parser's error and the end of the request. These weights are fast
# enough for that, so they go on with an endless call, which the parser holds back.
HELD_BACK = ("<tool_call>", "tick ", "tock ")
CALL = "<|channel|>commentary to=functions.get_weather<|message|>"
THOUGHT = "<|channel|>analysis<|message|>Look it up.<|end|><|start|>assistant"
# By tag: Ollama's parser, the reply, and the codes that it earns. Text before a call starts the stream, after which
# Ollama can no longer answer HTTP 500.
REPLIES = {
    "sound": ("qwen3-coder", (*XML, "</function>\n</tool_call>"), []),
    "xml": ("qwen3-coder", BROKEN_XML, ["malformed_call"]),
    "xml-late": ("qwen3-coder", ("Let me look.", *BROKEN_XML, *HELD_BACK), ["malformed_call"]),
    "json": ("qwen3", ("<tool_call>", '{"name": "get_weather", ', "oops}</tool_call>"), ["malformed_call"]),
    "harmony-late": ("harmony", (THOUGHT, CALL, '{"city": Oslo}'), ["malformed_call"]),
    "stutter": ("qwen3-coder", ("Well, ", "um"), ["token_limit"]),
}
LOOPS_FROM = {"xml-late": -2, "stutter": -1}


@pytest.fixture
def weather(project):
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", WEATHER_TASKS[:1])
    return project


def test_a_call_that_ollama_cannot_parse_is_a_miss(weather, tmp_path):
    with ollama(tmp_path / "ollama") as server:
        for tag, (parser, pieces, _) in REPLIES.items():
            gguf = spelling_gguf(tmp_path / tag, *pieces, again=LOOPS_FROM.get(tag))
            server.create(tag, gguf, parser=parser)
        weather.models(*({"tag": tag, "base_url": server.base_url} for tag in REPLIES))
        cells = weather.json("sweep")["cells"]

    assert {key: (cell["status"], cell["retries"], cell["tasks"][0]["codes"]) for key, cell in cells.items()} == {
        f"{tag}::weather": ("ok", 0, codes) for tag, (_, _, codes) in REPLIES.items()
    }


def test_a_sweep_goes_on_when_ollama_hangs_after_a_parsers_error(weather, tmp_path):
    """The hang is a race. The parser takes so long over this call that more text is waiting, so most runs meet it."""
    long_call = (*XML, "<parameter=a>b</parameter>" * 2000 + BROKEN_XML[-1])
    tasks = [{"prompt": f"Rain {number}?", "expect_tool": "get_weather"} for number in range(2)]
    weather.write("scenarios/weather/tasks.yaml", tasks)
    with ollama(tmp_path / "ollama") as server:
        gguf = spelling_gguf(tmp_path / "m", "Let me look.", *long_call, "tick ", "tock ", again=-2)
        server.create("m", gguf, parser="qwen3-coder")
        weather.models({"tag": "m", "base_url": server.base_url})
        cell = weather.json("sweep")["cells"]["m::weather"]

    assert (cell["retries"], [task["codes"] for task in cell["tasks"]]) == (0, [["malformed_call"]] * 2)


def test_an_ollama_that_is_killed_during_a_reply_is_an_outage(weather, tmp_path):
    with ollama(tmp_path / "ollama") as server:
        # No token follows itself, so Ollama lets this reply run on until it is killed.
        server.create("m", spelling_gguf(tmp_path / "m", "tick ", "tock ", again=0), parser="qwen3-coder")
        weather.models({"tag": "m", "base_url": server.base_url, "params": {"max_tokens": 40_000}})
        with weather.start("sweep", "--out", "summary.json") as sweep:
            wait_until(server.loaded)
            os.killpg(server.pid, signal.SIGKILL)
            output, _ = sweep.communicate()

    cell = json.loads(weather.read("summary.json"))["cells"]["m::weather"]
    assert (sweep.returncode, cell["status"], cell["tasks"][0]["codes"]) == (3, "error", ["outage"]), output
