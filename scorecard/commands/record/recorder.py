"""Examines each chat once its client has the reply, so that nothing here holds the client up."""

import asyncio
import re
from dataclasses import replace
from datetime import datetime

import httpx

from scorecard.backends.engines import inspect_engine, was_cut
from scorecard.commands.console import say, show
from scorecard.commands.record.chats import Chat, base_url, is_chat, read_chat
from scorecard.commands.record.problems import headline, problems
from scorecard.commands.record.proxy import Traffic
from scorecard.commands.record.recording import Recording, entry_of
from scorecard.faults.ollama_errors import dropped_call, read_ollama_error
from scorecard.jsontext import dump, map_strings, strings
from scorecard.records import Engine
from scorecard.secrets import Secrets, is_secret_name, labelled
from scorecard.text import shorten

_OTHER_APIS = ("/responses", "/messages", "/completions", "/api/generate")
_ENCODED = re.compile(r"(data:[^,]{0,200},)?[A-Za-z0-9+/]{2000,}+=*")


class Recorder:
    def __init__(self, recording: Recording | None) -> None:
        self._recording = recording
        self._said: set[str] = set()
        self._plain: dict[tuple[str, str], Engine] = {}  # by address and model: endpoints that have no more to tell

    async def take(self, traffic: Traffic, http: httpx.AsyncClient) -> None:
        if not is_chat(traffic):
            if traffic.method == "POST" and (api := next(filter(traffic.url.path.endswith, _OTHER_APIS), None)):
                self._say_once(f"Requests to {api} are passed on unread. Set the client to use chat completions.")
            elif not traffic.status:
                self._say_once(f"A request failed: {traffic.broken_by}")
            return
        try:
            chat = await read_chat(traffic)
        except ValueError as error:
            say(f"A chat request could not be read: {traffic.broken_by or error}")
            return
        # In these ways Ollama is asked to load or unload a model, or to show its prompt.
        if (chat.is_native and not chat.messages) or chat.request.get("_debug_render_only"):
            return
        secrets = await asyncio.to_thread(_secrets_in, chat)
        try:
            if traffic.status:
                await self._ask_engine(chat, traffic, http)
        finally:  # Ctrl-C may end the questions, and must not lose the chat.
            self._report(_without_secrets(chat, secrets, _keys_in(traffic)))

    async def _ask_engine(self, chat: Chat, traffic: Traffic, http: httpx.AsyncClient) -> None:
        """The engine is asked anew each time, because a client or its user may have changed the window."""
        http.headers.update([pair for pair in traffic.headers.raw if pair[0] == b"authorization"])
        url = base_url(traffic)
        chat.engine = self._plain.get((url, chat.model)) or await inspect_engine(http, url, chat.model)
        if chat.turn and chat.engine == Engine():
            self._plain[url, chat.model] = chat.engine
        on_ollama = chat.engine.name == "ollama"
        if on_ollama and chat.failure:
            chat.failure = read_ollama_error(chat.failure)
        if turn := chat.turn:
            if on_ollama and chat.tools.tools and (dropped := dropped_call(turn)):
                chat.turn, chat.failure = None, dropped
            tokens = turn.usage.prompt
            chat.was_cut = await was_cut(http, url, chat.engine, chat.request, tokens, None, native=chat.is_native)

    def _report(self, chat: Chat) -> None:
        if self._recording:
            try:
                self._recording.add(entry_of(chat))
            except OSError as error:
                say(f"This request could not be added to {self._recording.path}: {error.strerror}.")
        lines = [f"{datetime.now():%H:%M:%S} {headline(chat)}"]
        for fact, remedy in problems(chat):
            lines.append(f"  {shorten(fact, 400)}" + ("" if remedy in self._said else f" {remedy}"))
            self._said.add(remedy)
        show("\n".join(lines))

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            say(text)


def _secrets_in(chat: Chat) -> Secrets:
    """Those that the conversation holds, by the rules of `import log`."""
    secrets, turn = Secrets(), chat.turn
    replied = [turn.content, turn.reasoning, *(call.arguments for call in turn.calls)] if turn else [str(chat.failure)]
    # A key labels its value only once the object is text. Ollama's own form has a call's arguments as an object.
    objects = [message.get("tool_calls") for message in chat.messages]
    objects += [{key: value} for key, value in chat.request.items() if key not in ("messages", "tools", "functions")]
    secrets.add_written_in({*map(_unless_encoded, strings(chat.request)), *map(dump, objects), *replied})
    return secrets


def _keys_in(traffic: Traffic) -> Secrets:
    keys = Secrets()
    keys.add_url(str(traffic.url))
    for name, text in traffic.headers.items():
        for _, value in labelled(text, name) if is_secret_name(name) else ():
            keys.add(value)
    return keys


def _without_secrets(chat: Chat, written: Secrets, keys: Secrets) -> Chat:
    """The client's keys are sought only in an error, because a dummy key such as `ollama` is also an ordinary word."""
    turn, hide = chat.turn, written.hide
    if turn:
        calls = tuple(replace(call, arguments=hide(call.arguments)) for call in turn.calls)
        turn = replace(turn, content=hide(turn.content), reasoning=hide(turn.reasoning), calls=calls)
    if chat.failure:
        chat.failure.args = (keys.scrub(hide(str(chat.failure))),)
    return replace(chat, request=map_strings(chat.request, lambda text: hide(_unless_encoded(text))), turn=turn)


def _unless_encoded(text: str) -> str:
    """An image makes no task, and a client sends it again with every request of its chat."""
    return "[encoded data]" if _ENCODED.fullmatch(text) else text
