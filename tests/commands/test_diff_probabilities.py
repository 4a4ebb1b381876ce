"""`diff --probabilities` asks for the start of each reply, and needs no sweep."""

import math
import re
import subprocess
import sys

import pytest

from tests.projects import NOTES, WEATHER
from tests.scripted import ScriptedModel, error, prompt_of, whole

TASKS = "scenarios/weather/tasks.yaml"
OPENING = ["<call>", '{"', "name", '":"']


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def pieces(name):
    return re.findall(r"[a-z]+|_", name)


def completion(body, tokens, name=None):
    """Each token maps its candidates to their chances, with the chosen one first. The reply stops at the cap."""
    kept = tokens[: body["max_tokens"]]
    listed = [[{"token": text, "logprob": math.log(chance)} for text, chance in token.items()] for token in kept]
    ended = len(kept) == len(tokens)
    calls = [{"id": "c", "function": {"name": name, "arguments": "{}"}}] if name and ended else []
    choice = {
        "message": {"content": "" if name else "Hello.", "tool_calls": calls},
        "finish_reason": "stop" if ended else "length",
        "logprobs": {"content": [{**token[0], "top_logprobs": token} for token in listed]},
    }
    return {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": len(kept)}}


def hesitant(body):
    """It calls the first tool, as surely as its description says, as in "Sure 70.". The second gets the rest."""
    first, second = (tool["function"] for tool in body["tools"][:2])
    sure = int(found[0]) / 100 if (found := re.search(r"\d+", first["description"])) else 0.9
    if prompt_of(body).startswith("Thanks"):
        return completion(body, [{"Hello": sure, "<call>": 1 - sure}, {".": 1}])
    rival = pieces(second["name"])
    name = [{piece: 1} for piece in pieces(first["name"])]
    fork = next(place for place, token in enumerate(name) if rival[place] not in token)
    name[fork] = {next(iter(name[fork])): sure, rival[fork]: 1 - sure}
    opening = [{"<call>": 1, "Hello": 1e-9}, *({piece: 1} for piece in OPENING[1:])]
    return completion(body, [*opening, *name, {'"': 1}, *[{" ": 1}] * 20], first["name"])


def as_json(script):
    return lambda body: whole(script(body))


def tasks(number=8, **keys):
    return [{"id": f"t{i}", "prompt": f"Rain {i}?", "expect_tool": "get_weather", **keys} for i in range(number)]


@pytest.fixture
def committed(project, model):
    project.servers(weather=WEATHER)
    project.write(TASKS, tasks())
    model.script = as_json(hesitant)
    project.commit()
    return project


def make_sure(project, percent):
    project.edit("weather.json", "The weather now.", f"Sure {percent}.")


def asked(project, *options, exit=0):
    return project.json("diff", "--probabilities", *options, exit=exit)["probabilities"]


def test_a_fall_is_proven_although_no_task_flips_and_nothing_is_written(committed, model):
    make_sure(committed, 60)

    diff = committed.json("diff", "--probabilities", exit=1)
    cell = diff["probabilities"]["m::weather"]
    assert (diff["verdict"], cell["verdict"], cell["p_value"]) == ("regressed", "regressed", 1 / 256)
    assert cell["tasks"][0] == {"id": "t0", "before": pytest.approx(0.9), "after": pytest.approx(0.6)}
    assert [body["max_tokens"] for body in model.requests] == [128, *[len(OPENING) + 4] * 16]
    assert not any(body["stream"] or "stream_options" in body for body in model.requests)

    text = committed.run("diff", "--probabilities", exit=1).stdout
    assert re.search(r"m::weather +8 +90% +60% +regressed \(p = 0.0039\)", text)
    assert "t0: 90% → 60%" in text and "By probabilities: regressed." in text
    assert committed.git("status", "--porcelain").stdout == " M weather.json\n"


@pytest.mark.slow_but_first
@pytest.mark.parametrize("percent", [87, 99], ids=["a slight fall", "a rise"])
def test_only_a_fall_of_some_size_counts(committed, percent):
    make_sure(committed, percent)
    assert asked(committed)["m::weather"]["verdict"] == "inconclusive"


def test_the_side_before_the_edit_is_paid_for_once_for_each_revision(committed, model):
    make_sure(committed, 88)
    asked(committed)
    model.take()
    committed.edit("weather.json", "Sure 88.", "Sure 89.")
    asked(committed)
    assert [body["tools"][0]["function"]["description"] for body in model.take()] == ["Sure 89."] * 9

    committed.models({"tag": "m", "revision": "2"})
    assert asked(committed) == {}
    committed.git("commit", "-qm", "New weights", "models.yaml")
    asked(committed)
    assert len(model.take()) == 17


@pytest.mark.slow
def test_another_endpoint_is_asked_for_both_sides(committed, model):
    committed.write("models.yaml", [{"tag": "m"}])
    make_sure(committed, 88)
    asked(committed, "--base-url", model.url)
    with ScriptedModel() as other:
        other.script = model.script
        asked(committed, "--base-url", other.url)
        assert len(other.requests) == 17


def test_a_new_column_is_not_taken_for_one_that_is_not_selected(committed):
    committed.servers(weather=WEATHER, notes=NOTES)
    assert asked(committed, "--servers", "all") == {}


def test_of_calls_in_order_only_the_first_may_open_the_reply(committed):
    calls = [{"tool": "get_weather"}, {"tool": "get_forecast"}]
    committed.write(TASKS, [{"prompt": f"{flag}", "expect_calls": calls, "ordered": flag} for flag in (True, False)])
    committed.commit()
    make_sure(committed, 60)
    assert [task["after"] for task in asked(committed)["m::weather"]["tasks"]] == pytest.approx([0.6, 1])


def test_a_family_is_one_piece_of_evidence(committed):
    committed.write(TASKS, tasks(family="rain"))
    make_sure(committed, 60)
    assert asked(committed)["m::weather"]["p_value"] == 0.5


@pytest.mark.slow
def test_cells_share_the_level_and_can_be_selected(committed):
    committed.write(TASKS, tasks(5))
    committed.models("m", "n")
    committed.commit()
    make_sure(committed, 60)
    assert [cell["verdict"] for cell in asked(committed).values()] == ["inconclusive"] * 2
    assert list(asked(committed, "--models", "n", exit=1)) == ["n::weather"]


def test_where_no_call_is_expected_the_chance_is_that_of_making_none(committed):
    committed.write(TASKS, [{"id": "chat", "prompt": "Thanks!", "expect_tool": None}, *tasks(1)])
    committed.commit()
    make_sure(committed, 60)
    chat = asked(committed)["m::weather"]["tasks"][0]
    assert chat == {"id": "chat", "before": pytest.approx(0.9), "after": pytest.approx(0.6)}


def test_names_that_start_alike_are_followed_until_they_part(committed, model):
    names = {"get_weather": {"name": "get_the_local_weather"}, "get_forecast": {"name": "get_the_local_forecast"}}
    committed.servers({"overrides": {"weather": names}}, weather=WEATHER)
    assert asked(committed)["m::weather"]["tasks"][0]["after"] == pytest.approx(0.9)
    assert len(OPENING) + 16 in [body["max_tokens"] for body in model.requests]


def test_a_tool_that_is_hidden_has_no_chance(committed):
    committed.servers({"overrides": {"weather": {"get_weather": {"hide": True}}}}, weather=[*WEATHER, *NOTES])
    assert asked(committed, exit=1)["m::weather"]["tasks"][0]["after"] == 0


def test_only_tasks_that_the_edit_reaches_are_asked(committed, model):
    text = committed.run("diff", "--probabilities").stdout
    assert "inconclusive. No task could be paired." in text and "By probabilities: not tested." in text
    assert model.requests == []

    committed.write(TASKS, [*tasks(2), {**tasks(3)[2], "allow_tools": ["get_forecast"]}])
    committed.commit()
    committed.edit(TASKS, "Rain 1?", "Snow 1?")
    make_sure(committed, 60)
    assert [task["id"] for task in asked(committed)["m::weather"]["tasks"]] == ["t0"]


@pytest.mark.slow
def test_an_edit_to_a_real_server_is_seen_without_a_new_lock(project, model):
    server = """
        from mcp.server import MCPServer
        server = MCPServer("weather")
        server.tool("get_weather", description="Sure 90.")(lambda: "Rain.")
        server.tool("get_forecast", description="The days ahead.")(lambda: "Rain.")
        server.run()
    """
    project.write("server.py", server)
    project.servers(weather={"command": sys.executable, "args": ["server.py"]})
    project.write(TASKS, tasks())
    model.script = as_json(hesitant)
    project.commit()
    unlocked = project.run("diff", "--probabilities")
    assert "The tools of weather are not known at HEAD" in unlocked.stderr and model.requests == []

    project.run("lock")
    project.commit()
    project.edit("server.py", "Sure 90.", "Sure 60.")
    assert asked(project, exit=1)["m::weather"]["verdict"] == "regressed"


def changed(change):
    def script(body):
        change((reply := hesitant(body))["choices"][0])
        return reply

    return as_json(script)


def drop_the_marker(choice):
    del choice["logprobs"]["content"][0]


def spoil_a_token(choice):
    choice["logprobs"]["content"][2]["logprob"] = None


def put_arguments_first(choice):
    choice["logprobs"]["content"][1]["token"] = '{"arguments":{},"'


def blank_the_marker(choice):
    choice["logprobs"]["content"][0]["token"] = ""


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("script", "why"),
    [
        (changed(lambda choice: choice.pop("logprobs")), "returns no 'logprobs'"),
        (changed(lambda choice: choice.update(logprobs={"content": [{"token": 1}, None]})), "returns no 'logprobs'"),
        (changed(spoil_a_token), "returns no 'logprobs'"),
        (changed(drop_the_marker), "leaves some tokens out"),
        (changed(put_arguments_first), "opened with a call"),
        (changed(lambda choice: choice["message"].update(reasoning="Hm.")), "thinks first"),
        (changed(lambda choice: choice["message"].update(content="<think>Hm.")), "thinks first"),
        (changed(lambda choice: choice["message"].update(content="Let me see.")), "opened with a call"),
        (changed(blank_the_marker), "opened with a call"),
        (error(400, "logprobs are not supported"), "logprobs are not supported"),
    ],
)
def test_a_model_that_gives_no_probabilities_is_named_and_gets_no_figure(committed, model, script, why):
    model.script = script
    make_sure(committed, 60)
    cell = asked(committed)["m::weather"]
    assert (cell["verdict"], cell["p_value"], cell["tasks"]) == ("inconclusive", None, [])
    assert why in cell["problem"]
    assert "m::weather gave no probabilities" in committed.run("diff", "--probabilities").stdout


