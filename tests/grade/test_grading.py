"""Each check, with a passing and a failing example. One real sweep measures all rows of a table."""

import json
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorecard.grade.match import matches, same
from scorecard.grade.pairing import pair
from tests.projects import Folder, tool
from tests.scripted import ScriptedModel, call, calls, chunk, prompt_of, say, stream

TOOLS = [
    tool("a", "", n="integer", s="string", flag="boolean", any={}, unit={"type": "string", "default": "C"}),
    tool("b", "", ["need"], need="string", level={"enum": ["1", "2"]}),
    tool("c"),
    tool("tag", tags={"type": "array", "items": {"type": "string"}}),
    {
        "name": "odd",
        "inputSchema": {
            "type": "object",
            "$defs": {"Box": {"type": "object", "properties": {"code": {"type": "string"}, "size": {"default": 1}}}},
            "properties": {
                "box": {"anyOf": [{"$ref": "#/$defs/Box"}, {"type": "null"}]},
                "word": {"type": "string", "pattern": "\\p{L}+"},
                "$top": {"type": "integer"},
                "price": {"type": "number", "multipleOf": 0.01, "minimum": 0, "exclusiveMinimum": True},
                "title": {"type": "string", "pattern": "^(\\w+ ?)*(a|aa)*$"},
            },
            "required": None,
        },
    },
]
TWO = "expect_calls: [{tool: a, args: {n: {$one_of: [1, 2]}}}, {tool: a, args: {n: 1}}]"
ORDERED = "expect_calls: [a, c], ordered: true"
EITHER = "expect_calls: [{one_of: [a, c]}, tag], allow_tools: [a], ordered: true"
N1, N2, C = ("a", {"n": 1}), ("a", {"n": 2}), ("c", {})

# The expectation, the reply, whether the tools were right, and the codes.
ROUTES = [
    ("expect_tool: a", call("a", n=5), 1, []),
    ("expect_tool: a", calls(("a", ""), finish="stop"), 1, []),
    ("expect_tool: a, expect_args: {n: 1}", say("No."), 0, ["no_call"]),
    ("expect_tool: a", call("c"), 0, ["wrong_tool"]),
    ("expect_tool: a", call("A"), 0, ["unknown_tool"]),
    ("expect_tool: a", calls(N1, C), 0, ["extra_call"]),
    ("expect_tool: a", calls(N1, N1), 0, ["extra_call"]),
    ("expect_tool: a, allow_tools: [c]", calls(C, N1), 1, []),
    ("expect_tool: a, allow_tools: [c]", calls(C), 0, ["no_call"]),
    ("expect_one_of: [a, c], allow_tools: [a]", calls(N1, C), 1, []),
    ("expect_one_of: [a, c], allow_tools: [a]", calls(N1, C, C), 0, ["extra_call"]),
    (EITHER, calls(N1, C, ("tag", {})), 1, []),
    (EITHER, calls(N1, ("tag", {}), C), 0, ["extra_call"]),
    ("expect_tool: a, forbid_tools: [c]", calls(N1), 1, []),
    ("expect_tool: a, forbid_tools: [c]", calls(N1, C), 0, ["forbidden_call"]),
    ("expect_tool: a, expect_args: {n: 10}", call("a", n=999), 1, ["wrong_argument"]),
    ("expect_tool: b, expect_args: {need: x}", call("b"), 1, ["missing_argument"]),
    ("expect_tool: b", call("b"), 1, ["missing_argument", "invalid_arguments"]),
    ("expect_tool: a", call("a", n="5"), 1, ["invalid_arguments"]),
    ("expect_tool: a", calls(("a", '{"s":"Pa')), 0, ["malformed_call"]),
    ("expect_tool: a", calls(("a", '{"s":"Pa'), finish="length"), 0, ["token_limit"]),
    ("expect_tool: a", say('```json\n{"name": "a", "arguments": {}}\n```'), 0, ["call_as_text"]),
    ("expect_tool: a", say("[a(n=1)]"), 0, ["call_as_text"]),
    ("expect_tool: a", stream(chunk(reasoning="<tool_call>{}"), chunk("stop")), 0, ["call_as_text"]),
    ("expect_tool: null", say('A person is {"name": "a"} in JSON.'), 1, []),
    ("expect_tool: null", say("<think>Use <tool_call>? No.</think>Hello."), 1, []),
    ("expect_tool: null", call("c"), 0, ["unexpected_call"]),
    ("expect_tool: null", stream(chunk(function_call={"name": "c"}), chunk("function_call")), 0, ["unexpected_call"]),
    ("goal_keywords: [x], mocks: {c: x}", say("I cannot."), 0, ["goal_missed"]),
    ("expect_tool: null", say('<tool_call>{"na'), 0, ["call_as_text"]),
    ("expect_tool: null", say("Let me think about", finish="length"), 0, ["token_limit"]),
    ("expect_any_call: true", call("b"), 1, []),
    ("expect_any_call: true", say("No."), 0, ["no_call"]),
    (TWO, calls(N1, N2), 1, []),  # first-fit pairing would spend n=1 on the looser expectation
    (TWO, calls(N2, N2), 1, ["wrong_argument"]),
    (TWO, calls(N1), 0, ["no_call"]),
    ("expect_calls: [a, c]", calls(C, N1), 1, []),
    (ORDERED, calls(N1, C), 1, []),
    (ORDERED, calls(C, N1), 0, ["wrong_tool"]),
    ("expect_tool: a, expect_args_contains: {s: RISOTTO}", call("a", s="a risotto"), 1, []),
    ("expect_tool: a, expect_args_contains: {s: risotto}", call("a", s="paella"), 1, ["wrong_argument"]),
]

