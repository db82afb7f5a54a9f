#!/usr/bin/env python3
"""Draws the demo's picture, t-shirt.png: light on black, as Fashion-MNIST's are. Needs Pillow."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

PICTURE = Path(__file__).with_name("t-shirt.png")
CANVAS = 1000
SIDE = 224
MODEL_SIDE = 28
BLACK, CLOTH, STRIPE, COLLAR = "#000000", "#8fc1e8", "#f4f4ef", "#4f86b5"

# From the neck, over the shoulder, round the sleeve and down to the hem.
LEFT_OUTLINE = [(400, 20), (230, 80), (90, 330), (230, 390), (270, 320), (260, 980)]


def main() -> None:
    picture = Image.new("RGB", (CANVAS, CANVAS), BLACK)
    pen = ImageDraw.Draw(picture)
    right_outline = [(CANVAS - x, y) for x, y in reversed(LEFT_OUTLINE)]
    pen.polygon(LEFT_OUTLINE + right_outline, fill=CLOTH)
    for top in (340, 420, 500):
        pen.rectangle((269, top, CANVAS - 269, top + 36), fill=STRIPE)
    pen.chord((380, -110, 620, 150), 0, 180, fill=COLLAR)
    pen.ellipse((408, -80, 592, 120), fill=BLACK)
    # Pillow draws hard edges; shrinking smooths them.
    picture.resize((SIDE, SIDE), Image.Resampling.BOX).save(PICTURE, optimize=True)
    # The model's input as it is, for the examples that decode no pictures.
    small = picture.convert("L").resize((MODEL_SIDE, MODEL_SIDE), Image.Resampling.BOX)
    (np.asarray(small, np.float32) / 255).tofile(PICTURE.with_suffix(".raw"))


if __name__ == "__main__":
    main()
