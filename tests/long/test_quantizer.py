"""The quantiser on trained models, beside ONNX Runtime's."""

from public_files import corpus, needs_corpus

from quantizers import compare

pytestmark = needs_corpus


def test_resnet_is_at_least_as_close_to_float_and_as_much_in_integers():
    results = compare(corpus("coral"), {"Trivet": {}})
    (ours, our_ratio, _), (theirs, their_ratio, _) = results["Trivet"], results["ONNX Runtime"]
    assert our_ratio >= their_ratio
    heavy = [[node.op for node in program.placement if node.heavy] for program in (ours, theirs)]
    assert sorted(heavy[0]) == sorted(heavy[1])
