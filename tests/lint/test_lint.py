"""What `lint` finds, and what it leaves alone."""

import json
import re
import shutil

import pytest

from scorecard.lint.defects import RULES
from scorecard.lint.prompts import names_tool
from tests.projects import CATALOGS, NOTES, REPOSITORY, SHARED, WEATHER, needs_shared, tool
from tests.scripted import say
from tests.servers import vault, wayward
from tests.skills.test_lint import SKILL_CODES


def found(project, code=None):
    """The findings, or those of one code. The exit code must be 1 exactly when there is an error."""
    result = project.run("lint", "--json", exit=None)
    findings = json.loads(result.stdout)["findings"]
    assert result.exit_code == any(finding["level"] == "error" for finding in findings)
    return [finding for finding in findings if code in (None, finding["code"])]


def taking(schema):
    return [tool("pick", "Pick a value.", value=schema)]


def several(number):
    return [tool(f"tool_{n}", f"Job{n}.") for n in range(number)]


def nested(levels):
    return {"type": "object", "properties": {"k": nested(levels - 1)}} if levels > 1 else {"type": "string"}


def enum(size):
    return {"type": "string", "enum": [f"v{n}" for n in range(size)]}


def wordy(tokens):
    return [tool("talk", "bla " * tokens)]


# By code: tools that are fine, tools that are not, and what the finding says of those.
TOOLS = {
    "tool_left_out": (NOTES, [*NOTES, {"name": "bare"}], "'bare' needs an inputSchema"),
    "too_many_tools": (several(20), several(21), "21 tools, more than 20"),
    "token_cost": (wordy(3800), wordy(3900), "about 4,1"),
    "colliding_names": (
        [tool("get_user", "One."), tool("get_users", "Many.")],
        [tool("get_user", "One."), tool("getUser", "Many.")],
        "collides with getUser",
    ),
    "invalid_name": ([tool("a" * 64, "Long.")], [tool("notes.find", "Dotted.")], "sent an alias"),
    "missing_description": ([tool("ping", "Ping.")], [tool("ping", " . ")], "no description"),
    "similar_descriptions": (
        [tool("open", "List the open issues."), tool("closed", "List the closed issues.")],
        [tool("open", "List the issues here."), tool("closed", "List the closed issues here.")],
        "80% of its words with that of closed",
    ),
    "undescribed_arguments": (
        [tool("go", "Go to a city.", city="string", by={"type": "string", "description": "The vehicle."})],
        [tool("go", "Go to a city.", city="string", by="string")],
        "1 of 2 arguments: by",
    ),
    "large_enum": (
        taking(enum(30)),
        taking({"type": "array", "items": enum(31)}),
        "'value[]' has an enum of 31 values",
    ),
    "deep_nesting": (taking(nested(3)), taking(nested(4)), "'value.k.k.k' lies 4 levels deep"),
    "rejected_schema": (
        taking({"type": "string", "pattern": "^a+$"}),
        taking({"type": "string", "pattern": "a+"}),
        "refused by llama.cpp",
    ),
    "hidden_structure": (taking({"anyOf": [enum(1), enum(2)]}), taking({"oneOf": [enum(1), enum(2)]}), "drops oneOf"),
    "hidden_keywords": (taking({"type": "integer"}), taking({"type": "integer", "minimum": 1}), "drops minimum"),
}

FORECAST = tool(
    "get_forecast", "The days ahead.", ["city"], city="string", days={"type": "integer", "maximum": 7}, unit=enum(2)
)
TASK = {"id": "t", "prompt": "Will it rain in Oslo?", "expect_tool": "get_forecast", "expect_args": {"city": "Oslo"}}
SCENARIO = {
    "task": "What is coming for Oslo?",
    "required_tools": ["get_forecast"],
    "goal_keywords": ["sleet"],
    "mocks": {"get_forecast": {"$cases": [{"when": {"city": "Oslo"}, "result": "Sleet on Monday."}]}},
    "reference": {"calls": [{"tool": "get_forecast", "args": {"city": "Oslo"}}], "answer": "Sleet."},
}


def expecting(**args):
    return [TASK | {"expect_args": {"city": "Oslo", **args}}]


