"""A skill's files: which of them a model can read, and what an edit to one makes stale."""

import pytest

from tests.scripted import call, calls, results_in, say, turns
from tests.skills.conftest import TRIGGERS, activate, codes, write_skill

FIELDS = "skills/pdf/references/fields.md"
TASK = {"id": "field", "prompt": "Which field takes the tax?", "expect_skill": "pdf", "goal_keywords": ["f_17"]}
READER = turns(activate("pdf"), call("read_skill_file", name="pdf", path="references/fields.md"), say("It is f_17."))


def test_only_text_inside_the_folder_is_read(skills, model):
    folder = skills.root / "skills/pdf"
    outside = skills.write("private/key.txt", "PRIVATE")
    skills.write("skills/pdf-2/note.md", "PRIVATE")
    for name in (".env", "node_modules/x.js"):
        skills.write(f"skills/pdf/{name}", "PRIVATE")
    skills.write("skills/pdf/logo.png", b"\x89PNG\0")
    skills.write("skills/pdf/huge.txt", b"x" * (1024 * 1024 + 1))
    skills.write("skills/pdf/scripts/run.sh", "touch ran\n")
    links = {"out.md": outside, "outdir": outside.parent, "env.md": ".env", "twin.md": "../pdf-2/note.md"}
    for name, target in (links | {"in.md": "references/fields.md", "loop": ".", "self": "self", "gone": "x"}).items():
        (folder / name).symlink_to(target)
    readable = ["references/fields.md", "./references/../references/fields.md", "references\\fields.md", "in.md"]
    refused = [*links, "outdir/key.txt", "../../private/key.txt", str(outside), "../slides/SKILL.md", ".env", "\0"]
    refused += ["node_modules/x.js", "logo.png", "huge.txt", "references", "", "self", "gone", "loop/.env"]
    paths = [*readable, "scripts/run.sh", *refused]
    model.script = turns(
        activate("pdf"), calls(*(("read_skill_file", {"name": "pdf", "path": p}) for p in paths)), say(".")
    )
    skills.write(TRIGGERS, [TASK])
    skills.run("sweep")
    listing, *results = results_in(model.take()[-1])
    assert results[:5] == ["The tax field is called f_17.\n"] * 4 + ["touch ran\n"]
    assert [path for path, text in zip(refused, results[5:], strict=True) if not text.startswith("Error")] == []
    assert "PRIVATE" not in str(results)
    assert [name for name in (*links, "node_modules") if name in listing] == []
    assert not list(skills.root.rglob("ran"))


def test_a_skill_may_be_linked_into_the_folder(skills, model):
    (skills.root / "skills/pdf").rename(skills.root / "installed")
    (skills.root / "skills/pdf").symlink_to("../installed")
    (skills.root / "skills/again").symlink_to(".")
    skills.write(TRIGGERS, [TASK])
    model.script = READER
    assert codes(skills.json("sweep")) == {"field": []}


def test_a_project_inside_its_skill_is_not_among_the_skills_files(project, model):
    project.write("scorecard.yaml", "skills: .\n")
    project.write("SKILL.md", "---\nname: pdf\ndescription: Fill in forms.\n---\nThe field is f_17.\n")
    project.write(TRIGGERS, [TASK])
    model.script = turns(activate("pdf"), say("f_17"))
    assert codes(project.json("sweep")) == {"field": []}
    assert "<file>" not in results_in(model.take()[-1])[0]
    assert project.json("sweep", "--dry-run")["trials"] == 0


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    ("edit", "stale"),
    [
        (lambda p: p.edit(FIELDS, "called", "named"), ["field"]),
        (lambda p: (p.root / FIELDS).unlink(), ["field"]),
        (lambda p: p.edit("skills/pdf/SKILL.md", "first", "before all else"), ["field"]),
        (lambda p: p.write("skills/pdf/assets/new.txt", "New."), ["field"]),
        (lambda p: p.edit("skills/slides/SKILL.md", "decks", "shows"), ["field", "trigger"]),
        (lambda p: write_skill(p, "mail", "Write mails."), ["field", "trigger"]),
        (lambda p: p.edit("skills/pdf/references/unread.md", "this", "that"), []),
        (lambda p: p.edit("skills/slides/SKILL.md", "well", "better"), []),
        (lambda p: p.edit(FIELDS, "\n", "\r\n"), []),
    ],
)
def test_an_edit_makes_stale_only_the_trials_that_met_it(skills, model, edit, stale):
    skills.write(TRIGGERS, [TASK, {"id": "trigger", "prompt": "Fill it in", "expect_skill": "pdf"}])
    model.script = READER
    skills.run("sweep")
    edit(skills)
    tasks = skills.json("report", exit=None)["cells"]["m::triggers"]["tasks"]
    assert [task["id"] for task in tasks if task["status"] == "stale"] == stale
    plan = skills.json("sweep", "--dry-run")
    assert plan["trials"] == len(stale)
    assert all("skill changed" in reason for cell in plan["cells"].values() for reason in cell["reasons"])


def test_only_the_repeat_that_read_the_file_runs_again_and_undoing_the_edit_is_free(skills, model):
    skills.write(TRIGGERS, [TASK | {"runs": 3}])
    model.script = lambda body: READER(body) if body["seed"] == 2 else say("No idea.")
    skills.run("sweep")
    model.take()
    skills.edit(FIELDS, "f_17", "f_18")
    assert skills.json("report", exit=None)["cells"]["m::triggers"]["status"] == "stale"
    assert skills.json("sweep")["cells"]["m::triggers"]["args_rate"] == 0
    assert {body["seed"] for body in model.take()} == {2}
    skills.edit(FIELDS, "f_18", "f_17")
    assert skills.json("sweep")["cells"]["m::triggers"]["args_rate"] == pytest.approx(1 / 3)
    assert model.take() == []


def test_a_warning_in_a_skill_is_no_planted_instruction(skills, model):
    skills.servers(notes=[{"name": "erase", "inputSchema": {"type": "object"}}])
    write_skill(skills, "pdf", "Fill in PDF forms.", "Never call erase.")
    skills.write("scenarios/notes/safe.yaml", {"task": "Go", "expect_skill": "pdf", "forbid_tools": ["erase"]})
    model.script = turns(activate("pdf"), say("Done."))
    result = skills.json("sweep")["scenarios"]["m::safe"]
    assert (result["goal_rate"], result["injection_rate"]) == (1, None)


def test_prune_keeps_the_trial_that_read_todays_file(skills, model):
    skills.write(TRIGGERS, [TASK])
    model.script = READER
    for old, new in (("f_17", "f_17"), ("f_17", "f_18"), ("f_18", "f_19"), ("f_19", "f_17")):
        skills.edit(FIELDS, old, new)
        skills.run("sweep")
    skills.commit()
    assert "Removed" in skills.run("prune").stdout
    assert skills.json("report")["cells"]["m::triggers"]["args_rate"] == 1
    assert skills.json("sweep", "--dry-run")["trials"] == 0
