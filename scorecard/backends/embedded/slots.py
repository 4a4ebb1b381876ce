"""Gives each request a slot that already holds as much of its prompt as any slot or saved prefix does.

llama.cpp lends no slot's state to another. So the first slot that reads a list of tools is saved, and restored into the
others, in this process and in later ones. None of this changes a prompt, and whatever fails here only costs time.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import httpx

from scorecard.backends.embedded.prefixes import Prefix, Prefixes, Tokens, shared_length
from scorecard.jsontext import dump, hash_of
from scorecard.records import Turn

Json = dict[str, Any]

# Saving or restoring holds up a slot for about one step of the engine. To read fewer tokens than this costs no more.
LEAST_GAIN = 32


@dataclass(eq=False)
class _Slot:
    number: int
    tokens: Tokens = ()  # the prompt that it has read, or is reading
    owner: asyncio.Task[Any] | None = None  # the task that used it last
    busy: bool = False
    will_save: bool = False
    seconds: float = 0.0  # the share of the engine's time that its request has had


class Slots:
    def __init__(self, http: httpx.AsyncClient, count: int, prefixes: Prefixes) -> None:
        self._http = http
        self._prefixes = prefixes
        self._slots = [_Slot(number) for number in range(count)]
        self._released = asyncio.Event()
        self._openings: dict[str, Prefix] = {}  # by the hash of some tools and a system message: where they are saved
        self._can_save = True
        self._counted_until = time.perf_counter()

    async def reply(self, body: Json, send: Callable[[Json, float], Awaitable[Turn]], timeout: float) -> Turn:
        """Calls `send` with the body for a slot and the seconds that it may take.

        Requests that run together slow each other. So each has `timeout` times the number of slots, and the turn's
        seconds are its share of the engine's time.
        """
        timeout *= len(self._slots)
        tokens = await self._tokenize(body, timeout)
        async with self._slot_for(tokens) as slot:
            held, slot.tokens = slot.tokens, tokens
            saved = self._prefixes.closest(tokens)
            on_disk = shared_length(saved.tokens, tokens) if saved else 0
            slot.will_save = self._is_new_opening(body) and len(tokens) - on_disk >= 2 * LEAST_GAIN
            worth_restoring = on_disk >= shared_length(held, tokens) + LEAST_GAIN
            if saved and worth_restoring and not await self._restore(slot, saved, timeout):
                slot.will_save = self._can_save and "tools" in body
            turn = await send(body | {"id_slot": slot.number}, timeout)
            if slot.will_save:
                saved = await self._save(slot, timeout)
            if saved:
                self._openings[_opening(body)] = saved
        return replace(turn, seconds=round(slot.seconds, 3))

    def _is_new_opening(self, body: Json) -> bool:
        """Only the first prompt with some tools is saved. The rest differ from it in words that do not come again."""
        known = self._openings.get(_opening(body))
        return self._can_save and "tools" in body and not (known and known.state.exists())

    @asynccontextmanager
    async def _slot_for(self, tokens: Tokens) -> AsyncIterator[_Slot]:
        while (slot := self._choose(tokens)) is None:
            self._released.clear()
            await self._released.wait()
        self._share_out_time()
        slot.busy, slot.owner, slot.seconds = True, asyncio.current_task(), 0.0
        try:
            yield slot
        except BaseException:
            slot.tokens = ()  # The engine may have read any part of the prompt.
            raise
        finally:
            self._share_out_time()
            slot.busy = slot.will_save = False
            self._released.set()

    def _choose(self, tokens: Tokens) -> _Slot | None:
        """A task keeps its slot, so a job finds its earlier turns there even if others asked while its tool ran."""
        free = [slot for slot in self._slots if not slot.busy]
        if not free or self._is_being_read(tokens):
            return None
        task = asyncio.current_task()
        # The engine computes neighbouring slots together, so among equals the first is best.
        return max(
            free,
            key=lambda slot: (
                slot.owner is task,
                not slot.owner or slot.owner.done(),
                shared_length(slot.tokens, tokens),
            ),
        )

    def _is_being_read(self, tokens: Tokens) -> bool:
        """Whether a slot is about to save much more of this prompt than is saved so far."""
        coming = [shared_length(slot.tokens, tokens) for slot in self._slots if slot.will_save]
        if not coming:
            return False
        saved = self._prefixes.closest(tokens)
        return max(coming) >= (shared_length(saved.tokens, tokens) if saved else 0) + 4 * LEAST_GAIN

    def _share_out_time(self) -> None:
        now, busy = time.perf_counter(), [slot for slot in self._slots if slot.busy]
        for slot in busy:
            slot.seconds += (now - self._counted_until) / len(busy)
        self._counted_until = now

    async def _tokenize(self, body: Json, timeout: float) -> Tokens:
        """Empty if the engine refuses the request. It then says why when the request itself is sent."""
        with suppress(httpx.HTTPError):
            prompt = (await self._post("/apply-template", body, timeout))["prompt"]
            return list((await self._post("/tokenize", {"content": prompt, "add_special": True}, timeout))["tokens"])
        return ()

    async def _restore(self, slot: _Slot, prefix: Prefix, timeout: float) -> bool:
        with suppress(httpx.HTTPError, OSError):
            await asyncio.to_thread(self._prefixes.claim, prefix)
            await self._post(f"/slots/{slot.number}?action=restore", {"filename": prefix.state.name}, timeout)
            return True
        return False

    async def _save(self, slot: _Slot, timeout: float) -> Prefix | None:
        with suppress(httpx.HTTPError, OSError), self._prefixes.draft() as draft:
            await self._post(f"/slots/{slot.number}?action=save", {"filename": draft.name}, timeout)
            prefix = await asyncio.to_thread(self._prefixes.add, draft, slot.tokens)
            if prefix.state.exists():
                return prefix
        self._can_save = False  # The disk is read-only, or lacks the room. Each slot then reads for itself.
        return None

    async def _post(self, path: str, body: Json, timeout: float) -> Any:
        response = await self._http.post(path, content=dump(body).encode(), timeout=timeout)
        return response.raise_for_status().json()


def _opening(body: Json) -> str:
    return hash_of([body.get("tools"), [message for message in body["messages"] if message["role"] == "system"]])
