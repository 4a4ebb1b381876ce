"""`import bfcl` writes tasks that a sweep grades as BFCL would, or differently for a known reason."""

import json
from collections import Counter

import pytest

from tests.projects import SHARED, needs_shared
from tests.scripted import calls, prompt_of, say

OUT = "scenarios/kiln.yaml"
FIRE = {
    "name": "kiln.fire",
    "description": "Fire the kiln.",
    "parameters": {
        "type": "dict",
        "properties": {
            "glaze": {"type": "string"},
            "heat": {"type": "float"},
            "shelves": {"type": "tuple", "items": {"type": "integer"}},
            "owner": {"type": "dict", "properties": {"name": {"type": "any"}}},
            "vent": {"type": "boolean"},
        },
        "required": ["glaze"],
    },
}
ALTERNATIVES = {
    "glaze": ["Sea Green", "celadon"],
    "heat": [1200.0, ""],
    "shelves": [[1, 2], ""],
    "owner": [{"name": ["Ida"]}, ""],
}


def question(id, prompt="Fire it.", *earlier):
    return {"id": id, "question": [[*earlier, {"role": "user", "content": prompt}]], "function": [FIRE]}


def answer(id, *expected):
    return {"id": id, "ground_truth": [{"kiln.fire": alternatives} for alternatives in expected or [ALTERNATIVES]]}


def lines(*cases):
    return "".join(json.dumps(case) + "\n" for case in cases).encode()


def imported(project, questions, answers=None, exit=0):
    project.servers()
    files = [project.write(name, data).name for name, data in (("q.json", questions), ("a.json", answers)) if data]
    return project.run("import", "bfcl", *files, "--out", OUT, exit=exit)


def passes(project):
    (cell,) = project.json("sweep")["cells"].values()
    return {task["id"]: task["args_rate"] == 1 for task in cell["tasks"]}


def test_alternatives_optional_values_and_the_string_rule_carry_over(project, model):
    cases = {
        "loose": ({"glaze": "sea-green"}, True),
        "second": ({"glaze": "celadon", "heat": 1200, "shelves": [1, 2], "owner": {"name": "IDA"}}, True),
        "empty": ({"glaze": "celadon", "shelves": []}, True),
        "wrong": ({"glaze": "red"}, False),
        "typed": ({"glaze": "celadon", "heat": "1200"}, False),
        "order": ({"glaze": "celadon", "shelves": [2, 1]}, False),
        "unlisted": ({"glaze": "celadon", "vent": True}, False),
        "unlisted-inside": ({"glaze": "celadon", "owner": {"name": "Ida", "age": 3}}, False),
        "missing": ({"heat": 1200}, False),
    }
    imported(project, lines(*(question(id, id) for id in cases)), lines(*map(answer, cases)))
    model.script = lambda body: calls(("kiln_fire", cases[prompt_of(body)][0]))

    assert passes(project) == {id: expected for id, (_, expected) in cases.items()}
    assert list(project.json("report")["cells"]) == ["m::kiln"]


def test_the_model_gets_the_messages_and_json_schema_types(project, model):
    system, prompt = {"role": "system", "content": "Be brief."}, 'No: "1e5" # 窯\n\t\x7f\x85\u2028 \\ ${HOME} 🏺'
    imported(project, lines(question("simple_0", prompt, system)), lines(answer("simple_0")))

    project.run("sweep")

    (body,) = model.take()
    assert body["messages"] == [system, {"role": "user", "content": prompt}]
    properties = body["tools"][0]["function"]["parameters"]["properties"]
    assert [field["type"] for field in properties.values()] == ["string", "number", "array", "object", "boolean"]
    assert properties["owner"]["properties"] == {"name": {"type": "string"}}


@pytest.mark.parametrize(("glazes", "expected"), [("ba", True), ("a", False), ("abb", False)])
def test_parallel_calls_pass_in_any_order(project, model, glazes, expected):
    imported(project, lines(question("parallel_0")), lines(answer("parallel_0", {"glaze": ["a"]}, {"glaze": ["b"]})))
    model.script = calls(*(("kiln_fire", {"glaze": glaze}) for glaze in glazes))

    assert passes(project) == {"parallel_0": expected}


