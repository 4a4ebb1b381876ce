"""Files as people save them load; mistakes get file, line and remedy before any model is called."""

import json
import resource

import pytest

from tests.projects import WEATHER

TASKS = "scenarios/weather/tasks.yaml"
SCENARIO = "scenarios/weather/s.yaml"
ONE = "- prompt: Hi\n  expect_tool: get_weather\n"
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12))


@pytest.mark.parametrize(
    ("name", "content", "line", "message"),
    [
        (TASKS, "", 1, "holds no task"),
        (TASKS, "# only a comment\n", 1, "holds no task"),
        (TASKS, "Just words", 1, "expected a list of tasks"),
        (TASKS, "- prompt: Hi\n\texpect_tool: null\n", 2, "tab"),
        (TASKS, ONE + "  prompt: Again\n", 3, "already given on line 1"),
        (TASKS, ONE + "  expect_arg: {}\n", 3, "Did you mean 'expect_args'?"),
        (TASKS, ONE + "  Category: x\n", 3, "Did you mean 'category'?"),
        (TASKS, ONE + ONE, 3, "duplicate: this prompt"),
        (TASKS, f"{ONE}  id: a\n{ONE}  id: a\n", 6, "duplicate: the id 'a'"),
        (TASKS, "- prompt: Hi\n  expect_tool: get_wether\n", 2, "Did you mean 'get_weather'?"),
        (TASKS, "- {prompt: '', task: Hi, expect_tool: null}\n", 1, "give one of"),
        (TASKS, "- prompt:\n  expect_tool: null\n", 1, "empty"),
        (TASKS, "- prompt: Hi\n", 1, "nothing is expected"),
        (TASKS, "- prompt: Hi\n  expect_calls:\n", 1, "nothing is expected"),
        (TASKS, "- prompt: Note: this\n", 1, "quote text"),
        (TASKS, '- prompt: "Open\n  expect_tool: null\n', 1, "not valid YAML"),
        (TASKS, ONE + "  expect_args: {city: {$regex: '('}}\n", 3, "does not compile"),
        (TASKS, ONE + "  expect_args: {city: {$oneof: [a]}}\n", 3, "Did you mean '$one_of'?"),
        (TASKS, ONE + "  expect_args: {city: {$between: [3]}}\n", 3, "takes [lowest, highest]"),
        (TASKS, ONE + "  expect_args_contains: {city: }\n", 3, "takes some text"),
        (TASKS, ONE + "  expect_args: [city]\n", 3, "must be a mapping"),
        (TASKS, ONE + "  expect_calls: [get_weather]\n", 1, "do not go together"),
        (TASKS, ONE + "  forbid_tools: [get_weather]\n", 3, "both expected and forbidden"),
        (TASKS, ONE + "  runs: 0\n", 3, "greater than or equal to 1"),
        (TASKS, ONE + "  server: wether\n", 3, "Did you mean 'weather'?"),
        (TASKS, ONE + "  images: [gone.png]\n", 3, "cannot read"),
        (TASKS, ONE + "  history: [{role: assistant, tool_calls: [{function: {arguments: '{'}}]}]\n", 3, "JSON"),
        (TASKS, ONE + "---\n" + ONE, 4, "second YAML document"),
        (TASKS, f"```yaml\n{ONE}```\n", 1, "Markdown code fence"),
        (TASKS, ONE + "  category:\u00a0x\n  runs: 2\n", 3, "no-break space"),
        (TASKS, "- &a [*a]", 1, "no anchor 'a'"),
        (TASKS, "- !!python/object:os.system x", 1, "tags are not supported"),
        (TASKS, ONE.encode() + "  category: café\n".encode("cp1252"), 3, "Save it as UTF-8"),
        (SCENARIO, "task: Go\nrequired_tools: [get_weather]\n", 1, "set 'execute: true' on server 'weather'"),
        (SCENARIO, "task: Go\nrubric: Be kind.\nskill: nope\n", 3, "there is no skill 'nope'"),
        (SCENARIO, "task: Go\nrubric: Be kind.\nmocks: {nope: 1}\n", 3, "has no tool 'nope'"),
        (
            SCENARIO,
            "task: Go\nrubric: x\nmocks:\n  get_weather:\n    $cases:\n      - {when: {}}\n",
            6,
            "'result' or 'error'",
        ),
        (SCENARIO, "task: Go\nexpect_state: [{file: ../x}]\n", 2, "inside the fixture"),
        ("scorecard.yaml", "", 1, "the file is empty"),
        ("scorecard.yaml", "runs: 2\n", 1, "'servers' is missing"),
        ("scorecard.yaml", "servers:\n  a:\n    comand: x\n", 3, "Did you mean 'command'?"),
        ("scorecard.yaml", "servers:\n  a:\n    command:\u00a0x\n", 2, "no-break space"),
        ("scorecard.yaml", "servers:\n  a:\n", 2, "must be a mapping"),
        ("scorecard.yaml", "servers:\n  all: {command: x}\n", 2, "cannot be named 'all'"),
        ("scorecard.yaml", "servers:\n  a: {tools: gone.json}\n", 2, "cannot read gone.json"),
        ("scorecard.yaml", "servers: {}\ngates:\n  min_cell: 80\n", 3, "less than or equal to 1"),
        ("scorecard.yaml", "servers: {}\njudge: nobody\n", 2, "the judge 'nobody'"),
        ("models.yaml", "", 1, "names no model"),
        ("models.yaml", "- tag: a\n- tag: a\n", 2, "duplicate: the tag 'a'"),
        ("models.yaml", "- display: A\n", 1, "'tag' is missing"),
        ("models.yaml", "- tag: a\n  local: {hub: x/y, contxt: 1}\n", 2, "Did you mean 'context'?"),
        ("models.yaml", "- {tag: a, base_url: 'nowhere'}\n", 1, "not a web address"),
        ("weather.json", '{"tools": [\n,]}', 2, "not usable JSON"),
        ("weather.json", '{"functions": []}', 1, 'a "tools" list'),
        ("tools.lock.json", "{\n<<<<<<< HEAD", 2, "run `scorecard lock`"),
    ],
)
def test_a_mistake_gets_file_line_and_remedy(two_servers, model, name, content, line, message):
    two_servers.write(name, content if isinstance(content, bytes) else content.encode())
    before = two_servers.files()
    error = two_servers.run("sweep", exit=2).stderr
    assert f"Error: {name}:{line}: " in error and message in error
    assert (model.seen, two_servers.files()) == ([], before)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (TASKS, lambda: BOMB, "aliases expand past the limit"),
        (TASKS, lambda: "[" * 200_000, "nests deeper than the limit"),
        (TASKS, lambda: "# padding\n" * 2_000_000, "larger than the limit of 16 MB"),
        ("weather.json", lambda: '{"tools": ' + "[" * 200_000, "nests deeper"),
        ("weather.json", lambda: json.dumps({"tools": WEATHER * 5000}), "more than 1,000 tools"),
    ],
    ids=["aliases", "YAML depth", "size", "JSON depth", "tools"],
)
def test_input_past_a_limit_is_refused_within_a_gigabyte(two_servers, name, content, message):
    two_servers.write(name, content().encode())
    sweep = two_servers.start("sweep", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)))
    assert message in sweep.communicate()[0]
    assert sweep.returncode == 2


