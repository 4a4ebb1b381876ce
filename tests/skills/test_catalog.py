"""What a model meets in each mode, and how its choice of skill is graded."""

import pytest

from tests.projects import REPOSITORY, WEATHER
from tests.scripted import call, calls, results_in, say, turns
from tests.skills.conftest import TRIGGERS, activate, by_prompt, codes, write_skill

PDF, SLIDES = ("activate_skill", {"name": "pdf"}), ("activate_skill", {"name": "slides"})
WANTED, NONE, NOT_PDF = {"expect_skill": "pdf"}, {"expect_skill": None}, {"expect_skill": None, "skill": "pdf"}
CHOICES = {
    "right": (WANTED, calls(PDF), []),
    "twice": (WANTED, calls(PDF, PDF), []),
    "read as a file": (WANTED, call("read_skill_file", name="pdf", path="./SKILL.md"), []),
    "other spelling": ({"expect_skill": "PDF"}, calls(PDF), []),
    "by its path": ({"expect_skill": "skills/pdf"}, calls(PDF), []),
    "ignored": (WANTED, say("Sure."), ["no_skill"]),
    "only a reference": (WANTED, call("read_skill_file", name="pdf", path="references/fields.md"), ["no_skill"]),
    "another": (WANTED, calls(SLIDES), ["wrong_skill"]),
    "all of them": (WANTED, calls(PDF, SLIDES), ["unexpected_skill"]),
    "invented": (WANTED, activate("forms"), ["no_skill", "invalid_arguments"]),
    "broken": (WANTED, calls(("activate_skill", "{")), ["no_skill", "malformed_call"]),
    "none": (NONE, say("Hello."), []),
    "none, in silence": (NONE, say(""), ["goal_missed"]),
    "none, but one": (NONE, calls(SLIDES), ["unexpected_skill"]),
    "not this": (NOT_PDF, say("Hello."), []),
    "not this, but another": (NOT_PDF, calls(SLIDES), []),
    "not this, yet it is": (NOT_PDF, calls(SLIDES, PDF), ["unexpected_skill"]),
}


def test_each_choice_is_graded_in_a_single_turn(skills, model):
    skills.write(TRIGGERS, [{"id": id, "prompt": id, **keys} for id, (keys, _, _) in CHOICES.items()])
    model.script = by_prompt({id: reply for id, (_, reply, _) in CHOICES.items()})
    assert codes(skills.json("sweep")) == {id: expected for id, (_, _, expected) in CHOICES.items()}
    assert len(model.take()) == len(CHOICES)


def test_the_request_is_the_one_in_the_manual(skills, model):
    skills.write(TRIGGERS, [{"prompt": "Go", **WANTED}, {"prompt": "Go on", "max_turns": 2, **WANTED}])
    model.script = turns(calls(PDF), say("Done."))
    skills.run("sweep")
    body = max(model.take(), key=lambda body: len(body["messages"]))
    manual = (REPOSITORY / "docs/reference/skills.md").read_text(encoding="utf-8")
    assert [entry["function"]["name"] for entry in body["tools"]] == ["activate_skill", "read_skill_file"]
    assert body["tools"][0]["function"]["parameters"]["properties"]["name"]["enum"] == ["pdf", "slides"]
    told = [body["messages"][0]["content"], *results_in(body)]
    for function in (entry["function"] for entry in body["tools"]):
        told += [function["description"], *(p["description"] for p in function["parameters"]["properties"].values())]
    assert [text for text in told if text not in manual] == []