def with_control_token(body, ids):
    """As llama.cpp lists Mistral's marker: with its text if it is chosen, and with none among the alternatives."""
    sure = int(re.search(r"\d+", body["tools"][0]["function"]["description"])[0]) / 100
    first = dict(sorted({"<call>": sure, "Hello": 1 - sure, "<end>": 1e-9}.items(), key=lambda pair: -pair[1]))
    rest = [{piece: 1} for piece in (*pieces("get_weather"), "{")] if sure > 0.5 else [{".": 1}]
    reply = completion(body, [first, *rest], "get_weather" if sure > 0.5 else None)
    chosen = reply["choices"][0]["logprobs"]["content"][0]
    for token in (chosen, *chosen["top_logprobs"]):
        token |= {"id": sorted(first).index(token["token"])} if ids else {}
        token |= {"token": ""} if token is not chosen and token["token"].startswith("<") else {}
    return whole(reply)


@pytest.mark.parametrize(
    ("ids", "percent", "verdict", "chances"),
    [(True, 49, "inconclusive", [0.51, 0.49]), (True, 20, "regressed", [0.51, 0.2]), (False, 49, "inconclusive", [])],
)
def test_a_control_token_is_matched_by_its_id_or_gives_no_figure(committed, model, ids, percent, verdict, chances):
    model.script = lambda body: with_control_token(body, ids)
    make_sure(committed, 51)
    committed.commit()
    committed.edit("weather.json", "Sure 51.", f"Sure {percent}.")
    cell = asked(committed, exit=None)["m::weather"]
    assert (cell["verdict"], bool(cell["problem"])) == (verdict, not ids)
    assert [task[side] for task in cell["tasks"][:1] for side in ("before", "after")] == pytest.approx(chances)