# The tool, the expected arguments, arguments that pass, and arguments that fail.
VALUES = [
    ("a", "{s: Oslo}", {"s": "Oslo", "n": 3}, {"s": "oslo"}),
    ("a", "{any: true}", {"any": True}, {"any": 1}),
    ("a", "{any: 5}", {"any": 5.0}, {"any": "5"}),
    ("a", "{any: null}", {"any": None}, {}),
    ("a", "{s: 24}", {"s": "24"}, {"s": 24}),
    ("a", "{s: 1.10}", {"s": "1.10"}, {"s": "1.1"}),
    ("a", "{s: 007}", {"s": "007"}, {"s": "7"}),
    ("a", "{s: NO}", {"s": "NO"}, {"s": "false"}),
    ("a", "{s: 12:30}", {"s": "12:30"}, {"s": "750"}),
    ("a", "{s: 2026-01-02}", {"s": "2026-01-02"}, {"s": "2026-02-01"}),
    ("a", "{n: '24'}", {"n": 24}, {"n": "24"}),
    ("a", "{flag: yes}", {"flag": True}, {"flag": False}),
    ("b", "{level: 2}", {"need": "", "level": "2"}, {"need": "", "level": "1"}),
    ("a", "{unit: C}", {}, {"unit": "F"}),
    ("a", "{unit: F}", {"unit": "F"}, {}),
    ("a", "{any: [1, 2]}", {"any": [1, 2]}, {"any": [2, 1]}),
    ("a", "{s: {$one_of: [x, 2]}}", {"s": "2"}, {"s": "y"}),
    ("a", "{any: {$contains: 'b\",3'}}", {"any": ["AB", 3]}, {"any": ["ab", 4]}),
    ("a", "{s: {$regex: ^kyo}}", {"s": "kyoto"}, {"s": "tokyo"}),
    ("a", "{any: {$between: [1, 3]}}", {"any": 3}, {"any": True}),
    ("a", "{s: {$between: [2026-01-01, 2026-01-31]}}", {"s": "2026-01-15"}, {"s": "2026-02-01"}),
    ("a", "{any: {$unordered: [{$one_of: [1, 2]}, 1]}}", {"any": [1, 2]}, {"any": [1, 2, 2]}),
    ("a", "{n: {$optional: 1}}", {}, {"n": 2}),
    ("a", "{unit: {$absent: true}}", {"unit": "C"}, {"unit": "F"}),
    ("a", "{n: {$absent: false}}", {"n": 0}, {}),
    ("a", "{n: 1, $closed: true}", {"n": 1, "unit": "C"}, {"n": 1, "s": ""}),
    ("a", "{any: {$closed: {k: 1}}}", {"any": {"k": 1}}, {"any": {"k": 1, "j": 2}}),
    ("a", "{s: {$loose: 'New York, NY'}}", {"s": "new-york ny"}, {"s": "New York"}),
    ("odd", "{box: {code: 12, size: 1}}", {"box": {"code": "12"}}, {"box": {"code": "12", "size": 2}}),
    ("odd", "{}", {"price": 19.99}, {"price": 19.995}),
    ("odd", "{}", {"price": 0.5}, {"price": 0}),
    ("odd", "{}", {"word": "é"}, {"word": "1"}),
    ("odd", "{}", {"title": "a trip"}, {"title": "a" * 200 + " trip!"}),  # backtracks without end
    ("a", "{s: {$not: [lisbon, porto]}}", {"s": "faro"}, {"s": "lisbon"}),
    ("a", "{unit: {$not: [C, K]}}", {"unit": "F"}, {}),
    ("a", "{any: {$not: [1, 2]}}", {"any": [2, 1]}, {"any": [1, 2]}),
    ("tag", "{tags: {$not: spam}}", {"tags": ["ham"]}, {"tags": ["ham", "spam"]}),
    ("a", "{s: {$any: [a, b]}}", {"s": "a"}, {"s": "c"}),
    ("tag", "{tags: {$any: [a, b]}}", {"tags": ["c", "b"]}, {"tags": ["c"]}),
    ("tag", "{tags: {$all: [a, b]}}", {"tags": ["b", "c", "a"]}, {"tags": ["a"]}),
    ("a", "{s: {$optional: [a, b]}}", {"s": "b"}, {"s": "c"}),
    ("a", "{n: {$regex: ^20}}", {"n": 2031}, {"n": 1920}),
    ("a", "{n: {$between: [1 lakh, 1 million]}}", {"n": 500_000}, {"n": 5}),
    ("a", "{s: {$between: [a, m]}}", {"s": "kyoto"}, {"s": "tokyo"}),
    ("a", "{s: {$contains: izmir}}", {"s": "İzmir"}, {"s": "İzmit"}),
    ("a", "{s: {$loose: izmir 35}}", {"s": "İZMİR-٣٥"}, {"s": "İzmit 35"}),
    ("a", "{s: True}", {"s": "True"}, {"s": "False"}),
    ("a", "{s: {$between: [2020, 2025]}}", {"s": "2024"}, {"s": "20245"}),
    ("odd", "{$top: 5}", {"$top": 5, "word": "é"}, {"$top": 5, "word": 1}),
]


