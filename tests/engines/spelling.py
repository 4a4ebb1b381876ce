"""Tiny weights that spell one fixed reply, so that a real engine's parser can be given any text."""

import json

import numpy as np

from scorecard.backends.embedded.convert import convert
from tests.engines.hub import WIDTH, safetensors, tiny_checkpoint, tiny_weights

END = 1  # the token that ends a reply


def spelling_gguf(folder, *pieces, again=None):
    """Each piece is a token that only the piece before it can precede. After the last, it goes on at piece `again`."""
    files = tiny_checkpoint()
    config, tokenizer = json.loads(files["config.json"]), json.loads(files["tokenizer.json"])
    tokens = range(config["vocab_size"], config["vocab_size"] + len(pieces))
    config["vocab_size"] = tokens.stop
    tokenizer["added_tokens"] += [
        {"id": token, "content": piece, "special": False} for token, piece in zip(tokens, pieces, strict=True)
    ]

    # The layer adds nothing, so the next token depends on the last token alone. Any ordinary token starts the reply.
    weights = {name: np.full_like(values, "norm" in name) for name, values in tiny_weights().items()}
    axes = np.eye(WIDTH, dtype="<f4")
    embeddings, head = np.tile(axes[0], (tokens.stop, 1)), np.zeros((tokens.stop, WIDTH), "<f4")
    embeddings[tokens.start :] = axes[1 : len(pieces) + 1]
    for axis, token in enumerate([*tokens, END if again is None else tokens[again]]):
        head[token, axis] = 8
    weights |= {"model.embed_tokens.weight": embeddings, "lm_head.weight": head}

    folder.mkdir(parents=True)
    (shard := folder / "model.safetensors").write_bytes(safetensors(weights))
    list(convert(config, tokenizer, None, [shard], folder / "model.gguf"))
    return folder / "model.gguf"