def referring(city="Oslo", answer="Sleet."):
    return SCENARIO | {"reference": {"calls": [{"tool": "get_forecast", "args": {"city": city}}], "answer": answer}}


# A code, a sound task file, a flawed one, and what the finding says of that.
TASKS = [
    ("task_misfit", [TASK], [TASK | {"expect_tool": "get_forcast"}], "Did you mean 'get_forecast'?"),
    ("unknown_argument", expecting(day={"$absent": True}), expecting(day=2), "no argument 'day'"),
    ("impossible_value", expecting(days="7"), expecting(days=8), "8 is greater than the maximum of 7"),
    ("impossible_value", expecting(unit={"$regex": "1$"}), expecting(unit={"$regex": "2$"}), "fits none of"),
    ("impossible_value", expecting(days={"$one_of": [8, 7]}), expecting(days={"$one_of": [8, 9]}), "maximum"),
    ("unreviewed_task", [TASK], [TASK | {"tags": ["Unreviewed"]}], "made from a recording"),
    ("prompt_names_tool", [TASK], [TASK | {"prompt": "Run get_forecast on Oslo."}], "names get_forecast"),
    ("unasserted_argument", [TASK], [TASK | {"expect_args": {"days": 2}}], "1 required argument: city"),
    ("untested_tool", [TASK, {"prompt": "Wipe it.", "expect_tool": "erase_notes"}], [TASK], "No task calls for it"),
    ("no_tasks", [TASK], [{"prompt": "Thanks!", "expect_tool": None}], "any of its 2 tools"),
    (
        "keyword_in_no_mock",
        SCENARIO | {"goal_keywords": [["hail", "sleet"]]},
        SCENARIO | {"goal_keywords": ["sleet", "hail"]},
        "'hail' is in no mock",
    ),
    (
        "keyword_given_away",
        SCENARIO | {"task": "Is it sleety?"},
        SCENARIO | {"task": "Any Sleet?"},
        "'sleet' is in the prompt",
    ),
    ("keyword_given_away", SCENARIO | {"skill": "fair"}, SCENARIO | {"skill": "telling"}, "the skill's procedure"),
    ("missing_mock", SCENARIO, SCENARIO | {"required_tools": ["erase_notes"]}, "erase_notes is needed"),
    ("reference_fails", SCENARIO, referring(answer="Sun."), "lacks 'sleet' (goal_missed)"),
    ("reference_fails", SCENARIO, referring(city="Bergen"), "(ungrounded)"),
    (
        "reference_fails",
        [TASK | {"reference": SCENARIO["reference"]}],
        [TASK | {"reference": referring(city="Bergen")["reference"]}],
        "(wrong_argument)",
    ),
    (
        "echo_passes",
        SCENARIO,
        SCENARIO | {"required_tools": [], "goal_keywords": [], "forbid_tools": ["erase_notes"]},
        "calls no tool",
    ),
]
# These need a model's window or a live server, and have tests of their own.
OF_OVERRIDES = {"pick_finds_nothing", "enum_without_values", "old_name_in_text"}  # See tests/adapter.
OTHERS = {"results_overflow", "window_overflow", "override_misfit", "server_unlisted", "lock_used", "reference_skipped"}


def test_every_code_has_examples_and_is_documented_with_its_level():
    assert {*TOOLS, *(code for code, *_ in TASKS), *OTHERS, *OF_OVERRIDES, *SKILL_CODES} == set(RULES)
    rows = re.findall(
        r"^\| `(\w+)` \| (\w+) \|", (REPOSITORY / "docs/reference/lint.md").read_text(encoding="utf-8"), re.M
    )
    assert dict(rows) == {code: rule.level for code, rule in RULES.items()}


@pytest.mark.parametrize("code", TOOLS)
def test_a_defect_in_tools_is_found_with_its_figure(project, code):
    sound, flawed, fact = TOOLS[code]
    project.servers(s=sound)
    assert not found(project, code)
    project.servers(s=flawed)
    assert fact in found(project, code)[0]["message"]