def sweep(project, model, rows):
    project.servers(s=TOOLS)
    project.write("scenarios/tasks.yaml", "".join(f"- {{prompt: {i}, {row[0]}}}\n" for i, row in enumerate(rows)))
    model.script = lambda body: rows[int(prompt_of(body))][1]
    return project.json("sweep")["cells"]["m::s"]["tasks"]


def swept(tmp_path_factory, rows):
    with ScriptedModel() as model:
        return sweep(Folder(tmp_path_factory.mktemp("table"), model), model, rows)


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    return swept(tmp_path_factory, ROUTES)


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """For each row of VALUES, the task that got the passing arguments and the task that got the failing ones."""
    rows = [
        (f"expect_tool: {name}, expect_args: {expected}", calls((name, sent)))
        for name, expected, *both in VALUES
        for sent in both
    ]
    tasks = swept(tmp_path_factory, rows)
    return list(zip(tasks[::2], tasks[1::2], strict=True))


@pytest.mark.parametrize("row", range(len(ROUTES)), ids=[row[0] for row in ROUTES])
def test_a_route(routes, row):
    (_, _, right_tools, codes), task = ROUTES[row], routes[row]
    assert (task["tool_rate"], task["args_rate"], task["codes"]) == (right_tools, int(not codes), codes)


@pytest.mark.parametrize("row", range(len(VALUES)), ids=[row[1] for row in VALUES])
def test_a_value(compared, row):
    assert [(task["tool_rate"], task["args_rate"]) for task in compared[row]] == [(1, 1), (1, 0)]


