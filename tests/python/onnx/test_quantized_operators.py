"""Each quantised operator, against ONNX Runtime or exact arithmetic."""

import numpy as np
import pytest
from ml_dtypes import int4, uint4
from onnx_cases import (
    CONFIGURATIONS,
    MICROSOFT,
    Weight,
    assert_gives,
    assert_match,
    compile_model,
    integers,
    normal,
    one_node,
    parse,
    peer_session,
    run,
    without_sizes,
)
from quantized_cases import assert_within_a_step, levels, operators_in, scales, scaling

import trivet

either_sign = pytest.mark.parametrize("dtype", [np.uint8, np.int8])


def check(op, *operands, becomes=None, domain=MICROSOFT, **options):
    """With its constants as such, which must give the core operator `becomes`, and as inputs."""
    model, feeds = one_node(op, *operands, domain=domain, **options)
    expected = peer_session(model.SerializeToString()).run(None, feeds)
    assert len(np.unique(expected[0])) > min(8, expected[0].size / 2), "a match would show nothing"
    for variant in (model, without_sizes(model)):
        for configuration in CONFIGURATIONS.values():
            assert_within_a_step(run(variant, feeds, **configuration), expected)
    assert becomes is None or becomes in operators_in(model)

    arrays = [x.array if isinstance(x, Weight) else x for x in operands]
    if op != "MatMulNBits" and not any(x is not None and x.dtype in (int4, uint4) for x in arrays):
        assert_within_a_step(run(*one_node(op, *arrays, domain=domain, **options)), expected)


def tensor(dtype, *shape, scale=0.05):
    return levels(dtype, *shape), *scaling(dtype, scale)


def weights(dtype, *shape, channels=()):
    """With a scale for each of `channels`, and one zero point, as ONNX Runtime's kernels need."""
    values = levels(np.int8, *shape, bits=7).astype(int) + (128 if dtype == np.uint8 else 0)
    zero_point = np.full(channels, 131 if dtype == np.uint8 else 0, dtype)
    return Weight(values.astype(dtype)), Weight(scales(0.01, *channels)), Weight(zero_point)


def bias(*shape):
    return Weight(levels(np.int32, *shape, bits=14))


PAIRS = [(np.uint8, np.uint8), (np.uint8, np.int8), (np.int8, np.int8)]


@pytest.mark.parametrize(("dtype", "weight_type"), PAIRS)
@pytest.mark.parametrize("channels", [(), (6,)])
@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((6, 6, 3, 3), {"pads": [1, 0, 2, 1], "strides": [2, 1]}),
        ((6, 1, 3, 3), {"group": 6, "auto_pad": "SAME_UPPER"}),
        ((6, 3, 2), {"group": 2, "dilations": [2]}),
    ],
)
def test_convolution(dtype, weight_type, channels, shape, options):
    x = tensor(dtype, 2, 6, *(9, 7)[: len(shape) - 2])
    operands = *x, *weights(weight_type, *shape, channels=channels), *scaling(dtype, 0.1), bias(6)
    check("QLinearConv", *operands, becomes="IntegerConv", domain="", **options)


def test_convolution_with_channels_last():
    operands = *tensor(np.uint8, 2, 9, 7, 4), *weights(np.int8, 6, 4, 3, 3), *scaling(np.uint8, 0.1)
    check("QLinearConv", *operands, becomes="IntegerConv", channels_last=1)


@pytest.mark.parametrize(("dtype", "weight_type"), PAIRS)
@pytest.mark.parametrize("channels", [(), (19,)])
def test_product(dtype, weight_type, channels):
    operands = *tensor(dtype, 2, 5, 33), *weights(weight_type, 33, 19, channels=channels)
    check("QLinearMatMul", *operands, *scaling(dtype, 0.1), becomes="IntegerMatMul", domain="")


def test_product_of_two_inputs():
    operands = *tensor(np.uint8, 2, 3, 5, 8), *tensor(np.uint8, 3, 8, 7), *scaling(np.uint8, 0.5)
    check("QLinearMatMul", *operands, becomes="IntegerMatMul", domain="")


