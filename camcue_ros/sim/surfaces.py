"""Named colours, textures that repeat, and the pictures on screens, windows and walls."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Image

COLOURS = {
    "red": (178, 40, 42),
    "green": (58, 132, 70),
    "blue": (48, 84, 168),
    "yellow": (228, 196, 58),
    "orange": (226, 122, 40),
    "purple": (118, 64, 146),
    "brown": (132, 86, 50),
    "white": (238, 238, 234),
    "grey": (130, 132, 136),
    "black": (34, 34, 38),
}
_TEXELS = 512


@dataclass(frozen=True, eq=False)
class Surface:
    """A texture, tinted. It is fixed to its solid, so it looks the same from every viewpoint."""

    texture: Array  # (rows, columns, 3) float32
    tint: tuple[float, float, float] = (1, 1, 1)
    period: float | None = None  # metres between repeats; None stretches one copy over each face
    glows: bool = False


def finish(colour: str | tuple[int, int, int], pattern: str = "paint") -> Surface:
    """`pattern` is paint, fabric, wood, planks or tiles. Wood of any named colour but brown is painted."""
    if pattern == "wood" and isinstance(colour, str) and colour != "brown":
        pattern = "paint"
    tint = COLOURS[colour] if isinstance(colour, str) else colour
    return Surface(_pattern(pattern), tint, period=2.9 if pattern in ("paint", "planks", "tiles") else 1.3)


def decal(image: Image, glows: bool = False) -> Surface:
    return Surface(image.astype(np.float32), glows=glows)


def _noise(rng: np.random.Generator, across: float, down: float, size: int = _TEXELS) -> Array:
    """Smooth noise of unit variance that tiles."""
    frequencies = np.fft.fftfreq(size)
    blur = np.exp(-2 * np.pi**2 * ((frequencies * across) ** 2 + (frequencies[:, None] * down) ** 2))
    noise = np.fft.ifft2(np.fft.fft2(rng.standard_normal((size, size))) * blur).real
    return noise / noise.std()


@cache
def _pattern(name: str) -> Array:
    rng = np.random.default_rng(list(name.encode()))
    if name in ("wood", "planks"):
        shade = 1 + 0.05 * _noise(rng, 25, 1.5) + 0.04 * _noise(rng, 30, 8)
    else:
        strength = 0.028 if name == "fabric" else 0.014
        shade = 1 + strength * (_noise(rng, 2, 2) + 0.8 * _noise(rng, 6, 6) + 0.6 * _noise(rng, 20, 20))
    if name in ("planks", "tiles"):
        width, length = (32, 256) if name == "planks" else (64, 64)
        rows, columns = np.indices(shade.shape)
        if name == "planks":
            columns = (columns + rng.integers(0, length, _TEXELS)[rows // width]) % _TEXELS
        shade *= rng.uniform(0.9, 1.08, (16, 16))[rows // width, columns // length]
        shade[(rows % width < 2) | (columns % length < 2)] *= 0.72
    return np.repeat(cv2.GaussianBlur(shade, (3, 3), 0.7)[..., None], 3, -1).astype(np.float32)


def landscape(rng: np.random.Generator, sunset: bool = False) -> Image:
    """Sky, clouds and ranges of hills."""
    size = 192
    down = np.linspace(0, 1, size)[:, None, None]
    zenith, horizon = ((196, 84, 70), (255, 226, 120)) if sunset else ((104, 164, 236), (236, 244, 252))
    image = np.broadcast_to(zenith + np.subtract(horizon, zenith) * 1.3 * down, (size, size, 3)).copy()
    image += (255 - image) * np.clip(_noise(rng, 12, 4, size) - 0.5, 0, 0.8)[..., None]
    for level, colour in ((0.5, (112, 128, 160)), (0.68, (74, 122, 84)), (0.84, (96, 148, 60))):
        ridge = level + 0.06 * _noise(rng, 10, 10, size)[0] + 0.012 * _noise(rng, 2, 2, size)[0]
        land = colour * (1 + 0.1 * _noise(rng, 2, 2, size)[..., None])
        image = np.where(down > ridge[:, None], land, image)
    return np.clip(image, 0, 255).astype(np.uint8)


def carpet(rng: np.random.Generator, colour: str) -> Image:
    """A border around a field of diamonds."""
    size = 256
    rows, columns = np.indices((size, size))
    edge = np.minimum(np.minimum(rows, size - 1 - rows), np.minimum(columns, size - 1 - columns))
    diamonds = (np.abs(rows % 48 - 32) + np.abs(columns % 48 - 32)) // 6 == 1
    pale = np.where(edge < 30, edge // 6 % 2 == 1, diamonds)[..., None]
    image = np.where(pale, np.add(COLOURS[colour], (226, 214, 190)) / 2, COLOURS[colour])
    return np.clip(image * (1 + 0.06 * _noise(rng, 1, 1, size)[..., None]), 0, 255).astype(np.uint8)


def dial() -> Image:
    image = np.full((128, 128, 3), 245, np.uint8)
    for hour in range(1, 13):
        x, y = 64 + 49 * np.sin(hour * np.pi / 6), 64 - 49 * np.cos(hour * np.pi / 6)
        cv2.circle(image, (round(x), round(y)), 3 if hour % 3 else 5, (20, 20, 20), -1, cv2.LINE_AA)
    for tip, thickness in (((40, 48), 5), ((98, 40), 3)):
        cv2.line(image, (64, 64), tip, (20, 20, 20), thickness, cv2.LINE_AA)
    return image


def keys() -> Image:
    rows, columns = np.indices((104, 40))
    on_key = (rows % 8 > 1) & (columns % 8 > 1)
    return np.repeat(np.where(on_key, 30, 150)[..., None], 3, -1).astype(np.uint8)
