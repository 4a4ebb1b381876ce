"""Client configs, as each client writes them."""

import json
import shlex

import pytest

from tests.projects import NOTES
from tests.servers import wayward
from tests.servers.remote import Remote

SERVER = wayward(NOTES)
WORDS = [SERVER["command"], *SERVER["args"]]
BROKEN = {"command": "no-such-program"}
TOML = f"""
model = "any"
[projects."/elsewhere"]
trust_level = "trusted"
[mcp_servers.s]
command = {json.dumps(SERVER["command"])}
args = {json.dumps(SERVER["args"])}
startup_timeout_sec = 30
[mcp_servers.off]
command = "no-such-program"
enabled = false
"""
CONFIGS = {
    "projects": (".claude.json", {"numStartups": 3, "projects": {"/a": {"mcpServers": {"s": SERVER}}, "/b": {}}}),
    "long history": (".claude.json", {"mcpServers": {"s": SERVER}, "history": ["cut \ud83d", "x" * 400_000]}),
    "codex": (".codex/config.toml", TOML),
    "opencode": ("opencode.json", {"mcp": {"s": {"type": "local", "command": WORDS}, "x": {"enabled": True}}}),
    "zed": (".zed/settings.json", {"theme": "One", "context_servers": {"s": SERVER, "x": {"settings": {}}}}),
    "older zed": ("settings.json", {"context_servers": {"s": {"command": {"path": WORDS[0], "args": WORDS[1:]}}}}),
    "continue": ("config.yaml", {"name": "mine", "mcpServers": [{"name": "s", **SERVER}]}),
    "workspace": ("a.code-workspace", {"folders": [], "settings": {"mcp": {"servers": {"s": SERVER}}}}),
    "emoji": (".mcp.json", {"mcpServers": {"s": SERVER | {"env": {"MOOD": "😀"}}}}),
    "emoji and comment": (".mcp.json", "// mine\n" + json.dumps({"s": SERVER | {"env": {"MOOD": "😀"}}})),
    "command line": (".mcp.json", {"mcpServers": {"s": {"command": shlex.join(WORDS)}}}),
    "blank url": (".mcp.json", {"mcpServers": {"s": SERVER | {"url": " ", "cwd": "", "env": None}}}),
}


def lock(project, name, config, exit=0):
    project.write(name, config)
    project.write("scorecard.yaml", {"servers": name})
    return project.run("lock", exit=exit)


@pytest.mark.slow_but_first
@pytest.mark.parametrize(("name", "config"), CONFIGS.values(), ids=CONFIGS)
def test_a_clients_servers_are_listed(project, name, config):
    assert lock(project, name, config).stdout == "s: 2 tools, new\n"


def test_the_project_around_the_settings_is_chosen_among_several(project):
    ours = {"mcpServers": {"s": SERVER}, "disabledMcpServers": ["off"]}
    projects = {"/elsewhere": {"mcpServers": {"other": BROKEN}}, str(project.root): ours}
    config = {"mcpServers": {"shared": SERVER, "off": BROKEN, "s": BROKEN}, "projects": projects}
    assert lock(project, "../.claude.json", config).stdout == "shared: 2 tools, new\ns: 2 tools, new\n"


def test_a_blank_command_beside_a_url_is_passed_over(project):
    with Remote() as remote:
        config = {"mcpServers": {"s": {"command": "", "args": [], "url": f"{remote.url}/mcp"}}}
        assert lock(project, ".mcp.json", config).stdout == "s: 2 tools, new\n"


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("config.toml", '[mcp_servers.s]\nurl = "URL"\nbearer_token_env_var = "THE_TOKEN"'),
        ("opencode.json", '{"mcp": {"s": {"url": "URL", "headers": {"Authorization": "Bearer {env:THE_TOKEN}"}}}}'),
        ("opencode.json", '{"mcp": {"s": {"url": "URL", "headers": {"Authorization": "Bearer {file:./token}"}}}}'),
    ],
)
def test_a_clients_own_way_to_name_a_token_is_followed(project, model, monkeypatch, name, config):
    monkeypatch.setenv("THE_TOKEN", "tok-123456")
    project.write("token", "tok-123456\n")
    lock(project, name, config.replace("URL", f"{model.url}/mcp"), exit=3)
    assert {name.lower(): value for name, value in model.seen[0][2].items()}["authorization"] == "Bearer tok-123456"


@pytest.mark.parametrize(
    ("name", "config", "message"),
    [
        ("config.toml", 'a = 1\n[mcp_servers.s\ncommand = "x"', "config.toml:2: this is not usable TOML"),
        ("config.toml", "a = 1\n[mcp_servers.s]\nargs = []", "config.toml:2: 's': give exactly one of"),
        ("settings.json", {"theme": "One"}, "settings.json:1: it has no mapping of servers"),
        ("mcp.json", '{"servers": {"s": {},\n"s": {}}}', 'Duplicate key "s"'),
        ("mcp.json", "// mine\n" + " " * 300_000 + "{}", "limit of 256 KB"),
    ],
    ids=["syntax", "no source", "no servers", "duplicate", "long"],
)
def test_an_unusable_config_is_refused_with_its_cause(project, name, config, message):
    assert message in lock(project, name, config, exit=2).stderr