@pytest.mark.parametrize("called", [True, False])
def test_the_relevance_categories_need_no_answers(project, model, called):
    imported(project, lines(question("irrelevance_0", "Hello."), question("live_relevance_0-0-0")))
    model.script = calls(("kiln_fire", {"glaze": "any"})) if called else say("No.")

    assert passes(project) == {"irrelevance_0": not called, "live_relevance_0-0-0": called}


def test_a_bom_crlf_and_blank_lines_change_nothing(project):
    questions, answers = lines(question("a"), question("b")), lines(answer("a"), answer("b"))
    imported(project, questions, answers)
    clean = project.read(OUT)

    imported(project, b"\xef\xbb\xbf" + questions.replace(b"\n", b"\r\n\r\n"), answers)

    assert project.read(OUT) == clean


@pytest.mark.parametrize(
    ("questions", "answers", "message"),
    [
        (lines(question("simple_0")), None, "q.json:1: 'simple_0' has no answer. Name its file"),
        (lines(question("a"), question("b")), lines(answer("a")), "q.json:2: 'b' has no answer"),
        (lines(answer("a")), lines(question("a")), "q.json:1: this is not one of BFCL's questions"),
        (lines(question("a")) + b"{", lines(answer("a")), "q.json:2: this is not usable JSON"),
        (lines(question("a"), question("a")), lines(answer("a")), "q.json:2: the id 'a' is also on line 1"),
        (lines(question("a") | {"question": question("a")["question"] * 2}), None, "is not one turn"),
        (lines(question("a") | {"function": []}), lines(answer("a")), "a.json:1: 'a' expects 'kiln.fire'"),
        (lines(question("simple_java_0")), None, "Import a Python file"),
        (b"\n", None, "holds no question"),
    ],
)
def test_a_bad_file_gets_its_line_and_nothing_is_written(project, questions, answers, message):
    assert message in imported(project, questions, answers, exit=2).stderr
    assert not (project.root / OUT).exists()


def test_it_never_replaces_a_file_that_it_did_not_write(project):
    project.write(OUT, "- prompt: Mine\n")

    assert "not an earlier import" in imported(project, lines(question("irrelevance_0")), exit=2).stderr
    assert project.read(OUT) == "- prompt: Mine\n"


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@needs_shared
@pytest.mark.slow
def test_recorded_outputs_are_graded_as_bfcls_checker_grades_them(project, model):
    source, ids = SHARED / "bfcl", {}

    def key(prompt, tools):
        return json.dumps([prompt.strip(), [(t["name"].replace(".", "_"), t["description"]) for t in tools]])

    project.servers()
    for questions in source.glob("BFCL_*.json"):
        answers = [path for path in [source / "possible_answer" / questions.name] if path.exists()]
        project.run("import", "bfcl", questions, *answers, "--out", f"scenarios/{questions.stem}.yaml")
        for case in read_lines(questions):
            assert ids.setdefault(key(case["question"][0][-1]["content"], case["function"]), case["id"]) == case["id"]
    recorded = {(path.stem, row["id"]): row for path in source.glob("verdicts/*.jsonl") for row in read_lines(path)}

    def replay(body):
        id = ids[key(prompt_of(body), [tool["function"] for tool in body["tools"]])]
        made = recorded.get((body["model"], id), {}).get("calls")
        return calls(*((call["name"].replace(".", "_"), call["arguments"]) for call in made)) if made else say("No.")

    model.script = replay
    project.models(*sorted({tag for tag, _ in recorded}))
    cells = project.json("sweep", "--no-write")["cells"]

    ours = {(name.partition("::")[0], t["id"]): t["args_rate"] == 1 for name, c in cells.items() for t in c["tasks"]}
    differing = Counter((id, row["valid"]) for (tag, id), row in recorded.items() if ours[tag, id] != row["valid"])
    assert len(recorded) == 4206
    # By case and BFCL's verdict. docs/reference/bfcl.md explains each.
    assert differing == {
        ("simple_python_13", False): 1,
        ("simple_python_82", False): 2,
        ("simple_python_87", False): 2,
        ("simple_python_103", False): 1,
        ("parallel_multiple_67", False): 1,
        ("parallel_multiple_195", False): 1,
        ("live_simple_116-72-0", False): 1,
        ("parallel_multiple_75", False): 1,
        ("parallel_multiple_86", False): 1,
        ("live_simple_52-23-1", False): 1,
        ("live_simple_71-35-0", True): 2,
        ("live_simple_90-51-0", True): 1,
    }