@pytest.mark.parametrize("gives_floats", [False, True])
@pytest.mark.parametrize("addend", [None, (19,), (1, 19), (5, 1), (5, 19), ()])
@pytest.mark.parametrize(("transposed", "alpha"), [(0, 1.0), (1, 0.5)])
def test_gemm(gives_floats, addend, transposed, alpha):
    a = tensor(np.uint8, *((33, 5) if transposed else (5, 33)))
    b = weights(np.int8, *((19, 33) if transposed else (33, 19)), channels=(19,))
    c = None if addend is None else bias(*addend)
    result = () if gives_floats else scaling(np.uint8, 0.1)
    becomes = "IntegerMatMul" if gives_floats or addend in (None, (19,)) else None
    options = {"transA": transposed, "transB": transposed, "alpha": alpha}
    check("QGemm", *a, *b, c, *result, becomes=becomes, **options)


@either_sign
@pytest.mark.parametrize(("op", "scale"), [("QLinearAdd", 0.08), ("QLinearMul", 0.2)])
@pytest.mark.parametrize("other", [(2, 3, 17), (3, 1), ()])
def test_arithmetic(dtype, op, scale, other):
    operands = *tensor(dtype, 2, 3, 17), *tensor(dtype, *other), *scaling(dtype, scale)
    check(op, *operands, becomes="IntegerBinary")


@either_sign
@pytest.mark.parametrize(
    ("op", "count", "scale"), [("QLinearAdd", 2, 0.1), ("QLinearSigmoid", 1, 0.008)]
)
def test_zero_points_may_be_left_out(dtype, op, count, scale):
    # ONNX Runtime's definitions allow it, but it loads no such model.
    inputs = [(levels(dtype, 40), Weight(scales(0.05))) for _ in range(count)]
    result = Weight(scales(scale))
    ours, peers = (
        one_node(op, *(x for pair in inputs for x in (*pair, zero)), result, zero, domain=MICROSOFT)
        for zero in (None, Weight(np.zeros((), dtype)))
    )
    expected = peer_session(peers[0].SerializeToString()).run(None, peers[1])
    assert_within_a_step(run(*ours), expected)


@either_sign
def test_activations(dtype):
    x = tensor(dtype, 3, 50)
    check("QLinearSigmoid", *x, *scaling(dtype, 0.008), becomes="Lookup")
    check("QLinearLeakyRelu", *x, *scaling(dtype, 0.05), alpha=0.2, becomes="Lookup")


@either_sign
@pytest.mark.parametrize("channels_last", [0, 1])
def test_averages(dtype, channels_last):
    operands = *tensor(dtype, 2, 8, 7, 9), *scaling(dtype, 0.02)
    check("QLinearGlobalAveragePool", *operands, channels_last=channels_last)
    for counted in (0, 1):
        window = {"kernel_shape": [3, 2], "pads": [1, 0, 1, 1], "count_include_pad": counted}
        window |= {"strides": [2, 1], "channels_last": channels_last}
        check("QLinearAveragePool", *operands, becomes="IntegerPool", **window)


@either_sign
def test_mean(dtype):
    # ONNX Runtime defines this operator, but has no kernel for it.
    x, scale, zero_point = tensor(dtype, 3, 4, 5)
    operands = x, scale, zero_point, Weight(scale.array / 2), zero_point
    case = one_node("QLinearReduceMean", *operands, domain=MICROSOFT, axes=[0, 2], keepdims=0)
    steps = 2 * (x.astype(int) - zero_point.array).mean((0, 2))
    assert_gives(*case, [(steps.round() + zero_point.array).astype(dtype)])


@either_sign
def test_maximum_pool_with_channels_last(dtype):
    check(
        "NhwcMaxPool", levels(dtype, 2, 9, 7, 5), kernel_shape=[3, 2], strides=[2, 2], ceil_mode=1
    )


@either_sign
@pytest.mark.parametrize("version", [11, 13])
@pytest.mark.parametrize("axis", [{}, {"axis": 1}, {"axis": -1}])
def test_softmax(dtype, version, axis):
    result = Weight(np.array(1 / 256, np.float32)), Weight(np.array(np.iinfo(dtype).min, dtype))
    model, feeds = one_node(
        "QLinearSoftmax", *tensor(dtype, 4, 3, 6, scale=0.02), *result, domain=MICROSOFT, **axis
    )
    model.graph.node[0].attribute.add(name="opset", i=version, type="INT")
    expected = peer_session(model.SerializeToString()).run(None, feeds)
    assert_within_a_step(run(model, feeds), expected)
    assert "IntegerSoftmax" in operators_in(model)


