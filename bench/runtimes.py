"""Trivet and its peers behind one interface, on the CPU. Floats are f32 unless a name says."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path

import converted
from inputs import Tensors

# The peers would otherwise report their use over the network.
os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENVINO_TELEMETRY_OPTOUT="1")

# Takes a model's inputs by name, and returns its outputs by name. The next call may overwrite them.
Runner = Callable[[Tensors], Tensors]


def load_trivet(model: Path, threads: int, *, relaxed: bool = False) -> Runner:
    import trivet

    if model.suffix == ".trivet":
        program = trivet.load(model)
    else:
        program = trivet.compile(model, precision="relaxed" if relaxed else "full")
    return trivet.Executor(program, threads=threads).run


def load_onnxruntime(
    model: Path, threads: int, *, reference: bool = False, exact: bool = False
) -> Runner:
    """`reference` turns its optimisations off. `exact` keeps its integer sums from saturating."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    if reference:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    source: Path | bytes = model
    if exact:
        import onnx

        from unsaturated import with_unsigned_weights

        source = with_unsigned_weights(onnx.load(model)).SerializeToString()
        options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return lambda tensors: dict(zip(names, session.run(names, tensors), strict=True))


def load_openvino(
    model: Path, threads: int, *, precision: str = "f32", cache: Path | None = None
) -> Runner:
    import openvino

    options = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        # Left to itself it computes in bf16 wherever the processor can,
        "INFERENCE_PRECISION_HINT": precision,
        # and takes fewer threads than asked where two share a core.
        "ENABLE_HYPER_THREADING": True,
        # Pinning would also move the calling thread, which the other runtimes share.
        "ENABLE_CPU_PINNING": False,
    }
    if cache:
        options["CACHE_DIR"] = str(cache)
    compiled = openvino.Core().compile_model(model, "CPU", options)
    request = compiled.create_infer_request()

    def run(tensors: Tensors) -> Tensors:
        results = request.infer(tensors, share_inputs=True, share_outputs=True)
        return {name: array for output, array in results.items() for name in output.get_names()}

    return run


def load_litert(model: Path, threads: int, *, reference: bool = False) -> Runner:
    import litert

    interpreter = litert.load(model, threads, reference=reference)
    inputs = {name: details["index"] for name, details in litert.inputs_of(interpreter).items()}
    outputs = {name: details["index"] for name, details in litert.outputs_of(interpreter).items()}
    interpreter.allocate_tensors()

    def run(tensors: Tensors) -> Tensors:
        for name, index in inputs.items():
            interpreter.set_tensor(index, tensors[name])
        interpreter.invoke()
        return {name: interpreter.get_tensor(index) for name, index in outputs.items()}

    return run


@dataclass(frozen=True)
class Runtime:
    title: str
    package: str
    load: Callable[[Path, int], Runner]
    # Of the files on which it is timed.
    suffixes: tuple[str, ...]

    def reads(self, model: Path) -> bool:
        return model.suffix in self.suffixes

    @property
    def version(self) -> str:
        if self.package == "trivet":  # which may come straight from a build folder
            import trivet

            return f"{self.title} {trivet.__version__}"
        return f"{self.title} {metadata.version(self.package)}"


RUNTIMES = {
    "trivet": Runtime("Trivet", "trivet", load_trivet, (".onnx", ".tflite")),
    "onnxruntime": Runtime("ONNX Runtime", "onnxruntime", load_onnxruntime, (".onnx",)),
    "openvino": Runtime("OpenVINO", "openvino", load_openvino, (".onnx", ".tflite")),
    "litert": Runtime("LiteRT", "ai_edge_litert", load_litert, (".tflite",)),
    "relaxed": Runtime(
        "Trivet relaxed", "trivet", partial(load_trivet, relaxed=True), (".onnx", ".tflite")
    ),
    "openvino_bf16": Runtime(
        "OpenVINO bf16", "openvino", partial(load_openvino, precision="bf16"), (".onnx", ".tflite")
    ),
    "ncnn": Runtime("ncnn", "ncnn", converted.load_ncnn, (".onnx",)),
    "mnn": Runtime("MNN", "mnn", converted.load_mnn, (".onnx",)),
}
