"""A memory as one file: a zip archive of a JSON manifest and NumPy arrays. docs/formats.md has more."""

import json
import math
import re
import threading
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from camcue_ros.errors import RecordingError
from camcue_ros.files import replacing
from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.memory.journal import JOURNAL, Journal, from_version_3
from camcue_ros.memory.keyframe import Attachment, Keyframe
from camcue_ros.memory.memory import Attachments, Memory
from camcue_ros.memory.packed import Packed

SUFFIX = ".camcue"
_FORMAT, _VERSION = "camcue-memory", 4
_FIRST_VERSION = 2
_MANIFEST = "manifest.json"
_EDITS_OF_VERSION_3 = "map-edits/1"
_UNPACKERS = 2  # threads
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    RuntimeError,
    MemoryError,
)
_saving = threading.Lock()
FrameSummary = tuple[str, int, bytes, bool]  # its camera, stamp and pose, and whether it has depth


@dataclass(frozen=True, eq=False)
class Summary:
    """What a saved memory holds, read without its pixels."""

    world_frame: str
    frames: tuple[FrameSummary, ...]
    journal: Journal


def named_memory_path(folder: str, name: str) -> Path:
    """Callers choose a name, never a path, so that they cannot reach outside the folder."""
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise RecordingError(
            f"{name[:80]!r} is not a plain name. Use up to 64 letters, digits, _, - and ., as in kitchen-2."
        )
    return Path(folder).expanduser() / (name.removesuffix(SUFFIX) + SUFFIX)


def is_saved_memory(path: Path) -> bool:
    """By its name, or else by how it begins."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix == SUFFIX or file.read(2) == b"PK"


def save_memory(memory: Memory, path: Path, world_frame: str) -> None:
    snapshot = memory.snapshot()
    write_keyframes(snapshot.keyframes, path, world_frame, snapshot.attachments)


def write_keyframes(
    keyframes: Sequence[Keyframe], path: Path, world_frame: str, attachments: Attachments | None = None
) -> None:
    """Whatever happens meanwhile, `path` holds either the earlier file or the whole new one."""
    try:
        with (
            _saving,
            replacing(path) as unfinished,
            zipfile.ZipFile(unfinished, "w") as archive,
        ):
            _write(archive, keyframes, world_frame, attachments or {})
    except OSError as error:
        raise RecordingError(
            f"Cannot save the memory to {path}: {error.strerror}. Any earlier save is intact. "
            "Free some space, or choose a writable folder."
        ) from None


def load_memory(memory: Memory, path: Path, world_frame: str) -> None:
    """Replace the memory's contents. If the file is refused, they stay as they were."""
    memory.restore(*read_memory(path, world_frame))


def read_keyframes(path: Path, world_frame: str | None = None) -> list[Keyframe]:
    return read_memory(path, world_frame)[0]


def frames_summary(keyframes: Sequence[Keyframe]) -> tuple[FrameSummary, ...]:
    return tuple(
        (*k.frame_key, _pose(k.camera_pose).tobytes(), k.stored_depth is not None) for k in keyframes
    )


def read_summary(path: Path) -> Summary:
    with _opened(path) as (archive, manifest):
        frames = tuple(
            (entry["camera"], entry["stamp_ns"], _pose(entry["camera_pose"]).tobytes(), bool(entry["depth"]))
            for entry in manifest["keyframes"]
        )
        return Summary(str(manifest["world_frame"]), frames, _read_journal(archive, manifest))


def read_memory(path: Path, world_frame: str | None = None) -> tuple[list[Keyframe], Attachments]:
    """With a `world_frame`, a memory that was recorded in another is refused."""
    with _opened(path, world_frame) as (archive, manifest):
        keyframes = (_read_keyframe(archive, *entry) for entry in enumerate(manifest["keyframes"]))
        whole = _read_attachments(archive, manifest.get("attachments", {}))  # from version 3 on
        whole.pop(_EDITS_OF_VERSION_3, None)
        attachments: Attachments = {name: partial(dict, arrays) for name, arrays in whole.items()}
        attachments = {**attachments, JOURNAL: _read_journal(archive, manifest).pack}
        with ThreadPoolExecutor(_UNPACKERS) as pool:
            return list(pool.map(_with_thumbnails, keyframes)), attachments


@contextmanager
def _opened(path: Path, world_frame: str | None = None) -> Iterator[tuple[zipfile.ZipFile, Any]]:
    """Yield the archive and its manifest. Any damage that shows inside the block is a RecordingError."""
    if not path.is_file():
        names = ", ".join(sorted(other.stem for other in path.parent.glob(f"*{SUFFIX}"))) or "none"
        raise RecordingError(f"There is no saved memory {path}. Those in its folder are: {names}.")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            _check(manifest, path, world_frame)
            yield archive, manifest
    except PermissionError:
        raise RecordingError(f"Cannot read {path}. Check its permissions.") from None
    except (OSError, *_DAMAGE) as error:
        raise RecordingError(
            f"{path} is damaged, or is not a saved memory ({error}). Restore it, or save it again."
        ) from None


