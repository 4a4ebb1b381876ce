"""What real engines render under small templates of our own, on weights that write a fixed reply."""

import json

import pytest

from scorecard.project.document import read_yaml
from tests.engines import llama_server, needs_llama_server, needs_ollama, ollama
from tests.engines.spelling import CERTAIN, END, branching_gguf, spelling_gguf
from tests.projects import REPOSITORY, WEATHER, WEATHER_TASKS, tool
from tests.test_docs import blocks

pytestmark = pytest.mark.slow

WHOLE = "{%- for tool in tools or [] %}{{ tool.function | tojson }}{% endfor %}"
# Like Gemma 4's, it shows an argument's description, its type and the choices of a string, and skips one named `type`.
LOSSY = """
{%- for tool in tools or [] %}{{ tool.function.name }}: {{ tool.function.description }}
{%- for name, value in tool.function.parameters.properties.items() if name != "type" %}
- {{ name }} {{ value.type or "any" }} {{ value.description or "" }}
{%- if value.type == "string" and value.enum %} {{ value.enum | join("|") }}{% endif %}
{%- endfor %}
{% endfor %}
"""
MESSAGES = """
{%- for message in messages %}REFUSAL<|im_start|>{{ message.role }}
{{ message.content or "" }}
{%- for call in CALLS %}<tool_call>{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}</tool_call>
{%- endfor %}<|im_end|>
{%- endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}
"""  # noqa: E501
ONE_CALL_ONLY = '{% if (message.tool_calls or []) | length > 1 %}{{ raise_exception("One call only!") }}{% endif %}'
NO_USER_AFTER_RESULT = """{% if message.role == "user" and not loop.first and messages[loop.index0 - 1].role == "tool"
%}{{ raise_exception("Roles must alternate.") }}{% endif %}"""
TICKET = tool(
    "file_ticket",
    "File a ticket.",
    type="string",
    title="string",
    urgency={"type": "integer", "enum": [1, 2]},
    note={"anyOf": [{"type": "string"}, {"type": "null"}]},
    code={"type": "string", "pattern": "^[A-Z]+$"},
    place={"$ref": "#/$defs/Place"},
)
TICKET["inputSchema"]["$defs"] = {"Place": {"type": "object", "properties": {"room": {"type": "string"}}}}
FILED = ("<tool_call>", '{"name": "file_ticket", "arguments": {"urgency": 1}}', "</tool_call>")


def template(tools=WHOLE, calls="message.tool_calls or []", refusal=""):
    return tools + MESSAGES.replace("CALLS", calls).replace("REFUSAL", refusal)


def after_calls(id, number, *, answered=True):
    ids, function = [f"call{n}" for n in range(number)], {"name": "get_weather", "arguments": '{"city": "Oslo"}'}
    history = [
        {"role": "user", "content": "Rain?"},
        {"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": function} for id in ids]},
        *({"role": "tool", "tool_call_id": id, "content": "Yes."} for id in ids),
        *([{"role": "assistant", "content": "It rains."}] if answered else []),
    ]
    return {"id": id, "history": history, "prompt": "Thanks!", "expect_tool": None}


def hidden_in(cell):
    return {(*one["path"], one["part"], one["shown_if_simple"]) for one in cell.get("hidden", ())}


