"""Camera frames and pictures as a model's input."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import ArrayLike, NDArray

from trivet import _native
from trivet._errors import Error
from trivet._program import TensorInfo
from trivet._turns import Turns

Fit = Literal["stretch", "letterbox", "top_left"]
Format = Literal["grey", "rgb", "bgr", "rgba", "bgra", "nv12", "grey16", "rgb16", "rgba16"]
Encoding = Literal["bt601", "bt709", "bt601_full", "bt709_full"]

_CHANNELS = {"grey": 1, "rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4, "nv12": 1}


class ImageArea(NamedTuple):
    """Where an image lies within the input, in the input's pixels: for mapping boxes back."""

    left: int
    top: int
    width: int
    height: int


class ImageConverter:
    """Resizes, reorders, normalises and quantises images for one input, in one pass.

    value = (pixel * scale - mean) / std, for pixels from 0 to 255. `scale` is by default 1/255, but
    1 for an input of plain integers. Without those three, a quantised input of 8 bits takes the
    pixels over its whole range. `bgr` says that the model takes blue first. A `fit` other than
    "stretch" keeps the proportions, and fills the rest with the pixel value `padding`.
    """

    def __init__(
        self,
        input: TensorInfo,
        *,
        scale: float | None = None,
        mean: float | Sequence[float] = (),
        std: float | Sequence[float] = (),
        bgr: bool = False,
        fit: Fit = "stretch",
        padding: float = 0,
    ) -> None:
        self._native = _native.ImageConverter(
            input.dtype,
            input.shape,
            asdict(input.quantization) if input.quantization else None,
            scale,
            np.ravel(mean).tolist(),
            np.ravel(std).tolist(),
            bool(bgr),
            _number(fit, Fit),
            padding,
        )
        self._lock = Turns()

    def convert(
        self,
        image: ArrayLike,
        format: Format = "rgb",
        *,
        encoding: Encoding = "bt601",
        out: NDArray[Any] | None = None,
    ) -> tuple[NDArray[Any], ImageArea]:
        """Returns the input, which is written to `out` if that is given, and the image's area.

        The image is [height, width, channels], or [height, width] for grey. Its rows may be apart,
        as in a crop. NV12 is [height * 3 / 2, width], as OpenCV has it.
        """
        numbers = _number(format, Format), _number(encoding, Encoding)
        rows = _rows(np.asarray(image), format)
        height, width = rows.shape[:2]
        stride = rows.strides[0] if height > 1 else rows[0].nbytes
        length = (height - 1) * stride + rows[0].nbytes
        pixels = as_strided(rows[0].reshape(-1).view(np.uint8), (length,), (1,), writeable=False)
        if format == "nv12":
            height = height * 2 // 3
        with self._lock:
            array, area = self._native.convert(
                pixels, numbers[0], width, height, stride, numbers[1], out
            )
        return array, ImageArea(*area)


def _number(word: str, choices: object) -> int:
    words = get_args(choices)
    if word not in words:
        raise Error(f"{word!r} is not among {', '.join(words)}")
    return words.index(word)


def _rows(image: NDArray[Any], format: str) -> NDArray[Any]:
    """The image with each row dense, and the rows in ascending order."""
    dtype = np.dtype(np.uint16 if format.endswith("16") else np.uint8)
    channels = _CHANNELS[format.removesuffix("16")]
    rows = image[..., None] if image.ndim == 2 else image
    if image.dtype != dtype or rows.shape[2:] != (channels,) or image.size == 0:
        raise Error(
            f"an image in {format} is {dtype}[height, width, {channels}], "
            f"not {image.dtype}{list(image.shape)}"
        )
    in_place = rows[0].flags.c_contiguous and rows.strides[0] >= rows[0].nbytes
    return rows if in_place else np.ascontiguousarray(rows)
