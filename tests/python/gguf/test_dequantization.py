"""Weights come out of a GGUF file as the `gguf` package reads them, bit for bit."""

import numpy as np
import pytest
import seeded
from seeded import Tensor

import trivet

WIDTH = 512
ROWS = len(seeded.VOCABULARY)


def product(path, embedding, output, backend):
    """embedding @ output.T, from a model whose layer adds nothing and whose last norm is exact."""
    sizes = {"layers": 1, "width": WIDTH, "hidden": 32, "heads": 1, "key_heads": 1, "head_size": 8}
    tensors = {
        "token_embd.weight": embedding,
        "blk.0.attn_output.weight": Tensor.of(np.zeros((WIDTH, 8))),
        "blk.0.ffn_down.weight": Tensor.of(np.zeros((WIDTH, 32))),
        "output_norm.weight": Tensor.of(np.full(WIDTH, 2.0**45)),
        "output.weight": output,
    }
    metadata = {"attention.layer_norm_rms_epsilon": 2.0**90}
    seeded.model(tensors=tensors, metadata=metadata, **sizes).write(path)
    executor = trivet.Executor(trivet.compile(path, backends=[backend]))
    executor.resize_state("blk.0.cache", [8, 1, 2, 64 * 8])
    every = np.arange(ROWS, dtype=np.int32)
    return executor.run({"tokens": every, "position": np.int32(0), "wanted": every})["logits"]


@pytest.mark.parametrize("backend", ["cpu", "reference"])
@pytest.mark.parametrize("type", seeded.TYPES)
def test_every_weight_is_exact(tmp_path, type, backend):
    table = seeded.random_tensor(type, (ROWS, WIDTH))
    for first in (0, WIDTH - ROWS):
        chooser = Tensor.of(np.eye(ROWS, WIDTH, first))
        found = product(tmp_path / "model.gguf", table, chooser, backend)
        np.testing.assert_array_equal(found, table.values()[:, first : first + ROWS])


@pytest.mark.parametrize("backend", ["cpu", "reference", "device"])
def test_a_blocks_sum_may_be_too_large_for_float16(tmp_path, backend):
    blocks = np.zeros((ROWS, WIDTH // 32, 10), np.float16)
    blocks[:, 0, 1] = 1  # Q4_1, whose first block has a scale of 0 and an offset of 1
    output = Tensor("Q4_1", blocks.view(np.uint8).reshape(ROWS, -1))
    embedding = Tensor.of(np.full((ROWS, WIDTH), 4096))
    found = product(tmp_path / "model.gguf", embedding, output, backend)
    np.testing.assert_allclose(found, 131072, rtol=1e-6)
