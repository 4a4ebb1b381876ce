"""From a bare server to a project that sweeps."""

import json
import os
import shlex
import subprocess
import sys
import zipfile
from importlib.util import find_spec

import pytest
import yaml

from scorecard.backends.embedded import process
from scorecard.commands.init.redact import Redactor
from scorecard.commands.init.scaffold import TEMPLATES, name_of_command, name_of_url
from scorecard.project.load import load_project
from tests.projects import CATALOGS, NOTES, REPOSITORY, WEATHER, needs_shared, tool
from tests.scripted import call, prompt_of, say
from tests.servers import VAULT, vault_over, wayward

SECRET = "opensesame-4711"


@pytest.fixture
def empty(project, model, monkeypatch):
    """A folder with nothing in it, a shell that has `scorecard` on its PATH, and an endpoint with one model."""
    (project.root / "models.yaml").unlink()
    for name in ("UV", "UV_RUN_RECURSION_DEPTH"):
        monkeypatch.delenv(name, raising=False)
    model.routes["/v1/models"] = {"data": [{"id": "m"}]}
    return project


def serving(tools, **plan):
    server = wayward(tools, **plan)
    return ["--", server["command"], *server["args"]]


def init(folder, *arguments, exit=0):
    return folder.run("init", "--base-url", folder.model.url, *arguments, exit=exit)


def next_command(result):
    label, command = result.stdout.splitlines()[-2:]
    assert label == "Next:"
    return command.strip()


def tasks_of(folder):
    return [task for file in sorted(folder.root.glob("scenarios/*/*")) for task in yaml.safe_load(file.read_bytes())]


def follow(folder, result, *, shell=False):
    """Runs the printed command, with a model that does as the starter tasks expect."""
    tasks = {task["prompt"]: task for task in tasks_of(folder)}

    def obliging(body):
        task = tasks[prompt_of(body)]
        return call(task["expect_tool"], **task.get("expect_args", {})) if task["expect_tool"] else say("Goodbye.")

    folder.model.script = obliging
    if shell:
        subprocess.run(next_command(result), shell=True, cwd=folder.root, check=True)
    else:
        folder.run(*shlex.split(next_command(result).removeprefix("scorecard ")))


def rates(folder):
    return {name: cell["args_rate"] for name, cell in folder.json("report")["cells"].items()}


@pytest.mark.slow
def test_a_command_gives_a_scorecard_with_no_file_edited(empty):
    result = init(empty, *serving(WEATHER))
    assert "wayward: 2 tools" in result.stdout and next_command(result) == "scorecard sweep"
    assert [task["expect_tool"] for task in tasks_of(empty)] == ["get_weather", "get_forecast", None]
    follow(empty, result, shell=True)
    assert "100% / 100%" in empty.read("SCORECARD.md")
    assert {finding["level"] for finding in empty.json("lint")["findings"]} == {"info"}

    empty.commit()
    [summary] = empty.git("status", "--short", "--ignored").stdout.splitlines()
    assert summary.startswith("!! results/") and summary.endswith(".json")
    assert ".jsonl" in empty.git("ls-files").stdout


@pytest.mark.slow
def test_a_url_is_listed_and_its_key_becomes_a_variable(empty):
    with vault_over("streamable-http") as address:
        empty.run("init", "--base-url", empty.model.url, f"http://{address}/mcp")
        assert empty.json("sweep")["cells"]["m::server"]["scored"] == 4
        (empty.root / "scorecard.yaml").unlink()
        result = empty.run("init", f"http://{address}/mcp?key={SECRET}")
    assert "export it as SERVER_URL" in result.stdout and 'url: "${SERVER_URL}"' in empty.read("scorecard.yaml")
    assert SECRET not in result.output + str(empty.files())


