"""`scorecard probe`."""

import asyncio
import re
import signal
import sys
from contextlib import AsyncExitStack, suppress
from functools import partial
from textwrap import indent

import click

from scorecard.commands import options
from scorecard.commands.console import INCOMPLETE, say, show
from scorecard.commands.probe.conversation import Conversation, open_conversation
from scorecard.commands.probe.saving import save_last
from scorecard.errors import BadInput, FaultError
from scorecard.jsontext import whole_characters
from scorecard.project.files import shown_path
from scorecard.project.recorded import Exchange
from scorecard.project.write import render_tasks
from scorecard.records import Call, Registry, Result, Tool, Turn
from scorecard.report.escape import line
from scorecard.run.access import Access
from scorecard.text import count, shorten

RESULT_SHOWN = 2000  # characters; the model still gets the whole result


@click.command("probe")
@options.server
@options.model
@click.option("--skill", metavar="NAME", help="Give the model this skill: its name, or the path of a SKILL.md.")
@options.base_url
@options.config
def command(server: str | None, model: str | None, skill: str | None, base_url: str | None) -> None:
    """Type prompts at one model and one server, and watch the calls. Records no trial.

    It asks before each call, unless the tool is marked read-only and its server says `execute: true`.
    /save [ID] adds the last exchange to the server's tasks.
    """
    plan = options.given_plan_with(model, base_url)
    project, access = plan.project, Access(plan.project, say, base_url)
    model = model or options.the_only("--model", (model.tag for model in project.contenders))
    server = server or options.the_only("--server", project.settings.servers)
    opening = open_conversation(plan, access, project.model(model), server, skill, _Terminal())
    _prepare_terminal()
    # The event loop runs only while the model works. That leaves the prompt to plain `input`, with its line
    # editing, and lets Ctrl-C cancel one reply.
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        try:
            conversation = runner.run(stack.enter_async_context(opening))
            say(f"{model} has {count(len(conversation.registry.offered), 'tool')} from {server}. Nothing is recorded.")
            say("/save makes a task of the last exchange, /new starts afresh, Ctrl-C stops a reply, and Ctrl-D leaves.")
            _talk(runner, conversation, access, skill)
        except FaultError as failure:
            say(f"Error: {access.secrets.scrub(str(failure)).rstrip('.')}.")
            raise SystemExit(INCOMPLETE) from None
        finally:
            runner.run(stack.aclose())


def _talk(runner: asyncio.Runner, conversation: Conversation, access: Access, skill: str | None) -> None:
    problem = None
    while (prompt := _read("\nyou>     ")) is not None:
        if prompt.lower() == "/new":
            conversation.exchanges.clear()
            say("The model has forgotten the conversation.")
        elif saving := re.fullmatch(r"(?i)/save(?: +(.*))?", prompt):
            # After a failed prompt, the last exchange is not the one that the person has just watched.
            _save([] if problem else conversation.exchanges, conversation.registry, access, skill, saving[1])
        elif prompt:
            try:
                problem = runner.run(conversation.ask(prompt))
            except KeyboardInterrupt:
                problem = "you stopped it."
            if problem:
                say(f"failed:  {line(problem)}\n         This prompt is left out of the conversation.")


def _save(exchanges: list[Exchange], registry: Registry, access: Access, skill: str | None, id: str | None) -> None:
    try:
        path, task = save_last(exchanges, registry, access, skill, id)
    except (BadInput, OSError) as error:
        say(f"Not saved: {error}")
    else:
        show(render_tasks([{key: task[key] for key in task if key not in ("history", "mocks")}]).strip())
        say(f"Added to {shown_path(path)}. Check what it expects and what it holds, then remove its tag.")


def _prepare_terminal() -> None:
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (Importing it gives `input` line editing.)
    if sys.platform != "win32":
        # Leaving by an exception shuts the servers down and removes their folders.
        for number in (signal.SIGTERM, signal.SIGHUP):
            before = signal.signal(number, lambda caught, _: sys.exit(128 + caught))
            click.get_current_context().call_on_close(partial(signal.signal, number, before))


def _read(question: str) -> str | None:
    """A line, or None at the end of input. Ctrl-C raises at once, even while the event loop handles that signal."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        answer = whole_characters(input(question)).strip()
    except EOFError:
        show("")
        return None
    except KeyboardInterrupt:
        show("")
        raise
    finally:
        signal.signal(signal.SIGINT, before)
    if not sys.stdin.isatty():
        show(answer)
    return answer


class _Terminal:
    def replied(self, turn: Turn) -> None:
        if turn.reasoning:
            _entry("thinks:", shorten(turn.reasoning, 400))
        if turn.content.strip() or not turn.calls:
            _entry("says:", turn.content.strip() or "(nothing)")

    def called(self, call: Call) -> None:
        _entry("calls:", f"{call.name}({call.arguments})")  # The call is shown in full, because it may need approval.

    def returned(self, result: Result) -> None:
        more = len(result.text) - RESULT_SHOWN
        _entry("gets:", result.text[:RESULT_SHOWN] + (f"… and {count(more, 'more character')}" if more > 0 else ""))

    def allows(self, tool: Tool, doubt: str) -> bool:
        question = line(f"Run {tool.name}? ({doubt})")
        with suppress(KeyboardInterrupt):
            return (_read(f"         {question} [y/N] ") or "").lower() in ("y", "yes")
        return False


def _entry(label: str, text: str) -> None:
    """Later lines are indented, so that no text can pass for one of our own lines."""
    show(f"{label:9}{indent(text, ' ' * 9).lstrip()}")