@pytest.mark.parametrize(("code", "sound", "flawed", "fact"), TASKS, ids=[code for code, *_ in TASKS])
def test_a_flaw_in_tasks_is_found(project, code, sound, flawed, fact):
    project.servers(s=[FORECAST, NOTES[1]])
    project.write("skills/fair/SKILL.md", "Sleet is a kind of weather.\n\n## Procedure\n\nLook ahead.\n")
    project.write("skills/telling/SKILL.md", "## Procedure\n\nWarn of sleet.\n")
    project.write("scenarios/s/t.yaml", sound)
    assert not [finding for finding in found(project) if finding["code"] == code or finding["level"] == "error"]
    project.write("scenarios/s/t.yaml", flawed)
    [finding] = found(project, code)
    assert fact in finding["message"]


@pytest.mark.parametrize(
    ("tokens", "codes"), [(250, []), (550, ["token_cost"]), (950, ["token_cost"]), (1000, ["window_overflow"])]
)
def test_tools_are_weighed_against_an_embedded_models_window(project, tokens, codes):
    project.write("models.yaml", [{"tag": "small", "local": {"hub": "example/absent", "context": 1024}}])
    project.servers(s=wordy(tokens))
    findings = [finding for finding in found(project) if "window of small (1,024)" in finding["message"]]
    assert [finding["code"] for finding in findings] == codes


def test_an_endpoints_window_is_known_from_its_trials(project, model):
    model.routes["/v1/models"] = {"data": [{"id": "m", "owned_by": "vllm", "max_model_len": 1024}]}
    project.servers(s=wordy(1))
    project.write("scenarios/s/t.yaml", [{"prompt": "Thanks!", "expect_tool": None}])
    project.run("sweep")
    project.servers(s=wordy(1000))
    asked = len(model.seen)
    assert "window of m (1,024)" in found(project, "window_overflow")[0]["message"]
    assert len(model.seen) == asked


def test_tools_of_different_servers_collide_and_crowd_all(project):
    project.servers(a=several(11), b=[*several(1), *(tool(f"other_{n}", f"Work{n}.") for n in range(10))])
    assert [finding["server"] for finding in found(project, "too_many_tools")] == ["all"]
    assert "collides with tool_0 of b" in found(project, "colliding_names")[0]["message"]


def test_what_llama_cpp_refuses_is_found_until_the_schema_is_simple(project):
    code = tool("look_up", "Look up.", code={"type": "string", "pattern": r"^(?!0)\d+$"})
    project.servers(s=[code])
    assert len(found(project, "rejected_schema")) == 2
    project.servers({"overrides": {"s": {"*": {"schema": "simple"}}}}, s=[code])
    assert not found(project, "rejected_schema")


@pytest.mark.parametrize(("tools", "places"), [(6, ["s"]), (5, [])])
def test_the_size_that_llama_cpp_refuses_is_that_of_all_the_tools(project, tools, places):
    project.servers(s=[tool(f"t{n}", x={"type": "string", "description": "x" * 19_500}) for n in range(tools)])
    assert [finding["server"] for finding in found(project, "rejected_schema")] == places


def test_odd_and_recursive_schemas_are_walked_to_their_end(project):
    tree = tool("plant", "Plant it.", root={"$ref": "#/$defs/node"})
    node = {"type": "object", "properties": {"kind": enum(40), "next": {"$ref": "#/$defs/node"}}}
    tree["inputSchema"]["$defs"] = {"node": node}
    odd = {"name": "odd", "inputSchema": {"type": "object", "properties": ["a"], "required": "a", "anyOf": 3}}
    project.servers(s=[tree, odd, *taking(True)])
    project.write("scenarios/s/t.yaml", [{"prompt": "Hm.", "expect_tool": "odd", "expect_args": {"a": 1}}])
    assert "'root.kind' has an enum of 40" in found(project, "large_enum")[0]["message"]


