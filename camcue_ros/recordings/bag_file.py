"""The messages in a ROS 1 or ROS 2 bag."""

import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from camcue_ros.errors import RecordingError

_SUFFIXES = (".bag", ".mcap", ".db3")
_UNNAMED_STORAGE = re.compile(rb"""storage_identifier: *(""|'')? *\r?$""", re.MULTILINE)
_ROS1_TF = ("tf/msg/tfMessage", "tf2_msgs/msg/TFMessage")


def is_bag(path: Path) -> bool:
    return bool(_packed(path) or _parts(path))


class BagFile:
    """Standard types are decoded by their standard definitions, so those of other topics cannot matter."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stack = ExitStack()
        self._readers: list[Any] = []
        self.types: dict[str, str] = {}  # of the topics with any message, such as "/tf": "TFMessage"
        self.counts: dict[str, int] = {}

    def __enter__(self) -> "BagFile":
        with self._reading(), ExitStack() as stack:
            for part in _parts(self.path):
                is_ros1 = part.is_file() and part.suffix == ".bag"
                reader: Any = rosbag1.Reader(part) if is_ros1 else rosbag2.Reader(part)
                self._readers.append(stack.enter_context(reader))
            self._stack = stack.pop_all()
        for connection in (c for reader in self._readers for c in reader.connections if c.msgcount):
            topic = absolute(connection.topic)
            package, _, name = connection.msgtype.partition("/msg/")
            is_tf = connection.msgtype in _ROS1_TF
            self.types[topic] = (
                "TFMessage" if is_tf else name if package == "sensor_msgs" else connection.msgtype
            )
            self.counts[topic] = self.counts.get(topic, 0) + connection.msgcount
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, Any]]:
        """Each topic and message, as they were received. A message that cannot be decoded is None."""
        with self._reading():
            for reader in self._readers:
                connections = [c for c in reader.connections if absolute(c.topic) in topics]
                for connection, _, data in reader.messages(connections) if connections else ():
                    is_ros1 = isinstance(reader, rosbag1.Reader)
                    yield absolute(connection.topic), _decode(data, connection.msgtype, is_ros1)

    def first(self, topic: str) -> Any:
        with closing(self.messages([topic])) as messages:  # type: ignore[type-var]
            return next((msg for _, msg in messages if msg is not None), None)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # damage surfaces as anything that SQLite, zstd, lz4 or struct raise
            raise RecordingError(
                f"The bag {self.path} cannot be read: {str(error).rstrip('.') or type(error).__name__}. "
                "If it was cut short, repair it with `mcap recover`, `ros2 bag reindex` or `rosbag reindex`."
            ) from error


def absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")


def _files(path: Path) -> list[Path]:
    return [file for file in (sorted(path.iterdir()) if path.is_dir() else [path]) if file.is_file()]


def _packed(path: Path) -> list[Path]:
    return [f for f in _files(path) if f.suffix in (".zstd", ".zst") and Path(f.stem).suffix in _SUFFIXES]


def _parts(path: Path) -> list[Path]:
    """A folder without metadata.yaml is one bag if it holds one file, or the numbered parts of one."""
    metadata = path / "metadata.yaml"
    # Humble's `ros2 bag reindex` leaves the storage unnamed, and the files say all that is needed.
    if metadata.is_file() and not _UNNAMED_STORAGE.search(metadata.read_bytes()):
        return [path]
    files = [file for file in _files(path) if file.suffix in _SUFFIXES]
    if not files and (packed := _packed(path)):
        raise RecordingError(
            f"{packed[0]} is compressed, and has no metadata.yaml with it. "
            f"Unpack it first: zstd -d {packed[0].name} -o {packed[0].stem}"
        )
    if len(files) < 2:
        return files
    numbered = [match for file in files if (match := re.fullmatch(r"(.*)_(\d+)\.\w+", file.name))]
    # ROS 1 puts each part's own date before its number.
    stems = {re.sub(r"\d{4}(-\d\d){5}$", "", match[1]) for match in numbered}
    if len(numbered) < len(files) or len(stems) > 1:
        raise RecordingError(
            f"{path} holds several bags: {', '.join(file.name for file in files)}. Name one."
        )
    return [path / match[0] for match in sorted(numbered, key=lambda match: int(match[2]))]


def _decode(data: bytes, kind: str, is_ros1: bool) -> Any:
    types = _typestore(is_ros1)
    try:
        return types.deserialize_ros1(data, kind) if is_ros1 else types.deserialize_cdr(data, kind)
    except Exception:  # the generated decoders let whatever the bytes provoke escape
        return None


@cache
def _typestore(is_ros1: bool) -> Typestore:
    types = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    for name in _ROS1_TF:
        if name not in types.fielddefs:
            types.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", name))
    return types
