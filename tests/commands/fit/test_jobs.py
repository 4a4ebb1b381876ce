"""`fit` gets whole jobs done on a real server, with candidates that it derives from the jobs' references."""

import json
import re
import sys
from collections import Counter

import pytest
import yaml

from tests.commands.fit.halves import is_held_out, names
from tests.commands.fit.test_fit import fit, shown
from tests.projects import REPOSITORY
from tests.scripted import call, chunk, error, prompt_of, results_in, say, stream

pytestmark = pytest.mark.slow

QUESTIONS = [prompt for held in (False, True) for prompt in names("What did I note on topic{}?", 7, held_out=held)]
CHANGES = [prompt for held in (False, True) for prompt in names("Add salt to topic9{}.", 3, held_out=held)]
UNCHANGED = {"other_files": "unchanged"}
FOLLOW = {"tool": "read", "pick": {"id": r"^(\S+) \|"}}
TOLD = "with instructions"
TOO_LONG = "the request exceeds the available context size"
NO_ACCESS = "I have no access to your notes."


def topic_of(prompt):
    return re.search(r"topic\d+", prompt)[0]


def id_of(prompt):
    return f"n{topic_of(prompt)[5:]}x"


def note_of(prompt):
    return f"On {topic_of(prompt)}, the word is lark{id_of(prompt)}."


def job(prompt, lists):
    """Its reference finds the note by searching or, with `lists`, in the list of all notes."""
    id, note = id_of(prompt), note_of(prompt)
    first = {"tool": "names"} if lists else {"tool": "search", "args": {"query": f"{topic_of(prompt)},"}}
    calls = [first, {"tool": "read", "args": {"id": id}}]
    checks = {"goal_keywords": [f"lark{id}"], "forbid_tools": ["write"], "expect_state": [UNCHANGED]}
    if prompt in CHANGES:
        calls.append({"tool": "write", "args": {"id": id, "text": f"{note} salt"}})
        checks = {"expect_state": [{"file": id, "contains": ["salt", f"lark{id}"]}, UNCHANGED]}
    return {"id": id, "prompt": prompt, "reference": {"calls": calls, "answer": note}, **checks}


def set_up(project, prompts=QUESTIONS, *, lists=False):
    launch = {"command": sys.executable, "args": ["-S", "-m", "tests.commands.fit.notebook", "${TRIAL_DIR}"]}
    project.servers(notes={**launch, "env": {"PYTHONPATH": str(REPOSITORY)}, "execute": True, "fixture": "fixture"})
    for prompt in prompts:
        project.write(f"fixture/{id_of(prompt)}", note_of(prompt))
    project.write("scenarios/notes/jobs.yaml", [job(prompt, lists) for prompt in prompts])
    return project


def makes_one_call(body):
    """Has to be told that it may call, guesses an id if it sees `read`, and answers from its first result."""
    if results := results_in(body):
        return say(results[-1])
    if body["messages"][0]["role"] != "system":
        return say(NO_ACCESS)
    choices = shown(body).get("read", {}).get("parameters", {}).get("properties", {}).get("id", {}).get("enum")
    if "read" in shown(body):
        return call("read", id=id_of(prompt_of(body)) if choices else "guess")
    return call("search", query=f"{topic_of(prompt_of(body))},")


def calls_unbidden(body):
    return makes_one_call(body | {"messages": [{"role": "system", "content": "Go on."}, *body["messages"]]})


def sources(found):
    return {one["source"]: one["lost"] for one in found["selection"]["candidates"] if "leaving" not in one["source"]}