@pytest.mark.slow
def test_a_server_that_is_down_is_an_error_unless_it_is_locked(project):
    project.servers(s=wayward(crash="No token."))
    assert "No token." in found(project, "server_unlisted")[0]["message"]
    project.servers(s=wayward([tool("ping")]))
    assert not {finding["code"] for finding in found(project)} & {"server_unlisted", "lock_used"}
    project.run("lock")
    project.servers(s={"command": "${UNSET_COMMAND}"})
    findings = {finding["code"]: finding["message"] for finding in found(project)}
    assert findings.keys() == {"lock_used", "missing_description", "no_tasks"}
    assert "UNSET_COMMAND is not set" in findings["lock_used"]


def test_a_reference_runs_on_a_copy_of_the_fixture_and_nothing_is_written(project):
    project.write("fixture/notes.txt", "rye\n")
    project.servers(s=vault(execute=True, fixture="fixture"))
    for name, text in (("good", "oats"), ("bad", "barley")):
        reference = {"calls": [{"tool": "add_note", "args": {"text": text}}], "answer": "Done."}
        state = [{"file": "notes.txt", "contains": "oats"}]
        project.write(f"scenarios/s/{name}.yaml", {"task": "Note oats.", "expect_state": state, "reference": reference})
    before = project.files()
    [finding] = [finding for finding in found(project) if "task" in finding]
    assert (finding["code"], finding["task"]) == ("reference_fails", "bad")
    assert "notes.txt lacks 'oats'" in finding["message"]
    assert project.files() == before


@pytest.mark.parametrize("read_only", [True, False])
def test_without_a_fixture_only_a_read_only_reference_is_replayed(project, read_only):
    listed = FORECAST | {"annotations": {"readOnlyHint": read_only}}
    project.servers(s=wayward([listed], result={"content": []}, settings={"execute": True}))
    project.write("scenarios/s/t.yaml", SCENARIO | {"mocks": {}})
    [finding] = [finding for finding in found(project) if "task" in finding]
    assert finding["code"] == ("reference_fails" if read_only else "reference_skipped")


@pytest.mark.parametrize(
    "checks", [{"forbid_tools": ["erase_notes"]}, {"answer_excludes": ["rye"]}, {"rubric": "Kind."}]
)
def test_even_a_scenario_that_asks_for_next_to_nothing_fails_silence(project, model, checks):
    project.servers(s=NOTES)
    project.write("scenarios/s/t.yaml", {"task": "Help.", "mocks": {"find_notes": "None."}, **checks})
    model.script = say("")
    assert project.json("sweep")["scenarios"]["m::t"]["codes"] == ["goal_missed"]


@pytest.mark.parametrize(
    ("prompt", "name", "named"),
    [
        ("List my notes.", "list_notes", False),
        ("Call LIST_NOTES.", "list_notes", True),
        ("Open list_notes_old.", "list_notes", False),
        ("Search for rye.", "search", False),
        ("Use the search tool.", "search", True),
        ("Run `search` on rye.", "search", True),
    ],
)
def test_a_name_counts_only_as_an_identifier(prompt, name, named):
    assert names_tool(prompt, name) == named


@pytest.fixture
def misfit(project):
    project.servers(weather=WEATHER[:1])
    project.write("scenarios/weather/tasks.yaml", "- id: rain\n  prompt: Rain?\n  expect_tool: get_wether\n")
    return project


def test_a_finding_has_its_place_reason_and_remedy(misfit):
    finding = found(misfit)[0]
    assert finding.pop("message").startswith("'weather' has no tool 'get_wether'.")
    assert finding == {
        "code": "task_misfit",
        "level": "error",
        "remedy": "Correct the task.",
        "server": "weather",
        "task": "rain",
        "file": "scenarios/weather/tasks.yaml",
        "line": 3,
    }
    lines = misfit.run("lint", exit=1).stdout.splitlines()
    assert lines[0] == "error task_misfit: A sweep refuses to start. Correct the task."
    assert lines[1].startswith("  scenarios/weather/tasks.yaml:3: rain: ")
    assert lines[-1] == "1 error, 0 warnings, 3 info."
    assert not [line for line in lines if line.startswith("::")]


def test_a_long_list_is_cut_in_the_terminal_only(project):
    project.servers(s=[tool(f"tool_{n}") for n in range(18)])
    assert "and 3 more, which --json lists" in project.run("lint").stdout
    assert len(found(project, "missing_description")) == 18


