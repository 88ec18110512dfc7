"""The names of colours, and how well each fits a pixel."""

import re

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array

# The hues, in degrees, that each name covers, and how much lightness (CIELAB, from 0 to 100) it allows.
_HUES = {
    "red": (-30, 14, 0, 70),
    "orange": (16, 38, 50, 100),
    "yellow": (42, 64, 55, 100),
    "green": (58, 170, 0, 100),
    "blue": (180, 255, 0, 100),
    "purple": (262, 315, 0, 70),
    "pink": (-45, 8, 58, 100),
    "brown": (14, 45, 0, 52),
}
NAMES = (*_HUES, "black", "grey", "white", "beige")
_OTHER_NAMES = {
    "red": "maroon burgundy crimson scarlet wine",
    "yellow": "gold golden mustard",
    "green": "olive lime khaki mint",
    "blue": "navy teal turquoise cyan azure",
    "purple": "violet lilac lavender mauve",
    "pink": "magenta rose",
    "brown": "chocolate chestnut walnut",
    "black": "charcoal",
    "grey": "gray silver",
    "beige": "cream tan ivory sand taupe",
}
# Light and shade turn each of these into the other.
_CONFUSED = (
    "white-grey white-beige grey-beige grey-black beige-brown beige-yellow brown-orange red-pink red-purple"
)
_KIN = np.array([[f"{a}-{b}" in _CONFUSED or f"{b}-{a}" in _CONFUSED for a in NAMES] for b in NAMES])
_KINSHIP = 0.25
_CODEC_NOISE = 4  # levels, by which JPEG and rounding part the channels of a picture that has one tint


def named_colours(text: str) -> list[int]:
    """Indices into NAMES of the colours that the text names."""
    words = set(re.findall(r"[a-z]+", text.lower()))
    stems = [word.removesuffix("ish") for word in words if word.endswith("ish")]
    words.update(form for stem in stems for form in (stem, stem[:-1], f"{stem}e"))  # reddish, bluish
    return [index for index, name in enumerate(NAMES) if words & {name, *_OTHER_NAMES.get(name, "").split()}]


def is_monochrome(pixels: Array) -> bool:
    """Whether the (n, 3) uint8 pixels are all shades of one tint, as a greyscale or infrared camera's are."""
    shades = pixels[pixels.max(1) < 255].astype(np.float32)  # a clipped channel changes the tint
    if not shades.any():
        return True
    tint = shades.mean(0) / np.linalg.norm(shades.mean(0))
    off_tint = np.linalg.norm(shades - np.outer(shades @ tint, tint), axis=1)
    return bool(np.quantile(off_tint, 0.999) < _CODEC_NOISE)


def shares_of_rgb(rgb: tuple[int, int, int]) -> Array:
    """How well each of NAMES fits a thing of one colour, from 0 to 1."""
    return with_lookalikes(name_pixels(np.array([rgb]) / 255)[0])


def with_lookalikes(shares: Array) -> Array:
    """Shares of NAMES, with a little for each colour that other light could have made these look like."""
    return np.maximum(shares, _KINSHIP * (shares * _KIN).max(1))


def name_pixels(pixels: Array) -> Array:
    """(n, NAMES) how well each name fits each of the (n, 3) RGB pixels, which run from 0 to 1."""
    image = pixels.astype(np.float32)[None]
    hue = cv2.cvtColor(image, cv2.COLOR_RGB2HSV)[0, :, 0]
    lightness, *opponents = cv2.cvtColor(image, cv2.COLOR_RGB2Lab)[0].T
    # Shade lowers chroma with lightness, so a dark colour needs less of it.
    vividness = np.hypot(*opponents) / (0.25 * lightness + 5)
    coloured, plain = _between(vividness, 1.0, np.inf, 0.6), _between(vividness, 0, 0.6, 0.6)

    def tinted(low: float, high: float) -> Array:
        middle = (low + high) / 2
        return _between((hue - middle + 180) % 360 - 180 + middle, low, high, 10)

    fits = [coloured * tinted(*name[:2]) * _between(lightness, *name[2:], 12) for name in _HUES.values()]
    fits += [plain * _between(lightness, *span, 14) for span in ((0, 18), (32, 60), (62, 100))]
    fits.append(tinted(22, 58) * _between(vividness, 0.45, 1.2, 0.4) * _between(lightness, 50, 100, 14))
    return np.stack(fits, 1)


def _between(values: Array, low: float, high: float, fade: float) -> Array:
    """1 from `low` to `high`, fading to 0 over `fade` on either side."""
    return (1 - np.maximum(low - values, values - high) / fade).clip(0, 1)
