r"""Makes golden files, with a peer's answers. It never replaces one that exists.

PYTHONPATH=bench$(printf :tests/python/%s . onnx tflite gguf) \
  python tests/python/file/make_golden.py
"""

import tempfile
from pathlib import Path

import numpy as np
import seeded
from llama_cpp_agreement import peer_logits
from onnx import numpy_helper
from onnx_cases import normal, parse, peer_session
from test_tflite_variables import START, accumulator, after_initializer, initializer
from tflite_files import write
from tflite_runs import Peer

import trivet
from unsaturated import with_unsigned_weights

FOLDER = Path(__file__).with_name("golden")

FLOATS = """
floats (float[batch, 3, 64, 64] x) => (float[] classes, float[] map) {
  a = Conv<pads = [1, 1, 1, 1], strides = [2, 2]>(x, first, bias)
  b = Relu(a)
  c = Conv<pads = [1, 1, 1, 1]>(b, square)
  d = Conv<pads = [1, 1, 1, 1], group = 16>(c, depthwise)
  e = HardSwish(d)
  f = Conv(e, pointwise)
  g = Add(f, b)
  h = MaxPool<kernel_shape = [9, 9], strides = [8, 8]>(g)
  i = ConvTranspose<strides = [2, 2]>(h, spread)
  map = Resize<mode = "linear">(i, , twice)
  j = GlobalAveragePool(h)
  k = Flatten(j)
  l = Gemm<transB = 1>(k, last)
  classes = Softmax(l)
}"""

SEQUENCES = """
sequences (int64[length, 1] ids, bool flag) => (float[] best, int64[] places, float[] looped) {
  a = Gather(table, ids)
  b, state = LSTM<hidden_size = 16>(a, into, around)
  c = Reshape(b, rows)
  d = LayerNormalization(c, gain)
  query = MatMul(d, mix)
  key = Transpose<perm = [0, 2, 1]>(d)
  scores = MatMul(query, key)
  shares = Softmax(scores)
  e = MatMul(shares, d)
  best, places = TopK(e, three)
  looped = Loop(twice, , e) <body = step (int64 n, bool go, float[] v) => (bool on, float[] w) {
    on = Identity(go)
    w = If(flag) <
      then_branch = yes () => (float[] p) { p = MatMul(v, mix) },
      else_branch = no () => (float[] q) { q = Erf(v) }>
  }>
}"""

INTEGERS = """
integers (uint8[batch, 16, 16, 16] x) => (uint8[] y) {
  a = QLinearConv<pads = [1, 1, 1, 1]>(x, step, middle, square, fine, zero, step, middle)
  b = QLinearConv<group = 16>(a, step, middle, depthwise, coarse, zero, step, middle)
  c = QLinearConv(b, step, middle, pointwise, coarse, zero, step, middle)
  d = com.microsoft.QLinearAdd(b, step, middle, c, step, middle, step, middle)
  f = MaxPool<kernel_shape = [2, 2], strides = [4, 4]>(d)
  g = Flatten(f)
  y = QLinearMatMul(g, step, middle, last, fine, zero, step, middle)
}"""


def weights(*shape):
    return normal(*shape) / np.float32(np.prod(shape[1:]) ** 0.5)


def levels(*shape):
    return (normal(*shape) * 40).clip(-127, 127).astype(np.int8)


def from_text(text, feeds, **constants):
    model = parse(text)
    for name, array in constants.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    outputs = peer_session(with_unsigned_weights(model).SerializeToString()).run(None, feeds)
    return model.SerializeToString(), list(feeds.values()), outputs


def floats():
    return from_text(
        FLOATS,
        {"x": normal(1, 3, 64, 64).round()},
        first=weights(16, 3, 3, 3),
        bias=normal(16),
        square=weights(16, 16, 3, 3),
        depthwise=weights(16, 1, 3, 3),
        pointwise=weights(16, 16, 1, 1),
        spread=weights(16, 2, 2, 2),
        twice=np.float32([1, 1, 2, 2]),
        last=weights(10, 16),
    )


def sequences():
    return from_text(
        SEQUENCES,
        {"ids": np.int64([[3], [0], [9], [4], [4]]), "flag": np.array(True)},
        table=normal(10, 4),
        into=normal(1, 64, 4),
        around=normal(1, 64, 16) / 4,
        rows=np.int64([1, -1, 16]),
        gain=normal(16),
        mix=weights(16, 16),
        three=np.int64([3]),
        twice=np.int64(2),
    )