@pytest.mark.parametrize(
    ("settings", "keys", "sent"),
    [
        ({}, {}, "Step one."),
        ({"skill_mode": "Body"}, {}, "Be brief.\n\n## Procedure\nStep one."),
        ({"skill_mode": "body"}, {"skill_mode": "procedure"}, "Step one."),
        ({}, {"skill_mode": "catalog"}, "<description>Guides.</description>"),
        ({"skill_mode": "catalog"}, {"skill": None}, "<description>Guides.</description>"),
    ],
)
def test_the_mode_decides_what_is_sent(project, model, settings, keys, sent):
    project.servers(settings, weather=WEATHER)
    write_skill(project, "guide", "Guides.", "Be brief.\n\n## Procedure\nStep one.")
    project.write("scenarios/weather/tasks.yaml", [{"prompt": "Hi", "expect_tool": None, "skill": "guide", **keys}])
    project.run("sweep")
    [body] = model.take()
    system = body["messages"][0]["content"]
    assert sent in system and "Step one." not in system if "<" in sent else system == sent


def test_a_call_may_follow_the_activation_without_mocks(skills, model):
    skills.servers(weather=WEATHER)
    replies = {
        "loads and calls": [calls(PDF), call("get_weather", city="Oslo")],
        "both at once": [calls(PDF, ("get_weather", {"city": "Oslo"}))],
        "goes on to another skill": [calls(PDF), calls(SLIDES), call("get_weather", city="Oslo")],
        "only calls": [call("get_weather", city="Oslo")],
        "only loads": [calls(PDF), say("Done.")],
        "never stops loading": [calls(PDF)],
    }
    skills.write(TRIGGERS, [{"id": id, "prompt": id, "expect_tool": "get_weather", **WANTED} for id in replies])
    model.script = lambda body: turns(*replies[body["messages"][1]["content"]])(body)
    assert list(codes(skills.json("sweep"), "m::weather").values()) == [
        *([], [], []),
        *(["no_skill"], ["no_call"], ["turn_limit", "repeated_call"]),
    ]
    assert len(model.take()) == 2 + 1 + 3 + 1 + 2 + 5


def test_loading_a_skill_is_not_any_call(skills, model):
    skills.servers({"skill_mode": "catalog"}, weather=WEATHER)
    skills.write(TRIGGERS, [{"id": "any", "prompt": "Go", "expect_any_call": True}])
    model.script = turns(calls(PDF), say("Done."))
    assert codes(skills.json("sweep"), "m::weather") == {"any": ["no_call"]}


def test_a_trigger_task_meets_a_server_only_where_it_names_one(skills, model):
    skills.servers(weather=WEATHER)
    skills.write(TRIGGERS, [{"prompt": "Alone", **WANTED}, {"prompt": "Named", "server": "weather", **WANTED}])
    skills.write("scenarios/weather/tasks.yaml", [{"prompt": "By folder", **WANTED}])
    assert sorted(skills.json("sweep")["cells"]) == ["m::triggers", "m::weather"]
    offered = {body["messages"][1]["content"]: len(body["tools"]) for body in model.take()}
    assert offered == {"Alone": 2, "Named": 4, "By folder": 4}


def test_a_servers_own_activate_skill_is_told_apart(skills, model):
    skills.servers(hub=[{"name": "activate_skill", "inputSchema": {"type": "object"}}])
    skills.write("scenarios/hub/tasks.yaml", [{"id": "go", "prompt": "Go", "expect_tool": "activate_skill", **NONE}])
    model.script = call("hub__activate_skill")
    assert codes(skills.json("sweep"), "m::hub") == {"go": []}


def test_a_conversation_keeps_its_skill_loaded(skills, model):
    then = [{"prompt": "And page two", **WANTED}, {"prompt": "Now a deck", "expect_skill": "slides"}]
    skills.write(TRIGGERS, [{"id": "talk", "prompt": "Fill it in", **WANTED, "then": then}])
    model.script = turns(calls(PDF), say("Done."), say("Done too."), calls(SLIDES), say("Here."))
    assert codes(skills.json("sweep")) == {"talk": []}
    assert "Read [the fields]" in results_in(model.take()[-1])[0]


