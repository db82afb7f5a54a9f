"""The quantiser on trained models, beside ONNX Runtime's."""

import os
from pathlib import Path

import pytest

from quantizers import compare

pytestmark = pytest.mark.skipif("TRIVET_CORPUS" not in os.environ, reason="it has the photos")


def test_resnet_is_at_least_as_close_to_float_and_as_much_in_integers():
    results = compare(Path(os.environ["TRIVET_CORPUS"], "coral"), {"Trivet": {}})
    (ours, our_ratio, _), (theirs, their_ratio, _) = results["Trivet"], results["ONNX Runtime"]
    assert our_ratio >= their_ratio
    heavy = [[node.op for node in program.placement if node.heavy] for program in (ours, theirs)]
    assert sorted(heavy[0]) == sorted(heavy[1])
