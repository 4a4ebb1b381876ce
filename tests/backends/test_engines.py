"""Engine knowledge, against set answers on loopback and, where they are installed, the real engines."""

import json
import re
from typing import get_args

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorecard.adapter.simple import simplify
from scorecard.backends.engines import eviction, inspect_engine, unload, was_cut
from scorecard.jsontext import estimate_tokens
from scorecard.records import Engine, engine_schemas
from scorecard.records.engine import EngineName
from tests.engines import llama_server, needs_llama_server, needs_ollama, ollama, real_gguf, with_client
from tests.engines.answers import answering
from tests.engines.offering import ENGINES, ask_engine, verdict

OLLAMA = Engine("ollama", window=4096)
TAGS = {"models": [{"name": "other:1b", "digest": "no"}, {"name": "m:latest", "digest": "abc"}]}
PS = {"models": [{"name": "m:latest", "context_length": 4096, "size": 9, "size_vram": 0}]}
PROPS = {"default_generation_settings": {"n_ctx": 2048}, "total_slots": 4, "build_info": "b1"}
INSTANCE = {"id": "m:2", "config": {"context_length": 512, "parallel": 4}}
STUDIO = {"models": [{"key": "m", "loaded_instances": [INSTANCE]}]}
REFUSAL = (400, b'{"error": "the input length exceeds the context length"}', {})


def said(role, tokens):
    return {"role": role, "content": "the " * tokens}


def request(*messages, tool_tokens=0, **field):
    schema = {"type": "object", "properties": {"x": {"type": "string", **field}}}
    function = {"name": "f", "description": "the " * tool_tokens, "parameters": schema}
    return {"model": "m", "messages": list(messages), "tools": [{"type": "function", "function": function}]}


SHORT = request(said("user", 10))
LARGE = request(said("user", 10), tool_tokens=5000)
HISTORY = request(said("user", 4500), said("assistant", 10), said("user", 10))
SECOND_TURN = request(said("user", 3000), said("assistant", 10), said("tool", 2000))


@pytest.mark.parametrize(
    ("routes", "engine"),
    [
        (
            {"/api/tags": TAGS, "/api/ps": PS, "/api/version": {"version": "0.24.0"}},
            Engine("ollama", "0.24.0", "abc", 4096, memory=9),
        ),
        ({"/api/tags": TAGS}, Engine("ollama", digest="abc")),
        ({"/props": PROPS, "/api/tags": TAGS}, Engine("llama.cpp", "b1", window=2048, slots=4)),
        (
            {"/props": {"role": "router"}, "/props?model=m&autoload=false": PROPS},
            Engine("llama.cpp", "b1", window=2048, slots=4),
        ),
        (
            {"/v1/models": {"data": [{"id": "m", "owned_by": "vllm", "max_model_len": 99}]}},
            Engine("vllm", window=99),
        ),
        (
            {"/v1/models": {"data": [{"id": "m", "owned_by": "sglang", "max_model_len": 99}]}},
            Engine(window=99),
        ),
        ({"/api/v1/models": STUDIO}, Engine("lmstudio", window=512, slots=4)),
        ({}, Engine()),
    ],
)
def test_an_engine_is_recognised_behind_a_prefix_with_get_alone(routes, engine):
    with answering({f"/proxy{path}": answer for path, answer in routes.items()}) as (address, requests):
        assert with_client(inspect_engine, f"{address}/proxy/v1/", "m") == engine
    assert {method for method, _, _ in requests} == {"GET"}


@pytest.mark.slow_but_first
@pytest.mark.parametrize(
    "answer",
    [
        *(None, [], "ok", {"models": [1, {"name": 2}], "data": [{"owned_by": []}], "version": "1"}),
        *((200, content, {}) for content in (b"<html>", b"\xff", b"[" * 100_000, b"9" * 5000)),
        (200, b"{}", {"Content-Encoding": "gzip"}),
        (200, b"{", {"Content-Length": 50}),
    ],
)
def test_odd_answers_on_every_path_raise_nothing(answer):
    with answering({}, answer) as (address, _):
        assert with_client(inspect_engine, f"{address}/v1", "m") == Engine()
        assert not with_client(unload, address, "m", Engine("llama.cpp"))
        assert with_client(was_cut, address, OLLAMA, LARGE, 2050, None)
    assert with_client(inspect_engine, address, "m") == Engine()


