"""Small language models with seeded weights, written by the `gguf` package.

    seeded.model("gemma3", "Q4_K", metadata={"attention.sliding_window": 8}).write(path)

Shapes are NumPy's: a matrix is [outputs, inputs].
"""

import zlib
from dataclasses import dataclass
from pathlib import Path
from string import ascii_letters, digits

import gguf
import numpy as np

ARCHITECTURES = ["llama", "qwen2", "qwen3", "gemma3", "phi3", "gpt2"]

# Where a block keeps its f16 factors, in bytes: the codes' scale and, if it has one, the offset's.
FACTORS = {
    "Q8_0": [0],
    "Q4_0": [0],
    "Q4_1": [0, 2],
    "Q5_0": [0],
    "Q5_1": [0, 2],
    "Q2_K": [80, 82],
    "Q3_K": [108],
    "Q4_K": [0, 2],
    "Q5_K": [0, 2],
    "Q6_K": [208],
    "IQ4_NL": [0],
    "IQ4_XS": [0],
}
FLOAT_TYPES = ["F32", "F16", "BF16"]
BLOCK_TYPES = list(FACTORS)
TYPES = FLOAT_TYPES + BLOCK_TYPES

UNKNOWN, BOS, EOS = range(3)
CONTROLS = ["<|im_start|>", "<|im_end|>"]
WORDS = ["the", "and", "cat", "sat", "on", "mat", "hello", "world", "user", "assistant", "café"]
CHAT_TEMPLATE = (
    "{% for message in messages %}"
    "<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n"
    "{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)

# Of the norms before queries and keys. Scores then spread by its square, so that each query picks
# out a few keys, and the logits depend on positions and windows.
ATTENTION_GAIN = 1.5


def _vocabulary():
    """Each token's type, in the order of the ids. Merges reach a word through its prefixes."""
    prefixes = [f"▁{word[:end]}" for word in WORDS for end in range(1, len(word) + 1)]
    return {
        "<unk>": gguf.TokenType.UNKNOWN,
        **dict.fromkeys(["<s>", "</s>"], gguf.TokenType.CONTROL),
        **{f"<0x{byte:02X}>": gguf.TokenType.BYTE for byte in range(256)},
        **dict.fromkeys(CONTROLS, gguf.TokenType.CONTROL),
        **dict.fromkeys([*prefixes, *f"▁{ascii_letters}{digits}é.,!?"], gguf.TokenType.NORMAL),
    }


VOCABULARY = _vocabulary()


def tokens(count, seed=0):
    return np.random.default_rng(seed).integers(len(VOCABULARY), size=count).tolist()


@dataclass(frozen=True)
class Tensor:
    type: str
    # As the file holds it: floats, or rows of blocks as bytes.
    raw: np.ndarray

    @classmethod
    def of(cls, values, type="F32"):
        """For the types that the package can quantise to."""
        values = np.asarray(values, np.float32)
        return cls(type, gguf.quantize(values, gguf.GGMLQuantizationType[type]))

    def values(self):
        return gguf.dequantize(self.raw, gguf.GGMLQuantizationType[self.type])


def random_blocks(type, shape, spread=1.0, seed=0):
    """Bytes [..., bytes of a row], all random, whose weights deviate from 0 by about `spread`."""
    random = np.random.default_rng(seed)
    length, size = gguf.GGML_QUANT_SIZES[gguf.GGMLQuantizationType[type]]
    blocks = random.integers(256, size=(np.prod(shape) // length, size), dtype=np.uint8)

    def with_factors(factors):
        blocks.view(np.float16)[:, np.array(FACTORS[type]) // 2] = factors
        return Tensor(type, blocks)

    factors = [1.0]
    if len(FACTORS[type]) == 2:
        codes = with_factors([1, 0]).values()
        offsets = with_factors([0, 1]).values()
        factors.append(-codes.mean() / offsets.mean())
    scale = spread / with_factors(factors).values().std()
    signs = random.choice([-1, 1], (len(blocks), 1))
    variety = random.uniform(0.7, 1.3, (len(blocks), len(factors)))
    return with_factors(scale * signs * variety * factors).raw.reshape(*shape[:-1], -1)


def random_tensor(type, shape, spread=1.0, seed=0):
    if type in BLOCK_TYPES:
        return Tensor(type, random_blocks(type, shape, spread, seed))
    return Tensor.of(np.random.default_rng(seed).normal(0, spread, shape), type)


@dataclass(frozen=True)
class Sizes:
    """Widths must be multiples of the weights' block, which is 256 at most."""

    layers: int = 2
    width: int = 256
    hidden: int = 256
    heads: int = 4
    key_heads: int = 2
    head_size: int = 64
    context: int = 1024


@dataclass
class Model:
    architecture: str
    metadata: dict
    tensors: dict

    def write(self, path, tensors_per_file=0):
        """Gives the path: that of the first file, if the model is split."""
        writer = gguf.GGUFWriter(path, self.architecture, split_max_tensors=tensors_per_file)
        writer.data_alignment = self.metadata.get("general.alignment", writer.data_alignment)
        for key, value in self.metadata.items():
            # Counts are unsigned, whereas the package would make them signed.
            is_count = type(value) is int
            kind = gguf.GGUFValueType.UINT32 if is_count else gguf.GGUFValueType.get_type(value)
            writer.add_key_value(key, value, kind)
        for name, tensor in self.tensors.items():
            writer.add_tensor(name, tensor.raw, raw_dtype=gguf.GGMLQuantizationType[tensor.type])
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return writer.format_shard_names(Path(path))[0]


def _matrix_shapes(architecture, sizes):
    """Those of one layer."""
    width, hidden = sizes.width, sizes.hidden
    queries, keys = sizes.heads * sizes.head_size, sizes.key_heads * sizes.head_size
    if architecture in ("phi3", "gpt2"):
        outputs = {
            "attn_qkv": queries + 2 * keys,
            "ffn_up": 2 * hidden if architecture == "phi3" else hidden,
        }
    else:
        outputs = {"attn_q": queries, "attn_k": keys, "attn_v": keys}
        outputs |= {"ffn_gate": hidden, "ffn_up": hidden}
    shapes = {name: (count, width) for name, count in outputs.items()}
    return shapes | {"attn_output": (width, queries), "ffn_down": (width, hidden)}


def _norms(architecture, sizes):
    """The length and the mean gain of each in one layer."""
    norms = {"attn_norm": (sizes.width, ATTENTION_GAIN), "ffn_norm": (sizes.width, 1)}
    if architecture in ("qwen3", "gemma3"):
        norms |= dict.fromkeys(["attn_q_norm", "attn_k_norm"], (sizes.head_size, ATTENTION_GAIN))
    if architecture == "gemma3":
        norms |= dict.fromkeys(["post_attention_norm", "post_ffw_norm"], (sizes.width, 1))
    return norms


def _tensors(architecture, sizes, type_of, biases, tied, seed):
    """Each is seeded by its name, so that models which differ in one feature share the rest."""
    tensors = {}

    def vector(name, length, mean=0, spread=0.25):
        random = np.random.default_rng([seed, zlib.crc32(name.encode())])
        tensors[name] = Tensor.of(random.normal(mean, spread, length))

    def matrix(name, shape, type):
        own_seed = [seed, zlib.crc32(name.encode())]
        tensors[f"{name}.weight"] = random_tensor(type, shape, shape[1] ** -0.5, own_seed)

    for name in ["token_embd"] if tied else ["token_embd", "output"]:
        matrix(name, (len(VOCABULARY), sizes.width), type_of(name))
    # Gains of both signs, or a tied model would always predict the token that it was given.
    vector("output_norm.weight", sizes.width, spread=1)
    if architecture == "gpt2":
        matrix("position_embd", (sizes.context, sizes.width), "F32")
        vector("output_norm.bias", sizes.width)
    for layer in range(sizes.layers):
        for name, (length, gain) in _norms(architecture, sizes).items():
            vector(f"blk.{layer}.{name}.weight", length, gain)
            if architecture == "gpt2":
                vector(f"blk.{layer}.{name}.bias", length)
        for name, shape in _matrix_shapes(architecture, sizes).items():
            matrix(f"blk.{layer}.{name}", shape, type_of(name))
            if architecture == "gpt2" or name in biases:
                vector(f"blk.{layer}.{name}.bias", shape[0])
    return tensors


def _metadata(architecture, sizes):
    metadata = {
        "block_count": sizes.layers,
        "context_length": sizes.context,
        "embedding_length": sizes.width,
        "feed_forward_length": sizes.hidden,
        "attention.head_count": sizes.heads,
        "tokenizer.ggml.model": "llama",
        "tokenizer.ggml.tokens": list(VOCABULARY),
        "tokenizer.ggml.scores": [-float(rank) for rank in range(len(VOCABULARY))],
        "tokenizer.ggml.token_type": list(VOCABULARY.values()),
        "tokenizer.ggml.unknown_token_id": UNKNOWN,
        "tokenizer.ggml.bos_token_id": BOS,
        "tokenizer.ggml.eos_token_id": EOS,
        "tokenizer.ggml.add_bos_token": True,
    }
    if architecture == "gpt2":
        return metadata | {"attention.layer_norm_epsilon": 1e-5}
    metadata["attention.head_count_kv"] = sizes.key_heads
    metadata["attention.layer_norm_rms_epsilon"] = 1e-5
    metadata["rope.freq_base"] = 10000.0
    if sizes.heads * sizes.head_size != sizes.width:
        metadata["attention.key_length"] = metadata["attention.value_length"] = sizes.head_size
    return metadata


def model(
    architecture="llama",
    weights="F32",
    *,
    types=None,
    biases=None,
    tied=None,
    chat_template=None,
    metadata=None,
    tensors=None,
    seed=0,
    **sizes,
):
    """A model whose matrices are of the type `weights`, and whose logits spread by about 1.

    types     other types for some matrices: {"attn_v": "Q6_K", "token_embd": "Q8_0"}
    biases    which of a layer's matrices have one; by default, as is usual for the architecture
    tied      whether the embedding serves as the output matrix; likewise
    metadata  keys to set, the architecture's own without their prefix; None removes one
    tensors   Tensors to set, by their full names; None removes one
    sizes     fields of Sizes
    """
    if architecture == "gpt2":
        sizes["key_heads"] = sizes.get("heads", Sizes.heads)
    if biases is None:
        biases = ["attn_q", "attn_k", "attn_v"] if architecture == "qwen2" else []
    if tied is None:
        tied = architecture in ("gemma3", "gpt2")
    sizes = Sizes(**sizes)

    def type_of(name):
        return (types or {}).get(name, weights)

    def full(key):
        return key if key.startswith(("general.", "tokenizer.")) else f"{architecture}.{key}"

    template = {"tokenizer.chat_template": chat_template}
    metadata = _metadata(architecture, sizes) | template | (metadata or {})
    tensors = _tensors(architecture, sizes, type_of, biases, tied, seed) | (tensors or {})
    return Model(
        architecture,
        {full(key): value for key, value in metadata.items() if value is not None},
        {name: tensor for name, tensor in tensors.items() if tensor is not None},
    )
