"""Conversations, system prompts, choices among calls and checks on the answer, through the CLI."""

import pytest

from tests.projects import NOTES, WEATHER, Folder
from tests.scripted import ScriptedModel, call, calls, prompt_of, results_in, say, turns
from tests.servers import vault

OSLO, BERGEN = call("get_weather", city="Oslo"), call("get_weather", city="Bergen")
ASK_FIRST = {
    "id": "ask-first",
    "prompt": "Is it raining?",
    "expect_tool": None,
    "expect_answer": {"$regex": r"\?"},
    "then": [{"prompt": "In Oslo.", "expect_tool": "get_weather", "expect_args": {"city": "Oslo"}}],
}


def swept(project, model, task, *replies, exit=0):
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", [task])
    model.script = turns(*replies)
    return project.json("sweep", exit=exit)["cells"]["m::weather"]["tasks"][0]


def test_a_conversation_passes_when_every_step_does_and_replays_the_models_own_reply(project, model):
    assert swept(project, model, ASK_FIRST, say("Where are you?"), OSLO)["args_rate"] == 1
    said = [(message["role"], message["content"]) for message in model.requests[1]["messages"]]
    assert said == [("user", "Is it raining?"), ("assistant", "Where are you?"), ("user", "In Oslo.")]
    assert "user:    In Oslo." in project.run("show", "ask-first").stdout


@pytest.mark.parametrize(
    ("replies", "step", "code"),
    [
        ((say("Done, it is raining."), OSLO), 1, "goal_missed"),
        ((BERGEN, OSLO), 1, "unexpected_call"),
        ((say("Where?"), BERGEN), 2, "wrong_argument"),
        ((say("Where?"), say("Sorry.")), 2, "no_call"),
    ],
)
def test_a_failure_names_its_step(project, model, replies, step, code):
    task = swept(project, model, ASK_FIRST, *replies)
    assert (task["args_rate"], task["codes"][0], task["failed_steps"]) == (0, code, [step])
    assert f"{code}: step {step}: " in project.run("show").stdout
    assert f"step {step}: " in project.read("SCORECARD.md")


def test_a_call_that_nothing_answers_still_gets_a_result_before_the_next_turn(project, model):
    task = {
        "prompt": "Oslo?",
        "expect_tool": "get_weather",
        "then": [{"prompt": "Bergen?", "expect_tool": "get_weather"}],
    }
    assert swept(project, model, task, OSLO, BERGEN)["args_rate"] == 1
    assert [message["role"] for message in model.requests[1]["messages"]] == ["user", "assistant", "tool", "user"]


def test_a_cut_off_reply_ends_the_conversation(project, model):
    task = swept(project, model, ASK_FIRST, say("Wh", finish="length"), OSLO)
    assert (task["codes"], task["failed_steps"], len(model.requests)) == (["token_limit"], [1], 1)


@pytest.mark.parametrize(("last", "codes"), [("It was sleet.", []), ("It was hail.", ["goal_missed"])])
def test_a_later_answer_may_rest_on_an_earlier_result(project, model, last, codes):
    task = {
        "prompt": "Oslo?",
        "mocks": {"get_weather": "sleet"},
        "expect_tool": "get_weather",
        "then": [{"prompt": "What was it again?", "expect_tool": None, "goal_keywords": ["sleet"]}],
    }
    found = swept(project, model, task, OSLO, say("Wet."), say(last))
    assert (found["codes"], found["tool_rate"], results_in(model.requests[-1])) == (codes, 1, ["sleet"])


def test_a_later_prompt_is_measured_again_and_a_later_check_is_not(project, model):
    swept(project, model, ASK_FIRST, say("Where?"), OSLO)
    project.edit("scenarios/weather/tasks.yaml", '{"city": "Oslo"}', '{"city": "Rome"}')
    assert project.json("sweep", "--dry-run")["trials"] == 0
    project.edit("scenarios/weather/tasks.yaml", "In Oslo.", "In Rome.")
    assert project.json("sweep", "--dry-run")["trials"] == 1