def test_a_client_config_is_pointed_at_and_its_secrets_reach_no_file(empty):
    weather = wayward([tool("get_weather", f"The weather for account {SECRET}.")], settings={"env": {"TOKEN": SECRET}})
    notes = wayward([tool("find_notes", "Search with other-99887766.")])
    notes["args"] += ["--api-key", "other-99887766"]
    config = {"My Weather": weather, "notes": notes, "off": {"command": "absent", "disabled": True}}
    empty.write(".mcp.json", {"mcpServers": config})
    result = init(empty, "--from", ".mcp.json")
    assert 'servers: ".mcp.json"' in empty.read("scorecard.yaml")
    follow(empty, result)
    assert rates(empty) == {"m::My Weather": 1, "m::notes": 1, "m::all": 1}
    assert empty.json("report")["cells"]["m::all"]["scored"] == 2
    written = {name: content for name, content in empty.files().items() if name != ".mcp.json"}
    assert [secret for secret in (SECRET, "99887766") if secret in result.output + str(written)] == []
    assert "account [hidden]" in empty.read("tools.lock.json")


def test_the_next_command_leaves_out_a_server_that_is_down(empty):
    empty.write(".mcp.json", {"mcpServers": {"up": wayward(NOTES), "down": {"command": "${UNSET_COMMAND}"}}})
    result = init(empty, "--from", ".mcp.json")
    assert "down: could not be listed: the variable UNSET_COMMAND is not set" in result.stdout
    follow(empty, result)
    assert rates(empty)["m::up"] == 1


def test_a_secret_that_the_shell_filled_in_goes_back_to_its_variable(empty, monkeypatch):
    monkeypatch.setenv("NOTES_TOKEN", SECRET)
    result = init(empty, *serving(NOTES), "--token", SECRET)
    assert '--token, "${NOTES_TOKEN}"' in empty.read("scorecard.yaml")
    follow(empty, result)
    assert SECRET not in result.output + str(empty.files())


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("--api-key=hunter2", "--api-key=${S_API_KEY}"),
        ("--password 1234", "--password ${S_PASSWORD}"),
        ("-e DB_PASS=hunter2 image", "-e DB_PASS=${DB_PASS} image"),
        ("--header 'Authorization: Bearer abcdef'", "--header 'Authorization: Bearer ${S_AUTHORIZATION}'"),
        ("postgres://me:hunter2@127.0.0.1/db", "${S_URL}"),
        ("""--config '{"apiKey": "hunter2"}'""", "--config ${S_SECRET}"),
        ("ghp_abcdefghijkl sk-mnopqrstuvwx", "${S_SECRET} ${S_SECRET_2}"),
        ("--token ${MINE} -y @scope/server@1.2.3 /srv/files", None),
        (f"--max-tokens 500 --auth false --key-file {shlex.quote(VAULT)}", None),
        (f"--from git+https://example.com/a/b@{'1a' * 20} image@sha256:{'1a' * 32}", None),
    ],
)
def test_only_what_looks_secret_is_withheld(given, written):
    assert Redactor().arguments(shlex.split(given), "s") == shlex.split(written or given)


def test_a_server_is_named_for_what_tells_it_apart():
    names = {
        "uvx mcp-server-time@1.2": "time",
        "npx -y @modelcontextprotocol/server-filesystem /srv": "filesystem",
        "uv run --directory /srv/x python notes/server.py": "notes",
        "docker run -i --rm -e TOKEN example/github-mcp-server:v1": "github",
        "python server.py": "server",
    }
    assert {command: name_of_command(command.split()) for command in names} == names
    assert name_of_url("https://mcp.example.com/sse") == "example"


