"""Which of a bag's topics are the cameras and TF."""

import logging
import re
from collections.abc import Sequence
from itertools import islice, takewhile

from camcue_ros.config import InputSettings
from camcue_ros.errors import RecordingError
from camcue_ros.recordings.bag_file import BagFile, absolute
from camcue_ros.sensors.camera import CameraTopics
from camcue_ros.sensors.encodings import is_depth, is_mono
from camcue_ros.sensors.transforms import frame_of

_IMAGE_TYPES = ("Image", "CompressedImage")
_VIDEO_TYPES = ("/FFMPEGPacket", "/CompressedVideo", "/Packet", "/H264Packet")
_ODOMETRY = "nav_msgs/msg/Odometry"
_TF_SAMPLE = 2000  # messages, in which every moving link has come
_TRANSPORT = re.compile(r"/compressed(Depth)?$")
_log = logging.getLogger(__name__)


def find_cameras(bag: BagFile, settings: InputSettings, has_calibration: bool = False) -> list[CameraTopics]:
    """Those named in the settings, or else the bag's one colour camera."""
    samples = {topic: bag.first(topic) for topic in _of_type(bag, *_IMAGE_TYPES, "CameraInfo")}
    frames = {topic: frame_of(msg) for topic, msg in samples.items() if msg is not None}
    pictures = [topic for topic in _of_type(bag, *_IMAGE_TYPES) if topic in frames]
    depths = [
        t for t in pictures if is_depth(samples[t]) or ("depth" in t.split("/") and is_mono(samples[t]))
    ]
    colours = [topic for topic in pictures if topic not in depths]
    infos = [topic for topic in _of_type(bag, "CameraInfo") if topic in frames]

    images = _given(bag, settings.image_topics, "input.image_topics", colours)
    if not images:
        images = [_the_camera(bag, [t for t in colours if not is_mono(samples[t])] or colours, frames, infos)]
    given_infos = _given(bag, settings.camera_info_topics, "input.camera_info_topics", infos, len(images))
    given_depths = _given(bag, settings.depth_topics, "input.depth_topics", pictures, len(images))
    cameras = []
    for index, image in enumerate(images):
        info = given_infos[index] if given_infos else _info_for(image, infos, frames)
        if not info and len(infos) == len(pictures) == 1:
            info = infos[0]
        if not info and not has_calibration:
            raise RecordingError(
                f"{bag.path} has no CameraInfo for {image}. Its CameraInfo topics are: {_list(infos)}. "
                "Choose one with input.camera_info_topics, or give a file with --camera-info."
            )
        depth = ""
        if settings.use_depth:
            others = [topic for topic in colours if frames[topic] != frames[image]]
            depth = given_depths[index] if given_depths else _depth_for(image, depths, frames, others)
        depth_info = _info_for(depth, [topic for topic in infos if topic != info], frames) if depth else ""
        if depth_info and frames[depth] == frames[image] and _folder(depth_info) != _folder(depth):
            depth_info = ""  # that of some other stream in the colour frame
        cameras.append(CameraTopics(image, info, depth, depth_info))
    return cameras


def find_tf(bag: BagFile, settings: InputSettings, image: str) -> tuple[list[str], list[str]]:
    """The dynamic and the static topics. Among several robots', those in the camera's namespace."""
    topics = _of_type(bag, "TFMessage")
    spaces = sorted({_folder(topic) for topic in topics})
    if settings.tf_topic:
        chosen = [_folder(_given(bag, [settings.tf_topic], "input.tf_topic", topics)[0])]
    else:
        chosen = spaces if len(spaces) == 1 else [space for space in spaces if image.startswith(space + "/")]
    if not topics and _of_type(bag, _ODOMETRY):
        return [], []
    if not topics:
        raise RecordingError(
            f"{bag.path} has no TF, so its images have no poses. Record /tf and /tf_static with the camera."
        )
    if not chosen:
        raise RecordingError(
            f"{bag.path} has several TF topics: {_list(topics)}. Choose one with input.tf_topic."
        )
    topics = [topic for topic in topics if _folder(topic) in chosen]
    static = [topic for topic in topics if "static" in topic.rpartition("/")[2]]
    dynamic = [topic for topic in topics if topic not in static]
    named = absolute(settings.tf_topic)
    return [named] if named in dynamic else [t for t in dynamic if t.endswith("/tf")] or dynamic, static


