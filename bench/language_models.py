#!/usr/bin/env python3
"""Makes the GGUF files that language.py and the long tests run, beside the models of models.py.

smollm2   SmolLM2-135M-Instruct, converted from its safetensors
llama_1b  random weights in the shape of Llama-3.2-1B
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from numpy.typing import NDArray

from models import DIRECTORY

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUANTIZED = ["Q8_0", "Q4_0", "Q4_K_M"]
TYPES = ["F16", *QUANTIZED]

# A name, the floats or the rows of blocks, and their type.
Tensor = tuple[str, NDArray[Any], gguf.GGMLQuantizationType]


@dataclass(frozen=True)
class Llama:
    """A model with tied embeddings. The names are those of Hugging Face's config.json."""

    num_hidden_layers: int
    hidden_size: int
    intermediate_size: int
    num_attention_heads: int
    num_key_value_heads: int
    vocab_size: int
    max_position_embeddings: int
    rope_theta: float
    rms_norm_eps: float

    @property
    def head_size(self) -> int:
        return self.hidden_size // self.num_attention_heads

    def shapes(self) -> dict[str, tuple[int, ...]]:
        width, hidden = self.hidden_size, self.intermediate_size
        keys = self.num_key_value_heads * self.head_size
        layer: dict[str, tuple[int, ...]] = {
            **dict.fromkeys(["attn_norm", "ffn_norm"], (width,)),
            **dict.fromkeys(["attn_q", "attn_output"], (width, width)),
            **dict.fromkeys(["attn_k", "attn_v"], (keys, width)),
            **dict.fromkeys(["ffn_gate", "ffn_up"], (hidden, width)),
            "ffn_down": (width, hidden),
        }
        return {
            "token_embd.weight": (self.vocab_size, width),
            "output_norm.weight": (width,),
            **{
                f"blk.{index}.{name}.weight": shape
                for index in range(self.num_hidden_layers)
                for name, shape in layer.items()
            },
        }


LLAMA_1B = Llama(
    num_hidden_layers=16,
    hidden_size=2048,
    intermediate_size=8192,
    num_attention_heads=32,
    num_key_value_heads=8,
    vocab_size=128256,
    max_position_embeddings=131072,
    rope_theta=500000,
    rms_norm_eps=1e-5,
)
# Has all that llama.cpp's choice of a matrix's type depends on: the layers, the grouping of the
# heads, and rows of whole blocks.
LLAMA_1B_MINIATURE = replace(LLAMA_1B, hidden_size=256, intermediate_size=256, vocab_size=1024)


def download(file: str) -> bytes:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(SMOLLM2, file)).read_bytes()


