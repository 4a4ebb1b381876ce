"""The printed config of each client, and what happens when a client runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.commands.serve.conftest import GREETING, OPEN, mirror
from tests.projects import wait_until
from tests.servers.remote import Remote

URL = "http://127.0.0.1:8931/mcp"
ASKED = [{"type": "promptString", "id": "KEY", "description": "KEY", "password": True}]
GOOSE = {"name": "notes", "enabled": True, "timeout": 300}


def bearer(token):
    return {"headers": {"Authorization": f"Bearer {token}"}}


def printed(project, *arguments):
    result = project.run("serve", "--print-config", *arguments)
    return (yaml.safe_load if "goose" in arguments else json.loads)(result.stdout), result.stderr


def entry_of(project, *arguments):
    return printed(project, *arguments)[0]["mcpServers"]["notes"]


def run_as_a_client(entry, folder, query="anything", tool="open_nodes", **env):
    """What the mirror says of a call, with stderr. A client has a bare PATH, and a folder of its own."""
    messages = [
        {"id": 1, "method": "initialize", "params": GREETING},
        {"id": 2, "method": "tools/call", "params": {"name": tool, "arguments": {"query": query}}},
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    env |= {"PATH": os.defpath} | entry.get("env", {})
    with subprocess.Popen([entry["command"], *entry["args"]], cwd=folder, env=env, text=True, **pipes) as served:
        print(*map(json.dumps, messages), sep="\n", file=served.stdin, flush=True)
        answer = [served.stdout.readline() for _ in messages][-1]
        said = served.communicate()[1]
    return answer and json.loads(answer)["result"]["structuredContent"], said


@pytest.fixture
def keyed(project, monkeypatch):
    monkeypatch.setenv("KEY", "sk-live-4f9a8b7c6d5e4f3a2b1c")
    project.servers(notes={"command": "/opt/notes", "env": {"KEY": "${KEY}", "MODE": "${NOT_SET_ANYWHERE:-plain}"}})
    return project


@pytest.mark.parametrize("client", ["claude", "VSCode", "cursor", "lmstudio", "goose"])
def test_each_client_gets_a_command_in_its_own_form(keyed, client):
    args = ["-P", "-m", "scorecard", "serve", "notes", "--config", str(keyed.root / "scorecard.yaml")]
    plain, typed = {"command": sys.executable, "args": args}, {"type": "stdio", "args": args}
    expected = {
        "VSCode": {"servers": {"notes": plain | typed | {"env": {"KEY": "${input:KEY}"}}}, "inputs": ASKED},
        "cursor": {"mcpServers": {"notes": plain | typed | {"env": {"KEY": "${env:KEY}"}}}},
        "goose": {"extensions": {"notes": GOOSE | typed | {"cmd": sys.executable, "envs": {}, "env_keys": ["KEY"]}}},
    }
    config, said = printed(keyed, "--client", client)
    assert config == expected.get(client, {"mcpServers": {"notes": plain}})
    assert ("KEY" in said, "NOT_SET" in said, "sk-live" in said, "measured" in said) == (True, False, False, False)


@pytest.mark.parametrize(
    ("client", "key", "entry"),
    [
        ("claude", "mcpServers", {"type": "http", "url": URL} | bearer("${KEY}")),
        ("vscode", "servers", {"type": "http", "url": URL} | bearer("${input:KEY}")),
        ("cursor", "mcpServers", {"url": URL} | bearer("${env:KEY}")),
        ("lmstudio", "mcpServers", {"url": URL} | bearer("<KEY>")),
        (
            "goose",
            "extensions",
            GOOSE | {"type": "streamable_http", "uri": URL, "env_keys": ["KEY"]} | bearer("${KEY}"),
        ),
    ],
)
def test_each_client_gets_the_address_and_never_the_token(keyed, client, key, entry):
    config, said = printed(keyed, "--client", client, "--http", "8931", "--token-env", "KEY")
    assert config == {key: {"notes": entry}} | ({"inputs": ASKED} if client == "vscode" else {})
    assert (URL in said, "sk-live" in said) == (True, False)
    assert "KEY" not in str(printed(keyed, "--client", client, "--http", "8931"))


def test_nobody_is_asked_for_a_variable_that_every_client_passes_on(project):
    project.servers(notes={"command": "/opt/notes", "args": ["${HOME}/notes"], "env": {"PATH": "${PATH}:${KEY}"}})
    assert printed(project, "--client", "vscode")[0]["inputs"] == ASKED


def test_a_default_for_the_folder_does_not_stand_in_for_the_real_one(project):
    project.servers(notes={"command": "/opt/notes", "args": ["${TRIAL_DIR:-data}"]})
    assert entry_of(project)["env"] == {"TRIAL_DIR": "<the folder to work in>"}


def test_a_config_that_could_not_work_is_refused(keyed):
    assert "Give --http a fixed one" in keyed.run("serve", "--print-config", "--http", "0", exit=2).stderr
    assert "--client needs --print-config" in keyed.run("serve", "--client", "goose", exit=2).stderr


def test_it_says_where_to_paste_what_the_figures_rest_on(project):
    settings = {"system": "Be brief.", "overrides": {"notes": {"$instructions": "Call a tool first."}}}
    project.servers(settings, notes={"command": "/opt/notes"})
    project.write("models.yaml", [{"tag": "a"}, {"tag": "b", "system": "Think."}])
    project.write("scenarios/notes/t.yaml", [{"id": "hi", "prompt": "Hi", "expect_tool": None, "system": "Greet."}])
    said = printed(project, "--client", "goose")[1]
    for whose, text in (("a", "Be brief."), ("b", "Think."), ("hi", "Greet.")):
        assert f"of {whose} were measured with this system prompt. Paste it into .goosehints:\n\n{text}\n" in said
    assert said.endswith("add them to .goosehints:\n\nCall a tool first.\n")
    project.write("models.yaml", "{[")
    assert "Be brief." in printed(project)[1]


def test_it_says_when_it_runs_from_a_cache(keyed, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "cache/archive/env"))
    assert "runs from a cache" not in printed(keyed)[1]
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/CACHEDIR.TAG").touch()
    assert "runs from a cache" in printed(keyed)[1]


@pytest.mark.slow
def test_what_a_server_writes_is_never_thrown_away(project, tmp_path):
    project.write("fixture/notes.txt", "Rye.")
    project.servers(notes=mirror(project, "notes", [OPEN], "${TRIAL_DIR}", fixture="fixture"))
    facts, said = run_as_a_client(entry_of(project), tmp_path, "write")
    assert (facts, "Put the folder that the server is to work in into TRIAL_DIR" in said) == ("", True)

    project.write("real/mine.txt", "Mine.")
    run_as_a_client(entry_of(project, "--trial-dir", "real"), tmp_path, "write")
    assert (project.root / "real/written.txt").read_text() == "mine.txt"

    _, said = run_as_a_client(entry_of(project) | {"env": {}}, tmp_path, "write", TMPDIR=str(tmp_path))
    [kept] = tmp_path.glob("scorecard-kept-*/*/written.txt")
    assert f"is now in {kept.parent}." in said


@pytest.mark.slow
def test_a_server_gets_the_clients_folder_and_variables(project, tmp_path, monkeypatch):
    (theirs := tmp_path / "theirs").mkdir()
    project.write("bin/own-python", f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    (project.root / "bin/own-python").chmod(0o755)
    monkeypatch.setenv("PATH", f"{project.root / 'bin'}{os.pathsep}{os.environ['PATH']}")
    own = {"command": "own-python", "env": {"MIRRORED_B": "ours", "MIRRORED_C": "./new.db"}}
    project.servers(notes=mirror(project, "notes", [OPEN], "--file=notes.json", "plain") | own)
    facts, _ = run_as_a_client(entry_of(project), theirs, MIRRORED_A="theirs", MIRRORED_B="theirs")
    assert (facts["folder"], facts["args"]) == (str(theirs), [f"--file={project.root}/notes.json", "plain"])
    assert facts["env"] == {"MIRRORED_A": "theirs", "MIRRORED_B": "ours", "MIRRORED_C": f"{project.root}/new.db"}


@pytest.mark.slow
def test_a_joined_server_gets_no_variable_that_is_meant_for_another(project, serve, monkeypatch):
    for name in ("A", "B", "BOTH", "REMOTE", "UNNAMED"):
        monkeypatch.setenv(f"MIRRORED_{name}", name)
    with Remote() as remote:
        project.servers(
            a=mirror(project, "a", [OPEN], "${MIRRORED_A}", "${MIRRORED_BOTH}"),
            b=mirror(project, "b", [OPEN], "${MIRRORED_B:-none}", "${MIRRORED_BOTH}"),
            remote={"url": f"{remote.url}/mcp", "headers": {"Authorization": "Bearer ${MIRRORED_REMOTE}"}},
        )
        (client := serve("all")).greet()
        for name in ("a", "b"):
            wait_until(lambda name=name: f"{name}__open_nodes" in client.names())
            assert {*client.facts(f"{name}__open_nodes")["env"].values()} == {name.upper(), "BOTH", "UNNAMED"}
        client.leave()


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys",
    [
        {"cwd": "."},
        {"args": ["-S", "-m", "own_server", "notes.json"]},
        {"args": ["-S", "own_server.py", "notes.json", "run"]},
        {"args": ["-S", "own_server.py", "notes.json", "sqlite:///notes.json"]},
    ],
)
def test_a_server_that_needs_the_projects_folder_keeps_it(project, tmp_path, keys):
    project.write("own_server.py", Path(__file__).with_name("mirror.py").read_text())
    project.servers(notes=mirror(project, "notes", [OPEN]) | keys)
    assert run_as_a_client(entry_of(project), tmp_path)[0]["folder"] == str(project.root)
