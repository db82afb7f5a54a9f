"""Pictures reach a model as Pillow would have prepared them."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image, ImageOps
from public_files import corpus, needs_corpus
from samples import assert_refused, identity, report, run, save

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")

# Two JPEG decoders may round differently at each of their three steps.
JPEG_LEVELS = 3


def noise(width=40, height=24):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))


def pixels(path, *options, shape=("height", "width", 3)):
    return run(identity(shape), path, "--scale", "1", *options)


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        *(("x.png", mode, {}) for mode in ["RGB", "RGBA", "L", "LA", "P", "1"]),
        *(("x.bmp", mode, {}) for mode in ["RGB", "RGBA", "L", "P", "1"]),
        *(("x.jpg", mode, {}) for mode in ["RGB", "L", "CMYK"]),
        ("x.jpg", "RGB", {"progressive": True}),
    ],
)
def test_decodes_to_rgb(name, mode, options):
    noise().convert(mode).save(name, **options)
    expected = np.asarray(Image.open(name).convert("RGB"))
    assert_allclose(pixels(name), expected, atol=JPEG_LEVELS if name == "x.jpg" else 0)


def test_numbers_may_be_fractions():
    noise().save("x.png")
    found = run(identity([24, 40, 3]), "x.png", "--scale", "1/127.5", "--mean", "1,1/2,-1/4")
    assert_allclose(found, np.asarray(noise()) / 127.5 - [1, 0.5, -0.25], atol=1e-6)


def test_keeps_sixteen_bits():
    samples = np.arange(35, dtype=np.uint16).reshape(5, 7) * 1901
    Image.fromarray(samples).save("x.png")
    assert_allclose(run(identity([1, 1, 5, 7]), "x.png")[0, 0], samples / 65535, atol=1e-7)


def test_colour_becomes_grey_and_alpha_reaches_four_channels():
    picture = noise()
    picture.putalpha(picture.getchannel("G"))
    picture.save("x.png")
    assert_allclose(pixels("x.png", shape=[24, 40]), picture.convert("L"), atol=1.5)
    assert_array_equal(pixels("x.png", shape=[24, 40, 4]), picture)


@pytest.mark.parametrize("name", ["x.jpg", "x.png"])
@pytest.mark.parametrize("orientation", range(10))
def test_is_turned_upright(orientation, name):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    noise().save(name, exif=exif)
    expected = ImageOps.exif_transpose(Image.open(name))
    assert_allclose(pixels(name), expected, atol=JPEG_LEVELS)


def test_is_turned_upright_when_a_comment_comes_first():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    noise().save("x.jpg", exif=exif)
    saved = Path("x.jpg").read_bytes()
    Path("x.jpg").write_bytes(saved[:2] + b"\xff\xfe\0\7hello" + saved[2:])
    expected = ImageOps.exif_transpose(Image.open("x.jpg"))
    assert_allclose(pixels("x.jpg"), expected, atol=JPEG_LEVELS)


@pytest.mark.parametrize("own", [(160, 96), (18, 31), (1, 1), (3000, 2)])
@pytest.mark.parametrize("size", [(1, 1), (17, 9), (24, 21), (300, 200), (30, 200)])
def test_is_resized_with_an_antialiasing_filter(own, size):
    noise(*own).save("x.png")
    # Pillow would round 8-bit channels after each direction.
    channels = [channel.convert("F") for channel in noise(*own).split()]
    expected = np.dstack([channel.resize(size, Image.Resampling.BILINEAR) for channel in channels])
    assert_allclose(pixels("x.png", "--shape", f"{size[1]}x{size[0]}x3"), expected, atol=0.01)


def test_is_normalised_as_for_imagenet():
    noise().save("x.png")
    flags = ["--mean", "0.485,0.456,0.406", "--std", "0.229,0.224,0.225", "--bgr"]
    found = run(identity(["batch", 3, "height", "width"]), *flags, "x.png")
    expected = (np.asarray(noise())[..., ::-1] / 255 - [0.485, 0.456, 0.406]) / [
        0.229,
        0.224,
        0.225,
    ]
    assert_allclose(found, expected.transpose(2, 0, 1)[None], atol=1e-6)


def test_integer_input_gets_the_raw_pixels():
    noise().save("x.png")
    assert_array_equal(run(identity([1, 24, 40, 3], np.uint8), "x.png")[0], noise())


@pytest.mark.parametrize("name", ["x.png", "x.bmp", "x.jpg", "progressive.jpg"])
@pytest.mark.parametrize("kept", [0.02, 0.6, 0.95])
def test_cut_picture_is_refused(name, kept):
    noise().save(name, progressive=name.startswith("progressive"))
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[: int(len(whole) * kept)])
    assert_refused("run", save(identity([3, 8, 8])), name, saying=[name, "cut short"])


def test_other_format_is_refused():
    noise().save("x.jpg", format="GIF")
    assert_refused("run", save(identity([3, 8, 8])), "x.jpg", saying=["x.jpg", "JPEG, PNG or BMP"])


@needs_corpus
@pytest.mark.parametrize("labels", ["coral/imagenet_labels.txt", "onnx-models/synset.txt"])
def test_trained_model_sees_a_macaw(labels):
    files = [corpus("winml/SqueezeNet_fp16.onnx"), corpus("coral/parrot.jpg")]
    [top] = report("run", *files, "--bgr", "--scale", "1", "--labels", corpus(labels))["top"]
    assert (top[0]["index"], top[0]["label"]) == (88, "macaw")
