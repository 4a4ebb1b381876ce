"""Converts a Llama or SmolLM3 checkpoint from safetensors to a quantised GGUF file, one tensor at a time."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from scorecard.errors import FaultError
from scorecard.jsontext import dig

Json = dict[str, Any]
Q8_0, F32 = gguf.GGMLQuantizationType.Q8_0, gguf.GGMLQuantizationType.F32
STORAGE = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
REMEDY = "Name a GGUF repository of this model in 'hub', or a GGUF file in 'path'."
ROWS_AT_ONCE = 256
ARCHITECTURES = {"LlamaForCausalLM": "llama", "SmolLM3ForCausalLM": "smollm3"}  # with llama.cpp's name for each
# The steps of each tokenizer that converts, with llama.cpp's name for its rules.
SPLITTERS = {"BPE + Digits + ByteLevel": "smollm", "BPE + Split + ByteLevel": "llama-bpe"}
# Many tokenizers have a Split step, and this part of its pattern tells Llama 3's from the others.
LLAMA_3_SPLIT = r"[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|"


@dataclass(frozen=True, slots=True)
class Tensor:
    name: str  # as llama.cpp knows it
    shard: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]

    def kind(self, quantization: str) -> gguf.GGMLQuantizationType:
        """A matrix's rows are packed in blocks of 32, and anything else stays exact."""
        if len(self.shape) != 2 or self.shape[1] % 32:
            return F32
        # The matrices that map tokens in and out lose most from coarse values, so they keep eight bits.
        return gguf.GGMLQuantizationType[quantization] if self.name.startswith("blk.") else Q8_0


def check_architecture(repository: str, config: Json) -> None:
    architecture = ", ".join(config.get("architectures") or ["unnamed"])
    if architecture not in ARCHITECTURES:
        raise FaultError(
            f"'{repository}' has the architecture {architecture}; only Llama and SmolLM3 convert. {REMEDY}"
        )
    for key in ("rope_scaling", "quantization_config"):
        if config.get(key):
            raise FaultError(f"'{repository}' uses {key}, which does not convert. {REMEDY}")
    if (rope := (config.get("rope_parameters") or {}).get("rope_type", "default")) != "default":
        raise FaultError(f"'{repository}' uses {rope} rope scaling, which does not convert. {REMEDY}")


def check_tokenizer(repository: str, tokenizer: Json) -> None:
    """llama.cpp splits text by built-in rules, and the wrong rules would quietly cost the model accuracy."""
    if (kind := _tokenizer_kind(tokenizer)) not in SPLITTERS:
        raise FaultError(
            f"'{repository}' has a tokenizer ({kind}) unlike those of the SmolLM models, which alone convert. {REMEDY}"
        )


def _tokenizer_kind(tokenizer: Json) -> str:
    splitter = tokenizer.get("pre_tokenizer") or {}
    steps = [tokenizer.get("model"), tokenizer.get("normalizer"), *splitter.get("pretokenizers", [splitter])]
    kind = " + ".join(str(step.get("type")) for step in steps if step) or "no tokenizer.json"
    patterns = (str(dig(step, "pattern", "Regex")) for step in steps if dig(step, "type") == "Split")
    return kind if all(LLAMA_3_SPLIT in pattern for pattern in patterns) else f"{kind}, with its own pattern"


def convert(
    config: Json, tokenizer: Json, template: Any, shards: list[Path], target: Path, quantization: str = "Q8_0"
) -> Iterator[float]:
    """Writes `target`, and yields the share that is done after each quarter."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = [tensor for shard in shards for tensor in _list_tensors(shard, names)]
    writer = gguf.GGUFWriter(target, ARCHITECTURES[config["architectures"][0]])
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantization}"])
    _describe_model(writer, config)
    _describe_tokenizer(writer, config, tokenizer)
    if isinstance(template, str):
        writer.add_chat_template(template)
    for tensor in tensors:
        size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, tensor.kind(quantization)))
        writer.add_tensor_info(tensor.name, tensor.shape, np.dtype(np.float32), size, tensor.kind(quantization))
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for index, tensor in enumerate(tensors):
            if index % math.ceil(len(tensors) / 4) == 0:
                yield index / len(tensors)
            writer.write_tensor_data(_encode(tensor, config, tensor.kind(quantization)))
    finally:
        writer.close()


def _list_tensors(shard: Path, names: gguf.TensorNameMap) -> Iterator[Tensor]:
    """Read the safetensors header: its length in eight bytes, then JSON."""
    with shard.open("rb") as stream:
        length = int.from_bytes(stream.read(8), "little")
        header = json.loads(stream.read(length))
    for key, entry in sorted(header.items()):
        if key == "__metadata__" or key.endswith("rotary_emb.inv_freq"):
            continue
        name = names.get_name(key, try_suffixes=(".weight", ".bias"))
        if name is None or entry["dtype"] not in STORAGE:
            raise FaultError(f"The tensor '{key}' ({entry['dtype']}) does not convert. {REMEDY}")
        yield Tensor(name, shard, 8 + length + entry["data_offsets"][0], entry["dtype"], tuple(entry["shape"]))


def _encode(tensor: Tensor, config: Json, kind: gguf.GGMLQuantizationType) -> NDArray[Any]:
    count = math.prod(tensor.shape)
    stored = np.fromfile(tensor.shard, STORAGE[tensor.dtype], count, offset=tensor.offset).reshape(tensor.shape)
    if heads := {"attn_q": config["num_attention_heads"], "attn_k": _kv_heads(config)}.get(tensor.name.split(".")[-2]):
        # Transformers rotates the two halves of a head against each other; llama.cpp rotates neighbours.
        stored = stored.reshape(heads, 2, -1, *tensor.shape[1:]).swapaxes(1, 2).reshape(tensor.shape)
    batches = (stored[row : row + ROWS_AT_ONCE] for row in range(0, len(stored), ROWS_AT_ONCE))
    return np.concatenate([gguf.quantize(_widen(batch), kind) for batch in batches])


def _widen(stored: NDArray[Any]) -> NDArray[np.float32]:
    if stored.dtype.kind == "u":  # A bfloat16 is the upper half of a float32.
        return (stored.astype(np.uint32) << 16).view(np.float32)
    return stored.astype(np.float32)


def _kv_heads(config: Json) -> int:
    return int(config.get("num_key_value_heads") or config["num_attention_heads"])


def _describe_model(writer: gguf.GGUFWriter, config: Json) -> None:
    head = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(_kv_heads(config))
    writer.add_key_length(head)
    writer.add_value_length(head)
    writer.add_rope_dimension_count(head)
    writer.add_rope_freq_base((config.get("rope_parameters") or config).get("rope_theta", 10000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _describe_tokenizer(writer: gguf.GGUFWriter, config: Json, tokenizer: Json) -> None:
    tokens = {index: (text, gguf.TokenType.NORMAL) for text, index in tokenizer["model"]["vocab"].items()}
    for added in tokenizer.get("added_tokens", ()):
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    rows = [tokens.get(index, (f"[PAD{index}]", gguf.TokenType.UNUSED)) for index in range(config["vocab_size"])]
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(SPLITTERS[_tokenizer_kind(tokenizer)])
    writer.add_token_list([text for text, _ in rows])
    writer.add_token_types([kind for _, kind in rows])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_add_bos_token(False)
    for key, add in (("bos_token_id", writer.add_bos_token_id), ("eos_token_id", writer.add_eos_token_id)):
        if (token := config.get(key)) is not None:
            add(token[0] if isinstance(token, list) else token)
