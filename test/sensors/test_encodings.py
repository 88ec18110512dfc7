import struct
import zlib
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.messages import MOUNT, bayer, camera_info, compressed, compressed_depth, look, raw, yuv

from camcue_ros.config import Settings
from camcue_ros.errors import SensorError
from camcue_ros.memory.memory import Memory
from camcue_ros.recordings.bag_file import BagFile
from camcue_ros.sensors.camera import Camera, Shot
from camcue_ros.sensors.delay import ImageDelay
from camcue_ros.sensors.encodings import decode_depth, decode_image

IMAGE, DEPTH = look(MOUNT)
GREY = IMAGE[..., 1]
OPAQUE = np.full_like(GREY, 255)


@pytest.mark.parametrize(("padding", "big_endian"), [(0, False), (5, True)])
@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize(
    ("family", "pixels"),
    [
        ("rgb", IMAGE),
        ("bgr", IMAGE[..., ::-1]),
        ("rgba", np.dstack([IMAGE, OPAQUE])),
        ("bgra", np.dstack([IMAGE[..., ::-1], OPAQUE])),
        ("mono", GREY),
    ],
)
def test_plain_encodings_are_exact(family, pixels, bits, padding, big_endian):
    pixels = pixels if bits == 8 else pixels.astype(np.uint16) * 256 + 17
    decoded = decode_image(raw(pixels, f"{family}{bits}", padding=padding, big_endian=big_endian))
    assert np.array_equal(decoded, np.dstack([GREY] * 3) if family == "mono" else IMAGE)
    assert decoded.flags.writeable and decoded.flags.c_contiguous


@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        *((f"bayer_{pattern}8", bayer(IMAGE, pattern)) for pattern in ("rggb", "bggr", "gbrg", "grbg")),
        ("bayer_rggb16", bayer(IMAGE, "rggb").astype(np.uint16) * 16),  # a 12-bit sensor
        *((name, yuv(IMAGE, name)) for name in ("uyvy", "yuyv", "nv12", "nv21")),
        ("yuv422", yuv(IMAGE, "uyvy")),
        ("yuv422_yuy2", yuv(IMAGE, "yuyv")),
        ("8UC3", IMAGE[..., ::-1]),
    ],
)
def test_subsampled_encodings_keep_their_colours(encoding, pixels):
    assert np.abs(decode_image(raw(pixels, encoding, padding=8)) - IMAGE.astype(float)).mean() < 3


@pytest.mark.parametrize(
    ("format", "pixels"),
    [
        ("jpeg", IMAGE[..., ::-1]),
        ("rgb8; jpeg compressed bgr8", IMAGE[..., ::-1]),
        ("bgra8; png compressed bgra8", np.dstack([IMAGE[..., ::-1], OPAQUE])),
        ("rgb16; png compressed bgr16", IMAGE[..., ::-1].astype(np.uint16) * 257),
        ("bayer_gbrg8; png compressed ", bayer(IMAGE, "gbrg")),
    ],
)
def test_compressed_images(format, pixels):
    assert np.abs(decode_image(compressed(pixels, format)) - IMAGE.astype(float)).mean() < 3


def test_every_depth_form_is_metres():
    millimetres = np.rint(DEPTH * 1000).astype(np.uint16)
    for message in (
        raw(millimetres, "16UC1", padding=1, big_endian=True),
        raw(millimetres, "mono16"),
        raw(DEPTH, "32FC1", big_endian=True),
        raw(DEPTH * 1000, "32FC1"),
        compressed(millimetres, "16UC1; png compressed "),
        compressed(millimetres, "16UC1; compressedDepth", prefix=bytes(12)),
        compressed_depth(DEPTH),
    ):
        np.testing.assert_allclose(decode_depth(message), DEPTH, atol=0.001)
    np.testing.assert_allclose(decode_depth(raw(millimetres * 4, "16UC1"), 0.00025), DEPTH, atol=0.001)


