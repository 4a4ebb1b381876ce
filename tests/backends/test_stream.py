"""Engines stream calls in many dialects. Each must assemble to what the model said."""

import asyncio
import json
from itertools import pairwise

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorecard.backends.stream import Assembler, read_reply
from scorecard.errors import FaultError
from scorecard.records.transcript import Usage
from tests.scripted import chunk, usage


def part(name=None, arguments=None, **keys):
    return chunk(tool_calls=[{**keys, "function": {"name": name, "arguments": arguments}}])


def assemble(*pieces):
    async def body():
        for piece in pieces:
            yield piece

    assembler = Assembler()
    asyncio.run(read_reply(httpx.Response(200, content=body()), assembler))
    return assembler.turn()


def events(chunks, ending="\n"):
    return "".join(f"data: {json.dumps(c, ensure_ascii=False)}{ending * 2}" for c in chunks).encode()


A, B = '{"n": 1}', '{"n": 2}'
DIALECTS = {
    "two calls share index 0": ([part("f", A, index=0, id="a"), part("f", B, index=0, id="b")], [A, B]),
    "no index, matched by id": ([part("f", "{", id="a"), part("f", B, id="b"), part(None, A[1:], id="a")], [A, B]),
    "no index, continues the latest": ([part("f", A, id="a"), part("f", "{", id="b"), part(None, B[1:])], [A, B]),
    "no id": ([part("f", A, index=0), part("f", B, index=1)], [A, B]),
    "neither id nor index": ([part("f", A), part("f", B)], [A, B]),
    "null on continuations": ([part("f", "{", index=0, id="a"), part(None, A[1:], index=0, id=None)], [A]),
    "name on every delta": (
        [part("f", "{", index=0, id="a"), part("f", A[1:], index=0, id="a"), part("f", "", index=0)],
        [A],
    ),
    "one id over several indexes": ([part("f", "{", index=0, id="a"), part(None, A[1:], index=1, id="a")], [A]),
    "one call sent twice": ([part("f", A, index=0, id="a"), part("f", A, index=1, id="a")], [A]),
    "one id for two calls": ([part("f", A, index=0, id="a"), part("f", B, index=1, id="a")], [A, B]),
    "the same call made twice": ([part("f", A, index=0, id="a"), part("f", A, index=1, id="b")], [A, A]),
    "interleaved": (
        [part("f", "{", index=0), part("f", "{", index=1), part(None, A[1:], index=0), part(None, B[1:], index=1)],
        [A, B],
    ),
    "arguments as an object": ([part("f", {"n": 1}, index=0)], [A]),
    "an empty object, then text": ([part("f", {}, index=0), part(None, A, index=0)], [A]),
    "arguments empty or absent": ([part("f", "", index=0), part("f", None, index=1)], ["{}", "{}"]),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects(dialect):
    chunks, expected = DIALECTS[dialect]
    calls = assemble(events([*chunks, chunk("stop")])).calls
    assert [(call.name, call.parsed()) for call in calls] == [("f", json.loads(text)) for text in expected]
    assert len({call.id for call in calls if call.id}) == len(calls)


def test_comments_are_ignored_and_usage_is_kept():
    last = usage(70, 5) | {"timings": {"cache_n": 64}}
    turn = assemble(b":\n\n: ping\n\n", events([chunk(content="Hi"), chunk("stop"), last]), b"data: [DONE]\n\n")
    assert (turn.content, turn.usage) == ("Hi", Usage(prompt=70, cached=64, completion=5))


def test_a_surrogate_pair_split_across_chunks_is_joined():
    halves = "".join(f"data: {json.dumps(chunk(content=half))}\n\n" for half in ("\ud83d", "\ude00"))
    assert assemble(halves.encode(), events([chunk("stop")])).content == "😀"


def cut(sequence, data):
    points = sorted(data.draw(st.lists(st.integers(0, len(sequence)), max_size=8)))
    return [sequence[start:end] for start, end in pairwise([0, *points, len(sequence)])]


prose = st.text(st.sampled_from('a "{}\\\n\r\u2028\u0085é😀:'), max_size=20)


@given(
    prose, st.lists(st.dictionaries(prose, prose, max_size=2), max_size=3), st.sampled_from(["\n", "\r\n"]), st.data()
)
def test_any_chunking_gives_the_same_turn_and_any_cut_gives_none(content, arguments, ending, data):
    chunks = [chunk(role="assistant"), *(chunk(content=piece) for piece in cut(content, data))]
    for index, value in enumerate(arguments):
        chunks.append(part("f", index=index, id=f"c{index}"))
        chunks += [part(None, piece, index=index) for piece in cut(json.dumps(value, ensure_ascii=False), data)]
    body = events([*chunks, chunk("stop")], ending)

    turn = assemble(*cut(body, data))
    assert (turn.content, [call.parsed() for call in turn.calls]) == (content, arguments)
    with pytest.raises(FaultError) as failure:
        assemble(body[: data.draw(st.integers(0, len(body.rstrip()) - 1))])
    assert failure.value.code == "outage"
