"""The overrides that act on calls and results, as a sweep measures, grades and reports them."""

import json

import pytest

from tests.adapter.conftest import FOLLOW, LIBRARY, MOCKS, SHELF, library, play
from tests.adapter.library import TOOLS
from tests.scripted import call, error, results_in, say, turns

SEARCH, ANSWER = call("search", query="rye"), say("It needs a long rest.")
BEHIND_SEARCH = {"*": {"hide": True}, "search": {"follow": FOLLOW}}
BY_SHELF = {"shelf": {"hide": True}, "read": {"arguments": {"id": {"enum": SHELF}}}}
EXECUTED = LIBRARY | {"execute": True, "fixture": "fixture"}


def results(project):
    return results_in(project.model.requests[-1])


def offered(body, name="read"):
    return next(t["function"]["parameters"]["properties"] for t in body["tools"] if t["function"]["name"] == name)


def test_a_followed_call_is_added_and_marked(project):
    library(project, BEHIND_SEARCH, mocks=MOCKS, required_tools=["search", "read"], goal_keywords=["long rest"])
    trial = play(project, SEARCH, ANSWER)
    assert results(project) == ["b1 | a book\nb2 | a book\n\n[id: b1]\nRye needs a long rest."]
    assert trial["passed"]
    assert [one["name"] for one in trial["calls"]] == ["search"]
    assert trial["override_calls"] == [{"name": "read", "arguments": {"id": "b1"}, "result": "Rye needs a long rest."}]
    assert 'follow:  an override called read({"id":"b1"})' in project.run("show", "rye").output
    project.run("report", "--html", "page.html")
    assert "an override called read(" in project.read("page.html")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("checks", "codes"),
    [
        ({"expect_tool": "search"}, []),
        ({"expect_tool": "read", "expect_args": {"id": "b1"}}, []),
        ({"expect_calls": ["search", {"tool": "read", "args": {"id": "b2"}}]}, ["no_call"]),
        ({"expect_tool": "search", "forbid_tools": ["read"]}, ["forbidden_call"]),
        ({"required_tools": ["shelf"]}, ["hidden_tool"]),
        ({"expect_tool": "read", "max_turns": 1}, ["hidden_tool"]),
    ],
)
def test_how_a_followed_call_counts(project, checks, codes):
    library(project, BEHIND_SEARCH, **({} if "max_turns" in checks else {"mocks": MOCKS}), **checks)
    assert play(project, SEARCH, ANSWER)["codes"] == codes


@pytest.mark.slow
@pytest.mark.parametrize("found", ["Nothing.", "b9 | a book"])
def test_the_first_result_arrives_if_nothing_can_be_added(project, found):
    library(project, BEHIND_SEARCH, mocks=MOCKS | {"search": found}, goal_keywords=["long rest"])
    assert play(project, SEARCH, ANSWER)["codes"] == ["ungrounded"]
    assert results(project) == [found]


@pytest.mark.slow
def test_the_model_cannot_call_a_hidden_tool_that_is_followed(project):
    library(project, BEHIND_SEARCH, mocks=MOCKS, required_tools=["read"])
    assert "unknown_tool" in play(project, call("read", id="b1"), ANSWER)["codes"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("result", "codes"), [({"max_chars": 21}, []), ({"max_chars": 9, "note": "A long rest."}, ["ungrounded"])]
)
def test_only_what_a_tool_gave_and_the_model_saw_grounds_an_answer(project, result, codes):
    library(project, {"read": {"result": result}}, mocks=MOCKS, goal_keywords=["long rest"])
    assert play(project, call("read", id="b1"), ANSWER)["codes"] == codes


@pytest.mark.slow
def test_a_repeat_is_refused_until_the_user_speaks_again(project):
    again = [{"prompt": "Again.", "expect_tool": "search"}]
    library(project, {"*": {"repeats": "Refuse"}}, mocks=MOCKS, required_tools=["search"], then=again)
    play(project, SEARCH, SEARCH, ANSWER, SEARCH, ANSWER)
    assert ["same call" in text for text in results(project)] == [False, True, False]


@pytest.mark.slow
@pytest.mark.parametrize(("id", "codes"), [("b2", []), ("b9", ["invalid_arguments"])])
def test_a_task_of_one_turn_gets_its_values_from_the_server(project, id, codes):
    library(project, BY_SHELF, EXECUTED, expect_tool="read")
    assert play(project, call("read", id=id))["codes"] == codes
    assert offered(project.model.requests[0])["id"] == {"type": "string", "enum": ["b1", "b2", "b3"]}
    assert project.read("calls") == "shelf\n"


