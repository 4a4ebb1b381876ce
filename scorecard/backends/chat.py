"""One model behind an OpenAI-compatible endpoint. Every request of a sweep is streamed."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import httpx

from scorecard.backends.embedded import Slots
from scorecard.backends.engines import can_render, inspect_engine, render, was_cut
from scorecard.backends.ollama import Ollama
from scorecard.backends.parameters import name_refused_parameters
from scorecard.backends.retry import Retries
from scorecard.backends.stream import Assembler, IsEnough, read_reply
from scorecard.errors import FaultError
from scorecard.faults.ollama_errors import dropped_call
from scorecard.jsontext import dump, hash_of, map_strings, whole_characters
from scorecard.plan.request import GREETING, for_one_token
from scorecard.records import Engine, Model, Turn
from scorecard.secrets import Secrets
from scorecard.text import mentions, shorten


class Endpoint:
    def __init__(
        self,
        model: Model,
        connect: Callable[[], httpx.AsyncClient],
        base_url: str,
        engine: Engine,
        secrets: Secrets,
        slots: Slots | None = None,
    ) -> None:
        self.model = model
        self.engine = engine
        self._connect = connect
        self._http = connect()  # for questions about the engine
        self.ollama = Ollama(model, self._http, base_url)  # It is used only if that is the engine.
        # Each chat request has a client to itself. A shared client polls all its connections twice a request,
        # which at 64 slots nearly doubles the CPU of a trial.
        self._clients: list[httpx.AsyncClient] = []
        self._idle: list[httpx.AsyncClient] = []
        self._base_url = base_url
        url = httpx.URL(base_url)
        self._url = url.copy_with(path=url.path.rstrip("/") + "/chat/completions")
        # llama.cpp hangs up after each stream unannounced, so a request that reused the connection could be lost.
        self._headers = {"Connection": "close"} if engine.is_llama_cpp else None
        self._secrets = secrets
        self._slots = slots  # of the embedded engine
        self._inspection: asyncio.Task[None] | None = None
        self._can_render: bool | None = None
        self._culprits: dict[str, asyncio.Task[str | None]] = {}

    async def reply(
        self, body: dict[str, Any], retries: Retries, previous: Turn | None = None, is_enough: IsEnough | None = None
    ) -> Turn:
        """A reply, after any retries. Raises a FaultError whose message is safe to store.

        The reply is whole, unless `is_enough` breaks it off.
        """
        while True:
            try:
                turn = await self._attempt(body, previous, is_enough)
            except FaultError as failure:
                if (delay := retries.wait(failure)) is None:
                    raise await self._final(failure, body) from None
                await asyncio.sleep(delay)
            else:
                retries.succeeded()
                return self._without_secrets(turn, body)

    @property
    def has_stopped_rendering(self) -> bool:
        return self._can_render is False

    async def render(self, body: dict[str, Any]) -> str | None:
        """The request's prompt, or None if the engine does not show it. Raises FaultError if it refuses the request."""
        if self._can_render is None:
            self._can_render = await can_render(self._http, self._base_url, self.model.id, self.engine)
        if not self._can_render:
            return None
        prompt = await render(self._http, self._base_url, self.engine, body, self.model.timeout)
        self._can_render = prompt is not None  # An engine that has stopped answering costs only one wait.
        return prompt

    async def aclose(self) -> None:
        for shared in filter(None, (self._inspection, *self._culprits.values())):
            shared.cancel()  # It is still running if every trial that waited for it ran out of time.
        for http in (self._http, *self._clients):
            await http.aclose()

    def _idle_client(self) -> httpx.AsyncClient:
        if self._idle:
            return self._idle.pop()
        self._clients.append(self._connect())
        return self._clients[-1]

    async def _request(self, body: dict[str, Any], is_enough: IsEnough | None = None) -> Turn:
        send = partial(self._send, is_enough=is_enough)
        if self._slots:
            return await self._slots.reply(body, send, self.model.timeout)
        return await send(body, self.model.timeout)

    async def _send(self, body: dict[str, Any], timeout: float, is_enough: IsEnough | None) -> Turn:
        if is_enough and self.engine.is_llama_cpp:
            body = body | {"timings_per_token": True}  # A reply that is broken off never gets to its counts.
        http = self._idle_client()
        started, assembler = time.perf_counter(), Assembler(is_enough)
        try:
            async with (
                asyncio.timeout(timeout),
                http.stream("POST", self._url, content=dump(body).encode(), headers=self._headers) as response,
            ):
                await read_reply(response, assembler)
        except TimeoutError:
            message = f"no whole reply within {timeout:g} s; raise 'timeout' if the model is just slow"
            raise FaultError(message, retry="once") from None
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise FaultError(f"cannot connect; is the engine running? ({error or 'timed out'})", retry="yes") from None
        except httpx.HTTPError as error:
            raise FaultError(f"the connection broke ({type(error).__name__}: {error})", retry="yes") from None
        finally:
            self._idle.append(http)
        return assembler.turn(round(time.perf_counter() - started, 3), len(body["messages"]))

    async def _attempt(self, body: dict[str, Any], previous: Turn | None, is_enough: IsEnough | None) -> Turn:
        """One request. It raises FaultError also where an ordinary-looking reply hides a fault."""
        on_ollama, request = self.engine.name == "ollama", partial(self._request, is_enough=is_enough)
        try:
            turn = await (self.ollama.reply(body, request) if on_ollama else request(body))
        except FaultError as failure:
            if on_ollama and failure.code in ("malformed_call", "cut_off"):
                await self._check_prompt(body, None, previous)
            raise
        await self._check_prompt(body, turn.usage.prompt, previous)
        if on_ollama and "tools" in body and (dropped := dropped_call(turn)):
            raise dropped
        return turn

    async def _check_prompt(self, body: dict[str, Any], tokens: int | None, previous: Turn | None) -> None:
        """Raises FaultError if the model saw only a part of the prompt."""
        if self.engine.loads_on_demand:
            self._inspection = self._inspection or asyncio.create_task(self._inspect_loaded())
            await asyncio.shield(self._inspection)  # Other trials await it too, and this one may run out of time.
        before = previous.usage.prompt if previous else None
        if await was_cut(self._http, self._base_url, self.engine, body, tokens, before):
            window = f" to its window of {self.engine.window:,} tokens" if self.engine.window else ""
            raise FaultError(f"the engine silently cut the prompt{window}", "context_overflow")

    async def _inspect_loaded(self) -> None:
        loaded = await inspect_engine(self._http, self._base_url, self.model.id)
        if loaded.name == self.engine.name:
            self.engine = replace(loaded, digest=self.engine.digest or loaded.digest)

    async def _final(self, failure: FaultError, body: dict[str, Any]) -> FaultError:
        failure = name_refused_parameters(failure, self.model)
        message = shorten(self._secrets.scrub(whole_characters(str(failure))), 400)
        if failure.code == "schema_rejected" and not failure.tools_unsupported and "tools" in body:
            if not await self._rejects(body | {"messages": GREETING}):
                return FaultError(message)  # The engine takes the same tools with other messages.
            key = hash_of(body["tools"])
            if key not in self._culprits:
                self._culprits[key] = asyncio.create_task(self._find_culprit(str(failure), body))
            culprit = await asyncio.shield(self._culprits[key])
            message = f"the engine rejects {f'the tool {culprit}' if culprit else 'this set of tools'} ({message})"
        failure.args = (message,)
        return failure

    async def _rejects(self, body: dict[str, Any]) -> bool:
        try:
            await self._request(for_one_token(body))
        except FaultError as failure:
            return failure.code == "schema_rejected"
        return False

    async def _find_culprit(self, said: str, body: dict[str, Any]) -> str | None:
        """The tool that the engine rejects. Most errors name no tool, and then it is found by halving the list."""

        async def is_rejected(tools: list[Any]) -> bool:
            return await self._rejects(body | {"tools": tools})

        tools: list[Any] = body["tools"]
        named = [tool for tool in tools if any(f"{q}{tool['function']['name']}{q}" in said for q in "'\"`")]
        named = named or [t for t in tools if "_" in t["function"]["name"] and mentions(said, t["function"]["name"])]
        tools = named if len(named) == 1 else tools
        while len(tools) > 1:
            first, second = tools[: len(tools) // 2], tools[len(tools) // 2 :]
            tools = first if await is_rejected(first) else second if await is_rejected(second) else []
        return tools[0]["function"]["name"] if tools else None

    def _without_secrets(self, turn: Turn, body: dict[str, Any]) -> Turn:
        """Hides secrets in a reply. A value that the request held too, such as a dummy key, is left alone."""
        texts = (turn.content, turn.reasoning, dump(turn.reasoning_details), *(call.arguments for call in turn.calls))
        if all(self._secrets.hide(text) == text for text in texts):
            return turn
        hide = partial(self._secrets.hide, known=dump([body["messages"], body.get("tools")]))
        calls = tuple(replace(call, arguments=hide(call.arguments)) for call in turn.calls)
        details = tuple(map_strings(turn.reasoning_details, hide))
        content, reasoning = hide(turn.content), hide(turn.reasoning)
        return replace(turn, content=content, reasoning=reasoning, reasoning_details=details, calls=calls)