@either_sign
def test_concat_and_where_bring_their_operands_to_one_scale(dtype):
    a, b, result = tensor(dtype, 2, 30), tensor(dtype, 2, 30, scale=0.02), scaling(dtype, 0.05)
    check("QLinearConcat", *result, *a, *b, *a, axis=-1)
    check("QLinearWhere", normal(2, 30) > 0, *a, *b, *result)


@pytest.mark.parametrize("domain", ["", MICROSOFT])
@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.uint16, np.int16])
@pytest.mark.parametrize(("channels", "axis"), [((), 1), ((3,), 1), ((11,), -1)])
def test_conversions(domain, dtype, channels, axis):
    parameters = scaling(dtype, 0.02, *channels)
    options = {"domain": domain, "axis": axis, "opset": 21}
    check("QuantizeLinear", normal(2, 3, 11), *parameters, becomes="Quantize", **options)
    check("DequantizeLinear", levels(dtype, 2, 3, 11), *parameters, becomes="Dequantize", **options)


@pytest.mark.parametrize("scale", [0, -0.5, 1e-42, np.inf])
def test_scale_that_no_integer_operator_takes_is_float_arithmetic(scale):
    x, step = integers(3, -7, dtype=np.int8), np.array(scale, np.float32)
    model, feeds = one_node("DequantizeLinear", x, Weight(step))
    assert_match(run(model, feeds, backends=["reference"]), [x * step])


@pytest.mark.parametrize("first", [np.uint8, np.int8])
@pytest.mark.parametrize("second", [np.uint8, np.int8])
@pytest.mark.parametrize("kind", [np.asarray, Weight])
@pytest.mark.parametrize(
    "shapes",
    [
        [(5, 70), (70, 9), (), ()],
        [(5, 70), (70, 9), (5,), (9,)],
        [(2, 5, 70), (2, 70, 9), (2, 5, 1), (2, 1, 9)],
        [(70,), (2, 70, 9), (1,), (9,)],
        [(2, 5, 70), (70,), (), (1,)],
    ],
)
def test_integer_product_is_exact(first, second, kind, shapes):
    a, b, a_zero, b_zero = map(lambda t, shape: levels(t, *shape), [first, second] * 2, shapes)
    by_rows = a_zero[:, None] if a_zero.shape == (5,) else a_zero
    expected = (a.astype(np.int32) - by_rows) @ (b.astype(np.int32) - b_zero)
    assert_gives(*one_node("MatMulInteger", a, kind(b), kind(a_zero), kind(b_zero)), [expected])


def test_integer_convolution():
    x, w = levels(np.uint8, 2, 4, 7, 6), Weight(levels(np.uint8, 6, 2, 3, 3))
    zero_points = levels(np.uint8), Weight(levels(np.uint8))
    options = {"domain": "", "becomes": "IntegerConv", "group": 2, "pads": [1, 1, 0, 2]}
    check("ConvInteger", x, w, *zero_points, **options)
    check("ConvInteger", x, w, **options)


@pytest.mark.parametrize("weight_type", [np.uint8, np.int8])
@pytest.mark.parametrize("channels", [(), (19,)])
def test_products_that_give_floats(weight_type, channels):
    b, b_scale, b_zero = weights(weight_type, 33, 19, channels=channels)
    a, a_scale, a_zero = tensor(np.uint8, 2, 5, 33)
    for rest in ([b_zero, Weight(normal(19))], []):
        operands = normal(2, 5, 33), b, b_scale, *rest
        check("DynamicQuantizeMatMul", *operands, becomes="IntegerMatMul")
        operands = a, b, a_scale.array, b_scale, a_zero.array, *rest
        check("MatMulIntegerToFloat", *operands, becomes="IntegerMatMul")