def test_an_endpoints_chat_models_are_listed_and_the_first_is_tried(empty, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    tags = ["qwen3:8b", "org/a b #1", "null", "1.10"]
    model.routes["/v1/models"] = {"data": [{"id": id} for id in ("nomic-embed-text", "${HOME}", *tags)]}
    result = init(empty, *serving(NOTES))
    models = load_project(empty.root / "scorecard.yaml").models
    assert [(m.tag, m.base_url, m.api_key_env) for m in models] == [(tag, model.url, "OPENAI_API_KEY") for tag in tags]
    follow(empty, result)
    assert {body["model"] for body in model.requests} == {"qwen3:8b"}
    assert {headers["Authorization"] for *_, headers in model.seen} == {f"Bearer {SECRET}"}
    assert SECRET not in str(empty.files())


@pytest.mark.slow
def test_the_default_is_this_repositorys_embedded_model(empty):
    result = empty.run("init", *serving(NOTES))
    [ours] = load_project(empty.root / "scorecard.yaml").models
    proven = load_project(REPOSITORY / "scorecard.yaml").model(ours.tag)
    assert (ours.local, ours.params) == (proven.local, proven.params)
    assert "install" not in result.stdout
    assert "3 trials to run" in empty.run("sweep", "--dry-run").output


@pytest.mark.parametrize(
    ("pip", "start"),
    [(True, [sys.executable, "-m", "pip", "install"]), (False, ["uv", "pip", "install", "--python", sys.executable])],
)
def test_without_the_local_extra_its_libraries_are_named(empty, monkeypatch, pip, start):
    monkeypatch.setattr(process, "find_spec", lambda name: pip and name == "pip")
    output = empty.run("init", *serving(NOTES)).stdout
    command = shlex.split(output.split("Before you go on, run:\n")[1].splitlines()[0])
    assert command[: len(start)] == start
    libraries = {word.partition(">=")[0].replace("-", "_") for word in command[len(start) :]}
    assert libraries >= set(process.LIBRARIES) and all(map(find_spec, libraries))


def test_tools_that_overflow_the_embedded_window_are_left_out_of_the_next_command(empty):
    servers = {"small": wayward(NOTES), "big": wayward([tool("talk", "Talk to me. " * 3000)])}
    empty.write(".mcp.json", {"mcpServers": servers})
    result = empty.run("init", "--from", ".mcp.json")
    assert "The tools of big, all do not fit" in result.stdout
    assert next_command(result) == "scorecard sweep --servers small"


@pytest.mark.slow
def test_under_uvx_the_next_command_does_not_rely_on_its_path(empty, monkeypatch):
    monkeypatch.setenv("UV", "uv")
    result = init(empty, *serving(NOTES))
    monkeypatch.setenv("PATH", os.defpath)
    follow(empty, result, shell=True)
    assert rates(empty) == {"m::wayward": 1}


def test_nothing_is_overwritten_and_a_second_run_changes_nothing(empty):
    empty.models("mine")
    empty.write(".gitignore", b"node_modules\r\n.env")
    empty.write("scenarios/wayward/tasks.yaml", [{"prompt": "Mine.", "expect_tool": None}])
    empty.write(".github/workflows/scorecard-sweep.yml", "mine")
    before = empty.files()
    assert "--base-url was not used" in init(empty, *serving(NOTES)).stdout
    after = empty.files()
    assert [name for name in before if after[name] != before[name]] == [".gitignore"]
    assert after[".gitignore"].startswith(b"node_modules\r\n.env\r\n")
    assert after[".gitignore"].endswith(b"\r\n/results/*.json\r\n")

    output = empty.run("init", "--", "another-server").stdout
    assert "scorecard.yaml exists, so its servers were used" in output and "created" not in output
    assert empty.files() == after


def test_in_a_subfolder_the_workflows_go_to_the_top_of_the_repository(empty):
    empty.commit()
    (empty.root / "evals").mkdir()
    result = init(empty, "--config", "evals", *serving(NOTES))
    assert "replace REPLACE-ME in each, and add `config: evals/scorecard.yaml`" in result.stdout
    assert next_command(result) == "scorecard sweep --config evals"
    assert empty.json("sweep", "--config", "evals")["cells"]["m::wayward"]["scored"] == 3
    written = {path.name: path.read_text() for path in empty.root.glob(".github/workflows/*")}
    assert written == {path.name: path.read_text() for path in TEMPLATES.glob("workflows/*")}
    assert written and all("REPLACE-ME" in text for text in written.values())


def test_each_file_names_a_schema_that_is_there(empty):
    init(empty, *serving(NOTES))
    files = list(empty.root.rglob("*.yaml"))
    schemas = {(file.parent / file.read_text().splitlines()[0].partition("$schema=")[2]).resolve() for file in files}
    assert len(files) == 3 and schemas == set(empty.root.resolve().glob(".scorecard/*"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give one of a command, a URL and --from"),
        (["--from", "a.json", "--", "server"], "give one of"),
        (["--from", "absent.json"], "cannot read absent.json"),
        (["uvx my-server"], "give the command unquoted"),
        (["--", "./absent-server"], "could not be listed"),
        (serving([], crash="No token."), "No token."),
        (["--config", "absent/scorecard.yaml", *serving(NOTES)], "there is no folder"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(empty, arguments, message):
    assert message in init(empty, *arguments, exit=2).stderr
    assert not empty.files()


def test_an_endpoint_without_models_is_named_and_nothing_is_written(empty, model):
    model.routes.clear()
    assert "lists no chat model" in init(empty, *serving(NOTES), exit=2).stderr
    assert not empty.files()


def starters(folder, tools):
    """Also checks that lint has nothing against them."""
    folder.servers(s=tools)
    init(folder)
    assert not [finding for finding in folder.json("lint")["findings"] if "task" in finding]
    return {task["expect_tool"]: task for task in tasks_of(folder) if task["expect_tool"]}


def test_starter_tasks_state_what_they_expect_and_pass_over_unfair_tools(empty):
    zone = {"type": "string", "description": "A zone, e.g. 'Asia/Tokyo'."}
    tasks = starters(
        empty,
        [
            tool("plot", "Draw a chart.", ["rows"], rows={"type": "array", "items": {}}),
            tool("clock", 'Tell the time: "it\'s #1"\nErrors: none', ["zone", "n"], zone=zone, n={"enum": [24]}),
            tool("listUsers"),
            tool("twin_a", "Open the door."),
            tool("twin_b", "Open the door."),
            tool("old_clock", "Superseded by listUsers."),
        ],
    )
    assert [task["prompt"] for task in tasks.values()] == [
        'Do this for me: Tell the time: "it\'s #1". Use zone "Asia/Tokyo", n 24.',
        "Do this for me: list users.",
        "Do this for me: Draw a chart. Make up any details that you need.",
    ]
    assert tasks["clock"]["expect_args"] == {"zone": "Asia/Tokyo", "n": 24}


@needs_shared
@pytest.mark.parametrize("catalog", CATALOGS, ids=lambda path: path.stem)
def test_every_real_catalog_gets_starter_tasks(empty, catalog):
    tools = json.loads(catalog.read_bytes())["tools"]
    assert len(starters(empty, tools)) == min(len(tools), 5)


@pytest.mark.skipif(
    not os.environ.get("SCORECARD_TEST_INSTALL"), reason="set SCORECARD_TEST_INSTALL=1 to let uv fetch packages"
)
def test_the_wheel_alone_starts_a_project_and_says_how_to_add_the_engine(empty, tmp_path):
    subprocess.run(["uv", "build", "--wheel", "--out-dir", tmp_path, REPOSITORY], check=True)
    [wheel] = tmp_path.glob("*.whl")
    templates = {path.relative_to(REPOSITORY).as_posix() for path in TEMPLATES.rglob("*") if path.is_file()}
    assert templates <= set(zipfile.ZipFile(wheel).namelist())
    subprocess.run(["uv", "venv", tmp_path / "env"], check=True)
    subprocess.run(["uv", "pip", "install", "--python", tmp_path / "env", wheel], check=True)

    def shell(command):
        return subprocess.run(command, shell=True, cwd=empty.root, check=True, capture_output=True, text=True)

    start = shlex.join([str(tmp_path / "env/bin/scorecard"), "init", *serving(NOTES)])
    shell(shell(start).stdout.split("Before you go on, run:\n")[1].splitlines()[0])
    result = shell(start)
    assert "not installed" not in result.stdout
    assert next_command(result).startswith(str(tmp_path / "env"))
    assert "3 trials to run" in shell(f"{next_command(result)} --dry-run").stdout
