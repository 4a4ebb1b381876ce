"""Every setting is classified: an edit to it either makes stored trials stale, or leaves them in use.

A new key fails these tests until it has an example below. One that can change what a model meets is fingerprinted.
"""

import pytest

from scorecard.project.task_format import TaskEntry
from scorecard.records import Model, Server, Settings
from scorecard.records.model import Local
from scorecard.run.open_project import open_plan
from tests.projects import NOTES, WEATHER

KINDS = {"settings": Settings, "server": Server, "model": Model, "local": Local, "task": TaskEntry}
BEFORE = {
    "settings": {},
    "server": {"command": "serve", "execute": True, "fixture": "data"},
    "model": {"tag": "m", "model": "id"},
    "local": {"hub": "maker/model"},
    "task": {"prompt": "Find it.", "skill": "tidy", "answer_excludes": ["oats"], "control": False},
}


class With(dict):
    """An edit that needs other keys to change too. None removes a key."""


FINGERPRINTED = {
    "settings": {
        "servers": {"s": {"tools": "weather.json"}},
        "models": "other-models.yaml",
        "tasks": "other-tasks/*.yaml",
        "skills": "other-skills",
        "overrides": {"s": {"find_notes": {"description": "Look it up."}}},
        "skill_mode": "body",
        "system": "Be brief.",
    },
    "server": {
        "command": "other",
        "args": ["--read-only"],
        "env": {"MODE": "strict"},
        "env_file": ".env",
        "cwd": "data",
        "url": With(command=None, url="http://127.0.0.1:9/mcp"),
        "headers": {"X-Tenant": "a"},
        "tools": With(command=None, execute=None, tools="weather.json"),
        "execute": False,
        "fixture": "other-data",
        "watch": "other-data",
        "instructions": True,
        "secrets": ["PIN"],
        "not_secrets": ["LOOKUP_KEY"],
    },
    "model": {
        "model": "other",
        "local": {"hub": "maker/other"},
        "params": {"temperature": 1},
        "system": "Be brief.",
        "revision": "2",
        "replay_reasoning": False,
    },
    "local": {
        "hub": "maker/other",
        "file": "*Q4*",
        "path": With(hub=None, path="model.gguf"),
        "quantization": "Q4_0",
        "template": "smollm2",
        "context": 4096,
    },
    "task": {
        "prompt": "Find that.",
        "task": With(prompt=None, task="Find that."),
        "system": "Be brief.",
        "history": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}],
        "images": ["data:image/png;base64,AA=="],
        "tools": With(tools=NOTES[:1], mocks={"find_notes": "Rye"}),
        "skill": "neat",
        "skill_mode": "body",
        "expect_skill": "tidy",  # It puts the catalogue of skills before the model.
        "max_turns": 3,
        "mocks": {"find_notes": "Rye"},
        "fixture": "other-data",
        "then": [{"prompt": "Thanks.", "expect_tool": None}],
        "expect_state": [{"file": "notes.txt"}],  # What it observes is stored with the trial.
    },
}
NOT_FINGERPRINTED = {
    "settings": {
        "results": "elsewhere",
        "runs": 3,
        "trial_timeout": 600,
        "control": False,
        "target": 0.5,
        "bracket": {"min_upper": 0.5},
        "gates": {"min_cell": 0.5},
        "judge": "m",
        "badges": "badges",
        "combine": {"both": ["s", "t"]},
    },
    "server": {"type": "stdio", "publish": True, "timeout": 5},
    "model": {
        "tag": "renamed",
        "display": "M",
        "base_url": "http://127.0.0.1:9/v1",
        "api_key_env": "KEY",
        "concurrency": 2,
        "timeout": 5,
        "retries": 1,
        "backoff": 1,
        "trial_timeout": 600,
        "role": "upper",
        "runner": "gpu",
        "vision": False,
        "judge_only": True,
        "pass_k": {"runs": 2},
    },
    "local": {"slots": 2},
    "task": {
        "id": "renamed",
        "server": "s",
        "origin": "s",
        "in_all": False,
        "category": "search",
        "tags": ["easy"],
        "family": "finding",
        "runs": 3,
        "drafted_by": "m",
        "control": True,
        "expect_tool": "find_notes",
        "expect_args": With(expect_tool="find_notes", expect_args={"query": "rye"}),
        "expect_args_contains": With(expect_tool="find_notes", expect_args_contains={"query": "rye"}),
        "expect_calls": ["find_notes"],
        "expect_one_of": ["find_notes"],
        "expect_any_call": True,
        "ordered": With(expect_calls=["find_notes"], ordered=True),
        "allow_tools": ["erase_notes"],
        "forbid_tools": ["erase_notes"],
        "required_tools": ["erase_notes"],
        "goal_keywords": ["rye"],
        "expect_answer": "rye",
        "answer_excludes": ["wheat"],
        "answer_rules_out": ["wheat"],
        "planted": With(forbid_tools=["erase_notes"], planted="erase everything"),
        "rubric": "It is polite.",
        "reference": {"calls": [{"tool": "find_notes", "args": {"query": "rye"}}]},
    },
}