@pytest.mark.parametrize("channels", [(), (48,)])
@pytest.mark.parametrize("has_past", [False, True])
def test_attention(channels, has_past):
    x, x_scale, x_zero = tensor(np.uint8, 2, 5, 16, scale=0.01)
    w, w_scale, w_zero = weights(np.int8, 16, 48, channels=channels)
    mask, past = integers(5, 3, dtype=np.int32), normal(2, 2, 4, 3, 4) if has_past else None
    operands = x, w, Weight(normal(48)), x_scale.array, w_scale, mask, x_zero.array, w_zero, past
    options = {"num_heads": 4, "unidirectional": int(has_past), "outputs": 1 + has_past}
    check("QAttention", *operands, becomes="IntegerMatMul", **options)


def test_embedding():
    ids, segments = levels(np.uint8, 2, 5, bits=4).astype(np.int32), np.eye(2, 5, dtype=np.int32)
    tables = [Weight(levels(np.uint8, *shape)) for shape in [(16, 8), (9, 8), (2, 8), (8,), (8,)]]
    steps, zero_points = zip(*(scaling(np.uint8, 0.01) for _ in tables), strict=True)
    operands = ids, segments, *tables, np.tri(2, 5, 2, np.int32), *steps, *zero_points
    check("QEmbedLayerNormalization", *operands, outputs=2)


@pytest.mark.parametrize("channels", [(2,), (2, 24)])
def test_lstm_is_the_float_one_on_the_dequantized_weights(channels):
    w, r = (weights(np.int8, 2, depth, 24, channels=channels) for depth in (10, 6))
    x, b = normal(5, 3, 10), Weight(normal(2, 48))
    options = {"hidden_size": 6, "direction": "bidirectional", "outputs": 3}
    operands = x, w[0], r[0], b, None, None, None, None, *w[1:], *r[1:]
    model, feeds = one_node("DynamicQuantizeLSTM", *operands, domain=MICROSOFT, **options)
    # ONNX Runtime rounds the input and the state to 8 bits.
    assert_match(run(model, feeds), peer_session(model.SerializeToString()).run(None, feeds), 3e-2)

    real = [Weight((q.array * s.array.reshape(2, 1, -1)).swapaxes(1, 2)) for q, s, _ in (w, r)]
    in_floats, _ = one_node("LSTM", x, *real, b, **options)
    assert_gives(model, feeds, peer_session(in_floats.SerializeToString()).run(None, feeds))