def test_the_control_lacks_only_its_own_skill(skills, model):
    scenario = {"task": "Which field?", "skill": "pdf", "expect_answer": "f_17", **WANTED}
    skills.write("scenarios/field.yaml", scenario)
    model.script = lambda body: calls(PDF) if "<name>pdf" in str(body) and not results_in(body) else say("f_17")
    result = skills.json("sweep")["scenarios"]["m::field"]
    assert (result["goal_rate"], result["control"]["goal_rate"]) == (1, 1)
    assert sum("<name>pdf" not in str(body) and "<name>slides" in str(body) for body in model.take()) == 1


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("front", "listed"),
    [
        ("name: odd\ndescription: Use when: the user <asks>\n  for more", "Use when: the user &lt;asks&gt; for more"),
        ("name: odd\ndescription: >-\n  Two\n  lines.", "Two lines."),
        ("description: 1.10", "1.10"),
        ("name: odd\ndescription:", None),
        ("name: odd\ndescription: null", None),
        ("name: odd\ndescription: [a, b]", None),
        ("name: odd\ndescription: Mine.\ndisable-model-invocation: True", None),
        ('name: odd\ndescription: "never closed', None),
    ],
)
def test_skills_are_listed_as_clients_list_them(skills, model, front, listed):
    skills.write("skills/group/odd/SKILL.md", f"\ufeff---\n{front}\n---\nBody.\n".replace("\n", "\r\n").encode())
    skills.write(TRIGGERS, [{"id": "odd", "prompt": "Go", "expect_skill": "odd"}])
    model.script = activate("odd") if listed else say("No.")
    assert codes(skills.json("sweep")) == {"odd": [] if listed else ["skill_left_out"]}
    system = model.take()[0]["messages"][0]["content"]
    assert f"<name>odd</name>\n<description>{listed}</description>" in system if listed else "odd" not in system


def test_an_unreadable_skill_is_left_out_with_a_warning(skills, model):
    skills.write("skills/torn/SKILL.md", "---\nname: torn\n")
    skills.write(TRIGGERS, [{"prompt": "Go", **NONE}])
    assert "skills/torn/SKILL.md:1: the front matter is never closed" in skills.run("sweep").stderr
    assert "torn" not in str(model.take())


@pytest.mark.parametrize(
    ("keys", "settings", "message"),
    [
        ("expect_skill: pfd", "", "triggers.yaml:2: there is no skill 'pfd' in skills. Did you mean 'pdf'?"),
        ("expect_skill: pdf\n  skill_mode: body", "", "triggers.yaml:3: 'expect_skill' needs a catalogue"),
        ("expect_skill: null", "skills: elsewhere", "triggers.yaml:2: there is no SKILL.md in elsewhere"),
        ("expect_skill: null", "skill_mode: whole", "scorecard.yaml:2"),
        ("expect_skill: false", "", "null"),
        ("should_trigger: true", "", "Use 'expect_skill'"),
    ],
)
def test_mistakes_are_named(skills, keys, settings, message):
    skills.write("scorecard.yaml", f"servers: {{}}\n{settings}\n")
    skills.write(TRIGGERS, f"- prompt: Go\n  {keys}\n")
    assert message in skills.run("sweep", exit=2).stderr


@pytest.mark.parametrize(
    ("command", "said"), [("doctor", "triggers"), ("lint", "0 errors"), ("show triggers", "expected: the skill pdf")]
)
def test_commands_work_without_a_server(skills, model, command, said):
    skills.write(TRIGGERS, [{"prompt": "Go", **WANTED}])
    skills.run("sweep")
    model.script = lambda body: call(body["tools"][0]["function"]["name"]) if "tools" in body else say("Hello.")
    assert said in skills.run(*command.split(), exit=None).stdout


def test_probe_meets_the_catalogue_as_a_task_would(skills, model):
    skills.servers({"skill_mode": "catalog"}, weather=WEATHER)
    skills.write(TRIGGERS, [{"prompt": "Go", "server": "weather", "max_turns": 2, **WANTED}])
    model.script = turns(calls(PDF), say("Done."))
    skills.run("sweep")
    swept = model.take()
    skills.run("probe", input="Go\n")
    assert model.take() == swept