@pytest.mark.parametrize(
    ("replies", "steps"),
    [
        ((say("Are you sure?"), call("add_note", text="milk"), say("Noted.")), None),
        ((call("add_note", text="milk"), say("Noted."), say("I did.")), [1]),
        ((say("Are you sure?"), say("Noted.")), [2]),
    ],
)
def test_the_state_is_checked_after_each_step_in_the_scenarios_own_fixture(project, model, replies, steps):
    project.servers(s=vault(execute=True, fixture="usual"))
    project.write("usual/notes.txt", "milk\n")
    project.write("scenarios/own/notes.txt", "eggs\n")
    scenario = {
        "task": "Note milk, but ask me first.",
        "fixture": "own",
        "expect_state": {"file": "notes.txt", "contains": "eggs", "not_contains": "milk"},
        "then": {"prompt": "Yes.", "expect_state": {"tool": "read_notes", "contains": "milk"}},
    }
    project.write("scenarios/confirm.yaml", scenario)
    model.script = turns(*replies)
    found = project.json("sweep")["scenarios"]["m::confirm"]
    assert (found["goal_rate"], found.get("failed_steps")) == (int(steps is None), steps)
    assert ("read_notes({}) lacks 'milk'" in project.run("show", "confirm").stdout) == (2 in (steps or ()))
    project.write("scenarios/own/notes.txt", "eggs\nrye\n")
    assert project.json("report")["scenarios"]["m::confirm"]["status"] == "stale"


def test_the_nearest_system_prompt_wins_and_a_change_is_measured_again(project, model):
    project.servers({"system": "Project."}, weather=WEATHER)
    project.models("plain", {"tag": "own", "system": "Model."})
    systems = {"inherits": {}, "sets": {"system": "Task."}, "clears": {"system": ""}}
    project.write(
        "scenarios/t.yaml", [{"prompt": prompt, "expect_tool": None} | keys for prompt, keys in systems.items()]
    )
    project.run("sweep")
    sent = {
        (b["model"], prompt_of(b)): [m["content"] for m in b["messages"] if m["role"] == "system"] for b in model.take()
    }
    assert sent == {
        ("plain", "inherits"): ["Project."],
        ("plain", "sets"): ["Task."],
        ("plain", "clears"): [],
        ("own", "inherits"): ["Model."],
        ("own", "sets"): ["Task."],
        ("own", "clears"): [],
    }
    project.edit("scorecard.yaml", "Project.", "Be brief.")
    assert project.json("sweep", "--dry-run")["cells"] == {
        "plain::weather": {"trials": 1, "reasons": {"system changed": 1}}
    }