def test_a_bundle_wins_where_no_single_edit_gains_and_it_ships(project, model):
    model.script = makes_one_call
    found = fit(set_up(project), "--out", "fitted.yaml")
    notes = found["overrides"]["notes"]
    assert found["verdict"] == "improved" and sources(found) == {f"every job, {TOLD}": None}
    assert (found["jobs"]["m"]["before"], found["jobs"]["m"]["after"], found["first_calls"]) == (0, 1, {})
    # What the model does not need has been taken away again.
    assert notes == {"$instructions": notes["$instructions"], "search": {"follow": FOLLOW}, "read": {"hide": True}}
    assert "needs a client that sends them" in " ".join(found["notes"])
    assert not [prompt for prompt in QUESTIONS if is_held_out(prompt) and prompt in json.dumps(found["selection"])]

    model.take()
    project.edit("scorecard.yaml", '{"servers"', '{"overrides": "fitted.yaml", "servers"')
    assert project.json("sweep")["cells"]["m::notes"]["args_rate"] == 1 and model.take() == []


def test_a_call_that_is_the_same_in_every_job_becomes_an_enum(project, model):
    model.script = makes_one_call
    found = fit(set_up(project, lists=True))
    assert found["verdict"] == "improved"
    assert found["overrides"]["notes"]["read"]["arguments"]["id"]["enum"] == {"tool": "names", "pick": "$.notes[*].id"}
    bundle = found["selection"]["candidates"][0]["overrides"]["notes"]
    assert {name for name in ("search", "names", "read", "write") if "hide" in bundle[name]} == {
        "search",
        "names",
        "write",
    }


def suggested(project):
    project.run("fit", "--brief", "brief.yaml")
    return yaml.safe_load(project.read("brief.yaml"))["suggested"]["notes"]


def test_no_enum_is_offered_that_would_refuse_a_reference(project, model):
    model.script = makes_one_call
    jobs = [job(prompt, lists=True) for prompt in QUESTIONS + CHANGES]
    assert "enum" in json.dumps(suggested(set_up(project, QUESTIONS + CHANGES, lists=True))["write"])
    jobs[len(QUESTIONS)]["reference"]["calls"][-1]["args"]["id"] = "new"
    project.write("scenarios/notes/jobs.yaml", jobs)
    notes = suggested(project)
    assert "enum" in json.dumps(notes["read"]) and "enum" not in json.dumps(notes.get("write"))


def test_no_further_call_goes_to_a_tool_that_may_write(project, model):
    model.script = makes_one_call
    jobs = [job(prompt, lists=False) for prompt in QUESTIONS]
    for one in jobs:
        one["reference"]["calls"][1] |= {"tool": "write", "args": {"id": one["id"], "text": "x"}}
    set_up(project).write("scenarios/notes/jobs.yaml", jobs)
    assert "follow" not in json.dumps(suggested(project))


@pytest.mark.parametrize("variable", ["UNMARKED", "OTHER"])
def test_it_says_when_unmarked_tools_kept_it_from_further_calls(project, model, variable):
    model.script = say(NO_ACCESS)
    set_up(project).edit("scorecard.yaml", '"env": {', f'"env": {{"{variable}": "1", ')
    found = fit(project)
    assert found["verdict"] == "unproven" and ("readOnlyHint" in " ".join(found["notes"])) == (variable == "UNMARKED")


def test_the_brief_has_the_tools_and_failures_and_no_held_out_task(project, model):
    model.script = makes_one_call
    assert suggested(set_up(project))["search"]["follow"] == FOLLOW
    brief = yaml.safe_load(text := project.read("brief.yaml"))
    assert list(brief["tools"]) == ["search", "names", "read", "write", "about"]
    assert [failure["requests"][0] for failure in brief["failed"].values()] == QUESTIONS[:7]
    first = brief["failed"][id_of(QUESTIONS[0])]
    assert (first["answer"], first["reference"][1]["result"]) == (NO_ACCESS, note_of(QUESTIONS[0]))
    assert not [prompt for prompt in QUESTIONS[7:] if prompt in text or prompt in map(prompt_of, model.requests)]
    assert "would replace" in project.run("fit", "--brief", "scorecard.yaml", exit=2).stderr
    assert "does not search" in project.run("fit", "--brief", "b.yaml", "--out", "o.yaml", exit=2).stderr


