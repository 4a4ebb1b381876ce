"""The embedded engine: for real on a tiny random model, and on SmolLM2 where models may be downloaded."""

import asyncio
import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path

import gguf
import httpx
import numpy as np
import pytest

from scorecard.atomic import replacing
from scorecard.backends.embedded import digest, identity, process, serve
from scorecard.backends.embedded.convert import check_architecture, check_tokenizer, convert
from scorecard.backends.embedded.hub import choose_gguf
from scorecard.errors import BadInput, FaultError
from scorecard.records.model import Local
from tests.engines import needs_models
from tests.engines.hub import hub, tiny_checkpoint, tiny_weights
from tests.engines.spelling import spelling_gguf

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOLS = [{"type": "function", "function": {"name": "get_weather", "description": "Now.", "parameters": CITY}}]


@pytest.fixture
def home(tmp_path, monkeypatch):
    for variable in ("HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    return tmp_path


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder, files = tmp_path_factory.mktemp("tiny"), tiny_checkpoint()
    (shard := folder / "model.safetensors").write_bytes(files[shard.name])
    config, tokenizer = json.loads(files["config.json"]), json.loads(files["tokenizer.json"])
    list(convert(config, tokenizer, None, [shard], folder / "tiny.gguf"))
    return folder / "tiny.gguf"


async def served(root, use=lambda url, engine: engine, say=lambda line: None, **local):
    async with serve(Local(**{"template": "smollm2", "context": 512} | local), root, say) as running:
        return await asyncio.to_thread(use, running.url, running.engine)


def post(url, **body):
    return httpx.post(url, json=body, trust_env=False, timeout=300)


def user(text):
    return {"role": "user", "content": text}


@pytest.mark.slow
def test_importing_loads_no_heavy_library():
    code = "import sys, scorecard.backends.embedded; print({'numpy', 'xllamacpp', 'gguf'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_identity_follows_the_templates_text_and_not_how_it_was_saved(home):
    def of(saved, **local):
        (home / "chat.jinja").write_bytes(saved)
        return identity(Local(path="m.gguf", template="chat.jinja", **local), home)

    assert of(b"a\nb") == of(b"\xef\xbb\xbfa\r\nb", slots=4)
    assert of(b"a\nb") not in (of(b"a\nc"), of(b"a\nb", context=512))
    assert str(home) not in str(of(b""))
    with pytest.raises(BadInput, match="Did you mean 'smollm2'"):
        identity(Local(hub="a/b", template="smolm2"), home)


def test_digest_follows_the_content_of_every_part(home):
    local = Local(path="m-00001-of-00002.gguf")
    (home / local.path).write_bytes(b"one")
    assert digest(local, home) is None
    for content in (b"two", b"changed"):
        (home / "m-00002-of-00002.gguf").write_bytes(content)
        assert digest(local, home) == digest(local, home) == hashlib.sha256(b"one" + content).hexdigest()
    assert digest(Local(hub="a/b"), home) is None


def test_conversion_keeps_the_weights_and_interleaves_each_heads_halves(tiny):
    written = {t.name: gguf.dequantize(t.data, t.tensor_type) for t in gguf.GGUFReader(tiny).tensors}
    source = {name: tiny_weights()[f"model.layers.0.self_attn.{name}_proj.weight"] for name in "qkv"}
    assert np.allclose(written["blk.0.attn_v.weight"], source["v"], atol=0.05)
    assert np.allclose(written["blk.0.attn_k.weight"][:4], source["k"][[0, 16, 1, 17]], atol=0.05)
    assert np.allclose(written["blk.0.attn_q.weight"][32:36], source["q"][[32, 48, 33, 49]], atol=0.05)


def test_what_does_not_convert_is_refused_by_name():
    with pytest.raises(FaultError, match="Qwen3ForCausalLM"):
        check_architecture("a/b", {"architectures": ["Qwen3ForCausalLM"]})
    with pytest.raises(FaultError, match="rope_scaling"):
        check_architecture("a/b", {"architectures": ["LlamaForCausalLM"], "rope_scaling": {"factor": 8}})
    with pytest.raises(FaultError, match=r"BPE \+ Metaspace"):
        check_tokenizer("a/b", json.loads(tiny_checkpoint(["Metaspace"])["tokenizer.json"]))


def test_an_interrupted_write_leaves_nothing(tmp_path):
    with pytest.raises(SystemExit), replacing(tmp_path / "m.gguf", tmp_path / "m.partial") as draft:
        draft.write_bytes(b"half")
        sys.exit()
    assert not list(tmp_path.iterdir())


def test_file_chooses_one_gguf_model():
    split = ["big/m-Q8_0-00001-of-00002.gguf", "big/m-Q8_0-00002-of-00002.gguf"]
    names = ["README.md", "mmproj-Q8_0.gguf", "m-Q4_K_M.gguf", *split]
    assert choose_gguf("a/b", names, "*q4_k_m*") == choose_gguf("a/b", names[:3], None) == ["m-Q4_K_M.gguf"]
    assert choose_gguf("a/b", names, "m-Q8_0*") == split
    for pattern, problem in ((None, "several"), ("*Q2*", "no GGUF file matching")):
        with pytest.raises(FaultError, match=f"{problem}.*one of: .*m-Q4_K_M.gguf"):
            choose_gguf("a/b", names, pattern)


@pytest.mark.slow
def test_two_sweeps_convert_once_and_a_third_needs_no_network(home, monkeypatch, capfd):
    lines = []

    async def both():
        return await asyncio.gather(*(served(home, say=lines.append, hub="a/tiny") for _ in range(2)))

    with hub({"a/tiny": tiny_checkpoint() | {"model.onnx": b"unwanted"}}) as (address, requests):
        monkeypatch.setenv("HF_ENDPOINT", address)
        first, second = asyncio.run(both())
        assert not any("onnx" in path for _, path, _ in requests)
        requests.clear()
        assert asyncio.run(served(home, hub="a/tiny")).digest == first.digest == second.digest
        assert not requests
    assert lines.count("Converting a/tiny to GGUF: 0%") == 1
    assert len(list((home / "cache").rglob("*.gguf"))) == 1
    assert capfd.readouterr().out == ""


def smollm3_checkpoint(pattern=r"(?i:'s)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|\s+"):
    files = tiny_checkpoint(["Split", "ByteLevel"], architectures=["SmolLM3ForCausalLM"])
    tokenizer = json.loads(files["tokenizer.json"])
    tokenizer["pre_tokenizer"]["pretokenizers"][0]["pattern"] = {"Regex": pattern}
    return files | {"tokenizer.json": json.dumps(tokenizer).encode()}


# Like SmolLM3's own template, this one asks for the date, thinks by default, and renders no call.
FORGETFUL = b"""{{- strftime_now('%d %B %Y') + (' think' if enable_thinking is not false else '') -}}
{{- tools | default([]) | tojson -}}
{%- for message in messages -%}
{{- '<|im_start|>' + message.role.replace('tool', 'user') + '\\n' + message.content + '<|im_end|>\\n' -}}
{%- endfor -%}
{{- '<|im_start|>assistant\\n' if add_generation_prompt else '' -}}"""


@pytest.mark.slow
def test_a_template_that_builds_on_the_models_own_needs_one(home, tiny):
    with pytest.raises(FaultError, match="builds on the model's own"):
        asyncio.run(served(home, path=str(tiny), template="smollm3"))


@pytest.mark.slow
def test_smollm3_converts_to_four_bits_and_its_prompt_has_calls_and_no_date(home, monkeypatch):
    call = {"id": "1", "type": "function", "function": {"name": "get_weather", "arguments": '{"city":"Oslo"}'}}
    later = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": "rain"}]

    def prompts(url, _):
        bodies = ([user("Weather?")], [user("Weather?"), *later])
        return [post(url.replace("/v1", "/apply-template"), messages=m, tools=TOOLS).json()["prompt"] for m in bodies]

    with hub({"a/three": smollm3_checkpoint() | {"chat_template.jinja": FORGETFUL}}) as (address, _):
        monkeypatch.setenv("HF_ENDPOINT", address)
        first, second = asyncio.run(served(home, prompts, hub="a/three", template="smollm3", quantization="q4_0"))
    written = '<tool_call>\n{"name": "get_weather", "arguments": {"city": "Oslo"}}\n</tool_call>'
    assert second.startswith(f"{first}{written}<|im_end|>\n<|im_start|>user\nrain")
    assert not re.search(r"\b20\d\d\b|think", first)
    [converted] = (home / "cache").rglob("*.gguf")
    kinds = {tensor.name: tensor.tensor_type.name for tensor in gguf.GGUFReader(converted).tensors}
    assert (kinds["blk.0.attn_q.weight"], kinds["token_embd.weight"]) == ("Q4_0", "Q8_0")


# The three ways in which llama.cpp tells a template the date.
DATED = """{% if strftime_now is defined %}{{ strftime_now('%Y-%m-%d, %B %-d') }}{% endif %}
|{{ date_string }}|{{ datetime }}|
{%- for message in messages %}{{ message.content }}{% endfor %}"""


@pytest.mark.slow
@pytest.mark.parametrize("template", [None, "dated.jinja"], ids=["the model's own", "the user's"])
def test_a_template_gets_a_fixed_date(home, template):
    def prompt(url, _):
        return post(url.replace("/v1", "/apply-template"), messages=[user("Hi")]).json()["prompt"]

    (home / "dated.jinja").write_text(DATED)
    local = {"path": str(spelling_gguf(home / "m", "Yes", template=None if template else DATED)), "template": template}

    assert asyncio.run(served(home, prompt, **local)) == "2026-01-15, January 15|15 Jan 2026|Jan 15 2026|Hi"
    assert identity(Local(**local), home)["template"] == (template and DATED)


def test_a_row_that_wants_images_from_the_embedded_engine_is_refused(two_servers):
    two_servers.write("models.yaml", "- {tag: m, local: {path: m.gguf}, vision: true}")
    two_servers.run("report")
    task = {"prompt": "What is this?", "expect_tool": None, "images": ["data:image/png;base64,AA=="]}
    two_servers.write("scenarios/weather/images.yaml", [task])
    assert re.search(r"models.yaml:1.*remove 'vision'", two_servers.run("sweep", exit=2).stderr)


def test_a_tokenizer_that_splits_by_another_pattern_is_refused():
    with pytest.raises(FaultError, match="its own pattern"):
        check_tokenizer("a/b", json.loads(smollm3_checkpoint(r"\p{N}|\s+")["tokenizer.json"]))


def test_only_a_quantization_other_than_the_default_changes_the_identity(home):
    plain, eight, four = (identity(Local(hub="a/b", quantization=q), home) for q in (None, "Q8_0", "Q4_0"))
    assert plain == eight != four


@pytest.mark.slow
def test_a_gguf_repository_is_served_as_it_is(home, tiny, monkeypatch):
    with hub({"a/b": {"m-Q8_0.gguf": tiny.read_bytes(), "m-F16.gguf": b"unwanted"}}) as (address, requests):
        monkeypatch.setenv("HF_ENDPOINT", address)
        engine = asyncio.run(served(home, hub="a/b", file="*Q8_0*"))
        with pytest.raises(FaultError, match="no repository 'a/typo'"):
            asyncio.run(served(home, hub="a/typo"))
    assert engine.digest == digest(Local(path=str(tiny)), home)
    assert not any("F16" in path for _, path, _ in requests)


@pytest.mark.slow
def test_cancelling_a_download_tidies_up(home, monkeypatch):
    def interrupt(line):
        raise asyncio.CancelledError(line)

    with hub({"a/b": {"m.gguf": bytes(200_000_000)}}) as (address, _):
        monkeypatch.setenv("HF_ENDPOINT", address)
        with pytest.raises(asyncio.CancelledError, match=r"Downloading a/b/m.gguf: \d+ of 200 MB"):
            asyncio.run(served(home, say=interrupt, hub="a/b"))
    assert not list(home.rglob("*.gguf"))


def test_each_slot_has_the_whole_window_and_prompts_keep_their_prefix(home, tiny):
    call = {
        "id": "1",
        "type": "function",
        "function": {"name": "get_weather", "arguments": '{"city":"Oslo"}'},
    }
    opening = [{"role": "system", "content": "Be brief."}, user("Weather?")]
    later = [{"role": "assistant", "tool_calls": [call, call]}, {"role": "tool", "content": "rain"}]

    def use(url, engine):
        def prompt(messages, **body):
            return post(url.replace("/v1", "/apply-template"), messages=messages, **body).json()["prompt"]

        def status(letters):
            return post(f"{url}/chat/completions", messages=[user("x" * letters)], max_tokens=1).status_code

        assert (engine.name, engine.window, engine.slots) == ("embedded", 512, 2)
        assert (status(450), status(550)) == (200, 400)
        assert prompt([user("Hi")]) == "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n"
        first, second = prompt(opening, tools=TOOLS), prompt(opening + later, tools=TOOLS)
        assert first.count("Be brief.") == prompt(opening).count("Be brief.") == 1
        assert json.dumps(TOOLS) in first
        written = json.dumps([{"name": "get_weather", "arguments": {"city": "Oslo"}}] * 2)
        assert second.startswith(f"{first}<tool_call>{written}</tool_call><|im_end|>\n<|im_start|>tool\nrain")
        return url

    url = asyncio.run(served(home, use, path=str(tiny), slots=2))
    with pytest.raises(httpx.ConnectError):
        post(url)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "no file 'm.gguf'"), (b"<html>", "not a GGUF file"), (b"GGUF torn", "(?s)log ends:.*failed to")],
)
def test_bad_weights_are_hopeless_and_say_why(home, content, message):
    if content:
        (home / "m.gguf").write_bytes(content)
    with pytest.raises(FaultError, match=message) as caught:
        asyncio.run(served(home, path="m.gguf"))
    assert caught.value.retry == "hopeless"


