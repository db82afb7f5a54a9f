"""Model files as exporters write them and downloads deliver them, whole or not."""

import contextlib

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx_cases import (
    Weight,
    assert_gives,
    assert_match,
    compile_model,
    describe,
    floats,
    integers,
    make_model,
    normal,
    one_node,
    parse,
    run,
)

import trivet

X, W = normal(2, 3), normal(3, 4)


def error_of(source):
    with pytest.raises(trivet.Error) as failure:
        trivet.compile(
            source.SerializeToString() if isinstance(source, onnx.ModelProto) else source
        )
    assert "\n" not in str(failure.value)
    return f"{failure.value.code}: {failure.value}"


def product_model():
    return one_node("MatMul", X, Weight(W))[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
        (b"\n\n<!DOCTYPE html>\n<html>", "web page"),
        (b"PK\x03\x04" + bytes(40), "PyTorch checkpoint"),
        (b"\x1c\0\0\0TFL3" + bytes(40), "TFLite"),
        (b"GGUF\x03\0\0\0", "GGUF"),
        (b'\x10\0\0\0\0\0\0\0{"w":{}}', "safetensors"),
        (b"just some words\n", "not an ONNX model"),
    ],
)
def test_foreign_file_is_named_for_what_it_is(tmp_path, content, message):
    path = tmp_path / "model.onnx"
    path.write_bytes(content)
    assert message in error_of(path)
    assert str(path) in error_of(path)
    assert message in error_of(content)


def test_missing_file_is_named(tmp_path):
    assert "absent.onnx': No such file" in error_of(tmp_path / "absent.onnx")


def test_file_cut_anywhere_says_so():
    model = product_model()
    del model.opset_import[1:]
    whole = model.SerializeToString()
    assert all("cut short" in error_of(whole[:length]) for length in range(1, len(whole)))


def test_damaged_byte_anywhere_gives_a_program_or_an_error():
    whole = parse("""g (bool c, float[1,2,4] x) => (float[] y) <float[1,2,2] w = {1, 2, 3, 4}> {
        z = Conv<pads = [1, 0], strides = [2]>(x, w)
        y = If(c) <then_branch = t () => (float[] r) { r = Einsum<equation = "abc->ca">(z) },
                   else_branch = e () => (float[] r) { r = Softmax<axis = 1>(z) }>
    }""").SerializeToString()
    compiled = 0
    for position in range(len(whole)):
        for byte in (0, 1, 0x7F, 0xFF):
            with contextlib.suppress(trivet.Error):
                trivet.compile(whole[:position] + bytes([byte]) + whole[position + 1 :])
                compiled += 1
    assert 0 < compiled < 4 * len(whole)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Add(x, ghost)", "'ghost' is used, but nothing defines it"),
        ("a = Neg(y) y = Neg(a)", "has a cycle"),
        ("y = Neg(x) y = Abs(x)", "two nodes define 'y'"),
        ("y = Concat(x, x)", "Concat 'y': the attribute 'axis' is missing"),
        ("y = Softmax<axis = 1.5>(x)", "Softmax 'y': the attribute 'axis' must be an integer"),
        ("y = MatMul(x, x)", "MatMul 'y': "),
        ("y = Add(x)", "Add 'y': input 1 is missing"),
    ],
)
def test_broken_graph_names_the_fault(body, message):
    error = error_of(parse(f"g (float[2,3] x) => (float[] y) {{ {body} }}"))
    assert error.startswith("malformed")
    assert message in error


def test_tensor_with_too_little_data_is_named():
    model = product_model()
    model.graph.initializer[0].dims[0] = 2**40
    assert "tensor 'x1': float32[1099511627776, 4] takes" in error_of(model)


def test_deep_nesting_is_refused():
    def field(number, payload):
        length, size = b"", len(payload)
        while size > 127:
            length, size = length + bytes([size & 127 | 128]), size >> 7
        return bytes([number << 3 | 2]) + length + bytes([size]) + payload

    graph = b""
    for _ in range(2000):
        graph = field(1, field(5, field(6, graph)))  # a node, its attribute, that one's graph
    assert error_of(b"\x08\x08" + field(7, graph)).startswith("limit: a subgraph is nested")


def test_function_that_calls_itself_is_refused():
    model = parse("""g (float[2] x) => (float[] y) { y = local.Again(x) }
        <domain: "local", opset_import: ["local" : 1]> Again (x) => (y) { y = local.Again(x) }""")
    assert error_of(model).startswith("limit")


def test_nodes_may_come_in_any_order():
    model = parse("""g (bool c, float[2] x) => (float[] y) {
        y = If(c) <then_branch = t () => (float[] r) { r = Add(b, a) },
                   else_branch = e () => (float[] r) { r = Identity(x) }>
        b = Mul(a, a)
        a = Neg(x)
    }""")
    assert_gives(model, {"c": np.array(True), "x": floats(2, 3)}, [floats(2, 6)])