@pytest.mark.slow
def test_unloading_waits_until_the_model_is_gone(monkeypatch):
    listings = [PS, PS, {"models": []}]
    with answering({"/api/chat": {}, "/api/ps": lambda _: listings.pop(0)}) as (address, requests):
        assert with_client(unload, f"{address}/v1", "m", OLLAMA)
    assert not listings
    assert requests[0] == ("POST", "/api/chat", {"model": "m", "messages": [], "keep_alive": 0})

    monkeypatch.setattr(eviction, "PATIENCE", 0.2)
    with answering({"/api/chat": {}, "/api/ps": PS}) as (address, _):
        assert not with_client(unload, f"{address}/v1", "m", OLLAMA)


def test_lm_studio_unloads_by_instance_and_vllm_is_left_alone():
    listings = [STUDIO, {"models": []}]
    routes = {"/api/v1/models": lambda _: listings.pop(0), "/api/v1/models/unload": {}}
    with answering(routes) as (address, requests):
        assert not with_client(unload, f"{address}/v1", "m", Engine("vllm"))
        assert not requests
        assert with_client(unload, f"{address}/v1", "m", Engine("lmstudio"))
    assert requests[1][2] == {"instance_id": "m:2"}


@pytest.mark.parametrize("confirmation", [REFUSAL, (404, b"", {}), {"prompt_eval_count": 2050}])
@pytest.mark.parametrize(
    ("body", "seen", "before"),
    [
        (LARGE, 4096, None),
        (LARGE, 4095, None),
        (LARGE, 2050, None),
        (HISTORY, 60, None),
        (SECOND_TURN, 2100, 3050),
    ],
)
def test_a_plain_cut_is_seen_whether_or_not_ollama_confirms_it(confirmation, body, seen, before):
    with answering({"/api/chat": confirmation}) as (address, _):
        assert with_client(was_cut, f"{address}/v1", OLLAMA, body, seen, before)


@pytest.mark.parametrize(("answer", "cut"), [(REFUSAL, True), ({"prompt_eval_count": 4080}, False)])
@pytest.mark.parametrize("engine", [OLLAMA, Engine("ollama")])
def test_a_close_case_is_put_to_ollama(engine, answer, cut):
    body = request(said("user", 20), said("assistant", 10), said("tool", 3000))
    with answering({"/api/chat": answer}) as (address, requests):
        assert with_client(was_cut, f"{address}/v1", engine, body, 4080, 900) is cut
    assert requests[0][2]["truncate"] is False


@pytest.mark.parametrize(
    ("engine", "body", "seen", "before"),
    [
        (OLLAMA, SHORT, 80, None),
        (OLLAMA, SHORT, None, None),
        (OLLAMA, request(said("user", 10), said("assistant", 10), said("tool", 300)), 900, 580),
        (OLLAMA, request(said("user", 10), default="the " * 9000), 1900, None),
        (OLLAMA, request({"role": "user", "content": "-" * 40_000}), 1900, None),
        (OLLAMA, LARGE, 5100, None),
        (Engine("llama.cpp", window=4096), LARGE, 2050, None),
        (Engine(), LARGE, 10, None),
        (Engine(), SECOND_TURN, 100, 100),
        (Engine(), request(said("user", 2000)), 2048, None),
        (Engine(window=4096), HISTORY, 10, None),
    ],
)
def test_a_whole_prompt_raises_no_alarm_and_costs_no_request(engine, body, seen, before):
    with answering({}) as (address, requests):
        assert not with_client(was_cut, f"{address}/v1", engine, body, seen, before)
    assert not requests


def test_half_a_window_is_a_cut_only_for_a_larger_prompt():
    with answering({}) as (address, _):
        assert not with_client(was_cut, address, OLLAMA, request(said("user", 2000)), 2050, None)
        assert with_client(was_cut, address, Engine(), LARGE, 2050, None)


