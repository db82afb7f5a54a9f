"""Small cases that other runtimes got wrong."""

import numpy as np
import pytest
from float_cases import listed
from tflite_files import (
    Node,
    Signature,
    Subgraph,
    Tensor,
    fed,
    make_model,
    one_node,
    options,
    table,
    to_bytes,
    weight,
    write,
)
from tflite_runs import CONFIGURATIONS, Ours, assert_gives, assert_matches_peer, feeds_of, levels

import trivet

MUL = 18


def assert_graph_gives(graph, expected):
    assert_gives(write(graph), feeds_of(graph), [expected])


@pytest.mark.parametrize(("old", "new"), [(MUL, 0), (0, MUL), (MUL, MUL)])
def test_an_operators_code_may_be_in_either_field(old, new):
    graph = one_node("MUL", [np.float32([2, 3]), np.float32([4, 5])], options=options("Mul"))
    model = make_model(graph)
    model.operatorCodes = [table("OperatorCode", deprecated_builtin_code=old, builtin_code=new)]
    assert_gives(to_bytes(model), feeds_of(graph), [np.float32([8, 15])])


@pytest.mark.parametrize("make", [fed, weight])
def test_subtracting_a_scalar_keeps_the_order(make):
    x, one = np.float32([0, 2, 5]), make(np.float32(1))
    assert_graph_gives(one_node("SUB", [x, one]), np.float32([-1, 1, 4]))
    assert_graph_gives(one_node("SUB", [one, x]), np.float32([1, -1, -4]))


def test_a_fully_connected_layer_has_a_scale_for_each_channel():
    operands = [fed(np.int8([[10, 20]]), 1), weight(np.ones((2, 2), np.int8), [1, 0.5])]
    assert_graph_gives(one_node("FULLY_CONNECTED", operands), np.int8([[30, 15]]))


def test_a_mean_over_channels_changes_its_scale():
    x = fed(np.int8([[[[1, 2, 3], [10, 20, 30]]]]), 1)
    assert_graph_gives(one_node("MEAN", [x, listed(3)], Tensor(np.int8, 0.5)), np.int8([[[4, 40]]]))


def test_a_constant_may_follow_the_flatbuffer():
    model = make_model(one_node("ADD", [np.float32([1, 2]), weight(np.float32([0, 0]))]))
    model.buffers[1] = table("Buffer", offset=1024, size=8)
    content = to_bytes(model).ljust(1024, b"\0") + np.float32([10, 20]).tobytes()
    assert_gives(content, [np.float32([1, 2])], [np.float32([11, 22])])


@pytest.mark.parametrize("configuration", CONFIGURATIONS)
def test_a_signature_binds_by_name_and_keeps_the_files_order(configuration):
    a, b, difference, quotient = fed(np.float32([0])), fed(np.float32([0])), Tensor(), Tensor()
    nodes = [Node("SUB", [a, b], [difference]), Node("DIV", [a, b], [quotient])]
    signature = Signature("f", {"b": b, "a": a}, {"quotient": quotient, "difference": difference})
    content = write(Subgraph(nodes, [difference, quotient]), signatures=[signature])
    program = trivet.compile(content, **CONFIGURATIONS[configuration])
    assert [info.name for info in program.inputs] == ["a", "b"]
    found = trivet.Executor(program).run({"b": np.float32([2]), "a": np.float32([10])})
    assert [(name, y.item()) for name, y in found.items()] == [("difference", 8), ("quotient", 5)]


@pytest.mark.parametrize("quantization", [(), (0.5, 7)])
@pytest.mark.parametrize("adjoint", [False, True])
def test_a_product_of_bytes_may_be_their_int32_sums(quantization, adjoint):
    a, b = (fed(levels(np.int8, 2, 9, 9), *quantization) for _ in range(2))
    settings = options("BatchMatMul", adj_x=adjoint, adj_y=adjoint)
    (found,) = assert_matches_peer(one_node("BATCH_MATMUL", [a, b], np.int32, settings))
    left, right = (np.int32(x.array.swapaxes(1, 2) if adjoint else x.array) for x in (a, b))
    np.testing.assert_array_equal(found, left @ right)


@pytest.mark.parametrize(
    ("op", "other", "expected"),
    [
        ("ADD", np.int8([[100, 100]]), [[200, 200]]),
        ("MUL", np.int8([[100, 100]]), [[10_000, 10_000]]),
        ("SUM", listed(1), [200]),
        ("FULLY_CONNECTED", weight(np.int8([[100, 100]])), [[20_000]]),
    ],
)
def test_plain_integers_are_computed_in_a_wider_results_type(op, other, expected):
    assert_graph_gives(one_node(op, [np.int8([[100, 100]]), other], np.int32), np.int32(expected))


@pytest.mark.parametrize("make", [fed, weight])
@pytest.mark.parametrize(("begin", "end_mask"), [(-10, 0), (-5, 1), (-4, 0), (-4, 1), (9, 0)])
def test_a_falling_slice_from_before_the_start_is_empty(make, begin, end_mask):
    x = np.float32([[1], [2], [3], [4]])
    bounds = [make(np.int32(pair)) for pair in ([begin, 0], [-20, 1], [-1, 1])]
    settings = options("StridedSlice", end_mask=end_mask)
    case = one_node("STRIDED_SLICE", [x, *bounds], options=settings)
    assert_graph_gives(case, x[begin::-1])
    if make is weight:  # LiteRT's Python package cannot read a result that turns out empty at run
        assert_matches_peer(case)


@pytest.mark.parametrize("is_marked", [False, True])
def test_an_empty_shape_is_of_unknown_rank_only_in_a_file_that_marks_ranks(is_marked):
    operands = [fed(np.float32(0)), fed(np.float32([0]), has_rank=is_marked)]
    ours = Ours(write(one_node("ADD", operands)))
    assert ours.run([np.array(1, np.float32), np.float32([2])])[0].tolist() == [3]
    feeds = [np.float32([[1], [5]]), np.float32([2])]
    if is_marked:
        assert ours.run(feeds)[0].tolist() == [[3], [7]]
    else:
        with pytest.raises(trivet.Error, match="t0"):
            ours.run(feeds)


def test_segment_sum_refuses_a_negative_id_as_litert_does():
    graph = one_node("SEGMENT_SUM", [np.ones((3, 2), np.float32), np.int32([-5, 0, 1])])
    with pytest.raises(trivet.Error, match="negative"):
        Ours(write(graph)).run(feeds_of(graph))
