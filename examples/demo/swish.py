"""Writes swish.onnx, for examples/cpp/custom_operator.cpp: y = 2 * Swish(x)."""

from pathlib import Path

import onnx.parser

MODEL = """
<ir_version: 8, opset_import: ["" : 18, "com.example" : 1]>
swish (float[n] x) => (float[n] y) {
    s = com.example.Swish <beta = 0.5> (x)
    y = Add (s, s)
}
"""

onnx.save(onnx.parser.parse_model(MODEL), Path(__file__).with_name("swish.onnx"))