def test_ollama_hides_keywords_of_properties_but_not_inside_items_or_defs():
    fields = {
        "format": {"title": "A property named like a keyword", "anyOf": [{"type": "integer", "minimum": 1}]},
        "nested": {"properties": {"x": {"$ref": "#/$defs/X", "default": 1}}},
        "list": {"items": {"pattern": "^a$"}},
    }
    schema = {"type": "object", "properties": fields, "$defs": {"X": {"const": 1}}, "oneOf": []}
    assert engine_schemas.hidden_keywords("ollama", schema) == ["$ref", "default", "minimum", "oneOf"]
    assert engine_schemas.hidden_keywords("llama.cpp", schema) == []


def matching(pattern):
    return {"type": "string", "pattern": pattern}


def list_of(items, **rules):
    return {"type": "array", "items": items, **rules}


TEXT, INT64 = {"type": "string"}, {"type": "integer", "maximum": 2**63 - 1}
# An argument's schema that is refused, one like it that is accepted, and the engines that refuse the first.
REFUSALS = [
    (matching("a+"), matching("^a+$") | {"default": {"pattern": "a"}}, ["llama.cpp"]),
    (matching(r"^\d+$"), matching(r"^\\d[0-9]\.\$\u00e9$"), ["llama.cpp"]),
    (matching(r"^[a\.]$"), matching(r"^[a.\]]$"), ["llama.cpp"]),
    (matching(r"^(?!b)[a-z]$"), matching(r"^(?:a|[(?!])$"), ["llama.cpp"]),
    (matching("^a{1,3000}$"), matching("^a{1,1000}3000$"), ["llama.cpp"]),
    (TEXT | {"maxLength": 2000}, TEXT | {"maxLength": 1999}, ["llama.cpp"]),
    (list_of(TEXT, maxItems=2000), list_of(TEXT, maxItems=100), ["llama.cpp"]),
    (list_of(True), list_of({}), ["llama.cpp"]),
    ({"$ref": "#/$defs/gone"}, {"$ref": "#/properties/y"}, ["llama.cpp"]),
    (list_of({"$ref": "#"}), list_of({"$ref": "#/properties/y"}), ["llama.cpp"]),
    ({"type": "any"}, {"type": ["string", "null"]}, ["llama.cpp"]),
    (TEXT | {"enum": []}, TEXT | {"enum": [""]}, ["llama.cpp"]),
    ({"type": "integer", "exclusiveMinimum": True}, {"type": "integer", "exclusiveMinimum": 0}, ["llama.cpp"]),
    (INT64, INT64 | {"minimum": 0}, ["llama.cpp"]),
    (True, {"additionalProperties": True}, ["llama.cpp", "ollama"]),
    (TEXT | {"required": True}, list_of(TEXT | {"required": True}), ["ollama"]),
    (TEXT | {"description": 5}, TEXT | {"description": None}, ["ollama"]),
    ({"required": None}, {"required": []}, ["sglang"]),
    ({"items": [{}]}, {"prefixItems": [{}]}, ["sglang"]),
    ({"type": "array"}, list_of({}), ["llama.cpp with gpt-oss", "openai"]),
]


def taking(argument):
    return {"type": "object", "properties": {"x": argument, "y": TEXT}}


@pytest.mark.parametrize(("refused", "accepted", "engines"), REFUSALS)
def test_what_sinks_a_whole_request_is_named(refused, accepted, engines):
    assert [engine for engine, _ in engine_schemas.rejected_keywords(taking(refused))] == engines
    assert engine_schemas.rejected_keywords(taking(accepted)) == []


@needs_ollama
@needs_llama_server
def test_real_engines_refuse_what_is_named_and_take_it_once_simplified(tmp_path):
    schemas = [taking(schema) for refused, accepted, _ in REFUSALS for schema in (refused, accepted)]
    schemas += [simplify(None, taking(refused))[1] for refused, _, _ in REFUSALS]
    requests = [[{"type": "function", "function": {"name": "t", "parameters": schema}}] for schema in schemas]
    answers = [ask_engine(engine, tmp_path / engine, requests, verdict) for engine in ENGINES]
    for schema, embedded, server, by_ollama in zip(schemas, *answers, strict=True):
        named = {engine for engine, _ in engine_schemas.rejected_keywords(schema)}
        refusing = {"llama.cpp": {embedded, server} != {"taken"}, "ollama": by_ollama != "taken"}
        assert refusing == {engine: engine in named for engine in refusing}, schema