def test_a_missing_extra_is_named(home, monkeypatch):
    monkeypatch.setattr(process, "LIBRARIES", ("a_library_that_is_absent",))
    with pytest.raises(FaultError, match=r"or run: .* install .*'xllamacpp>="):
        asyncio.run(served(home, path="m.gguf"))


@pytest.mark.slow
def test_the_engine_dies_with_a_killed_sweep(home, tiny):
    code = (
        "import asyncio, pathlib, sys; from tests.backends.test_embedded import served\n"
        "def use(url, engine): print(url, flush=True); input()\n"
        "asyncio.run(served(pathlib.Path(), use, path=sys.argv[1]))"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, tiny], cwd=Path(__file__).parents[2], **pipes) as sweep:
        url = sweep.stdout.readline().decode().strip()
        assert httpx.get(f"{url}/models", trust_env=False).is_success
        sweep.kill()
    with pytest.raises(httpx.TransportError):
        for _ in range(1000):
            httpx.get(f"{url}/models", trust_env=False)


@needs_models
def test_smollm2_makes_native_parallel_calls_and_keeps_to_a_schema():
    def use(url, _):
        def reply(text, **body):
            answer = post(f"{url}/chat/completions", messages=[user(text)], temperature=0, max_tokens=80, **body)
            return answer.json()["choices"][0]["message"]

        calls = reply("What's the weather in Paris and in Rome?", tools=TOOLS)["tool_calls"]
        assert [json.loads(call["function"]["arguments"])["city"] for call in calls] == ["Paris", "Rome"]
        form = {"type": "json_schema", "json_schema": {"name": "answer", "schema": CITY}}
        assert json.loads(reply("Capital of France, as JSON?", response_format=form)["content"])["city"] == "Paris"

    asyncio.run(served(Path(), use, hub="HuggingFaceTB/SmolLM2-1.7B-Instruct"))
