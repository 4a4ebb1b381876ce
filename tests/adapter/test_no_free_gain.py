"""An override passes no task that the model has not done, and a saved task does not keep an override's help."""

import json

import pytest
import yaml

from scorecard.plan import override_hashes
from scorecard.project.recorded import Exchange, task_from
from scorecard.records import Call, Result, Turn
from scorecard.records.transcript import OverrideCall
from tests.adapter.conftest import FOLLOW, LIBRARY, MOCKS, SHELF, library, play
from tests.adapter.library import TOOLS
from tests.scripted import call, results_in, say, turns

pytestmark = pytest.mark.slow

SEARCH, ANSWER = call("search", query="rye"), say("It needs a long rest.")
EXECUTED = LIBRARY | {"execute": True, "fixture": "fixture"}
HIDDEN_KEY = {"search": {"arguments": {"key": {"hide": True, "value": "${CITY:-Nowhere}"}}}}
HITS = "b1 | a book\nb2 | a book"


def history_with(text):
    made = {"id": "c", "type": "function", "function": {"name": "search", "arguments": json.dumps({"query": "rye"})}}
    return [
        {"role": "user", "content": "Any book on rye?"},
        {"role": "assistant", "tool_calls": [made]},
        {"role": "tool", "tool_call_id": "c", "content": text},
    ]


@pytest.mark.parametrize(
    ("key", "codes"), [("${CITY:-Nowhere}", []), ("${CITY}", []), ("Nowhere", []), ("Paris", ["wrong_argument"])]
)
def test_a_hidden_variable_meets_only_itself_or_its_default(project, key, codes):
    library(project, HIDDEN_KEY, expect_tool="search", expect_args={"key": key})
    assert play(project, SEARCH)["codes"] == codes
    assert ("expect the same variable" in project.run("show", "rye").output) == bool(codes)


@pytest.mark.parametrize(("allowed", "codes"), [({}, ["extra_call"]), ({"allow_tools": ["add"]}, [])])
def test_a_write_is_not_excused_by_the_call_that_follows_it(project, allowed, codes):
    mocks = MOCKS | {"add": "Added."}
    library(project, {"add": {"follow": {"tool": "shelf"}}}, mocks=mocks, expect_tool="shelf", **allowed)
    assert play(project, call("add", id="b4", text="Spelt."), ANSWER)["codes"] == codes


@pytest.mark.parametrize(
    ("shelf", "key", "codes"),
    [
        (MOCKS["shelf"], "required_tools", []),
        ("{}", "required_tools", ["goal_missed"]),
        ({"$cases": [{"error": "Closed."}]}, "required_tools", ["goal_missed"]),
        ("{}", "forbid_tools", ["forbidden_call"]),
    ],
)
def test_a_call_that_gave_no_values_counts_only_where_it_is_forbidden(project, shelf, key, codes):
    overrides = {"read": {"arguments": {"id": {"enum": SHELF}}}}
    library(project, overrides, mocks=MOCKS | {"shelf": shelf}, expect_tool="search", **{key: ["shelf"]})
    assert play(project, SEARCH, ANSWER)["codes"] == codes


@pytest.mark.parametrize(
    ("result", "codes"), [({"note": "Read it."}, []), ({"max_chars": 9, "note": "A long rest."}, ["ungrounded"])]
)
def test_a_note_in_the_history_grounds_no_answer(project, result, codes):
    history = history_with("Rye needs a long rest.")
    library(project, {"search": {"result": result}}, history=history, mocks=MOCKS, goal_keywords=["long rest"])
    assert play(project, ANSWER)["codes"] == codes


@pytest.mark.parametrize(("repeats", "codes"), [("allow", []), ("refuse", ["no_call"])])
def test_a_refused_repeat_makes_no_expected_call(project, repeats, codes):
    library(project, {"search": {"repeats": repeats}}, mocks=MOCKS, expect_calls=["search", "search"])
    assert play(project, SEARCH, SEARCH, ANSWER)["codes"] == codes


def test_probe_saves_a_followed_result_as_its_own_tools_mock(project, model):
    library(project, {"search": {"follow": FOLLOW, "result": {"note": "Be brief."}}}, EXECUTED, expect_tool="search")
    model.script = turns(SEARCH, ANSWER)
    project.run("probe", input="Tell me of rye\n/save\n")
    (saved,) = yaml.safe_load(project.read("scenarios/books/tasks.yml"))
    assert saved["mocks"] == {"search": HITS, "read": "Rye needs a long rest."}
    assert (saved["expect_tool"], saved["allow_tools"]) == ("search", ["read"])


def test_a_secret_is_hidden_in_each_part_of_a_followed_result():
    further = OverrideCall("follow", "read", {"id": "sesame"}, picked=("id",), text="It is sesame.")
    result = Result("sesame\n\n[id: sesame]\nIt is sesame.", own_text="sesame", override_calls=(further,))
    exchange = Exchange("Rye?", (Turn(calls=(Call("c", "search", "{}"),), results=(result,)),))
    task = task_from(exchange.rewritten(lambda text: text.replace("sesame", "[hidden]")), [], {})
    assert task["mocks"] == {"search": "[hidden]", "read": "It is [hidden]."}


def imported(project, follow, text):
    library(project, {"search": {"follow": follow, "result": {"note": "Be brief."}}}, expect_tool="search")
    project.write("log.json", {"messages": [*history_with(text), {"role": "assistant", "content": "There are two."}]})
    return project.run("import", "log", "log.json")


def test_a_log_is_split_at_the_titles_of_followed_results(project):
    shown = f"{HITS}\n\n[id: b1]\nA long rest.\n\n[id: b2]\nCaraway.\n\nBe brief."
    project.write("scenarios/books/tasks.yaml", imported(project, FOLLOW | {"count": 2}, shown).stdout)
    project.model.script = turns(SEARCH, ANSWER)
    project.run("sweep")
    assert results_in(project.model.requests[-1]) == [shown]
    project.servers({"overrides": {}}, books=TOOLS)
    project.run("sweep")
    assert results_in(project.model.requests[-1]) == [HITS]


@pytest.mark.parametrize(("follow", "is_said"), [({"tool": "shelf"}, True), (FOLLOW, False)])
def test_an_import_says_where_it_cannot_split(project, follow, is_said):
    result = imported(project, follow, HITS)
    assert yaml.safe_load(result.stdout)[0]["mocks"] == {"search": HITS}
    assert ("may hold a followed result" in result.stderr) == is_said


@pytest.mark.parametrize(
    ("setup", "is_stale"),
    [
        ({"max_turns": 3}, True),
        ({"mocks": {"search": {"$cases": [{"when": {"key": "Nowhere"}, "result": HITS}, {"error": "Where?"}]}}}, True),
        ({"mocks": MOCKS}, False),
        ({"max_turns": 1}, False),
    ],
)
def test_a_trial_from_before_variables_were_filled_in_is_stale_if_they_matter(project, monkeypatch, setup, is_stale):
    library(project, HIDDEN_KEY, EXECUTED, expect_tool="search", **setup)
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(override_hashes, "with_variables", lambda tool: [])
        play(project, SEARCH, ANSWER)
    project.model.take()
    project.run("sweep")
    assert bool(project.model.take()) == is_stale
