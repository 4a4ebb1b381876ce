"""The real embedded engine, on weights whose replies are fixed, under small templates of our own."""

import pytest

from tests.engines.spelling import CERTAIN, END, branching_gguf
from tests.projects import WEATHER

pytestmark = pytest.mark.slow

# It writes calls as Mistral's do. It ends the prompt with `ending`, and the weights reply to that token alone.
TEMPLATE = """
{%- for tool in tools %}{{ tool.function | tojson }}{% endfor %}
{%- for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or "" }}
{%- for call in message.tool_calls or [] %}[CALL]{{ call.function.name }}[ARGS]{{ call.function.arguments | tojson }}
{%- endfor %}<|im_end|>
{%- endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
ENDING
{%- endif %}
"""
CONTROL = ("[CALL]", "[ARGS]")
CALL = {
    "[CALL]": {"get_weather": CERTAIN},
    "get_weather": {"[ARGS]": CERTAIN},
    "[ARGS]": {'{"city": "Oslo"}': CERTAIN},
    '{"city": "Oslo"}': {END: CERTAIN},
}


@pytest.fixture
def serve(project, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    project.servers(weather=WEATHER)

    def serve(logits, ending):
        project.write("chat.jinja", TEMPLATE.replace("ENDING", ending))
        local = {"path": str(branching_gguf(tmp_path / "m", logits, CONTROL)), "template": "chat.jinja"}
        project.write("models.yaml", [{"tag": "m", "backoff": 0, "local": local | {"context": 2048}}])

    return serve


def tasks(*prompts):
    return [{"id": f"t{n}", "prompt": prompt, "expect_tool": "get_weather"} for n, prompt in enumerate(prompts)]


@pytest.mark.parametrize(("logit", "after", "verdict"), [(12.0625, 0.48, "inconclusive"), (13.5, 0.18, "regressed")])
def test_a_call_that_opens_with_a_control_token_keeps_its_chance_when_prose_wins(project, serve, logit, after, verdict):
    openings = {None: {"[CALL]": 12, "Well.": 11.9375}, "<edited>": {"[CALL]": 12, "Hm..": logit}}
    prose = {"Well.": {END: CERTAIN}, "Hm..": {END: CERTAIN}}
    serve(openings | prose | CALL, "{% if tools and 'Edited' in tools | tojson %}<edited>{% endif %}")
    project.write("scenarios/weather/tasks.yaml", tasks(*(f"Rain {number}?" for number in range(6))))
    project.commit()
    project.edit("weather.json", "The weather now.", "Edited.")

    cell = project.json("diff", "--probabilities", exit=None)["probabilities"]["m::weather"]
    assert (cell["problem"], cell["verdict"]) == (None, verdict)
    assert (cell["tasks"][0]["before"], cell["tasks"][0]["after"]) == pytest.approx((0.52, after), abs=0.01)


def sweep_with_an_odd_task(project):
    project.write("scenarios/weather/tasks.yaml", tasks("Rain?", "Odd?", "Snow?"))
    return project.json("sweep")["cells"]["m::weather"]


def test_a_reply_that_the_parser_always_refuses_is_a_miss(project, serve):
    # The odd token goes on from the marker in a way that no call does, so the engine's grammar gives up.
    sound, odd = '[CALL]get_weather[ARGS]{"city": "Oslo"}', "[CALL]?!"
    logits = {None: {sound: CERTAIN}, "<odd>": {odd: CERTAIN}, sound: {END: CERTAIN}, odd: {END: CERTAIN}}
    serve(logits, "{% if messages[-1].content == 'Odd?' %}<odd>{% endif %}")
    cell = sweep_with_an_odd_task(project)
    assert (cell["status"], [task["codes"] for task in cell["tasks"]]) == ("ok", [[], ["malformed_call"], []])
    assert '"recurred":true' in project.journals()[0].read_text()


def test_a_request_that_always_fails_is_left_out(project, serve):
    serve({None: {"[CALL]": CERTAIN}} | CALL, "{% if messages[-1].content == 'Odd?' %}{{ 1 | no_filter }}{% endif %}")
    cell = sweep_with_an_odd_task(project)
    assert (cell["status"], cell["args_rate"], cell["tasks"][1]["codes"]) == ("ok", 1, ["always_fails"])
