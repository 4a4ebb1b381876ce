"""What is read out of a reply's text, for the note that says what calls written as text would have scored."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorecard.grade.calls import calls_in_text, wrote_call_as_text
from scorecard.records import Listing, Turn
from scorecard.records.registry import build_registry
from tests.grade.families import ARGUMENTS, BROKEN_CALLS, CALLS, PROSE, THINKING, TIDE
from tests.projects import tool

SAVE = tool("save-note", text="string", tags={"type": "array", "items": {"type": "string"}}, pinned="boolean")
REGISTRY = build_registry("s", {"s": Listing((TIDE, SAVE))})
NOTE = {"text": 'It\'s "high" (6:30), x=1', "tags": ["1", "b"], "pinned": True}


def read(text):
    return [(call.name, call.parsed()) for call in calls_in_text(Turn(text), REGISTRY)]


@pytest.mark.parametrize("family", CALLS)
def test_a_call_is_read_in_each_family(family):
    assert read(CALLS[family]) == [("get_tide", ARGUMENTS)]


@pytest.mark.parametrize("family", sorted(CALLS.keys() - {"gpt-oss stripped"}))
def test_parallel_calls_are_read_once_each(family):
    assert read(f"{CALLS[family]}\n{CALLS[family]}") == [("get_tide", ARGUMENTS)] * 2


@pytest.mark.parametrize(
    "text",
    [
        f"[save-note(text={NOTE['text']!r}, tags=('1', \"b\",), pinned=True)]",
        f'<|tool_call>call:save-note{{text:<|"|>{NOTE["text"]}<|"|>,tags:[<|"|>1<|"|>,<|"|>b<|"|>],pinned:true}}',
        f'<invoke name="save-note"><text>{NOTE["text"]}</text><tags><item>1</item><item>b</item></tags>'
        "<pinned>True</pinned></invoke>",
    ],
)
def test_values_keep_their_text_and_get_their_types(text):
    assert read(text) == [("save-note", NOTE)]


def test_markup_inside_an_argument_is_no_further_call():
    arguments = {"text": CALLS["qwen coder"]}
    assert read(json.dumps({"name": "save-note", "arguments": arguments})) == [("save-note", arguments)]


def test_an_invented_tool_is_read_from_markup():
    assert read("<tool_call>get_moon</tool_call>") == [("get_moon", {})]


@pytest.mark.parametrize("text", BROKEN_CALLS)
def test_a_broken_call_is_noticed_but_not_read(text):
    assert (wrote_call_as_text(Turn(text), REGISTRY), read(text)) == (True, [])


@pytest.mark.parametrize("text", PROSE)
def test_prose_is_no_call(text):
    assert not wrote_call_as_text(Turn(text), REGISTRY)


pieces = st.sampled_from([*CALLS.values(), *THINKING.values(), "[" * 2000]).flatmap(
    lambda text: st.slices(len(text)).map(lambda part: text[part.start : part.stop])
)


@pytest.mark.slow
@given(st.lists(pieces, max_size=4).map("".join))
def test_any_jumble_of_markup_gives_only_calls_that_parse(text):
    assert wrote_call_as_text(Turn(text), REGISTRY) or not read(text)
    assert all(name and isinstance(arguments, dict) for name, arguments in read(text))
