"""Public models that keep state, detect objects or carry their labels."""

import zipfile

import numpy as np
import pytest
from PIL import Image
from public_files import corpus, needs_corpus
from tflite_detectors import post_process, with_zeros_after
from tflite_files import Node, Subgraph, Tensor, fed, make_model, schema, to_bytes, weight
from tflite_runs import Ours, Peer, assert_match

import trivet

pytestmark = needs_corpus


@pytest.mark.parametrize("name", ["trained_lstm", "trained_lstm_int8"])
def test_an_lstm_reads_digits_and_remembers_until_reset(name):
    folder = corpus("tflite-micro/mnist_lstm")
    content = (folder / f"{name}.tflite").read_bytes()
    ours = Ours(content, strict=True)
    for digit in (3, 7):
        pixels = np.int32(Image.open(folder / f"sample{digit}.png").convert("L"))[None]
        x = np.int8(pixels - 128) if "int8" in name else np.float32(pixels / 255)
        peer = Peer(content)
        ours.executor.reset()
        for run in range(3):
            found = ours.run([x])
            assert_match(found, peer.run([x]), steps=1)
            assert run > 0 or found[0].argmax() == digit
            for state in ours.program.states:
                details = peer.interpreter.get_tensor_details()
                (index,) = (tensor["index"] for tensor in details if tensor["name"] == state.name)
                assert_match(
                    [ours.executor.state(state.name)], [peer.interpreter.get_tensor(index)]
                )
    assert len(ours.program.states) == 2


@pytest.mark.parametrize("name", ["mobilenet_v2_1.0_224_quant", "tf2_mobilenet_v2_1.0_224_ptq"])
def test_a_classifier_carries_its_labels(name):
    path = corpus(f"coral/{name}.tflite")
    program = trivet.compile(path)
    with zipfile.ZipFile(path) as archive:
        labels = archive.read("imagenet_labels.txt").decode()
    assert program.metadata[f"labels/{program.outputs[0].name}"] == labels
    assert float(program.metadata["mean/input"]) == pytest.approx(127.5, abs=0.5)
    assert "warning" not in program.metadata


def ssd_anchors():
    """Centres and sizes for a picture of 320 pixels."""
    scales = [*np.linspace(0.2, 0.95, 6), 1]
    anchors = []
    for level, cells in enumerate([20, 10, 5, 3, 2, 1]):
        scale, between = scales[level], np.sqrt(scales[level] * scales[level + 1])
        shapes = [(scale, ratio) for ratio in (1, 2, 1 / 2, 3, 1 / 3)] + [(between, 1)]
        shapes = [(0.1, 1), *shapes[1:3]] if level == 0 else shapes
        for y, x in (np.array(list(np.ndindex(cells, cells))) + 0.5) / cells:
            anchors += [(y, x, size / ratio**0.5, size * ratio**0.5) for size, ratio in shapes]
    return np.float32(anchors)


def ssd_ending(regular):
    """A model from the network's two outputs to its detections."""
    raw = [
        fed(np.zeros((1, 2034, 91), np.int8), 1 / 256, -128),
        fed(np.zeros((1, 2034, 4), np.int8), 0.0585218035, 66),
    ]
    scores, encodings = real = [Tensor(shape=x.shape) for x in raw]
    nodes = [Node("DEQUANTIZE", [x], [y]) for x, y in zip(raw, real, strict=True)]
    settings = {"x_scale": 10.0, "w_scale": 5.0, "nms_score_threshold": 0.1, "num_classes": 90}
    last = post_process(
        encodings, scores, weight(ssd_anchors()), use_regular_nms=regular, **settings
    )
    return make_model(Subgraph([*nodes, last], last.outputs))


def joined(content, ending):
    """The first model's outputs feed the second, and follow the second's."""
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    first, second = model.subgraphs[0], ending.subgraphs[0]
    places = [len(first.tensors) + i for i in range(len(second.tensors))]
    for own, given in zip(second.inputs, first.outputs, strict=True):
        places[own] = given
    for tensor in second.tensors:
        tensor.buffer += len(model.buffers)
    for node in second.operators:
        node.opcodeIndex += len(model.operatorCodes)
        node.inputs, node.outputs = (
            [places[i] for i in node.inputs],
            [places[i] for i in node.outputs],
        )
    first.tensors += second.tensors
    first.operators += second.operators
    first.outputs = [*(places[i] for i in second.outputs), *first.outputs]
    model.buffers += ending.buffers
    model.operatorCodes += ending.operatorCodes
    return to_bytes(model)


@pytest.mark.parametrize("regular", [False, True])
def test_a_detector_gives_the_peers_boxes(regular):
    """The peer is given this network's outputs: one step in those would reorder the boxes."""
    network = corpus("arm-ml-zoo/ssd_mobilenet_v3_int8.tflite").read_bytes()
    content = joined(network, ssd_ending(regular))
    picture = Image.open(corpus("coral/cat.bmp")).convert("RGB").resize((320, 320))
    x = np.int8(np.int32(picture) - 128)[None]
    *found, scores, encodings = Ours(content, strict=True).run([x])

    expected = Peer(to_bytes(ssd_ending(regular))).run([scores, encodings])
    assert expected[3][0] > 1
    assert_match(found, with_zeros_after(expected, int(expected[3][0])), tolerance=1e-6)
