"""The embedded engine may answer the same request differently, and that is no flip."""

import json
from types import SimpleNamespace

import pytest

from scorecard.compare.rounding import differ_by_rounding
from scorecard.records import Call, Engine, Result, Transcript, Turn
from scorecard.records.transcript import OverrideCall
from tests.projects import NOTES, WEATHER
from tests.scripted import say


def sweep_as(project, engine):
    """No real engine rounds differently on demand, so the scripted model's trials are given that engine's name."""
    earlier = set(project.journals())
    project.run("sweep", "--force")
    for journal in set(project.journals()) - earlier:
        records = [json.loads(line) for line in journal.read_text().splitlines()]
        records = [record | {"engine": engine} if record["kind"] == "trial" else record for record in records]
        journal.write_text("".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records))


@pytest.mark.parametrize(
    ("name", "after", "edited", "flips"),
    [
        ("embedded", {"slots": 4}, False, 0),
        ("embedded", {}, True, 1),
        ("embedded", {"version": "2"}, False, 1),
        ("ollama", {}, False, 1),
    ],
    ids=["unchanged", "edited", "upgraded", "another engine"],
)
def test_another_reply_is_a_flip_unless_only_rounding_explains_it(two_servers, model, name, after, edited, flips):
    engine = {"name": name, "version": "1", "slots": 1}
    sweep_as(two_servers, engine)
    two_servers.commit()
    if edited:
        two_servers.servers(weather=WEATHER[::-1], notes=NOTES)
    model.script = lambda body: say("No.")
    sweep_as(two_servers, engine | after)

    assert len(two_servers.json("diff")["cells"]["m::weather"]["flips"]) == flips


def trial(answer, result="rain", remark="", city="Oslo"):
    lookup = OverrideCall("enum", "list_cities", {}, values=(city,))
    first = Turn(remark, (Call("1", "get_weather", "{}"),), results=(Result(result),), override_calls=(lookup,))
    return SimpleNamespace(fingerprint="same", engine=Engine("embedded"), transcript=Transcript((first, Turn(answer))))


@pytest.mark.parametrize("remark", ["", "One moment."])
@pytest.mark.parametrize(("met", "is_rounding"), [({}, True), ({"result": "an error"}, False), ({"city": "X"}, False)])
def test_a_reply_to_another_result_or_enum_is_not_put_down_to_rounding(remark, met, is_rounding):
    assert differ_by_rounding(trial("It rains."), trial("I cannot say.", remark=remark, **met)) == is_rounding