def add_tokenizer(writer: gguf.GGUFWriter, size: int) -> None:
    """SmolLM2's, with unused tokens up to `size`."""
    tokenizer = json.loads(download("tokenizer.json"))
    settings = json.loads(download("tokenizer_config.json"))
    ids = tokenizer["model"]["vocab"]
    types = dict.fromkeys(sorted(ids, key=ids.get), gguf.TokenType.NORMAL)
    types |= {token["content"]: gguf.TokenType.CONTROL for token in tokenizer["added_tokens"]}
    types |= {f"<unused{index}>": gguf.TokenType.UNUSED for index in range(len(ids), size)}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(list(types))
    writer.add_token_types(list(types.values()))
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(ids[settings["bos_token"]])
    writer.add_eos_token_id(ids[settings["eos_token"]])
    writer.add_unk_token_id(ids[settings["unk_token"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(settings["chat_template"])


def write(path: Path, model: Llama, tensors: Iterable[Tensor], *, tokenizer: bool = True) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(model.num_hidden_layers)
    writer.add_embedding_length(model.hidden_size)
    writer.add_feed_forward_length(model.intermediate_size)
    writer.add_head_count(model.num_attention_heads)
    writer.add_head_count_kv(model.num_key_value_heads)
    writer.add_vocab_size(model.vocab_size)
    writer.add_context_length(model.max_position_embeddings)
    writer.add_rope_freq_base(model.rope_theta)
    writer.add_layer_norm_rms_eps(model.rms_norm_eps)
    if tokenizer:
        add_tokenizer(writer, model.vocab_size)
    for name, data, data_type in tensors:
        writer.add_tensor(name, data, raw_dtype=data_type)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def unquantized(name: str, values: NDArray[Any]) -> Tensor:
    """Matrices in f16, vectors in f32."""
    if values.ndim == 1:
        return name, values.astype(np.float32), gguf.GGMLQuantizationType.F32
    return name, values.astype(np.float16), gguf.GGMLQuantizationType.F16


def smollm2_tensors(model: Llama) -> Iterator[Tensor]:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, model.num_hidden_layers)
    for source, stored in sorted(safetensors.deserialize(download("model.safetensors"))):
        name = names.get_name(source, try_suffixes=[".weight"])
        data = np.frombuffer(stored["data"], np.uint8)
        values = gguf.dequantize(data, gguf.GGMLQuantizationType.BF16).reshape(stored["shape"])
        if name.endswith(("attn_q.weight", "attn_k.weight")):
            # The original rotates one half of a head against the other; GGUF, neighbours.
            halves = values.reshape(-1, 2, model.head_size // 2, model.hidden_size)
            values = halves.swapaxes(1, 2).reshape(values.shape)
        yield unquantized(name, values)


def write_smollm2(path: Path, mixture: str) -> None:
    if mixture != "F16":
        import llama_peer

        llama_peer.quantize(get("smollm2", "F16"), path, mixture)
        return
    config = json.loads(download("config.json"))
    model = Llama(**{field: config[field] for field in Llama.__annotations__})
    write(path, model, smollm2_tensors(model))


def llama3_rope_factors(model: Llama) -> NDArray[np.float64]:
    """Slows by 32 the pairs that turn less than once in 8,192 positions, and leaves those that turn
    four times."""
    frequencies = model.rope_theta ** -(np.arange(0, model.head_size, 2) / model.head_size)
    turns = 8192 * frequencies / (2 * np.pi)
    return 1 / np.interp(turns, [1, 4], [1 / 32, 1])


def miniature_tensors(random: np.random.Generator) -> Iterator[Tensor]:
    """With the spread that suits the full size."""
    full = LLAMA_1B.shapes()
    for name, shape in LLAMA_1B_MINIATURE.shapes().items():
        spread = full[name][-1] ** -0.5
        yield unquantized(name, random.normal(0, spread, shape))


def enlarged_tensors(miniature: Path, random: np.random.Generator) -> Iterator[Tensor]:
    """Each matrix is drawn, block by block, from its namesake in the miniature."""
    yield unquantized("rope_freqs.weight", llama3_rope_factors(LLAMA_1B))
    small = {tensor.name: tensor for tensor in gguf.GGUFReader(miniature).tensors}
    for name, shape in LLAMA_1B.shapes().items():
        if len(shape) == 1:
            yield unquantized(name, random.uniform(0.5, 1.5, shape))
            continue
        length, size = gguf.GGML_QUANT_SIZES[small[name].tensor_type]
        blocks = np.asarray(small[name].data).view(np.uint8).reshape(-1, size)
        drawn = random.integers(len(blocks), size=(shape[0], shape[1] // length), dtype=np.int32)
        yield name, blocks[drawn].reshape(shape[0], -1), small[name].tensor_type


def write_llama_1b(path: Path, mixture: str) -> None:
    """Quantising the whole would take minutes, so llama.cpp quantises a miniature."""
    import llama_peer

    random = np.random.default_rng(0)
    floats, miniature = path.with_name("floats.gguf"), path.with_name("miniature.gguf")
    write(floats, LLAMA_1B_MINIATURE, miniature_tensors(random), tokenizer=False)
    llama_peer.quantize(floats, miniature, mixture)
    write(path, LLAMA_1B, enlarged_tensors(miniature, random))


MODELS = {"smollm2": write_smollm2, "llama_1b": write_llama_1b}


def get(name: str, mixture: str) -> Path:
    """Returns the model's file, making it first if need be. No reader sees half a file."""
    path = DIRECTORY / f"{name}.{mixture}.gguf"
    if not path.exists():
        print(f"Making {path.name}", file=sys.stderr)
        DIRECTORY.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=DIRECTORY) as scratch:
            draft = Path(scratch, path.name)
            MODELS[name](draft, mixture)
            draft.replace(path)
    return path


def add_choices(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--types", nargs="+", choices=TYPES, default=QUANTIZED)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_choices(parser)
    arguments = parser.parse_args()
    for name in arguments.models:
        for mixture in arguments.types:
            print(get(name, mixture))


if __name__ == "__main__":
    main()