def test_invalid_depth_is_zero():
    floats, integers = DEPTH.copy(), np.full(DEPTH.shape, 1500, np.uint16)
    floats[0, :4], integers[0, :2] = (np.nan, np.inf, -np.inf, -1), (0, 65535)
    assert decode_depth(raw(floats, "32FC1"))[0, :5].tolist() == [0, 0, 0, 0, DEPTH[0, 4]]
    assert decode_depth(raw(integers, "16UC1"))[0, :3].tolist() == pytest.approx([0, 0, 1.5])


def png_claiming(side):
    message = compressed(GREY, "png")
    chunk = b"IHDR" + struct.pack(">II", side, side) + bytes(message.data[24:29])
    data = bytes(message.data[:12]) + chunk + struct.pack(">I", zlib.crc32(chunk)) + bytes(message.data[33:])
    return replace(message, data=np.frombuffer(data, np.uint8))


def cut_short(message):
    return replace(message, data=message.data[: len(message.data) // 2])


@pytest.mark.parametrize(
    ("decode", "message", "words"),
    [
        (decode_image, cut_short(raw(IMAGE, "rgb8")), "corrupt"),
        (decode_image, cut_short(compressed(IMAGE, "jpeg")), "corrupt"),
        (decode_image, cut_short(compressed(IMAGE, "png")), "corrupt"),
        (decode_image, raw(IMAGE, "h264"), "'h264' is not supported"),
        (decode_image, raw(DEPTH, "32FC1"), "is depth"),
        (decode_image, replace(raw(IMAGE, "rgb8"), width=60_000), "8192 pixels"),
        (decode_image, png_claiming(9000), "8192 pixels"),
        (decode_image, png_claiming(60_000), "8192 pixels"),
        (decode_depth, raw(IMAGE, "rgb8"), "16UC1 or 32FC1"),
        (decode_depth, raw(DEPTH.astype(np.uint16), "16UC1"), "whole metres"),
        (decode_depth, compressed(GREY, "16UC1; jpeg compressed"), "8 bits"),
        (decode_depth, compressed(GREY, "16UC1; compressedDepth rvl"), "RVL"),
    ],
)
def test_refusals_say_why(decode, message, words):
    with pytest.raises(SensorError, match=words):
        decode(message)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_damage_raises_nothing_else():
    random, decoded = np.random.default_rng(0), 0
    for message in (compressed(IMAGE, "jpeg"), compressed(IMAGE, "png"), compressed_depth(DEPTH)):
        for _ in range(60):
            data = message.data.copy()
            data[random.integers(0, random.choice([40, 200, len(data)]), 2)] = random.integers(0, 256, 2)
            with suppress(SensorError):
                decode = decode_depth if "Depth" in message.format else decode_image
                decoded += decode(replace(message, data=data)).ndim in (2, 3)
    assert 0 < decoded < 180


@pytest.mark.slow
def test_a_real_robots_compressed_topics_match_its_raw_ones(shared):
    folder = shared / "bags/ctu_image_transport"
    with BagFile(folder / "raw.bag") as bag:
        originals = dict(bag.messages(bag.types))
    compared = 0
    for name in ("compressed", "compressedDepth"):
        with BagFile(folder / f"{name}.bag") as bag:
            for topic, message in bag.messages(bag.types):
                decode, tolerance = (decode_depth, 0) if "/depth/" in topic else (decode_image, 1.5)
                original = decode(originals[topic.removesuffix(f"/{name}")]).astype(float)
                error = cv2.blur(decode(message) - original, (8, 8))  # JPEG loses the sensor's noise
                assert original.any() and np.abs(error).mean() <= tolerance
                compared += 1
    assert compared == 5


def test_a_camera_keeps_its_gain_when_the_view_gets_dark():
    camera = Camera("camera", Settings().input, ImageDelay(Memory(Settings().memory), 0))
    camera.info = camera_info()
    images = (raw(np.full(GREY.shape, level, np.uint16), "mono16") for level in (4000, 900, 200))
    assert [camera.image_of(Shot(image, 0, "eye"))[0].max() for image in images] == [250, 56, 12]
