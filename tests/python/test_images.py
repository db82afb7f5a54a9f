"""ImageConverter, against Pillow."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import trivet

PIXELS = np.random.default_rng(0).integers(0, 256, (60, 90, 3), np.uint8)


def info(shape, dtype=np.float32, quantization=None):
    return trivet.TensorInfo("x", np.dtype(dtype), shape, quantization, False)


def resized(pixels, width, height):
    planes = [Image.fromarray(plane.astype(np.float32)) for plane in pixels.transpose(2, 0, 1)]
    return np.dstack([plane.resize((width, height), Image.BILINEAR) for plane in planes])


@pytest.mark.parametrize(("width", "height"), [(90, 60), (31, 17), (200, 130), (7, 99), (1, 1)])
def test_it_resizes_and_normalises_in_either_layout(width, height):
    options = {"mean": [0.4, 0.5, 0.6], "std": 0.25}
    expected = (resized(PIXELS, width, height) / 255 - options["mean"]) / 0.25
    last, _ = trivet.ImageConverter(info((1, height, width, 3)), **options).convert(PIXELS)
    first, _ = trivet.ImageConverter(info((3, height, width)), **options).convert(PIXELS)
    np.testing.assert_allclose(last[0], expected, atol=1e-4)
    np.testing.assert_allclose(first.transpose(1, 2, 0), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("image", "format"),
    [
        (PIXELS[..., ::-1], "bgr"),
        (np.pad(PIXELS, [(0, 0), (3, 8), (0, 0)])[:, 3:-8], "rgb"),
        (PIXELS[::-1].copy()[::-1], "rgb"),
        (np.dstack([PIXELS, PIXELS[..., 0]]), "rgba"),
        (np.dstack([PIXELS[..., ::-1], PIXELS[..., 0]]), "bgra"),
        (PIXELS.astype(np.uint16) * 257, "rgb16"),
    ],
)
def test_every_arrangement_of_the_pixels_gives_the_same(image, format):
    converter = trivet.ImageConverter(info((3, 20, 30)))
    np.testing.assert_allclose(
        converter.convert(image, format)[0], converter.convert(PIXELS)[0], atol=1e-5
    )


def test_colour_turns_grey_and_grey_fills_every_channel():
    grey = np.asarray(Image.fromarray(PIXELS).convert("L"))
    found, _ = trivet.ImageConverter(info((60, 90)), scale=1).convert(PIXELS)
    np.testing.assert_allclose(found, grey, atol=0.51)
    found, _ = trivet.ImageConverter(info((60, 90, 3), np.uint8)).convert(grey, "grey")
    np.testing.assert_array_equal(found, np.dstack([grey] * 3))


@pytest.mark.parametrize("colour", [(200, 30, 90), (0, 0, 0), (255, 255, 255), (10, 180, 250)])
@pytest.mark.parametrize("encoding", ["bt601_full", "bt601"])
def test_nv12_gives_its_colours_back(colour, encoding):
    y, u, v = Image.new("RGB", (1, 1), colour).convert("YCbCr").getpixel((0, 0))
    if encoding == "bt601":
        y, u, v = 16 + y * 219 / 255, *(128 + (c - 128) * 224 / 255 for c in (u, v))
    frame = np.zeros((18, 32), np.uint8)
    frame[:12, :20], frame[12:, :20] = round(y), np.tile([round(u), round(v)], 10)
    converter = trivet.ImageConverter(info((5, 9, 3)), scale=1)
    found, _ = converter.convert(frame[:, :20], "nv12", encoding=encoding)
    np.testing.assert_allclose(found, np.broadcast_to(colour, found.shape), atol=3)


@pytest.mark.parametrize(("fit", "top"), [("letterbox", 5), ("top_left", 0)])
def test_a_fit_keeps_the_proportions(fit, top):
    converter = trivet.ImageConverter(info((30, 30, 3)), scale=1, fit=fit, padding=114)
    out = np.zeros((30, 30, 3), np.float32)
    assert converter.convert(PIXELS, out=out)[1] == (0, top, 30, 20)
    expected = np.full_like(out, 114)
    expected[top : top + 20] = resized(PIXELS, 30, 20)
    np.testing.assert_allclose(out, expected, atol=1e-2)


def test_it_quantises():
    real = info((20, 30, 3))
    quantised = replace(
        real, dtype=np.dtype("i1"), quantization=trivet.Quantization((0.01,), (-7,), 0)
    )
    floats, integers = (
        trivet.ImageConverter(each, mean=0.5, std=0.1).convert(PIXELS)[0]
        for each in (real, quantised)
    )
    assert integers.dtype == np.int8
    np.testing.assert_allclose(integers, np.clip(floats / 0.01 - 7, -128, 127), atol=0.501)


@pytest.mark.parametrize(
    ("arguments", "saying"),
    [
        ({"image": PIXELS / 255}, r"uint8\[height, width, 3\], not float64"),
        ({"image": PIXELS, "format": "yuyv"}, "'yuyv' is not among"),
        ({"image": PIXELS[:0]}, r"not uint8\[0, 90, 3\]"),
        ({"image": PIXELS, "out": np.zeros((8, 8, 3), np.float32)}, r"is float32\[8, 8, 3\]"),
    ],
)
def test_a_wrong_image_is_refused(arguments, saying):
    with pytest.raises(trivet.Error, match=saying):
        trivet.ImageConverter(info((3, 8, 8))).convert(**arguments)
