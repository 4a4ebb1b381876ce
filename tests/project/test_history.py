"""History in Anthropic's form reaches a model as chat messages, or is refused."""

import pytest

from tests.projects import WEATHER

USE = {"type": "tool_use", "id": "t1", "name": "get_weather", "input": {"city": "Oslo"}}
RESULT = {"type": "tool_result", "tool_use_id": "t1", "content": [{"type": "text", "text": "no such city"}]}
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
TEXT = {"type": "text", "text": "Look."}


def with_history(project, *messages):
    history = [{"role": role, "content": content} for role, content in messages]
    project.servers(weather=WEATHER)
    project.write("scenarios/weather/tasks.yaml", [{"prompt": "Thanks", "expect_tool": None, "history": history}])


def test_blocks_become_chat_messages(project, model):
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "x"}
    failed = RESULT | {"is_error": True}
    with_history(project, ("user", [TEXT]), ("assistant", [thinking, TEXT, USE]), ("user", [failed, TEXT, IMAGE]))

    project.run("sweep")

    call = {"id": "t1", "type": "function", "function": {"name": "get_weather", "arguments": '{"city":"Oslo"}'}}
    assert model.take()[0]["messages"][:-1] == [
        {"role": "user", "content": [TEXT]},
        {"role": "assistant", "content": "Look.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "t1", "content": "Error: no such city"},
        {"role": "user", "content": [TEXT, {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}]},
    ]


@pytest.mark.parametrize(
    ("role", "content", "message"),
    [
        ("user", [{"type": "document", "source": {}}], 'block of type "document" cannot be sent'),
        ("assistant", [USE | {"type": "server_tool_use"}], 'block of type "server_tool_use" cannot be sent'),
        ("user", [RESULT | {"content": [IMAGE]}], "can hold only text"),
        ("user", [USE], "only the assistant"),
        ("assistant", {"type": "tool_use", "name": "get_weather"}, "has no 'id'"),
    ],
)
def test_what_no_chat_message_can_carry_is_refused(project, model, role, content, message):
    with_history(project, (role, content))

    said = project.run("sweep", exit=2).stderr

    assert "tasks.yaml:1: 'history'" in said
    assert message in said
    assert model.take() == []