def find_odometry(bag: BagFile, tf_topics: list[str]) -> list[str]:
    """The Odometry topics that give a link which TF lacks."""
    firsts = {
        topic: msg for topic in _of_type(bag, _ODOMETRY) if (msg := bag.first(topic)) and msg.child_frame_id
    }
    sample = islice(bag.messages(tf_topics), _TF_SAMPLE if firsts else 0)
    links = {t.child_frame_id.lstrip("/"): frame_of(t) for _, msg in sample if msg for t in msg.transforms}

    def root(frame: str) -> str:
        for _ in links:
            frame = links.get(frame, frame)
        return frame

    children = {topic: msg.child_frame_id.lstrip("/") for topic, msg in firsts.items()}
    lacking = [
        t for t, child in children.items() if child not in links and root(frame_of(firsts[t])) != child
    ]
    if len({children[topic] for topic in lacking}) < len(lacking):
        raise RecordingError(
            f"In {bag.path} the robot's pose is not in TF, and several topics give one: {_list(lacking)}. "
            "Keep one of them with `ros2 bag convert`."
        )
    return lacking


def _of_type(bag: BagFile, *types: str) -> list[str]:
    return sorted(topic for topic, kind in bag.types.items() if kind in types)


def _given(bag: BagFile, names: Sequence[str], setting: str, choices: list[str], count: int = 0) -> list[str]:
    if count and list(names) == ["none"]:
        return [""] * count
    if names and count and len(names) != count:
        raise RecordingError(f"{setting} names {len(names)} topics for {count} cameras. Give one for each.")
    topics = ["" if name == "none" and count else absolute(name) for name in names]
    for topic in topics:
        if topic and topic not in choices:
            raise RecordingError(
                f"{setting} names {topic}, but in {bag.path} the choices are: {_list(choices)}."
            )
    return topics


def _the_camera(bag: BagFile, images: list[str], frames: dict[str, str], infos: list[str]) -> str:
    """Raw, rectified and compressed topics in one folder are one camera. Overlays have no CameraInfo."""
    video = [topic for topic, kind in bag.types.items() if kind.endswith(_VIDEO_TYPES)]
    if video and not images:
        raise RecordingError(
            f"{bag.path} holds its camera only as video packets, on {_list(video)}. Decode them to images "
            "first: play the bag, run `ros2 run image_transport republish`, and record its output."
        )
    if not images:
        raise RecordingError(
            f"{bag.path} has no camera images. Its topics are: {_list(sorted(bag.types))}. "
            "Record a camera's image and camera_info topics, with /tf and /tf_static."
        )
    images = [image for image in images if _folder(image) in map(_folder, infos)] or images
    if len({(_folder(image), frames[image]) for image in images}) > 1:
        raise RecordingError(
            f"{bag.path} has several cameras: {_list(images)}. Choose one or more with input.image_topics."
        )
    return _fullest(images)


def _info_for(image: str, infos: list[str], frames: dict[str, str]) -> str:
    beside = [info for info in infos if _folder(info) == _folder(image)]
    same_frame = [info for info in infos if frames[info] == frames[image]]
    return max(beside or same_frame, key=lambda info: _shared(info, image), default="")


def _depth_for(image: str, depths: list[str], frames: dict[str, str], other_images: list[str]) -> str:
    """Depth in the colour frame, or else the depth whose topic is nearest in the tree of names."""
    depths = [depth for depth in depths if not re.search("confidence|disparity", depth)]  # encoded alike
    aligned = [depth for depth in depths if frames[depth] == frames[image]]
    own = [d for d in depths if all(_shared(d, image) >= _shared(d, other) for other in other_images)]
    candidates = aligned or own
    nearest = max((_shared(depth, image) for depth in candidates), default=0)
    candidates = [depth for depth in candidates if _shared(depth, image) == nearest]
    if len({frames[depth] for depth in candidates}) > 1:
        _log.warning("Depth is not used: choose among %s with input.depth_topics.", _list(candidates))
        return ""
    return _fullest(candidates) if candidates else ""


def _fullest(topics: list[str]) -> str:
    """Of one stream's forms, the least processed."""
    return min(topics, key=lambda topic: (bool(_TRANSPORT.search(topic)), len(topic), topic))


def _folder(topic: str) -> str:
    return _TRANSPORT.sub("", topic).rpartition("/")[0]


def _shared(first: str, second: str) -> int:
    """How many leading words two topics have in common."""
    pairs = zip(re.split("[/_]", first), re.split("[/_]", second), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _list(topics: Sequence[str]) -> str:
    return ", ".join(topics) or "none"