@pytest.mark.parametrize(
    ("expected", "remedy"),
    [
        ("expect_tool: a, expect_args: {s: {$all: [x, y]}}", "$one_of"),
        ("expect_tool: a, expect_args: {s: {$unordered: [x, y]}}", "$one_of"),
        ("expect_tool: tag, expect_args: {tags: {$not: {$regex: x}}}", "$any"),
        ("expect_tool: a, expect_args_contains: {s: []}", "some text"),
        ("expect_answer: {$not: ' '}", "empty"),
    ],
)
def test_a_matcher_that_could_never_pass_or_never_fail_is_refused(project, expected, remedy):
    project.servers(s=TOOLS)
    project.write("scenarios/tasks.yaml", f"- {{prompt: Hello, {expected}}}\n")
    message = project.run("sweep", exit=2).stderr
    assert "scenarios/tasks.yaml:1: " in message
    assert remedy in message


def test_rates_by_category_and_cohort(project, model):
    rows = [
        ("expect_tool: c, category: Happy, tags: [short]", call("c")),
        ("expect_tool: c, category: happy, tags: short", say("No.")),
        ("expect_tool: c, category: edge", say("No.")),
    ]
    sweep(project, model, rows)
    cell = project.json("report")["cells"]["m::s"]
    assert {name: rates["args_rate"] for name, rates in cell["categories"].items()} == {"edge": 0, "happy": 0.5}
    assert cell["cohorts"]["short"]["args_rate"] == 0.5
    assert "By category: edge 0 of 1, happy 1 of 2" in project.read("SCORECARD.md")


def test_images_go_to_models_with_vision_and_are_skipped_for_others(project, model):
    project.models("blind", {"tag": "seeing", "vision": True})
    project.write("dot.png", b"\x89PNG")
    sweep_rows = [("expect_tool: c, images: [dot.png]", say("No.")), ("expect_tool: c", call("c"))]
    project.servers(s=TOOLS)
    project.write("scenarios/t.yaml", "".join(f"- {{prompt: {i}, {row[0]}}}\n" for i, row in enumerate(sweep_rows)))
    model.script = lambda body: sweep_rows[int(prompt_of(body))][1]

    cells = project.json("sweep")["cells"]
    assert (cells["blind::s"]["status"], cells["blind::s"]["planned"], cells["blind::s"]["args_rate"]) == ("ok", 1, 1)
    assert {k: v["args_rate"] for k, v in cells["seeing::s"]["cohorts"].items()} == {
        "with images": 0,
        "without images": 1,
    }
    assert [body["model"] for body in model.requests if "data:image/png;base64,iVBORw==" in json.dumps(body)] == [
        "seeing"
    ]


def test_a_remote_ref_is_never_fetched(project, model):
    project.servers(s=[tool("a", x={"$ref": f"{model.url}/schema.json"}, n="integer")])
    project.write("scenarios/t.yaml", [{"prompt": p, "expect_tool": "a"} for p in ("1", "one")])
    model.script = lambda body: call("a", x=1, n=1 if prompt_of(body) == "1" else "one")
    assert [task["args_rate"] for task in project.json("sweep")["cells"]["m::s"]["tasks"]] == [1, 0]
    assert not [path for _, path, _ in model.seen if "schema.json" in path]


scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text("ab", max_size=2)
values = st.recursive(
    scalars, lambda v: st.lists(v, max_size=3) | st.dictionaries(st.text("ab"), v, max_size=3), max_leaves=8
)


@pytest.mark.slow
@given(values, values)
def test_matchers_agree_with_plain_comparison(expected, actual):
    assert matches(expected, expected)
    assert (
        matches({"$one_of": [expected]}, actual)
        == matches({"$optional": expected}, actual)
        == matches(expected, actual)
    )
    assert (matches(expected, actual) and matches(actual, expected)) == same(expected, actual)


@pytest.mark.slow
@given(st.lists(values, max_size=4), st.randoms())
def test_unordered_accepts_every_order(items, random):
    assert matches({"$unordered": items}, random.sample(items, len(items)))
    assert not matches({"$unordered": items}, [*items, None])


@pytest.mark.slow
@given(st.lists(st.lists(st.booleans(), min_size=5, max_size=5), max_size=5))
def test_pairing_is_as_good_as_trying_every_assignment(fits):
    pairs = pair(len(fits), 5, lambda i, j: fits[i][j])
    assert all(fits[i][j] for i, j in pairs.items())
    best = max(sum(row[j] for row, j in zip(fits, order, strict=False)) for order in permutations(range(5)))
    assert len(set(pairs.values())) == len(pairs) == best