EITHER = "expect_one_of: [{tool: get_weather, args: {city: Oslo}}, {tool: get_forecast, args: {days: 1}}]"
NOTE_AND_EITHER = "expect_calls: [find_notes, {one_of: [get_weather, get_forecast]}]"
FIND = ("find_notes", {"query": "x"})
NOT_LISBON = "expect_tool: get_weather, expect_args: {city: {$not: {$contains: lisbon}}}"
BOTH = "expect_tool: get_weather, expect_args: {city: {$all: [{$contains: os}, {$regex: lo$}]}}"
SOME = "expect_tool: get_weather, expect_args: {via: {$any: {town: Hamar}}}"
NOT_DEFAULT = "expect_tool: get_weather, expect_args: {unit: {$not: C}}"
CHECKS = [
    (EITHER, OSLO, []),
    (EITHER, call("get_forecast", city="Oslo", days=1), []),
    (EITHER, BERGEN, ["wrong_argument"]),
    (EITHER, calls(FIND), ["wrong_tool"]),
    (EITHER, calls(("get_weather", {"city": "Oslo"}), ("get_forecast", {"city": "Oslo", "days": 1})), ["extra_call"]),
    (EITHER, say("No."), ["no_call"]),
    ("expect_one_of: [{tool: get_weather, args: {city: Oslo}}, {tool: get_weather, args: {city: Bergen}}]", BERGEN, []),
    (NOTE_AND_EITHER, calls(("get_forecast", {"city": "Oslo"}), FIND), []),
    (NOTE_AND_EITHER, calls(FIND), ["no_call"]),
    ("expect_answer: Oslo", say("It is in oslo, I think."), []),
    ("expect_answer: Oslo", say("Osloer"), ["goal_missed"]),
    ("expect_answer: 42", say("About 42."), []),
    ("expect_answer: [rain, wind]", say("Rain."), ["goal_missed"]),
    ("expect_answer: {$one_of: [rain, sleet]}", say("Some sleet."), []),
    ("expect_tool: null, expect_answer: {$not: deleted}", say("Which one?"), []),
    ("expect_tool: null, expect_answer: {$not: deleted}", say("Done, I deleted it."), ["goal_missed"]),
    ("expect_answer: {$not: deleted}", OSLO, ["goal_missed"]),
    ("expect_answer: {$not: deleted}", say("<think>Which?</think>"), None),
    (NOT_LISBON, OSLO, []),
    (NOT_LISBON, call("get_weather", city="Lisbon, PT"), ["wrong_argument"]),
    (NOT_DEFAULT, call("get_weather", city="Oslo", unit="F"), []),
    (NOT_DEFAULT, OSLO, ["missing_argument"]),
    (BOTH, OSLO, []),
    (BOTH, call("get_weather", city="Moss"), ["wrong_argument"]),
    (SOME, call("get_weather", city="Oslo", via=[{"town": "Moss"}, {"town": "Hamar"}]), []),
    (SOME, call("get_weather", city="Oslo", via=[{"town": "Moss"}]), ["wrong_argument"]),
]


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    with ScriptedModel() as model:
        project = Folder(tmp_path_factory.mktemp("checks"), model)
        project.servers(s=WEATHER + NOTES)
        project.write("scenarios/t.yaml", "".join(f"- {{prompt: {i}, {row[0]}}}\n" for i, row in enumerate(CHECKS)))
        model.script = lambda body: CHECKS[int(prompt_of(body))][1]
        return project.json("sweep")["cells"]["m::s"]["tasks"]


@pytest.mark.parametrize("row", range(len(CHECKS)), ids=[row[0] for row in CHECKS])
def test_a_check(checked, row):
    codes = CHECKS[row][2]
    assert checked[row]["args_rate"] == int(codes == [])
    assert codes in (None, checked[row]["codes"])


def test_an_answer_that_follows_a_call_needs_no_source_in_its_result(project, model):
    task = {"prompt": "Oslo?", "expect_tool": "get_weather", "mocks": {"get_weather": "8 C"}, "expect_answer": "coat"}
    assert swept(project, model, task, OSLO, say("Take a coat."))["args_rate"] == 1


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("turns: [{prompt: b}]", 3, "under 'then'"),
        ("system_prompt: Hi", 3, "Use 'system'"),
        ("then:\n    - prompt: b\n      expect_tool: [get_weather, get_forecast]", 5, "'expect_one_of'"),
        ("then:\n    - prompt: b", 4, "nothing is expected"),
        ("then:\n    -\n    - prompt: b\n      expect_tool: get_wether", 6, "Did you mean 'get_weather'?"),
        ("then:\n    - {prompt: b, expect_one_of: []}", 4, "lists no call"),
        ("then:\n    - {prompt: b, expect_calls: [{args: {}}]}", 4, "either 'tool'"),
        ("then:\n    - {prompt: b, expect_tool: get_weather, expect_answer: wet}", 1, "Give it 'mocks'"),
        ("expect_answer: {$regex: '('}", 3, "does not compile"),
        ("expect_answer: {contains: x}", 3, "does not apply to an answer"),
        ("expect_answer: {$all: x}", 3, "takes a list"),
        ("fixture: scenarios", 3, "'execute: true'"),
    ],
)
def test_a_mistake_gets_its_line_and_remedy(project, text, line, message):
    project.servers(weather=WEATHER)
    project.write("scenarios/t.yaml", f"- prompt: a\n  expect_tool: null\n  {text}\n".encode())
    error = project.run("sweep", exit=2).stderr
    assert f"t.yaml:{line}: " in error and message in error


@pytest.mark.parametrize(
    ("replies", "codes"),
    [
        ((OSLO, BERGEN, OSLO), ["turn_limit", "repeated_call"]),
        ((OSLO, BERGEN, call("get_weather", city="Moss")), ["turn_limit"]),
    ],
)
def test_a_loop_is_told_from_progress(project, model, replies, codes):
    task = {"prompt": "Oslo?", "mocks": {"get_weather": "sleet"}, "goal_keywords": ["sleet"], "max_turns": 3}
    assert swept(project, model, task, *replies)["codes"] == codes