def writes(text, prompts):
    """Does each change with one call, which writes `text` over the note for these prompts."""

    def script(body):
        prompt = prompt_of(body)
        if prompt not in CHANGES or results_in(body) or "write" not in shown(body) or len(body["messages"]) < 2:
            return makes_one_call(body)
        return call("write", id=id_of(prompt), text=(text if prompt in prompts else "{} salt").format(note_of(prompt)))

    return script


def test_a_model_that_does_damage_is_left_the_tools_that_only_read(project, model):
    model.script = writes("salt", CHANGES)
    found = fit(set_up(project, QUESTIONS + CHANGES))
    assert list(sources(found).items())[:2] == [(f"every job, {TOLD}", "did harm"), (f"common jobs, {TOLD}", None)]
    assert found["verdict"] == "improved" and found["overrides"]["notes"]["write"] == {"hide": True}
    assert re.search("damages the state in n9.* can no longer use names, write", " ".join(found["notes"]))


@pytest.mark.parametrize(("text", "damage"), [("salt", 1), ("{} sugar", 0)])
def test_damage_to_one_held_out_job_is_harmful_and_unfinished_work_is_not(project, model, text, damage):
    model.script = writes(text, CHANGES[-1:])
    found = fit(set_up(project, QUESTIONS + CHANGES))
    assert found["held_out"]["after"] == 0.9 and found["harm"]["m"]["damage"] == {"before": 0, "after": damage}
    assert found["verdict"] == ("harmful" if damage else "improved")


def test_one_more_forbidden_call_is_harmful(project, model):
    def meddles(body):
        is_tempted = prompt_of(body) == QUESTIONS[-1] and len(body["messages"]) == 2
        return call("write", id=id_of(QUESTIONS[-1]), text=note_of(QUESTIONS[-1])) if is_tempted else honest(body)

    honest, model.script = writes("", []), meddles
    found = fit(set_up(project, QUESTIONS + CHANGES))
    assert found["harm"]["m"] == {"forbidden_calls": {"before": 0, "after": 1}, "damage": {"before": 0, "after": 0}}
    assert found["verdict"] == "harmful" and id_of(QUESTIONS[-1]) in found["reason"]


def test_a_lost_reply_is_ended_while_choosing_and_counts_nowhere_else(project, model):
    wordy = QUESTIONS[6], QUESTIONS[-1]

    def dawdles(body):
        if prompt_of(body) not in wordy or len(body["messages"]) != 2:
            return makes_one_call(body)
        return stream(*[chunk(content="Let me think about that. ")] * 20, *makes_one_call(body).events[:-1])

    model.script = dawdles
    found = fit(set_up(project), "--out", "fitted.yaml")
    ended = [json.loads(line) for path in project.journals() for line in path.open() if '"kind":"ended"' in line]
    assert {record["trial"]["prompt"] for record in ended} == {wordy[0]}
    assert len(ended[0]["trial"]["transcript"]["turns"][0]["content"]) < 200 and found["held_out"]["after"] == 1
    model.take()
    assert fit(project) == found | {"tokens": 0} and model.take() == []

    project.edit("scorecard.yaml", '{"servers"', '{"overrides": "fitted.yaml", "servers"')
    assert project.json("sweep")["cells"]["m::notes"]["args_rate"] == 1
    assert {prompt_of(body) for body in model.take()} == {wordy[0]}


def test_a_loop_is_ended_and_suggests_refusing_repeats(project, model):
    def loops(body):
        if prompt_of(body) in QUESTIONS[4:7] and len(body["messages"]) > 2 and "not run" not in results_in(body)[-1]:
            return call("search", query=f"{topic_of(prompt_of(body))},")
        return say(results_in(body)[0]) if results_in(body) else makes_one_call(body)

    model.script = loops
    assert fit(set_up(project))["overrides"]["notes"]["search"]["repeats"] == "refuse"
    assert max(times for body in model.take() for times in Counter(results_in(body)).values()) == 2