def block_matrix(bits, depth, zero_points, size=16):
    blocks = -(-depth // size)
    zeros = {
        "none": None,
        "packed": Weight(levels(np.uint8, 7, -(-blocks * bits // 8))),
        "floats": Weight(scales(2 ** (bits - 1), 7, blocks)),
    }
    codes = Weight(levels(np.uint8, 7, blocks, size // 8 * bits))
    operands = [normal(2, 3, depth), codes, Weight(scales(0.1, 7, blocks)), zeros[zero_points]]
    return operands, {"K": depth, "N": 7, "bits": bits, "block_size": size}


@pytest.mark.parametrize(("depth", "size"), [(64, 16), (40, 16), (40, 32), (300, 128)])
@pytest.mark.parametrize(
    ("bits", "zero_points"),
    [*((bits, kind) for bits in (2, 4, 8) for kind in ("none", "packed")), (4, "floats")],
)
def test_product_with_weights_in_blocks(depth, size, bits, zero_points):
    operands, options = block_matrix(bits, depth, zero_points, size)
    becomes = "MatMul" if size == 16 else "BlockMatMul"
    check("MatMulNBits", *operands, None, Weight(normal(7)), becomes=becomes, **options)


@pytest.mark.parametrize("zero_points", ["none", "packed"])
def test_accuracy_level_4_rounds_the_rows_as_the_peer_does(zero_points):
    operands, options = block_matrix(4, 128, zero_points, 32)
    results = {}
    for level in (0, 4):
        model, feeds = one_node(
            "MatMulNBits", *operands, domain=MICROSOFT, accuracy_level=level, **options
        )
        results[level] = run(model, feeds)[0]
    [expected] = peer_session(model.SerializeToString()).run(None, feeds)
    assert np.abs(results[4] - expected).max() < 1e-4 * np.abs(expected).max()
    assert np.abs(results[0] - expected).max() > 1e-3 * np.abs(expected).max()


def test_blocks_may_be_reordered():
    (*operands, packed), options = block_matrix(4, 64, "packed")
    groups = Weight(np.arange(64, dtype=np.int32) % 4)
    unpacked = np.dstack([packed.array & 15, packed.array >> 4]).reshape(7, 4).astype(np.float32)
    # ONNX Runtime misreads packed zero points beside g_idx, even one that is in order.
    ours, peers = (
        one_node("MatMulNBits", *operands, zeros, groups, domain=MICROSOFT, **options)
        for zeros in (packed, Weight(unpacked))
    )
    expected = peer_session(peers[0].SerializeToString()).run(None, peers[1])
    assert_gives(*ours, expected)
    assert_gives(*peers, expected)


@pytest.mark.parametrize(
    ("place", "operand", "message"),
    [
        (1, Weight(levels(np.uint8, 7, 4, 7)), "weights must have 224 elements"),
        (2, Weight(scales(1, 7)), "scales must have 28 elements"),
        (3, Weight(levels(np.uint8, 7)), "zero points must have 14 elements"),
        (4, Weight(np.full(64, 4, np.int32)), "one of the 4 blocks"),
        (1, levels(np.uint8, 7, 4, 8), "input 1 that is not a constant"),
    ],
)
def test_weights_in_blocks_are_checked(place, operand, message):
    operands, options = block_matrix(4, 64, "none")
    operands = [*operands, None]
    operands[place] = operand
    with pytest.raises(trivet.Error, match=message):
        compile_model(one_node("MatMulNBits", *operands, domain=MICROSOFT, **options)[0])


@pytest.mark.parametrize("bits", [2, 4, 8])
@pytest.mark.parametrize("has_zero_points", [False, True])
def test_gather_from_packed_rows(bits, has_zero_points):
    table, steps = Weight(levels(np.uint8, 9, 48 * bits // 8)), Weight(scales(0.1, 9, 3))
    zeros = Weight(levels(np.uint8, 9, -(-3 * bits // 8))) if has_zero_points else None
    rows = integers([8, 0, 3], [-2, 3, 1])
    check("GatherBlockQuantized", table, rows, steps, zeros, bits=bits, block_size=16)


@pytest.mark.parametrize(("narrow", "wide"), [(int4, np.int8), (uint4, np.uint8)])
@pytest.mark.parametrize("has_zero_points", [False, True])
@pytest.mark.parametrize(("gathered", "blocked"), [(0, 1), (1, 0), (1, 1)])
def test_gather_from_narrow_integers(narrow, wide, has_zero_points, gathered, blocked):
    shape = [(3, 40), (40, 3)][blocked]
    table, steps = Weight(levels(wide, 40, 40, bits=4).astype(narrow)), Weight(scales(0.1, *shape))
    zeros = Weight(levels(wide, *shape, bits=4).astype(narrow)) if has_zero_points else None
    options = {"gather_axis": gathered, "quantize_axis": blocked, "block_size": 16, "opset": 21}
    check("GatherBlockQuantized", table, integers([39, 0], [-20, 17]), steps, zeros, **options)


def test_inputs_and_outputs_show_their_quantization():
    model = parse("""g (uint8[4] a, uint8[4] b, uint8[4] c) => (int8[4] y, uint8[4] z)
        <float half = {0.5}, float eighth = {0.125}, uint8 three = {3}, int8 low = {-5}> {
        a1 = DequantizeLinear(a, half, three)
        a2 = DequantizeLinear(a, half, three)
        b1 = DequantizeLinear(b, half)
        b2 = DequantizeLinear(b, eighth)
        c1 = DequantizeLinear(c, half)
        total = Sum(a1, a2, b1, b2, c1)
        y = QuantizeLinear(total, eighth, low)
        z = Add(c, c)
    }""")
    for options in CONFIGURATIONS.values():
        program = compile_model(model, **options)
        found = [info.quantization for info in (*program.inputs, *program.outputs)]
        pairs = [each and (each.scales, each.zero_points) for each in found]
        assert pairs == [((0.5,), (3,)), None, None, ((0.125,), (-5,)), None]