@pytest.mark.slow
def test_a_server_is_not_asked_for_values_without_execute(project):
    library(project, BY_SHELF, LIBRARY, expect_tool="read")
    project.model.script = call("read", id="b9")
    assert "scorecard.yaml:1: 'id' of read is offered without values" in project.run("sweep").output
    assert offered(project.model.requests[0])["id"] == {"type": "string"}
    assert not (project.root / "calls").exists()
    assert "offered without values" in project.read("SCORECARD.md")


@pytest.mark.slow
@pytest.mark.parametrize(("books", "is_offered"), [(200, True), (201, False)])
def test_too_many_values_are_not_offered(project, books, is_offered):
    shelf = json.dumps({"books": [{"id": n} for n in range(books)]})
    library(project, BY_SHELF, mocks=MOCKS | {"shelf": shelf}, required_tools=["shelf", "read"])
    assert play(project, call("read", id="7"), ANSWER)["codes"] == ([] if is_offered else ["goal_missed"])
    assert ("enum" in offered(project.model.requests[0])["id"]) == is_offered
    assert ("past the limit of 200" in project.run("show", "rye").output) != is_offered


@pytest.mark.slow
def test_an_edit_measures_again_just_what_it_reaches_and_is_named_offline(project, model):
    def with_overrides(overrides):
        project.servers({"overrides": {"books": overrides}}, books=TOOLS)

    library(project, {}, mocks=MOCKS, goal_keywords=["long rest"])
    project.write("scenarios/books/first.yaml", [{"id": "first", "prompt": "Find rye.", "expect_tool": "search"}])
    play(project, SEARCH, ANSWER)
    project.commit()
    with_overrides({"search": {"follow": FOLLOW}})
    model.take()
    project.run("report")
    assert "stale since a change to: follow of search." in project.read("SCORECARD.md").replace("\\", "")
    project.run("sweep")
    assert len(model.take()) == 2
    assert "follow of search" in project.run("diff", "HEAD").output
    with_overrides({"search": {"repeats": "allow", "result": {}}})
    project.run("sweep")
    assert model.take() == []


@pytest.mark.slow
def test_a_history_is_shown_behind_the_overrides(project):
    made = {"id": "c", "type": "function", "function": {"name": "search", "arguments": {"query": "oats", "limit": 3}}}
    history = [
        {"role": "user", "content": "Oats?"},
        {"role": "assistant", "tool_calls": [made]},
        {"role": "tool", "tool_call_id": "c", "content": "b3 | a book"},
    ]
    arguments = {"query": {"name": "words"}, "limit": {"hide": True}}
    overrides = {"search": {"name": "find", "arguments": arguments, "result": {"note": "Read one."}}}
    library(project, overrides, history=history, expect_tool="search")
    assert play(project, call("find", words="rye"))["passed"]
    _, shown, result, _ = project.model.requests[0]["messages"]
    assert shown["tool_calls"][0]["function"] == {"name": "find", "arguments": '{"words":"oats"}'}
    assert result["content"] == "b3 | a book\n\nRead one."


@pytest.mark.slow
@pytest.mark.parametrize(("name", "key"), [("find", "words"), ("mcp__all__find", "words"), ("search", "query")])
def test_a_log_gives_the_servers_own_names(project, name, key):
    search = {"name": "find", "arguments": {"query": {"name": "words"}}, "result": {"note": "Read one."}}
    library(project, {"search": search}, expect_tool="search")
    made = {"id": "c", "type": "function", "function": {"name": name, "arguments": json.dumps({key: "oats"})}}
    messages = [
        {"role": "user", "content": "Any book on oats?"},
        {"role": "assistant", "tool_calls": [made]},
        {"role": "tool", "tool_call_id": "c", "content": "b3 | a book\n\nRead one."},
        {"role": "assistant", "content": "There is one."},
    ]
    project.write("log.json", {"messages": messages})
    project.write("scenarios/books/tasks.yaml", project.run("import", "log", "log.json").stdout)
    project.model.script = lambda body: ANSWER if results_in(body) else call("find", words="oats")
    project.run("sweep")
    assert project.json("show")["trials"] == []  # It lists the trials that failed.
    assert results(project) == ["b3 | a book\n\nRead one."]