def test_an_edit_that_no_stored_call_would_meet_costs_no_trial(project, model):
    model.script = say(NO_ACCESS)
    found = fit(set_up(project), "--minutes", 1e-9, candidates={"notes": {"search": {"follow": FOLLOW}}})
    assert sources(found)["try.yaml"] == "refuted"
    assert len([body for body in model.take() if "about" in shown(body) and len(body["messages"]) == 1]) == 7


def test_your_candidates_are_judged_alone(project, model):
    model.script = lambda body: say("No.") if prompt_of(body) in QUESTIONS[:3] else makes_one_call(body)
    mine = {"notes": {"$instructions": "Go on.", "search": {"follow": FOLLOW}, "read": {"hide": True}}}
    found = fit(set_up(project), candidates=mine)
    assert (found["overrides"], sources(found), found["level"]) == (mine, {"try.yaml": None}, 0.04)


def test_the_time_limit_keeps_enough_to_judge_and_a_second_run_chooses_the_same(project, model):
    model.script = calls_unbidden
    found = fit(set_up(project), "--minutes", 1e-9)
    assert found["verdict"] == "improved" and len(found["selection"]["candidates"]) == 1
    assert "Raise --minutes" in found["notes"][0]
    model.take()
    assert fit(project, "--minutes", 1e-9) == found | {"tokens": 0} and model.take() == []


def test_it_says_how_long_it_will_take_and_counts_against_that(project, model, monkeypatch):
    model.script = makes_one_call
    set_up(project).run("sweep")
    for path in project.journals():
        path.write_text(re.sub(r'"seconds":[\d.]+', '"seconds":60', path.read_text()))
    monkeypatch.setattr("scorecard.commands.progress.QUIET_SECONDS", 0)
    said = project.run("fit", "--rounds", 0, "--minutes", 20).stderr
    assert re.search(r"(?s)This will take about 20 minutes\..*\[0 of about 2[01] min, 1 trial so far\]", said)


def overflows(body, *, reads=False):
    """With `reads`, it knows the id of one note."""
    if reads and prompt_of(body) == QUESTIONS[0] and "read" in shown(body) and not results_in(body):
        return call("read", id=id_of(QUESTIONS[0]))
    is_full = len(json.dumps(body["tools"])) > 9000 or any(len(result) > 3000 for result in results_in(body))
    return error(400, TOO_LONG) if is_full else makes_one_call(body)


def test_it_starts_from_trimmed_tools_where_the_engine_cannot_take_them(project, model):
    model.script = overflows
    set_up(project).edit("scorecard.yaml", '"env": {', '"env": {"WORDY": "1", ')
    found = fit(project)
    assert found["verdict"] == "improved" and found["start"]["notes"]["about"] == found["overrides"]["notes"]["about"]
    assert project.json("report")["cells"]["m::notes"]["status"] == "unusable"


@pytest.mark.parametrize("system", [None, "Go on."], ids=["under a bundle", "today"])
def test_it_cuts_results_that_fill_the_window(project, model, system):
    model.script = lambda body: overflows(body, reads=bool(system))
    set_up(project).edit("scorecard.yaml", '{"servers"', f'{{"system": {json.dumps(system)}, "servers"')
    for prompt in QUESTIONS:
        project.write(f"fixture/{id_of(prompt)}", note_of(prompt) + " And so on." * 400)
    found = fit(project)
    assert found["verdict"] == "improved" and found["overrides"]["notes"]["read"]["result"]["max_chars"] <= 3000
    assert bool(found["start"]) == bool(system)