KEYWORDS = st.sampled_from(["properties", "items", "anyOf", "type", "pattern", "maxLength", "required"])
LEAVES = st.none() | st.booleans() | st.floats() | st.text(max_size=3)


@pytest.mark.slow
@settings(derandomize=True, deadline=None)
@given(st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYWORDS, inner), max_leaves=15))
def test_any_schema_can_be_examined(schema):
    for found in (engine_schemas.hidden_keywords("ollama", schema), engine_schemas.rejected_keywords(schema)):
        assert found == sorted(set(found))
    assert estimate_tokens(schema) <= len(json.dumps(schema)) / 4


def test_every_engine_has_its_own_remedies():
    engines = [Engine(name, window=8192, slots=2) for name in get_args(EngineName)]
    assert len({text for engine in engines for text in (engine.window_remedy(), engine.parser_hint)}) == 2 * len(
        engines
    )
    assert "--ctx-size 32768" in Engine("llama.cpp", window=8192, slots=2).window_remedy()


def ask_and_check(base_url, model, body):
    """Whether a real engine cut this request, and what it then says of itself."""
    body = body | {"model": model, "max_tokens": 1}
    reply = httpx.post(f"{base_url}/chat/completions", json=body, timeout=300, trust_env=False)
    engine = with_client(inspect_engine, base_url, model)
    seen = reply.raise_for_status().json()["usage"]["prompt_tokens"]
    return with_client(was_cut, base_url, engine, body, seen, None), engine


@needs_ollama
def test_real_ollama_cuts_silently_until_the_remedy_is_applied(tmp_path):
    large = request(said("user", 5), tool_tokens=300)
    history = request(said("user", 200), said("assistant", 5), said("user", 5))
    with ollama(tmp_path, OLLAMA_CONTEXT_LENGTH="256") as server:
        for name in ("m", "twin"):
            server.create(name, real_gguf())
        cut, engine = ask_and_check(server.base_url, "m", large)
        assert (cut, engine.name, engine.window) == (True, "ollama", 256)
        assert engine.digest and engine.version and engine.memory
        for name in ("m", "twin"):
            assert [ask_and_check(server.base_url, name, body)[0] for body in (SHORT, history)] == [
                False,
                True,
            ]
        assert with_client(unload, server.base_url, "m", engine)
        assert server.loaded() == []

    size = re.search(r"OLLAMA_CONTEXT_LENGTH=(\d+)", engine.window_remedy())[1]
    with ollama(tmp_path, OLLAMA_CONTEXT_LENGTH=size) as server:
        assert not ask_and_check(server.base_url, "m", large)[0]
        server.create("pinned", real_gguf(), num_ctx=256)
        cut, pinned = ask_and_check(server.base_url, "pinned", large)
        assert cut and pinned.digest != engine.digest


@needs_llama_server
def test_real_llama_server_refuses_until_the_remedy_is_applied(tmp_path):
    large, gguf = request(said("user", 5), tool_tokens=300), real_gguf()
    with llama_server(tmp_path, gguf, context=256) as url:
        with pytest.raises(httpx.HTTPStatusError, match="400"):
            ask_and_check(url, "m", large)
        engine = with_client(inspect_engine, url, "m")
        assert (engine.name, engine.window, engine.slots) == ("llama.cpp", 256, 1)
        assert not with_client(unload, url, "m", engine)

    size = int(re.search(r"--ctx-size (\d+)", engine.window_remedy())[1])
    with llama_server(tmp_path, gguf, context=size, router=True) as url:
        assert with_client(inspect_engine, url, gguf.stem).window is None
        cut, engine = ask_and_check(url, gguf.stem, large)
        assert (cut, engine.window) == (False, size)
        assert with_client(unload, url, gguf.stem, engine)
        assert with_client(inspect_engine, url, gguf.stem).window is None