def test_an_outage_costs_only_its_own_task(committed, model):
    model.script = lambda body: error(503, "down") if prompt_of(body) == "Rain 0?" else whole(hesitant(body))
    make_sure(committed, 60)
    cell = asked(committed, exit=1)["m::weather"]
    assert (len(cell["tasks"]), cell["left_out"]) == (7, {"t0": "HTTP 503: down"})
    assert "t0 is left out of m::weather" in committed.run("diff", "--probabilities", exit=1).stdout


@pytest.mark.slow
def test_a_task_that_the_template_refuses_costs_only_itself(committed, model):
    refusal = error(500, "Jinja Exception: One call only!")
    model.script = lambda body: refusal if prompt_of(body) == "Rain 0?" else whole(hesitant(body))
    make_sure(committed, 60)
    cell = asked(committed, exit=1)["m::weather"]
    assert (len(cell["tasks"]), list(cell["left_out"])) == (7, ["t0"])


def test_an_engine_that_is_down_is_given_up(committed, model):
    model.script = error(503, f"{model.url} is down")
    make_sure(committed, 60)
    problem = asked(committed)["m::weather"]["problem"]
    assert "HTTP 503" in problem and model.url not in problem
    assert len({prompt_of(body) for body in model.requests}) == 3


@pytest.mark.slow_but_first
@pytest.mark.parametrize("damage", [b"\xff\x00", b"high", b"nan", b"7", b""])
def test_a_damaged_note_is_asked_for_again(committed, tmp_path, damage):
    make_sure(committed, 88)
    sound = asked(committed)
    notes = list(tmp_path.glob("cache/scorecard/notes/*"))
    for note in notes:
        note.write_bytes(damage)
    assert notes and asked(committed) == sound


@pytest.mark.slow
def test_a_plain_diff_imports_none_of_this(committed):
    command = [sys.executable, "-X", "importtime", "-m", "scorecard", "diff"]
    for options in ([], ["--probabilities"]):
        imported = subprocess.run([*command, *options], cwd=committed.root, capture_output=True, text=True, check=True)
        assert ("scorecard.commands.diff." in imported.stderr) == bool(options)


def test_a_sweep_stores_no_probabilities(committed):
    committed.run("sweep")
    assert "chances" not in committed.journals()[0].read_text()


@pytest.mark.parametrize("options", [["--probabilities", "--markdown"], ["--models", "m"]])
def test_options_that_do_not_go_together(committed, options):
    assert "--probabilities" in committed.run("diff", *options, exit=2).stderr