@pytest.fixture
def embed(project, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", WEATHER_TASKS)

    def embed(text, *reply):
        project.write("chat.jinja", text)
        local = {"path": str(spelling_gguf(tmp_path / "m", *reply or ["Fine."])), "template": "chat.jinja"}
        project.write("models.yaml", [{"tag": "m", "local": local | {"context": 2048, "slots": 1}}])

    return embed


def test_a_template_that_shows_no_tools_gets_no_trial_and_no_score(project, embed):
    embed(template(tools=""))
    result = project.run("sweep", "--json", exit=3)
    cell = json.loads(result.stdout)["cells"]["m::weather"]
    assert (cell["status"], cell["mark"], cell["args_rate"]) == ("unusable", "template!", None)
    assert "Ran 0 trials" in result.stderr
    assert "'template' under" in project.read("SCORECARD.md") and "Describe" not in project.read("SCORECARD.md")


def test_the_tasks_that_a_template_refuses_are_named_and_the_rest_is_scored(project, embed):
    embed(template(refusal=ONE_CALL_ONLY + NO_USER_AFTER_RESULT))
    tasks = [after_calls("one", 1), after_calls("two", 2), after_calls("hasty", 1, answered=False)]
    project.write("scenarios/weather/tasks.yaml", tasks)
    cell = project.json("sweep")["cells"]["m::weather"]
    assert (cell["status"], cell["args_rate"], cell["left_out"]) == ("ok", 1, ["two", "hasty"])
    assert "One call only!" in cell["tasks"][1]["cause"] and "Roles must alternate." in cell["tasks"][2]["cause"]
    assert not {"hidden", "dropped"} & cell.keys()


def test_the_report_names_what_is_hidden_of_a_schema_and_the_advice_mends_it(project, embed):
    embed(template(LOSSY), *FILED)
    project.servers(desk=[TICKET])
    (project.root / "scenarios/weather/tasks.yaml").unlink()
    task = {"id": "t", "prompt": "It burns!", "expect_tool": "file_ticket", "expect_args": {"urgency": 2}}
    project.write("scenarios/desk/tasks.yaml", [task])
    assert hidden_in(project.json("sweep")["cells"]["m::desk"]) == {
        ("type", "argument", True),
        ("urgency", "values", True),
        ("note", "type", True),
        ("code", "format", True),
        ("place", "fields", True),
    }
    advice = project.read("SCORECARD.md").partition("## What to fix")[2]
    assert "hides the values of `file_ticket.urgency`" in advice and "`schema: simple`" in advice
    assert "costliest habit" not in advice

    project.servers({"overrides": {"desk": {"*": {"schema": "simple"}}}}, desk=[TICKET])
    assert hidden_in(project.json("sweep")["cells"]["m::desk"]) == set()


@pytest.mark.parametrize(("calls", "dropped"), [("[]", "calls"), ("(message.tool_calls or [])[:1]", "second_call")])
def test_the_report_names_the_earlier_calls_that_are_dropped(project, embed, calls, dropped):
    embed(template(calls=calls))
    project.write("scenarios/weather/tasks.yaml", [after_calls("two", 2)])
    assert project.json("sweep")["cells"]["m::weather"]["dropped"] == [dropped]
    assert "hidden from the model: the " in project.read("SCORECARD.md")


def test_the_guides_qwen3_row_answers_where_the_default_thinks_until_its_cap(project, embed, tmp_path):
    thought = "{% if message.reasoning_content %}<think>{{ message.reasoning_content }}</think>{% endif %}"
    thinking = template().replace("{{ message.content", thought + "{{ message.content")
    embed(thinking + "{% if enable_thinking is defined and not enable_thinking %}<think></think>{% endif %}")
    endless_thought = {None: "<think>", "<think>": "Hm, ", "Hm, ": "well. ", "well. ": "Hm, "}
    steps = endless_thought | {"</think>": "Fine.", "Fine.": END}
    weights = branching_gguf(tmp_path / "thinker", {last: {next: CERTAIN} for last, next in steps.items()})
    guide = project.write("guide.yaml", blocks(REPOSITORY / "docs/guides/choose-a-model.md", "yaml")[0])
    row = next(row for row in read_yaml(guide).value if row["tag"] == "qwen3-4b")
    local = {"path": str(weights), "template": "chat.jinja", "context": 4096, "slots": 1}
    project.write("models.yaml", [row | {"local": local}, {"tag": "default", "local": local}])
    cells = project.json("sweep", "--tasks", "chat", exit=3)["cells"]
    assert cells["qwen3-4b::weather"]["tasks"][1]["codes"] == []
    assert cells["qwen3-4b::weather"]["scored"] == 1
    assert cells["default::weather"]["mark"] == "cap!"


@needs_llama_server
def test_llama_server_shows_its_prompt_with_the_date(project, tmp_path):
    dated = project.write("chat.jinja", template('{{ strftime_now("%d %b %Y") }}' + LOSSY))
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", WEATHER_TASKS)
    with llama_server(tmp_path / "llama", spelling_gguf(tmp_path / "m", "Fine."), "--chat-template-file", dated) as url:
        project.models({"tag": "m", "base_url": url})
        assert hidden_in(project.json("sweep")["cells"]["m::weather"]) == {("unit", "default", True)}
        assert "- city string" in project.run("show", "now", "--prompt").stdout
    assert "holds today's date" in project.read("SCORECARD.md")


@needs_ollama
def test_ollama_shows_its_prompt(project, tmp_path):
    project.servers(desk=[TICKET])
    project.write("scenarios/desk/tasks.yaml", WEATHER_TASKS[1:])
    rows = {"bare": {"tools": False}, "json": {}, "gemma": {"renderer": "gemma4", "parser": "gemma4"}}
    with ollama(tmp_path / "ollama") as server:
        weights = spelling_gguf(tmp_path / "m", "Fine.")
        for tag, settings in rows.items():
            server.create(tag, weights, **settings)
        project.models(*({"tag": tag, "base_url": server.base_url} for tag in rows))
        cells = project.json("sweep", exit=3)["cells"]
        assert "declaration:file_ticket" in project.run("show", "gemma", "--prompt").stdout

    assert cells["bare::desk"]["mark"] == "template!"
    by_ollama = {("code", "format", True), ("place", "fields", True)}
    assert hidden_in(cells["json::desk"]) == by_ollama
    assert hidden_in(cells["gemma::desk"]) == by_ollama | {("type", "argument", True), ("urgency", "values", True)}