CLEAN = """\
- id: now
  prompt: |
    Is it raining
    in Tromsø?
  expect_tool: get_weather
  expect_args: {city: Tromsø}
"""


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        f"---\n-\n{CLEAN}  tags:\n  allow_tools: [~, '']\n  in_all: TRUE\n  server: Weather\n-\n...\n".encode(),
        CLEAN.replace("expect_tool: get_weather", "<<: {expect_tool: get_weather}").rstrip().encode(),
    ],
    ids=["BOM", "UTF-16", "CRLF", "blank entries", "merge key"],
)
def test_a_file_as_people_save_it_is_the_same_task(two_servers, model, saved):
    two_servers.write(TASKS, CLEAN)
    clean = two_servers.json("sweep")
    two_servers.write(TASKS, saved)
    two_servers.write("weather.json", json.dumps({"tools": WEATHER}, indent="\t").encode("utf-16"))
    assert two_servers.json("report") == clean


def test_models_as_people_type_them(two_servers, model, monkeypatch):
    monkeypatch.setenv("HEAT", "qwen3:8b")
    two_servers.write(
        "models.yaml",
        "- {tag: qwen3:8b, role: Upper, revision: 1.10, params: }\n-\n- gemma\n- {tag: 3.5, model: '${HEAT}'}",
    )
    cells = two_servers.json("sweep", "--servers", "notes", "--base-url", model.url + "/")["cells"]
    assert [key for key in cells if key.endswith("notes")] == ["qwen3:8b::notes", "gemma::notes", "3.5::notes"]
    assert [body["model"] for body in model.requests] == ["qwen3:8b", "gemma", "qwen3:8b"]


def test_a_number_in_quotes_or_from_a_variable_is_sent_as_a_number(two_servers, model, monkeypatch):
    monkeypatch.setenv("HEAT", "0.6")
    two_servers.models({"tag": "m", "params": {"temperature": "${HEAT}", "max_tokens": "64", "user": "7"}})
    two_servers.run("sweep", "--servers", "notes")
    assert [(body["temperature"], body["max_tokens"], body["user"]) for body in model.requests] == [(0.6, 64, "7")]


def test_inline_tools_need_no_server_and_form_their_own_column(project, model):
    history = [{"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "get_weather", "arguments": {}}}]}]
    project.servers()
    project.write(
        "scenarios/mine.yaml", [{"prompt": "Hi", "tools": WEATHER[::-1], "expect_tool": None, "history": history}]
    )
    project.write("scenarios/theirs/tasks.yaml", [{"prompt": "Hi", "tools": WEATHER[:1], "expect_tool": "get_weather"}])
    assert {key: cell["args_rate"] for key, cell in project.json("sweep")["cells"].items()} == {
        "m::mine": 1,
        "m::theirs": 0,
    }
    assert [entry["function"]["name"] for entry in model.requests[0]["tools"]] == ["get_forecast", "get_weather"]
    assert model.requests[0]["messages"][0]["tool_calls"][0]["function"]["arguments"] == "{}"


def test_two_servers_may_use_one_id(two_servers):
    two_servers.edit("scenarios/notes/tasks.yaml", '"id": "find"', '"id": "now"')
    assert [task["id"] for task in two_servers.json("sweep")["cells"]["m::all"]["tasks"]] == [
        "notes/now",
        "weather/now",
        "chat",
    ]