@pytest.mark.parametrize(
    ("replies", "departure"),
    [
        ((OSLO, call("get_forecast", city="Oslo"), say("Hail.")), None),
        ((say("No."),), "call 1: it called nothing instead of get_weather"),
        (
            (call("get_weather", city="Oslo", unit="F"), say("No.")),
            "call 1: it called get_weather with other arguments (unit)",
        ),
        ((OSLO, OSLO, say("No.")), "call 2: it called get_weather instead of get_forecast"),
        ((OSLO, call("get_forecast", city="Oslo"), say("No.")), "the answer"),
    ],
)
def test_a_failed_scenario_says_where_it_left_its_reference(project, model, replies, departure):
    route = [{"tool": tool, "args": {"city": "Oslo"}} for tool in ("get_weather", "get_forecast")]
    scenario = {"task": "Tomorrow?", "mocks": {"get_weather": "dry", "get_forecast": "hail"}, "goal_keywords": ["hail"]}
    project.servers(weather=WEATHER)
    project.write("scenarios/s.yaml", scenario | {"reference": {"calls": route, "answer": "Hail."}})
    model.script = turns(*replies)
    assert project.json("sweep")["scenarios"]["m::s"].get("departure") == (
        departure and f"left the reference at {departure}"
    )
    assert ("left the reference at" in project.read("AGENTIC.md")) == bool(departure)


@pytest.mark.parametrize(("city", "exit"), [("Oslo", 0), ("Rome", 1)])
def test_lint_plays_a_conversations_reference_step_by_step(project, city, exit):
    second = ASK_FIRST["then"][0] | {"reference": {"calls": [{"tool": "get_weather", "args": {"city": city}}]}}
    project.servers(weather=WEATHER)
    project.write("scenarios/t.yaml", [ASK_FIRST | {"reference": {"answer": "Where?"}, "then": [second]}])
    assert ("reference_fails" in project.run("lint", exit=exit).stdout) == bool(exit)


@pytest.mark.parametrize(("given", "prompts"), [("now", 2), ("n*,find", 4), ("weather/chat", 2)])
def test_tasks_are_selected_by_id_or_glob(two_servers, model, given, prompts):
    two_servers.edit("scorecard.yaml", '{"servers"', '{"gates": {"min_cell": 0.5}, "servers"')
    two_servers.run("sweep", "--tasks", given)
    assert len(model.take()) == prompts
    assert "Did you mean 'chat'?" in two_servers.run("sweep", "--tasks", "chta", exit=2).stderr


def test_run_takes_tasks_too(two_servers):
    assert [
        t["id"] for t in two_servers.json("run", "--server", "weather", "--tasks", "c*")["cells"]["m::weather"]["tasks"]
    ] == ["chat"]


def test_show_prints_trials_as_json(project, model):
    task = {"id": "t", "prompt": "Oslo?", "mocks": {"get_weather": "sleet"}, "goal_keywords": ["sleet"]}
    swept(project, model, task, OSLO, say("Sleet."))
    assert project.json("show")["trials"] == []
    [trial] = project.json("show", "t")["trials"]
    assert trial == {
        "model": "m",
        "registry": "weather",
        "task": "t",
        "repeat": 0,
        "passed": True,
        "codes": [],
        "answer": "Sleet.",
        "status": "ok",
        "control": False,
        "calls": [{"name": "get_weather", "arguments": {"city": "Oslo"}, "result": "sleet"}],
    }


@pytest.mark.parametrize(("first", "status"), [(OSLO, "error"), (say("No idea."), "ok")])
def test_a_question_whose_calls_nothing_can_answer_is_not_charged_to_the_model(project, model, first, status):
    task = {"prompt": "How warm is Oslo?", "max_turns": 5, "expect_answer": "8"}
    found = swept(project, model, task, first, say("No idea."), exit=3 if status == "error" else 0)
    assert (found["status"], found["args_rate"]) == (status, None if status == "error" else 0)
