"""ONNX's own node tests: each passes, or is listed in known_failures.txt with the reason."""

import copy
import warnings
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto, numpy_helper
from onnx.backend.test import BackendTest
from onnx.backend.test.loader import load_model_tests
from onnx_cases import CONFIGURATIONS, assert_match, compile_model, peer_session, run, without_sizes
from quantized_cases import everywhere, operators_in

import trivet
from trivet import onnx_backend

with warnings.catch_warnings(action="ignore"):  # the cases overflow and divide by zero on purpose
    ALL_CASES = {case.name: case for case in load_model_tests(kind="node")}

# Bernoulli's expected outputs are one draw of NumPy's generator. test_random.py covers it.
CASES = {name: case for name, case in ALL_CASES.items() if not name.startswith("test_bernoulli")}


def patterns_in(section):
    return [word for line in section.splitlines() if line.startswith(" ") for word in line.split()]


def named_by(*patterns):
    return [name for name in CASES if any(fnmatchcase(name, pattern) for pattern in patterns)]


LISTING = Path(__file__).with_name("known_failures.txt").read_text()
REFUSED, DISPUTED = (named_by(*patterns_in(part)) for part in LISTING.split("[disputed]"))
PASSING = sorted(set(CASES) - set(REFUSED) - set(DISPUTED))


@pytest.fixture(scope="module", params=CONFIGURATIONS)
def run_standard_test(request):
    options = dict.fromkeys(CASES, CONFIGURATIONS[request.param])
    suite = BackendTest(onnx_backend, __name__, options).test_cases["OnnxBackendNodeModelTest"]
    return lambda name: suite(f"{name}_cpu").debug()


@pytest.mark.parametrize("name", PASSING)
def test_passes(run_standard_test, name):
    run_standard_test(name)


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("name", PASSING)
def test_passes_from_a_file(name, optimize):
    case = CASES[name]
    program = trivet.load(compile_model(case.model, optimize=optimize).to_bytes())
    assert_passes(case, list(trivet.Executor(program).run(feeds_of(case)).values()))


@pytest.mark.parametrize("name", REFUSED)
def test_known_failure_is_refused(name):
    with pytest.raises(trivet.UnsupportedModel):
        onnx_backend.prepare(CASES[name].model)


def test_every_listed_pattern_names_a_test():
    assert [pattern for pattern in patterns_in(LISTING) if not named_by(pattern)] == []


def arrays(values):
    return [numpy_helper.to_array(x) if isinstance(x, TensorProto) else np.array(x) for x in values]


def feeds_of(case):
    names = [value.name for value in case.model.graph.input]
    return dict(zip(names, arrays(case.data_sets[0][0]), strict=True))


def assert_passes(case, outputs):
    BackendTest.assert_similar_outputs(arrays(case.data_sets[0][1]), outputs, case.rtol, case.atol)


@pytest.mark.parametrize("name", DISPUTED)
def test_disputed_result_is_onnx_runtimes(name):
    case, feeds = CASES[name], feeds_of(CASES[name])
    expected = peer_session(case.model.SerializeToString()).run(None, feeds)
    results = [run(case.model, feeds, **options) for options in CONFIGURATIONS.values()]
    for outputs in results:
        assert_match(outputs, expected, 1e-2 if expected[0].dtype == np.float16 else 1e-4)
    with pytest.raises(AssertionError):
        [assert_passes(case, outputs) for outputs in results]


@pytest.mark.parametrize("name", PASSING)
def test_passes_with_every_input_a_constant(name):
    model = without_sizes(CASES[name].model)
    feeds = feeds_of(CASES[name])
    model.graph.initializer.extend(numpy_helper.from_array(x, key) for key, x in feeds.items())
    assert_passes(CASES[name], run(model, {}))


INTEGER_CASES = {
    name: operator
    for pattern, operator in [
        ("test_qlinearconv*", "IntegerConv"),
        ("test_qlinearmatmul*", "IntegerMatMul"),
        ("test_quantizelinear*", "Quantize"),
    ]
    for name in named_by(pattern)
    if name in PASSING and "blocked" not in name
}


@pytest.mark.parametrize("constant", [("scale", "zero_point"), ("scale", "zero_point", "w", "b")])
@pytest.mark.parametrize(("name", "operator"), INTEGER_CASES.items())
def test_passes_in_integers_once_its_scales_are_constants(name, operator, constant):
    model, feeds = copy.deepcopy(CASES[name].model), feeds_of(CASES[name])
    for key in [key for key in feeds if key.endswith(constant)]:
        model.graph.initializer.append(numpy_helper.from_array(feeds.pop(key), key))
    assert operator in operators_in(model)
    for outputs in everywhere(model, feeds):
        assert_match(outputs, arrays(CASES[name].data_sets[0][1]))


@pytest.mark.parametrize("keep_rank", [True, False], ids=["ranks", "no-ranks"])
@pytest.mark.parametrize("name", PASSING)
def test_passes_or_says_what_it_needs_without_declared_sizes(name, keep_rank):
    try:
        outputs = run(without_sizes(CASES[name].model, keep_rank), feeds_of(CASES[name]))
    except trivet.UnsupportedModel as refusal:
        needs = [blocker.what for blocker in refusal.blockers]
    else:
        assert_passes(CASES[name], outputs)
        needs = []
    assert all("unknown" in what or "not known" in what for what in needs)
