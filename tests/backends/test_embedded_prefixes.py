"""The folder of prefixes, the choice of a slot and the number of slots, with no engine."""

import asyncio
import json
import os

import httpx
import pytest

from scorecard.backends.embedded import memory, slots
from scorecard.backends.embedded.prefixes import Prefixes
from scorecard.records import Turn

GB = 10**9


def save(prefixes, tokens, used=None):
    with prefixes.draft() as draft:
        draft.write_text(str(tokens).ljust(1000))
        prefix = prefixes.add(draft, tokens)
    if used:
        os.utime(prefix.state, (used, used))
    return prefix


def test_the_prefixes_that_were_used_longest_ago_make_room(tmp_path):
    prefixes = Prefixes(tmp_path, "key", cap=2500)
    (abandoned := tmp_path / "killed.draft").write_bytes(bytes(400))
    os.utime(abandoned, (1, 1))
    old, unused = save(prefixes, [1], used=2), save(prefixes, [2], used=3)
    prefixes.claim(old)
    new = save(prefixes, [3])

    assert {file.stem for file in tmp_path.iterdir()} == {old.state.stem, new.state.stem}
    with pytest.raises(OSError):
        prefixes.claim(unused)


def test_the_state_of_another_engine_is_refused_even_under_our_name(tmp_path):
    ours, theirs = Prefixes(tmp_path, "ours"), Prefixes(tmp_path, "theirs")
    save(theirs, [1, 2])
    assert ours.closest([1, 2]) is None

    for file in list(tmp_path.iterdir()):
        file.rename(file.with_name(file.name.replace("theirs", "ours")))
    with pytest.raises(OSError, match="checksum"):
        ours.claim(ours.closest([1, 2]))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("free", "weights", "slot", "count"),
    [(15, 1.8, 0.6, 4), (15, 5, 1.2, 4), (15, 9, 1.4, 2), (15, 12, 1.3, 1), (15, 20, 0.4, 1), (4, 1.8, 0.6, 2)],
)
def test_further_slots_take_at_most_half_of_the_spare_memory(free, weights, slot, count):
    assert memory.slots_that_fit(4, free * GB, weights * GB, slot * GB) == count


@pytest.mark.skipif(memory.available_bytes() is None, reason="only Linux tells its free memory")
def test_a_containers_limit_bounds_the_free_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "CONTAINER_LIMITS", [limit := tmp_path / "memory.max"])
    limit.write_text("max\n")
    assert memory.available_bytes() > 4096
    limit.write_text("4096\n")
    assert memory.available_bytes() == 4096


def two_slots(folder):
    """Each character of a request's only message is a token."""

    def answer(request):
        body = json.loads(request.content)
        if request.url.path == "/tokenize":
            return httpx.Response(200, json={"tokens": list(body["content"].encode())})
        return httpx.Response(200, json={"prompt": body["messages"][0]["content"]})

    http = httpx.AsyncClient(base_url="http://127.0.0.1", transport=httpx.MockTransport(answer))
    return slots.Slots(http, 2, Prefixes(folder, "key"))


def body(text):
    return {"messages": [{"role": "user", "content": text}]}


def test_a_job_keeps_its_slot_while_its_tool_runs(tmp_path):
    engine, used = two_slots(tmp_path), []

    async def send(request, _):
        used.append(request["id_slot"])
        return Turn()

    async def job():
        await engine.reply(body("Tools. One"), send, 1)
        await asyncio.create_task(engine.reply(body("Tools. Two"), send, 1))
        await engine.reply(body("Tools. One, and its result"), send, 1)

    asyncio.run(job())
    assert used == [0, 1, 0]


def test_requests_that_run_together_share_the_seconds_and_get_longer_to_finish(tmp_path, monkeypatch):
    clock = [0]
    monkeypatch.setattr(slots.time, "perf_counter", lambda: clock[0])
    engine, together, first_done = two_slots(tmp_path), asyncio.Barrier(2), asyncio.Event()

    async def send(request, timeout):
        assert timeout == 2 * 300
        await together.wait()
        if request["id_slot"]:
            await first_done.wait()
        clock[0] += 3 if request["id_slot"] else 10
        first_done.set()
        return Turn()

    async def both():
        return await asyncio.gather(*(engine.reply(body(text), send, 300) for text in "ab"))

    assert sorted(turn.seconds for turn in asyncio.run(both())) == [5, 8]