def _write(
    archive: zipfile.ZipFile, keyframes: Sequence[Keyframe], world_frame: str, attachments: Attachments
) -> None:
    def put(array: Array) -> str:
        name = f"{len(archive.filelist)}.npy"
        with archive.open(name, "w") as member:
            np.save(member, array, allow_pickle=False)
        return name

    def put_all(named: dict[str, Attachment]) -> dict[str, dict[str, str]]:
        return {key: {name: put(array) for name, array in arrays.items()} for key, arrays in named.items()}

    def describe(keyframe: Keyframe) -> dict[str, Any]:
        image, depth = keyframe.packed()
        return {
            "stamp_ns": int(keyframe.stamp_ns),
            "camera": keyframe.camera,
            "intrinsics": {name: np.asarray(v).item() for name, v in asdict(keyframe.intrinsics).items()},
            "camera_pose": keyframe.camera_pose.tolist(),
            "mount": None if keyframe.mount is None else keyframe.mount.tolist(),
            "image": put(image.data),
            "depth": None if depth is None else put(depth.data),
            "depth_step": None if depth is None else depth.step,
            "attachments": put_all(keyframe.attachments.copy()),  # another thread may be adding
        }

    entries = list(map(describe, keyframes))
    manifest = {"format": _FORMAT, "version": _VERSION, "world_frame": world_frame, "keyframes": entries}
    manifest["attachments"] = put_all({name: pack() for name, pack in attachments.items()})
    archive.writestr(_MANIFEST, json.dumps(manifest))


def _check(manifest: Any, path: Path, world_frame: str | None) -> None:
    if manifest["format"] != _FORMAT:
        raise ValueError(f"its format is {manifest['format']!r}")
    if manifest["version"] < _FIRST_VERSION:
        raise ValueError(f"no release wrote version {manifest['version']}")
    if manifest["version"] > _VERSION:
        raise RecordingError(
            f"{path} has format version {manifest['version']}, and this camcue_ros reads up to {_VERSION}. "
            "Upgrade camcue_ros."
        )
    recorded = str(manifest["world_frame"]).lstrip("/")
    if world_frame is not None and recorded != world_frame.lstrip("/"):
        raise RecordingError(
            f"{path} was recorded in {recorded!r}, not {world_frame!r}. Set world_frame to {recorded!r}."
        )


def _read_keyframe(archive: zipfile.ZipFile, index: int, entry: Any) -> Keyframe:
    get = partial(_read_array, archive)
    intrinsics = Intrinsics(**entry["intrinsics"])
    size = (intrinsics.height, intrinsics.width)
    image, depth = get(entry["image"]), get(entry["depth"]) if entry["depth"] else None
    if depth is not None and not 0 < entry["depth_step"] < math.inf:
        raise ValueError(f"keyframe {index} has no unit of depth")
    return Keyframe(
        id=index,
        stamp_ns=int(entry["stamp_ns"]),
        camera=str(entry["camera"]),
        intrinsics=intrinsics,
        camera_pose=_pose(entry["camera_pose"]),
        mount=_pose(entry["mount"]) if entry["mount"] else None,
        image=Packed(image, (*size, 3)),
        depth=None if depth is None else Packed(depth, size, entry["depth_step"]),
        attachments=_read_attachments(archive, entry["attachments"]),
    )


def _read_journal(archive: zipfile.ZipFile, manifest: Any) -> Journal:
    entries = dict(manifest.get("attachments", {}))
    if JOURNAL in entries:
        return Journal.from_json(_read_array(archive, entries[JOURNAL]["json"]).tobytes())
    edits = entries.get(_EDITS_OF_VERSION_3)
    frames = [(entry["camera"], entry["stamp_ns"], entry["camera_pose"]) for entry in manifest["keyframes"]]
    return from_version_3(edits and {"json": _read_array(archive, edits["json"])}, frames)


def _read_attachments(archive: zipfile.ZipFile, entries: Any) -> dict[str, Attachment]:
    return {
        key: {name: _read_array(archive, member) for name, member in dict(members).items()}
        for key, members in dict(entries).items()
    }


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(name) as member:
        return np.lib.format.read_array(member, allow_pickle=False)


def _with_thumbnails(keyframe: Keyframe) -> Keyframe:
    """They are needed anyway, and pixels that do not unpack are refused now."""
    keyframe.thumbnails()
    return keyframe


def _pose(rows: Any) -> Pose:
    pose = np.array(rows, np.float64)
    if pose.shape != (4, 4) or not np.isfinite(pose).all():
        raise ValueError("a pose is not a finite 4x4 matrix")
    return pose
