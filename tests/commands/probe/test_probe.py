"""`probe` is a conversation with live tools that asks before it acts and records nothing."""

import os
import pty
import signal
import subprocess
import threading

import pytest

from tests.projects import WEATHER, tool, wait_until
from tests.scripted import call, error, prompt_of, results_in, say
from tests.servers import vault, wayward

LOOK = tool("look") | {"annotations": {"readOnlyHint": True}}
SEEN = {"content": [{"type": "text", "text": "a private thing"}]}


def obedient(body):
    """Calls the tool that the prompt names, and then repeats the result."""
    last = body["messages"][-1]
    return say(f"I got {last['content']}") if last["role"] == "tool" else call(*last["content"].split()[:1])


def serve(project, **settings):
    project.servers(desk=wayward([LOOK, tool("burn")], result=SEEN, settings=settings))
    project.model.script = obedient


def test_the_conversation_carries_on_and_leaves_no_file(project, model):
    serve(project, execute=True)
    before = project.files()

    result = project.run("probe", input="look\n\nlook again\n/new\nlook anew\n")

    assert "calls:   look({})\ngets:    a private thing\nsays:    I got a private thing" in result.stdout
    assert "[y/N]" not in result.stdout
    roles = [[message["role"] for message in body["messages"]] for body in model.take()]
    assert roles[::2] == [["user"], ["user", "assistant", "tool", "assistant", "user"], ["user"]]
    assert project.files() == before


@pytest.mark.slow_but_first
@pytest.mark.parametrize(("name", "execute"), [("look", False), ("burn", False), ("burn", True)])
@pytest.mark.parametrize(("answer", "runs"), [(" Yes\n", True), ("\n", False), ("", False)])
def test_it_asks_unless_the_tool_is_read_only_and_may_be_executed(project, model, name, execute, answer, runs):
    serve(project, execute=execute)

    assert f"Run {name}?" in project.run("probe", input=f"{name}\n{answer}").stdout
    assert results_in(model.take()[-1]) == ["a private thing" if runs else "Error: the user declined this call"]


def test_a_real_server_keeps_its_state_and_a_declined_call_never_reaches_it(project, model):
    project.servers(vault=vault())
    model.script = lambda b: (
        say("Done.") if b["messages"][-1]["role"] == "tool" else call("add_note", text=prompt_of(b))
    )

    project.run("probe", input="one\ny\ntwo\nn\nthree\ny\n")

    assert results_in(model.take()[-1])[-1].split() == ["one", "three"]


def test_calls_that_can_go_nowhere_get_an_error_and_no_question(project, model):
    project.servers(weather=WEATHER, desk=[LOOK])
    model.script = obedient

    assert "[y/N]" not in project.run("probe", "--server", "all", input="nothing\nget_weather\nlook\n").stdout
    unknown, invalid, saved = results_in(model.take()[-1])
    assert unknown == "Error: there is no tool nothing"
    assert "'city' is a required property" in invalid
    assert "saved list" in saved


@pytest.mark.slow
def test_a_crashed_server_gives_an_error_result_and_is_started_again(project, model):
    project.servers(desk=wayward([LOOK], settings={"execute": True}))
    model.script = obedient

    project.run("probe", input="look\nlook\n")

    first, second = results_in(model.take()[-1])
    assert first.startswith("Error: server 'desk': it did not answer look")
    assert second.startswith("Error: server 'desk': it did not answer look")


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (error(500, "out of memory"), "out of memory"),
        (error(400, "context length exceeded"), "Type /new"),
        (say("Well", "length"), "cut off"),
        (call("nothing"), "still calling tools after 12 turns"),
    ],
)
def test_a_failed_prompt_is_left_out_and_the_next_one_works(project, model, reply, message):
    project.servers(weather=WEATHER)
    model.script = lambda body: reply if prompt_of(body) == "bad" else say("Fine.\x1b[2J")

    result = project.run("probe", input="bad\ngood\n")

    assert message in result.stderr
    assert "says:    Fine.\\x1b[2J" in result.stdout
    assert model.take()[-1]["messages"] == [{"role": "user", "content": "good"}]


def test_a_skill_is_the_system_message(project, model):
    project.servers(weather=WEATHER)
    project.write("skills/pack/SKILL.md", "---\nname: pack\ndescription: Pack.\n---\n## Procedure\nCheck the sky.\n")

    project.run("probe", "--skill", "pack", input="Hi\n")

    assert model.take()[0]["messages"][0] == {"role": "system", "content": "Check the sky."}
    assert "Did you mean 'pack'?" in project.run("probe", "--skill", "pak", exit=2).stderr


def test_it_says_what_is_missing_before_the_first_prompt(project):
    project.servers(weather=WEATHER, broken=wayward(crash="no licence"))

    assert "give --server" in project.run("probe", exit=2).stderr
    assert "Did you mean 'weather'?" in project.run("probe", "--server", "wether", exit=2).stderr
    assert "no licence" in project.run("probe", "--server", "broken", exit=3).stderr


def read_until(stream, text):
    seen = b""
    while text not in seen:
        more = os.read(stream, 1)
        assert more, seen
        seen += more


@pytest.mark.slow
@pytest.mark.parametrize(("leave", "exit"), [(None, 0), (signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_on_a_terminal_ctrl_c_stops_a_reply_declines_a_call_and_leaves(project, model, tmp_path, leave, exit):
    serve(project, execute=True)
    released, scratch = threading.Event(), tmp_path / "scratch"
    scratch.mkdir()
    model.script = lambda body: released.wait(60) and say("Late.") if prompt_of(body) == "slow" else obedient(body)
    keys, terminal = pty.openpty()
    options = {"stdin": terminal, "stdout": terminal, "stderr": subprocess.STDOUT}
    process = project.start("probe", env=os.environ | {"TMPDIR": str(scratch)}, **options)
    os.close(terminal)

    def interrupt(number, then):
        """`input` notices a signal only once it waits for a key, which is just after it prints."""
        threading.Event().wait(0.3)
        process.send_signal(number)
        read_until(keys, then)

    try:
        read_until(keys, b"you>")
        os.write(keys, b"slow\n")
        wait_until(lambda: model.requests)
        interrupt(signal.SIGINT, b"you stopped it")
        read_until(keys, b"you>")
        os.write(keys, b"burn\n")
        read_until(keys, b"[y/N]")
        interrupt(signal.SIGINT, b"declined")
        read_until(keys, b"you>")
        os.write(keys, b"look\n")
        read_until(keys, b"you>     ")
        assert list(scratch.iterdir())
        interrupt(leave, b"") if leave else os.write(keys, b"\x04")
        assert process.wait(60) == exit
        assert not list(scratch.iterdir())
    finally:
        released.set()
        process.kill()
        os.close(keys)
