"""A stand-in for Hugging Face on loopback, and a Llama checkpoint small enough to convert in a test."""

import hashlib
import json
from contextlib import contextmanager

import numpy as np

from tests.engines.answers import answering

WIDTH, HEADS, KV_HEADS = 64, 2, 1
REVISION = "a" * 40


def tiny_weights():
    vocabulary, kv_width = len(_vocabulary()), WIDTH // HEADS * KV_HEADS
    layer = {
        "input_layernorm": [WIDTH],
        "post_attention_layernorm": [WIDTH],
        **{f"self_attn.{name}_proj": [WIDTH, WIDTH] for name in "qo"},
        **{f"self_attn.{name}_proj": [kv_width, WIDTH] for name in "kv"},
        **{f"mlp.{name}_proj": [WIDTH, WIDTH] for name in ("gate", "up", "down")},
    }
    shapes = {"embed_tokens": [vocabulary, WIDTH], "norm": [WIDTH]}
    shapes |= {f"layers.0.{name}": shape for name, shape in layer.items()}
    random = np.random.default_rng(0)
    return {f"model.{name}.weight": random.normal(size=shape).astype("<f4") for name, shape in shapes.items()}


def safetensors(tensors):
    """The tensors as a file of bfloat16."""
    header, data = {}, b""
    for name, weights in tensors.items():
        stored = (weights.view("<u4") >> 16).astype("<u2").tobytes()
        span = [len(data), len(data) + len(stored)]
        header[name] = {"dtype": "BF16", "shape": weights.shape, "data_offsets": span}
        data += stored
    index = json.dumps(header).encode()
    return len(index).to_bytes(8, "little") + index + data


def tiny_checkpoint(splitters=("Digits", "ByteLevel"), **config):
    """The files of a repository, with random weights."""
    vocabulary = _vocabulary()
    tokenizer = {
        "model": {"type": "BPE", "vocab": vocabulary, "merges": [["a", "b"]]},
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": name} for name in splitters]},
        "added_tokens": [{"id": i, "content": text, "special": True} for text, i in vocabulary.items() if i < 2],
    }
    shape = {
        "architectures": ["LlamaForCausalLM"],
        "vocab_size": len(vocabulary),
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_hidden_layers": 1,
        "num_attention_heads": HEADS,
        "num_key_value_heads": KV_HEADS,
        "max_position_embeddings": 8192,
        "rms_norm_eps": 1e-5,
        "bos_token_id": 0,
        "eos_token_id": 1,
    }
    return {
        "config.json": json.dumps(shape | config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "model.safetensors": safetensors(tiny_weights()),
    }


@contextmanager
def hub(repositories):
    """Yield the address of a hub that holds {repository: {file name: bytes}}, and its list of requests."""
    routes = {}
    for repository, files in repositories.items():
        listing = {"id": repository, "sha": REVISION, "siblings": [{"rfilename": name} for name in files]}
        routes[f"/api/models/{repository}"] = listing
        for name, content in files.items():
            headers = {"ETag": hashlib.sha256(content).hexdigest(), "X-Repo-Commit": REVISION}
            routes[f"/{repository}/resolve/{REVISION}/{name}"] = (200, content, headers)
    with answering(routes) as served:
        yield served


def _vocabulary():
    """Two control tokens, a token for each byte as byte-level BPE spells it, and one merge."""
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    spelt = [chr(code) for code in (*visible, *range(256, 512 - len(visible)))]
    return {text: index for index, text in enumerate(["<|im_start|>", "<|im_end|>", *spelt, "ab"])}
