"""The start of a reply on the embedded engine, with weights that write a fixed one."""

import json

import pytest

from tests.backends.test_real_templates import template
from tests.commands.fit.test_fit import fit
from tests.commands.fit.test_jobs import set_up
from tests.engines.spelling import spelling_gguf

pytestmark = pytest.mark.slow


def records(project, tmp_path, monkeypatch, *pieces, again=None):
    """By kind, what a search stores if the model always writes these pieces."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    gguf = spelling_gguf(tmp_path / "weights", *pieces, again=again, template=template())
    project.write(
        "models.yaml", [{"tag": "m", "local": {"path": str(gguf), "context": 4096}, "params": {"max_tokens": 400}}]
    )
    fit(set_up(project), "--minutes", 1e-9)
    lines = [json.loads(line) for path in project.journals() for line in path.open()]
    return lambda kind: [line for line in lines if line["kind"] == kind]


def test_a_reply_that_goes_on_without_a_call_is_broken_off_and_counted(project, tmp_path, monkeypatch):
    stored = records(project, tmp_path, monkeypatch, "I have ", "no access. ", again=0)
    assert {record["turn"]["content"] for record in stored("first_tokens")} == {"I have no access. I have "}
    turns = [record["trial"]["transcript"]["turns"][0] for record in stored("ended")]
    assert turns and all(turn["usage"]["prompt"] and turn["usage"]["completion"] < 30 for turn in turns)


def test_a_call_that_is_cut_short_still_shows_that_one_began(project, tmp_path, monkeypatch):
    monkeypatch.setattr("scorecard.commands.fit.rules.bundles.FEWEST_REFUSALS", 0)
    call = "<tool_call>", '{"', 'name": ', '"search", "arguments": {"query": "x"}}', "</tool_call>"
    stored = records(project, tmp_path, monkeypatch, *call)
    assert {record["turn"].get("content", "") for record in stored("first_tokens")} == {""}