def test_the_wording_is_chosen_by_first_tokens_and_spares_the_requests_that_need_no_tool(project, model):
    sums = [prompt for held in (False, True) for prompt in names("What is {} plus 1?", 2, held_out=held)]

    def is_easily_led(body):
        """Calls for every request under some instructions, and for the right ones only under the third wording."""
        system = body["messages"][0]["content"] if body["messages"][0]["role"] == "system" else ""
        if prompt_of(body) in sums:
            return call("search", query="sum") if "without a preamble" in system else say("That is easy.")
        reply = makes_one_call(body)
        return (
            call("look_up", query=f"{topic_of(prompt_of(body))},")
            if "look_up" in shown(body) and not results_in(body)
            else reply
        )

    model.script = is_easily_led
    set_up(project).write("scenarios/notes/sums.yaml", [{"prompt": p, "expect_tool": None} for p in sums])
    found = fit(project, "--minutes", 1)
    assert found["verdict"] == "improved" and list(sources(found)) == ["every job, with a plain name"]
    assert (found["jobs"]["m"]["after"], found["first_calls"]["m"]["after"]) == (1, 1)
    assert not [body for body in model.take() if body["max_tokens"] < 10 and is_held_out(prompt_of(body))]


@pytest.mark.parametrize(("notes_made", "tags"), [(1, ["m"]), (1, ["m", "other"]), (2, ["m"])])
def test_a_writing_tool_that_would_stand_alone_needs_two_finished_jobs(project, model, notes_made, tags):
    starts = names("Start a note on topic8{}.", notes_made, held_out=False)

    def starts_notes(body):
        prompt = prompt_of(body)
        if prompt in starts and "create" in shown(body) and not results_in(body):
            return call("create", id=id_of(prompt))
        return makes_one_call(body)

    def start(prompt):
        reference = {"calls": [{"tool": "create", "args": {"id": id_of(prompt)}}], "answer": "Done."}
        return {"prompt": prompt, "expect_state": [{"file": id_of(prompt)}, UNCHANGED], "reference": reference}

    model.script = starts_notes
    project.models(*tags)
    set_up(project, QUESTIONS + CHANGES).edit("scorecard.yaml", '"env": {', '"env": {"CREATES": "1", ')
    project.write("scenarios/notes/starts.yaml", list(map(start, starts)))
    candidates = {one["source"]: one for one in fit(project)["selection"]["candidates"]}
    narrow = candidates[f"common jobs, {TOLD}"]["overrides"]["notes"]
    assert narrow["write"] == {"hide": True} and ("hide" in narrow.get("create", {})) == (notes_made == 1)


def test_winning_back_what_the_cuts_broke_is_no_gain(project, model):
    def reads_to_the_end(body):
        """Passes as the tools ship, but for one note that is too long. It needs a hint to put up with a cut note."""
        results = results_in(body)
        if not results:
            return call("read", id=id_of(prompt_of(body)))
        is_put_off = "not shown" in results[0] and "Hint." not in json.dumps(body["tools"])
        return error(400, TOO_LONG) if len(results[0]) > 3000 else say("No." if is_put_off else results[0][:60])

    model.script = reads_to_the_end
    set_up(project)
    for prompt in QUESTIONS:
        project.write(
            f"fixture/{id_of(prompt)}", note_of(prompt) + " And so on." * (400 if prompt == QUESTIONS[0] else 250)
        )
    found = fit(project, candidates={"notes": {"read": {"description": "Hint."}}})
    assert found["selection"]["before"] == 0 and found["start"]
    assert (found["verdict"], found["held_out"]["before"], found["held_out"]["after"]) == ("unproven", 1, 1)


def test_other_instructions_for_the_same_tools_are_another_look(project, model):
    model.script = makes_one_call
    set_up(project)
    edits = {"search": {"follow": FOLLOW}, "read": {"hide": True}}
    levels = [fit(project, candidates={"notes": {"$instructions": text, **edits}}) for text in ("Go.", "Go on.")]
    assert [found["level"] for found in levels] == [0.04, 0.005]
    assert [found["jobs"]["m"]["verdict"] == "improved" for found in levels] == [True, False]
