"""The graph builder, custom operators, and what executors share."""

import pickle

import numpy as np
import pytest
from samples import assert_close, model, node, peer, perceptron, random, value

import trivet
from trivet import ops


def run(graph, **inputs):
    return trivet.Executor(trivet.compile(graph)).run(inputs)


def test_a_network_matches_its_onnx_twin():
    x, weights, bias, dense = random(2, 3, 9, 9), random(4, 3, 3, 3), random(4), random(16, 5)
    graph = trivet.Graph()
    pixels = ops.transpose(graph.input("x", np.float32, ["batch", 3, 9, 9]), [0, 2, 3, 1])
    features = ops.relu(ops.conv(pixels, weights, bias, strides=[2, 2], padding="same_upper"))
    pooled = ops.transpose(ops.pool("maximum", features, [2, 2], strides=[2, 2]), [0, 3, 1, 2])
    graph.output("y", ops.softmax(ops.reshape(pooled, [-1, 16]) @ dense / 50))
    assert features.shape == ("batch", 5, 5, 4)

    nodes = [
        node("Conv", ["x", "w", "b"], "c", strides=[2, 2], auto_pad="SAME_UPPER"),
        node("Relu", ["c"], "r"),
        node("MaxPool", ["r"], "p", kernel_shape=[2, 2], strides=[2, 2]),
        node("Flatten", ["p"], "f"),
        node("Gemm", ["f", "d"], "g", alpha=1 / 50),
        node("Softmax", ["g"], "y"),
    ]
    twin = model(
        nodes, [value("x", None)], [value("y", None)], {"w": weights, "b": bias, "d": dense}
    )
    assert_close(run(graph, x=x)["y"], peer(twin, {"x": x})[0])


X = random(2, 3)
HALVES = trivet.Quantization((0.5,), (3,), 0)
CENTRED = X - X.mean(1, keepdims=True)


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda x: 1 - 2 / (x * x + 1) ** 2, 1 - 2 / (X * X + 1) ** 2),
        (lambda x: ops.select(ops.binary("less", x, 0), 0.0, 2**x), np.where(X < 0, 0, 2**X)),
        (lambda x: ops.matmul(x, [[1], [2], [3]], [4]), X @ np.float32([[1], [2], [3]]) + 4),
        (lambda x: X.T @ -x, X.T @ -X),
        (lambda x: ops.unary("exp", x), np.exp(X)),
        (lambda x: ops.sigmoid(x), 1 / (1 + np.exp(-X))),
        (lambda x: ops.select(ops.binary("less", x, 0), -x, X), np.abs(X)),
        (lambda x: ops.cast(x * 9, np.int32), (X * 9).astype(np.int32)),
        (lambda x: ops.dequantize(ops.quantize(x, "int8", HALVES), HALVES), np.round(X * 2) / 2),
        (lambda x: ops.concat([X, ops.slice(x, 1, 0, 3, 2)], 1), np.hstack([X, X[:, ::2]])),
        (lambda x: ops.gather(x, [2, 0], axis=1), X[:, [2, 0]]),
        (lambda x: ops.expand(ops.reduce("sum", x, [0]), ops.shape_of(x)), 0 * X + X.sum(0)),
        (lambda x: ops.squeeze(ops.unsqueeze(x, [0, 2]), [0]), X[:, None]),
        (lambda x: ops.layer_norm(x, epsilon=0), CENTRED / X.std(1, keepdims=True)),
        (lambda x: ops.attention(*[ops.reshape(x, [2, 1, 1, 3])] * 3), X.reshape(2, 1, 1, 3)),
        (lambda x: ops.matmul(x, X.T, X[0, :2]), X @ X.T + X[0, :2]),
        (lambda x: x.graph.add("TopK", x, [1], largest=False)[1], X.argmin(1)[:, None]),
    ],
)
def test_a_function_does_what_numpy_does(build, expected):
    graph = trivet.Graph()
    graph.output("y", build(graph.input("x", np.float32, [2, 3])))
    assert_close(run(graph, x=X)["y"], expected)