def integers():
    return from_text(
        INTEGERS,
        {"x": levels(1, 16, 16, 16).view(np.uint8) ^ 0x80},
        step=np.float32(0.1),
        fine=np.float32(0.002),
        coarse=np.float32(0.006),
        middle=np.uint8(128),
        zero=np.int8(0),
        square=levels(16, 16, 3, 3),
        depthwise=levels(16, 1, 3, 3),
        pointwise=levels(16, 16, 1, 1),
        last=levels(256, 10),
    )


def state():
    model = write(accumulator(after_initializer()), initializer(total=START))
    return model, [START * 10], Peer(model).run([START * 10])


def language():
    """With every arrangement of codes and scales."""
    large = ["Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K", "IQ4_XS"]
    small = {"attn_q": "F16", "attn_k": "Q8_0", "attn_v": "Q5_0", "attn_output": "Q4_1"}
    tensors = {
        f"blk.{layer}.ffn_down.weight": seeded.random_tensor(type, (32, 256), 1 / 16)
        for layer, type in enumerate(large)
    }
    sizes = {"layers": len(large), "width": 32, "heads": 2, "key_heads": 1, "head_size": 16}
    model = seeded.model("llama", "Q4_0", types=small, tensors=tensors, tied=True, **sizes)
    tokens = seeded.tokens(5)
    with tempfile.TemporaryDirectory() as folder:
        path = model.write(Path(folder, "model.gguf"))
        inputs = [np.int32(tokens), np.int32(0), np.int32([4])]
        return path.read_bytes(), inputs, [peer_logits(path, tokens)[4:]]


def masked():
    """Attention over views of one tensor. No importer makes these operators, so NumPy answers."""
    x, turns = normal(3, 3, 8), normal(3, 4)
    mask = np.triu(np.full((1, 3, 3), -np.inf, np.float16), 1)
    graph = trivet.Graph()
    rotated = graph.apply(
        "Rotate",
        graph.input("x", np.float32, x.shape),
        np.cos(turns),
        np.sin(turns),
        neighbours=True,
    )
    query, key, value = (
        graph.apply("Strided", rotated, shape=[1, 3, 1, 8], strides=[0, 24, 0, 1], offset=8 * head)
        for head in range(3)
    )
    key, value = (graph.apply("Cast", part, to=np.float16) for part in (key, value))
    graph.output("y", graph.apply("MaskedAttention", query, key, value, mask, scale=0.5, cap=2.0))

    turned = x.view(np.complex64) * np.exp(1j * turns)[:, None]
    query, key, value = turned.view(np.float32).transpose(1, 0, 2)
    shares = np.exp(2 * np.tanh(0.5 * query @ key.astype(np.float16).T / 2) + mask[0])
    y = shares / shares.sum(1, keepdims=True) @ value.astype(np.float16)
    return graph, [x], [y.reshape(1, 3, 1, 8)]


TARGETS = {
    floats: ["avx2", "avx512bf16", "neoni8mm"],
    sequences: ["avx512"],
    integers: ["avx2", "avx512vnni", "neon", "neondot", "neoni8mm"],
    state: ["plain"],
    language: ["plain"],
    masked: ["plain"],
}


def main():
    FOLDER.mkdir(exist_ok=True)
    for make, targets in TARGETS.items():
        model, inputs, outputs = make()
        answers = FOLDER / f"{make.__name__}.npz"
        if answers.exists():
            continue
        for target in targets:
            precision = "relaxed" if (make, target) == (floats, "avx512bf16") else "full"
            program = trivet.compile(model, target=target, precision=precision)
            program.save(FOLDER / f"{make.__name__}.{target}.{precision}.trivet")
        names = [info.name for info in program.inputs + program.outputs]
        np.savez_compressed(answers, **dict(zip(names, inputs + outputs, strict=True)))
    for name in ["floats", "integers"]:
        if not (path := FOLDER / f"{name}.opencl.full.trivet").exists():
            source = FOLDER / f"{name}.avx2.full.trivet"
            trivet.compile(source, backends=["opencl", "cpu"], target="plain").save(path)


if __name__ == "__main__":
    main()