def test_initializer_among_the_inputs_is_a_constant_and_an_unused_input_stays():
    model = product_model()
    model.graph.input.extend([describe("x1", W), describe("spare", X)])
    assert [info.name for info in compile_model(model).inputs] == ["x0", "spare"]


def test_outputs_may_be_inputs_constants_and_each_other():
    model = parse("""g (float[2] x) => (float[] x, float[] w, float[] a, float[] b)
        <float[1] w = {7}> {
        a = Neg(x)
        b = Identity(a)
    }""")
    x = floats(1, 2)
    assert_gives(model, {"x": x}, [x, floats(7), -x, -x])


def test_declared_shapes_of_results_are_not_trusted():
    model = parse("g (float[2] x) => (float[9,9] y) <float[5] a> { a = Neg(x) y = Neg(a) }")
    assert compile_model(model).outputs[0].shape == (2,)


def test_only_real_names_become_symbols():
    def image(name, shape):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

    inputs = [
        image("a", ["batch", "?", "None", -1, None, "side", "side", 0]),
        image("b", ["batch", "?", "Dynamic"]),
        image("c", None),
    ]
    program = compile_model(make_model([], inputs, ["a"]))
    assert [info.shape for info in program.inputs] == [
        ("batch", None, None, None, None, None, None, 0),
        ("batch#2", None, None),
        None,
    ]


def test_metadata_is_kept():
    model = product_model()
    helper.set_model_props(model, {"names": "{0: 'käse'}", "empty": ""})
    assert compile_model(model).metadata == {"names": "{0: 'käse'}", "empty": ""}


@pytest.mark.parametrize(
    "dtype", ["f4", "f8", "f2", "?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
)
def test_typed_fields_read_as_raw_data_does(dtype):
    values = integers([0, 1, -1], [-128, 127, 2**15 - 1]).astype(dtype)
    tensor = helper.make_tensor("w", helper.np_dtype_to_tensor_dtype(values.dtype), (2, 3), values)
    assert not tensor.raw_data
    assert_match(run(make_model([], [], ["w"], [tensor]), {}), [values], tolerance=0)


@pytest.mark.parametrize(
    "indices", [integers(1, 5), integers([0, 1], [1, 2])], ids=["flat", "rows"]
)
def test_sparse_initializer_is_made_dense(indices):
    model = make_model([], [], ["w"])
    parts = numpy_helper.from_array(floats(7, 8), "w"), numpy_helper.from_array(indices)
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, (2, 3)))
    assert_gives(model, {}, [floats([0, 7, 0], [0, 0, 8])])
    model.graph.sparse_initializer[0].dims[1] = 2
    assert "is outside [2, 2]" in error_of(model)


def save_with_external_data(path, location, **properties):
    model = product_model()
    tensor = model.graph.initializer[0]
    tensor.ClearField("raw_data")
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in ({"location": location} | properties).items():
        tensor.external_data.add(key=key, value=str(value))
    path.write_bytes(model.SerializeToString())
    return path


def test_model_and_external_data_may_be_links_into_a_cache(tmp_path):
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshot"
    blobs.mkdir()
    snapshot.mkdir()
    save_with_external_data(blobs / "1", "model.data", offset=3, length=W.nbytes)
    (blobs / "2").write_bytes(b"odd" + W.tobytes())
    (snapshot / "model.onnx").symlink_to("../blobs/1")
    (snapshot / "model.data").symlink_to("../blobs/2")
    program = trivet.compile(snapshot / "model.onnx")
    (blobs / "2").write_bytes(b"")
    assert_match(trivet.Executor(program).run({"x0": X}).values(), [X @ W])


@pytest.mark.parametrize("location", ["{folder}/w.data", "../w.data", "inner/../../w.data", ""])
def test_external_data_outside_the_folder_is_refused(tmp_path, location):
    (tmp_path / "w.data").write_bytes(W.tobytes())
    (tmp_path / "model/inner").mkdir(parents=True)
    path = save_with_external_data(tmp_path / "model/m.onnx", location.format(folder=tmp_path))
    assert "must lie within the model's folder" in error_of(path)


def test_external_data_that_is_missing_or_short_is_named(tmp_path):
    path = save_with_external_data(tmp_path / "m.onnx", "w.data")
    assert "missing: put 'w.data'" in error_of(path)
    assert "must be given by its path" in error_of(path.read_bytes())
    (tmp_path / "w.data").write_bytes(W.tobytes()[:-1])
    assert "'w.data' is cut short" in error_of(path)
    assert "offset '-1'" in error_of(save_with_external_data(path, "w.data", offset=-1))
