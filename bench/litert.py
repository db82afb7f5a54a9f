"""LiteRT's interpreter, with its inputs and outputs under the names that Trivet gives them."""

import struct
from functools import partial
from pathlib import Path
from typing import Any

from ai_edge_litert.interpreter import Interpreter, OpResolverType

# What LiteRT says of a tensor: its "index", "shape", "dtype" and more.
Details = dict[str, Any]

# In the vtable of the schema's QuantizationParameters.
QUANTIZED_DIMENSION_SLOT = 16


def mended(model: Path) -> bytes:
    """A copy of a file that LiteRT refuses because its biases name their weights' channel axis, as
    early converters wrote them.
    """
    # Here, so that it does not count in the start-up of other files.
    from ai_edge_litert import schema_py_generated as schema

    data = bytearray(model.read_bytes())
    graph = schema.Model.GetRootAs(data).Subgraphs(0)
    tensors = map(graph.Tensors, range(graph.TensorsLength()))
    lists = [tensor.Quantization() for tensor in tensors if tensor.ShapeLength() == 1]
    wrong = [each._tab for each in lists if each and each.QuantizedDimension() != 0]
    for table in wrong:
        struct.pack_into("<i", data, table.Pos + table.Offset(QUANTIZED_DIMENSION_SLOT), 0)
    return bytes(data)


def load(model: Path, threads: int = 1, *, reference: bool = False) -> Interpreter:
    """With XNNPACK, which is the default, or with the reference kernels."""
    kernels = OpResolverType.BUILTIN_REF if reference else OpResolverType.AUTO
    make = partial(Interpreter, num_threads=threads, experimental_op_resolver_type=kernels)
    try:
        return make(model_path=str(model))
    except ValueError:
        return make(model_content=mended(model))


def named(interpreter: Interpreter, getter: str) -> dict[str, Details]:
    """By the first signature's names, or else by the tensors' own."""
    names = {}
    for key in list(interpreter.get_signature_list())[:1]:
        signature = getattr(interpreter.get_signature_runner(key), getter)()
        names = {details["index"]: name for name, details in signature.items()}
    return {names.get(each["index"], each["name"]): each for each in getattr(interpreter, getter)()}


def inputs_of(interpreter: Interpreter) -> dict[str, Details]:
    return named(interpreter, "get_input_details")


def outputs_of(interpreter: Interpreter) -> dict[str, Details]:
    return named(interpreter, "get_output_details")


def is_quantized(model: Path) -> bool:
    tensors = load(model).get_tensor_details()
    return any(tensor["quantization_parameters"]["scales"].size for tensor in tensors)