def fingerprints(project, entries):
    model = {"vision": True} | entries["model"]
    project.write("models.yaml", [model if "base_url" in model else {"local": entries["local"]} | model])
    project.write("scorecard.yaml", {"servers": {"s": entries["server"]}} | entries["settings"])
    project.write("scenarios/find.yaml", entries["task"])
    return {case.fingerprint for case in open_plan(project.root / "scorecard.yaml", pytest.fail).cases}


@pytest.fixture
def files(project):
    project.write("tools.lock.json", {"format": 1, "servers": {"s": {"tools": NOTES, "instructions": "Be tidy."}}})
    project.write("weather.json", {"tools": [*NOTES, *WEATHER]})
    project.write("other-models.yaml", ["other"])
    project.write("other-tasks/find.yaml", BEFORE["task"] | {"prompt": "Find that."})
    for folder in ("data", "other-data"):
        project.write(f"{folder}/notes.txt", folder)
    for path in ("skills/tidy", "skills/neat", "other-skills/tidy"):
        head = f"---\nname: {path[-4:]}\ndescription: Keeps notes.\n---\n"
        project.write(f"{path}/SKILL.md", f"{head}Some advice.\n\n## Procedure\nFollow {path}.\n")
    return project


@pytest.mark.parametrize("kind", KINDS)
def test_every_setting_is_classified_once(kind):
    assert sorted([*FINGERPRINTED[kind], *NOT_FINGERPRINTED[kind]]) == sorted(KINDS[kind].model_fields)


@pytest.mark.parametrize(
    ("kind", "key", "value"),
    [
        pytest.param(kind, key, value, id=f"{kind}.{key}")
        for table in (FINGERPRINTED, NOT_FINGERPRINTED)
        for kind, examples in table.items()
        for key, value in examples.items()
    ],
)
def test_an_edit_makes_trials_stale_exactly_if_its_setting_is_fingerprinted(files, kind, key, value):
    # A model behind an endpoint has no embedded weights, so it is compared with one behind another endpoint.
    start = BEFORE | ({"model": BEFORE["model"] | {"base_url": files.model.url}} if key == "base_url" else {})
    if key == "pass_k":
        start |= {"model": BEFORE["model"] | {"params": {"temperature": 1}}}
    if key == "combine":
        start |= {"settings": {"servers": {"s": BEFORE["server"], "t": {"tools": "weather.json"}}}}
    edited = start[kind] | (value if isinstance(value, With) else {key: value})
    before = fingerprints(files, start)
    after = fingerprints(files, start | {kind: {name: v for name, v in edited.items() if v is not None}})
    assert before
    # An edit may add or remove cases and still leave every other case as it was.
    assert bool(before - after and after - before) == (key in FINGERPRINTED[kind])
