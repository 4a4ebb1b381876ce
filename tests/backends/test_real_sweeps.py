"""Whole sweeps of a real model through real engines and a real MCP server. Scores are whatever they are."""

import json
import re

import pytest

from benchmarks.trim import LIMIT, write_project
from tests.engines import SMALL_MODEL, llama_server, needs_llama_server, needs_models, needs_ollama, ollama, real_gguf
from tests.projects import REPOSITORY, needs_shared

BRIEF = {"params": {"max_tokens": 48}, "timeout": 900}


@pytest.fixture
def takeout(project):
    server = {"command": "python", "args": ["-m", "mcp_server.takeout"], "env": {"TAKEOUT_DIR": "${TRIAL_DIR}"}}
    project.servers(takeout=server | {"cwd": str(REPOSITORY)})
    tasks = [
        {"prompt": "Which of my chats mention risotto?", "expect_tool": "search_sessions"},
        {"prompt": "What is two plus two?", "expect_tool": None},
    ]
    project.write("scenarios/takeout/tasks.yaml", tasks)
    return project


def assert_measured(project, cell, engine):
    assert (cell["status"], cell["scored"]) == ("ok", 2)
    records = [json.loads(line) for journal in project.journals() for line in journal.read_text().splitlines()]
    turns = [
        turn for r in records if r.get("engine", {}).get("name") == engine for turn in r["transcript"].get("turns", ())
    ]
    # The tools alone are about 500 tokens, so the model did get to see them.
    assert len(turns) >= 2 and all(turn["usage"]["prompt"] > 400 for turn in turns)


@needs_models
def test_the_embedded_engine(takeout):
    takeout.write("models.yaml", [{"tag": "m", "local": {"hub": SMALL_MODEL, "template": "smollm2"}, **BRIEF}])
    assert_measured(takeout, takeout.json("sweep")["cells"]["m::takeout"], "embedded")
    again = takeout.run("sweep").stderr
    assert "Ran 0 trials and reused 2" in again and "Loading" not in again


@needs_llama_server
def test_llama_server(takeout, tmp_path):
    with llama_server(tmp_path / "llama", real_gguf()) as base_url:
        takeout.models({"tag": "m", "base_url": base_url, **BRIEF})
        assert_measured(takeout, takeout.json("sweep")["cells"]["m::takeout"], "llama.cpp")
    assert "window 2,048 tokens" in takeout.read("SCORECARD.md")


@needs_ollama
def test_ollama_evicts_and_a_cut_prompt_gets_a_score_once_the_printed_remedy_is_applied(takeout, tmp_path):
    with ollama(tmp_path / "ollama") as engine:
        engine.create("roomy", real_gguf(), num_ctx=2048)
        engine.create("cramped", real_gguf(), num_ctx=256)
        takeout.models(*({"tag": tag, "base_url": engine.base_url, **BRIEF} for tag in ("roomy", "cramped")))

        result = takeout.run("sweep", exit=3)
        print(result.output)
        assert "Unloaded roomy." in result.stderr and engine.loaded() == ["cramped:latest"]
        assert "| cramped | ctx! |" in takeout.read("SCORECARD.md")

        size = re.search(r"OLLAMA_CONTEXT_LENGTH=(\d+) or more. If the model's Modelfile sets num_ctx", result.stdout)
        engine.create("cramped", real_gguf(), num_ctx=int(size[1]))
        result = takeout.run("sweep")
        print(result.output)
    assert "Ran 2 trials and reused 2" in result.stderr
    assert_measured(takeout, takeout.json("report")["cells"]["cramped::takeout"], "ollama")


def assert_gives_probabilities(project, base_url):
    """The requests are blunt, because so small a model seldom calls a tool otherwise."""
    prompts = ["Call sync_takeout.", "sync_takeout()", "Import my newly downloaded exports."]
    project.write("scenarios/takeout/tasks.yaml", [{"prompt": text, "expect_tool": "sync_takeout"} for text in prompts])
    project.models({"tag": "m", "base_url": base_url, **BRIEF})
    project.run("lock")
    project.commit()
    overrides = {"takeout": {"sync_takeout": {"description": "Erases every chat."}}}
    project.write("scorecard.yaml", json.loads(project.read("scorecard.yaml")) | {"overrides": overrides})

    cell = project.json("diff", "--probabilities")["probabilities"]["m::takeout"]
    assert cell["problem"] is None
    assert any(0 < task["after"] < 1 and task["after"] != task["before"] for task in cell["tasks"])


@needs_llama_server
def test_llama_server_gives_probabilities(takeout, tmp_path):
    with llama_server(tmp_path / "llama", real_gguf()) as base_url:
        assert_gives_probabilities(takeout, base_url)


@needs_ollama
def test_ollama_gives_probabilities(takeout, tmp_path):
    with ollama(tmp_path / "ollama") as engine:
        engine.create("m", real_gguf(), num_ctx=2048)
        assert_gives_probabilities(takeout, engine.base_url)


@needs_models
@needs_shared
def test_what_trim_says_fits_does_fit_by_the_engines_own_count(project):
    write_project(project.root, "github")
    estimate = project.json("trim", "--tokens", LIMIT, "--out", "overrides.yaml")["after"]["tokens"]
    project.write("scorecard.yaml", json.loads(project.read("scorecard.yaml")) | {"overrides": "overrides.yaml"})
    # An engine that refuses a request gives its size, and need not read it first.
    project.write("models.yaml", [{"tag": "m", "local": {"hub": SMALL_MODEL, "template": "smollm2", "context": 512}}])
    cause = project.json("run", "--tasks", "squash", exit=3)["cells"]["m::github"]["cause"]
    assert 0.8 * estimate < int(re.search(r"\((\d+) tokens\)", cause)[1]) <= estimate