@pytest.mark.slow
def test_a_hidden_value_is_filled_in_and_a_secret_is_not_stored(project, monkeypatch):
    hidden = {"key": {"hide": True, "value": "${BOOKS_TOKEN}"}, "limit": {"hide": True, "value": "${MOST:-7}"}}
    library(
        project,
        {"search": {"arguments": hidden}},
        EXECUTED,
        max_turns=3,
        expect_tool="search",
        expect_args={"limit": 7},
    )
    assert "scorecard.yaml:1: the variable BOOKS_TOKEN is not set" in project.run("sweep", exit=2).output
    monkeypatch.setenv("BOOKS_TOKEN", "opensesame42")
    assert play(project, call("search", query="oats"), ANSWER)["passed"]
    assert results(project) == ["b3 | a book\nkey='${BOOKS_TOKEN}'\nlimit=7"]
    assert "which is hidden as a secret" in project.run("sweep", "--force").output
    assert not any(b"opensesame42" in data for data in project.files().values())
    monkeypatch.delenv("BOOKS_TOKEN")
    project.run("report", "--check")


@pytest.mark.slow
def test_neither_a_model_nor_a_result_can_read_a_variable(project, monkeypatch):
    monkeypatch.setenv("PRIVATE", "b1")
    mocks = MOCKS | {"search": "${PRIVATE} | a book"}
    library(project, {"search": {"follow": FOLLOW}}, mocks=mocks, required_tools=["search"])
    play(project, SEARCH, call("read", id="${PRIVATE}"), ANSWER)
    assert results(project) == ["${PRIVATE} | a book", "Error: No such book."]


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("entry", "line", "words"),
    [
        ("search:\n  follow:\n    tool: raed", 6, "Did you mean 'read'"),
        ("search:\n  follow:\n    tool: read", 6, "read requires 'id'"),
        ("search:\n  follow:\n    tool: read\n    pick:\n      di: x", 8, "read has no argument 'di'"),
        ("search:\n  follow:\n    tool: read\n    pick:\n      id: (", 8, "no regular expression"),
        ("search:\n  follow:\n    tool: shelf\n    count: 11", 7, "equal to 10"),
        ("shelf:\n  follow:\n    tool: search\n    args: {query: a, limit: b}", 7, "would refuse"),
        ("shelf: {follow: {tool: read_many}}\nread_many: {follow: {tool: shelf}}", 5, "loops"),
        ('"*":\n  follow: {tool: shelf}', 5, "cannot be the same"),
        ("read:\n  arguments:\n    id:\n      enum:\n        tool: shelf\n        pick: $[", 9, "no JSONPath"),
        ("read:\n  arguments:\n    id:\n      enum:\n        tool: shelf\n        pik: x", 9, "Did you mean 'pick'"),
        ("read:\n  result: {max_char: 5}", 5, "Did you mean 'max_chars'"),
        ('"*": {hide: true}\nraed:', 5, "Did you mean 'read'"),
    ],
)
def test_a_mistake_is_named_with_its_line(project, entry, line, words):
    library(project, {}, expect_tool=None)
    indented = "".join(f"    {text}\n" for text in entry.splitlines())
    project.write("scorecard.yaml", f"servers: {{books: {{tools: books.json}}}}\noverrides:\n  books:\n{indented}")
    output = project.run("sweep", exit=2).output
    assert f"scorecard.yaml:{line}:" in output
    assert words in output


@pytest.mark.slow
@pytest.mark.parametrize(
    ("hit", "book", "found"),
    [
        (FOLLOW["pick"]["id"], SHELF["pick"], {}),
        ("^id=(.+)", "$.id", {"pick_finds_nothing": 7, "enum_without_values": 11}),
    ],
)
def test_lint_names_a_pick_that_finds_nothing(project, hit, book, found):
    reference = {"calls": [{"tool": "search", "args": {"query": "rye"}}], "answer": "A book."}
    library(project, {}, mocks=MOCKS, required_tools=["search"], reference=reference)
    settings = f"""
        servers: {{books: {{tools: books.json}}}}
        overrides:
          books:
            search:
              follow:
                tool: read
                pick: {{id: '{hit}'}}
            read:
              arguments:
                id:
                  enum: {{tool: shelf, pick: '{book}'}}
        """
    project.write("scorecard.yaml", settings)
    findings = project.json("lint", exit=None)["findings"]
    assert {f["code"]: f["line"] for f in findings if f["code"].startswith(("pick_", "enum_without"))} == found


@pytest.mark.slow
@pytest.mark.parametrize(("size", "is_named"), [(63_000, True), (63, False)])
def test_a_result_that_fills_the_window_is_named(project, model, size, is_named):
    library(project, {"read": {"name": "open"}}, mocks={"read": "x" * size}, required_tools=["read"])
    too_long = error(400, "This model's maximum context length is 4096 tokens.")
    model.script = turns(call("open", id="b1"), too_long)
    project.run("sweep", exit=None)
    report = project.read("SCORECARD.md").replace("\\", "")
    assert "ctx!" in report
    assert ("read returned 63,000 characters" in report and "max_chars" in report) == is_named
    assert ("scorecard trim" in report) != is_named
