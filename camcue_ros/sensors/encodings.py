"""sensor_msgs/Image and CompressedImage to arrays."""

import struct
from typing import Any

import cv2
import numpy as np

from camcue_ros.errors import SensorError
from camcue_ros.geometry.arrays import Array, Depth, Image
from camcue_ros.sensors.codecs import BitDepth, check_size, decompress
from camcue_ros.sensors.depth import to_metres

# encoding: (type of a value, values per pixel, conversion to RGB)
_COLOUR: dict[str, tuple[str, int, int | None]] = {
    "yuv422": ("u1", 2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": ("u1", 2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": ("u1", 2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": ("u1", 2, cv2.COLOR_YUV2RGB_YUY2),
    "nv12": ("u1", 1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": ("u1", 1, cv2.COLOR_YUV2RGB_NV21),
    "8uc1": ("u1", 1, cv2.COLOR_GRAY2RGB),
    "8uc3": ("u1", 3, cv2.COLOR_BGR2RGB),
    "8uc4": ("u1", 4, cv2.COLOR_BGRA2RGB),
}
for _bits, _kind in ((8, "u1"), (16, "u2")):
    _COLOUR |= {
        f"rgb{_bits}": (_kind, 3, None),
        f"bgr{_bits}": (_kind, 3, cv2.COLOR_BGR2RGB),
        f"rgba{_bits}": (_kind, 4, cv2.COLOR_RGBA2RGB),
        f"bgra{_bits}": (_kind, 4, cv2.COLOR_BGRA2RGB),
        f"mono{_bits}": (_kind, 1, cv2.COLOR_GRAY2RGB),
        # OpenCV names a Bayer pattern by its second row, ROS by its first.
        f"bayer_rggb{_bits}": (_kind, 1, cv2.COLOR_BayerBG2RGB),
        f"bayer_bggr{_bits}": (_kind, 1, cv2.COLOR_BayerRG2RGB),
        f"bayer_gbrg{_bits}": (_kind, 1, cv2.COLOR_BayerGR2RGB),
        f"bayer_grbg{_bits}": (_kind, 1, cv2.COLOR_BayerGB2RGB),
    }
_DEPTH = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4", "64fc1": "f8"}
_DEPTH_HEADER = struct.Struct("<iff")  # compressedDepth: a format, and two constants of the quantisation
_FLOAT_MILLIMETRES = 100.0  # a typical float depth above this is not in metres
_INTEGER_METRES = 30  # a greatest integer depth below this is not in millimetres


def is_depth(msg: Any) -> bool:
    """Whether the encoding says so. mono16 may be depth too, but does not say."""
    encoding = _encoding(msg)
    return (encoding in _DEPTH and encoding != "mono16") or "compressedDepth" in getattr(msg, "format", "")


def is_mono(msg: Any) -> bool:
    return _encoding(msg) in ("mono8", "mono16", "8uc1")


def decode_image(msg: Any, bit_depth: BitDepth | None = None) -> Image:
    """The images of one camera share a `bit_depth`."""
    encoding, bit_depth = _encoding(msg), bit_depth or BitDepth()
    if is_depth(msg):
        raise SensorError(f"The image is depth ({encoding}). Give a colour or mono topic as the image.")
    if hasattr(msg, "format"):
        pixels = decompress(bytes(msg.data))
        if not (encoding.startswith("bayer") and encoding in _COLOUR and pixels.ndim == 2):
            return bit_depth.to_rgb(pixels)
    elif encoding in _COLOUR:
        pixels = _unpack(msg, *_COLOUR[encoding][:2])
    else:
        raise SensorError(
            f"The image's encoding {msg.encoding!r} is not supported. Publish it as rgb8, bgr8 or mono8."
        )
    conversion = _COLOUR[encoding][2]
    if encoding.endswith("a16"):
        pixels[..., 3] = 0  # an opaque alpha would hide how many bits the colours use
    pixels = bit_depth.to_8_bits(pixels)
    try:
        return pixels.copy() if conversion is None else cv2.cvtColor(pixels, conversion)
    except cv2.error:
        raise SensorError(f"An image in {encoding} needs an even size. Choose another resolution.") from None


def decode_depth(msg: Any, scale: float = 0.0) -> Depth:
    """`scale` is in metres per unit. 0: integers are millimetres and floats metres (REP 118)."""
    if hasattr(msg, "format"):
        values = _decompress_depth(msg)
    elif _encoding(msg) in _DEPTH:
        values = _unpack(msg, _DEPTH[_encoding(msg)], 1)
    else:
        raise SensorError(f"The depth's encoding is {msg.encoding!r}. Use a topic in 16UC1 or 32FC1.")
    if values.dtype == np.uint8:
        raise SensorError("The depth is compressed to 8 bits. Use its compressedDepth or raw topic.")
    return to_metres(values, scale or _usual_scale(values))


def _encoding(msg: Any) -> str:
    """A CompressedImage's format begins with the encoding of the image that it was made from."""
    return str(msg.format.partition(";")[0] if hasattr(msg, "format") else msg.encoding).strip().lower()


def _unpack(msg: Any, kind: str, channels: int) -> Array:
    check_size(msg.width, msg.height)
    dtype = np.dtype(kind).newbyteorder(">" if msg.is_bigendian else "<")
    rows = msg.height * 3 // 2 if _encoding(msg).startswith("nv") else msg.height
    data, row_bytes = np.frombuffer(msg.data, np.uint8), msg.width * channels * dtype.itemsize
    # Some publishers leave the step at 0, or give it in pixels.
    step = row_bytes if len(data) == rows * row_bytes else msg.step
    if step < row_bytes or len(data) < rows * step:
        raise SensorError(
            f"The image is corrupt: {len(data)} bytes with a step of {msg.step} cannot be {msg.width}x"
            f"{msg.height} in {msg.encoding}. Check what publishes it."
        )
    packed = np.ascontiguousarray(data[: rows * step].reshape(rows, step)[:, :row_bytes])
    values = packed.view(dtype).astype(kind, copy=kind != "u1")
    return values.reshape(rows, msg.width, channels) if channels > 1 else values


def _decompress_depth(msg: Any) -> Array:
    data = bytes(msg.data)
    if "rvl" in msg.format:
        raise SensorError("The depth is compressed as RVL. Set compressedDepth's format to png.")
    if "compressedDepth" not in msg.format or data.startswith(b"\x89PNG"):
        return decompress(data)
    values = decompress(data[_DEPTH_HEADER.size :])
    if _encoding(msg) != "32fc1":
        return values
    _, numerator, offset = _DEPTH_HEADER.unpack_from(data)  # floats are stored as quantised inverse depth
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(values > 0, numerator / (values.astype(np.float32) - offset), 0)


def _usual_scale(values: Array) -> float:
    if values.dtype.kind != "f":
        if 0 < values.max() < _INTEGER_METRES:
            raise SensorError(
                f"No depth exceeds {values.max()} mm, so it seems to be in whole metres. "
                "Publish 16UC1 millimetres or 32FC1 metres, or set input.depth_scale."
            )
        return 0.001
    sample = values[::8, ::8]
    sample = sample[np.isfinite(sample) & (sample > 0)]
    # The nearest tenth, since a simulator may fill most of the image with its far plane.
    return 0.001 if sample.size and np.quantile(sample, 0.1) > _FLOAT_MILLIMETRES else 1.0