def test_in_actions_findings_are_annotations_with_paths_from_the_checkout(misfit, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(misfit.root.parent))
    result = misfit.run("lint", "--json", exit=1)
    assert len(json.loads(result.stdout)["findings"]) == len(annotations := result.stderr.splitlines())
    assert annotations[0].startswith("::error file=project/scenarios/weather/tasks.yaml,line=3,title=task_misfit::rain")
    assert annotations[1].startswith("::notice file=project/scorecard.yaml,line=1,")


def test_in_actions_names_stay_text(project, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    name = "::add-mask::x\n::error::forged\r##[error]y %0A \x1b[2J"
    project.servers(s=[tool(name, "Odd.")])
    project.write("scenarios/s/a,line=9.yaml", [{"id": "::error::t", "prompt": "Go.", "expect_tool": "absent"}])
    output = project.run("lint", exit=1).output
    commands = [line for line in output.splitlines() if line.lstrip().startswith("::")]
    assert len(commands) == len(found(project))
    assert all(re.match(r"::(error|warning|notice) file=[^,:]+,line=1,title=\w+::", line) for line in commands)
    assert "a%2Cline=9.yaml" in commands[0] and "%250A" in commands[1]
    assert "##[" not in output and "\x1b" not in output


def test_a_tools_findings_are_under_what_to_fix_only_when_it_scores_poorly(two_servers, model):
    weather = tool("get_weather", "The weather now.", ["city"], city="string", unit=enum(31))
    two_servers.servers(weather=[weather], notes=[NOTES[0] | {"description": ""}])
    good = model.script
    model.script = lambda body: say("No.") if "Oslo" in str(body["messages"]) else good(body)
    two_servers.run("sweep")
    advice = two_servers.read("SCORECARD.md").split("## What to fix")[1].split("\n## ")[0]
    assert "`large_enum`: 'unit' has an enum of 31 values, more than 30. Take a string" in advice
    assert found(two_servers, "missing_description") and "missing_description" not in advice


@needs_shared
def test_real_catalogs_show_their_known_defects(project):
    findings = {}
    for path in CATALOGS:
        project.servers(s={"tools": str(path)})
        findings[path.stem] = found(project)
    assert any(f["code"] == "large_enum" and "169 values" in f["message"] for f in findings["opgg"])
    assert any(f["code"] == "too_many_tools" and "117 tools" in f["message"] for f in findings["github"])
    assert [f["code"] for f in findings["time"]] == ["no_tasks"]


@needs_shared
def test_sectools_gives_away_four_goal_keywords(project):
    shutil.copytree(SHARED / "sectools", project.root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    project.root /= "evals"
    assert [(f["task"], f["message"].split("'")[1]) for f in found(project, "keyword_given_away")] == [
        ("intune-coverage-gap-review", "stale"),
        ("intune-coverage-gap-review", "unencrypted"),
        ("tenable-exposure-posture-review", "stale"),
        ("triage-incident-cross-platform", "risky"),
    ]


@pytest.mark.slow
def test_the_results_of_each_reference_are_set_against_the_room_in_the_window(project):
    def sizes(words, overrides=None):
        reference = {"calls": [{"tool": "find_notes", "args": {"query": "rye"}}], "answer": "Done."}
        task = {"prompt": "Rye?", "required_tools": ["find_notes"], "mocks": {"find_notes": "rye " * words}}
        project.servers({"overrides": {"s": {"find_notes": overrides}}}, s=NOTES)
        project.write("scenarios/s/rye.yaml", task | {"reference": reference})
        linted = project.json("lint")
        (size,) = linted["references"]
        return size["tokens"], size["room"], "results_overflow" in [finding["code"] for finding in linted["findings"]]

    assert sizes(100) == (101, None, False)
    project.write("models.yaml", [{"tag": "small", "local": {"hub": "example/absent", "context": 1024}}])
    tokens, room, overflows = sizes(100)
    assert 600 < room < 800 and not overflows
    assert f"rye: about {tokens} of {room}" in project.run("lint").stdout
    assert sizes(room)[2] and not sizes(room, {"result": {"max_chars": 400}})[2]
