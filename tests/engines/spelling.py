"""Tiny weights that spell one fixed reply, so that a real engine's parser can be given any text."""

import json

import numpy as np

from scorecard.backends.embedded.convert import convert
from tests.engines.hub import WIDTH, safetensors, tiny_checkpoint, tiny_weights

END = "<|im_end|>"
CERTAIN = 64  # a logit that leaves no chance to a token without one


def spelling_gguf(folder, *pieces, again=None, template=None):
    """Each piece is a token that only the piece before it can precede. After the last, it goes on at piece `again`."""
    after = [*pieces, END if again is None else pieces[again]]
    logits = {last: {next: CERTAIN} for last, next in zip([None, *pieces], after, strict=True)}
    return branching_gguf(folder, logits, template=template)


def branching_gguf(folder, logits, control=(), template=None):
    """`logits` maps each piece to those that may follow it. None stands for any ordinary token, as ends a prompt."""
    files, pieces = tiny_checkpoint(), [piece for piece in logits if piece is not None]
    config, tokenizer = json.loads(files["config.json"]), json.loads(files["tokenizer.json"])
    tokens = range(config["vocab_size"], config["vocab_size"] + len(pieces))
    config["vocab_size"] = tokens.stop
    tokenizer["added_tokens"] += [
        {"id": token, "content": piece, "special": piece in control}
        for token, piece in zip(tokens, pieces, strict=True)
    ]
    ids = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}

    # The layer adds nothing, so the next token depends on the last token alone.
    weights = {name: np.full_like(values, "norm" in name) for name, values in tiny_weights().items()}
    axes = np.eye(WIDTH, dtype="<f4")
    embeddings, head = np.tile(axes[0], (tokens.stop, 1)), np.zeros((tokens.stop, WIDTH), "<f4")
    embeddings[tokens.start :] = axes[1 : len(pieces) + 1]
    for axis, last in enumerate([None, *pieces]):
        for piece, logit in logits[last].items():
            head[ids[piece], axis] = logit / WIDTH**0.5  # The norm stretches an axis by this factor.
    weights |= {"model.embed_tokens.weight": embeddings, "lm_head.weight": head}

    folder.mkdir(parents=True)
    (shard := folder / "model.safetensors").write_bytes(safetensors(weights))
    list(convert(config, tokenizer, template, [shard], folder / "model.gguf"))
    return folder / "model.gguf"