@pytest.mark.parametrize(
    ("build", "saying"),
    [
        (lambda x: x + random(4), r"\[2, 3\].*\[4\]"),
        (lambda x: x + np.zeros(3), "float64"),
        (lambda x: ops.cast(x, np.uint8) * 0.5, "uint8 cannot hold 0.5"),
        (lambda x: x + trivet.Graph().input("z", np.float32, []), "another graph"),
        (lambda x: x.graph.add("Frobnicate", x), "no core operator is called 'Frobnicate'"),
        (lambda x: x.graph.add("Softmax", x, dim=1), r"'dim' is not among \[axis, logarithm\]"),
        (
            lambda x: x.graph.add("Softmax", x, axis="last"),
            "Softmax: axis: expected a whole number",
        ),
        (lambda x: ops.conv(x, X, padding="same"), "window: padding: 'same' is not among"),
        (lambda x: x.graph.input("z", np.float32, [-1]), "not -1"),
        (lambda x: x.graph.add("If", True), "a subgraph is missing"),
    ],
)
def test_a_mistake_is_refused_at_once(build, saying):
    with pytest.raises(trivet.Error, match=saying):
        build(trivet.Graph().input("x", np.float32, [2, 3]))


def test_a_subgraph_can_no_longer_change():
    branch, graph = trivet.Graph(), trivet.Graph()
    branch.output("y", X)
    graph.output(
        "y", graph.apply("If", graph.input("c", bool, []), then_branch=branch, else_branch=branch)
    )
    with pytest.raises(trivet.Error, match="part of another"):
        branch.output("z", X)
    del branch
    assert_close(run(graph, c=True)["y"], X)


def test_state_is_read_written_and_reset():
    graph = trivet.Graph()
    for name in "ab":
        state = graph.state(name, np.float32([1]))
        graph.assign(state, state * 2)
        graph.output(name + "_before", state)
    executor = trivet.Executor(trivet.compile(graph))
    executor.set_state("a", np.float32([5]))
    assert executor.run({}, outputs="a_before") == {"a_before": 5}
    executor.reset("a")
    assert (executor.state("a"), executor.state("b")) == (1, 2)
    with pytest.raises(trivet.Error, match=r"state 'a'.*float64"):
        executor.set_state("a", [1.0])


def test_a_program_pickles():
    program = trivet.compile(perceptron())
    copy = pickle.loads(pickle.dumps(program))
    inputs = {"x": random(2, 16)}
    assert (copy.inputs, copy.metadata) == (program.inputs, program.metadata)
    assert_close(trivet.Executor(copy).run(inputs)["y"], peer(perceptron(), inputs)[0])


def test_executors_share_an_arena_and_threads_and_keep_to_a_budget():
    program, inputs = trivet.compile(perceptron(layers=3)), {"x": random(4096, 16)}
    arena, threads = trivet.Arena(), trivet.Threads(3)
    executor = trivet.Executor(program, threads=threads, arena=arena)
    executor.run(inputs)
    assert (executor.threads, arena.bytes >= inputs["x"].nbytes) == (3, True)
    executor.release_memory()
    assert arena.bytes == 0
    with pytest.raises(trivet.Error, match=r"budget is 1000 bytes, but \d+ are needed"):
        trivet.Executor(program, memory_budget=1000).run(inputs)


def test_a_python_operator_runs_inside_an_onnx_model():
    def infer(x, **_):
        return trivet.TensorType(x.dtype, x.shape), trivet.TensorType(np.int64, ())

    def roll(x, by, note):
        if not x.size:
            raise ValueError(f"nothing to {note[0]}")
        return np.roll(x, by[0]), np.int64(x.size)

    trivet.register_operator("test.Roll", infer, roll)
    rolling = node("Roll", ["x"], "r", domain="test", by=1, note="roll")
    rolling.output.append("n")
    proto = model([rolling, node("Neg", ["r"], "y")], [value("x", ["n"])], [value("y", None)])
    executor = trivet.Executor(trivet.compile(proto))
    assert executor.program.outputs[0].shape == ("n",)
    assert executor.run({"x": np.float32([1, 2, 3])})["y"].tolist() == [-3, -1, -2]
    with pytest.raises(trivet.Error, match=r"r_node.*ValueError\('nothing to roll'\)"):
        executor.run({"x": np.float32([])})

    graph = trivet.Graph()
    graph.output("n", ops.custom("test.Roll", graph.input("x", "f", [2, 3]), by=2, note="")[1])
    assert run(graph, x=X)["n"] == 6
