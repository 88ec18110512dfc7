"""Settings for taking in and remembering frames."""

from dataclasses import dataclass

from camcue_ros.config.fields import setting


@dataclass(frozen=True)
class InputSettings:
    tf_timeout: float = setting(0.5, "Seconds that an image waits for its transform.", within=(0, 30))
    image_delay: float = setting(
        0.0,
        "Seconds by which images and depth are stamped after they were taken. 0: it is estimated from depth.",
        within=(-5, 5),
    )
    odom_frame: str = setting("odom", "The odometry frame. Its jumps in the world frame are loop closures.")
    loop_closure: str = setting(
        "auto",
        "How keyframes follow such a jump: spread along the path, all rigidly, or not at all.",
        choices=("auto", "spread", "rigid", "ignore"),
    )
    camera_axes: str = setting(
        "auto",
        "Axes of the images' TF frame: optical (z forward), body (x forward) or opengl (z back, y up).",
        choices=("auto", "optical", "body", "opengl"),
    )
    rectified: str = setting(
        "auto",
        "Whether images are already undistorted. auto: those with `rect` in their topic's name are.",
        choices=("auto", "always", "never"),
    )
    use_depth: bool = setting(True, "False ignores measured depth, as if the camera had none.")
    depth_scale: float = setting(
        0.0, "Metres per unit of depth. 0: what the encoding or the data set specifies.", within=(0, 1000)
    )
    depth_is_range: bool = setting(
        False, "True: depth is measured along each ray, not along the optical axis."
    )
    pose_scale: float = setting(
        0.0, "Metres per unit of a folder's poses. 0: they are in metres, or else refused.", within=(0, 1000)
    )
    image_topics: tuple[str, ...] = setting(
        (), "Image topics, one per camera. Empty: the node hears `image`, and a bag's are found."
    )
    camera_info_topics: tuple[str, ...] = setting(
        (), "CameraInfo topics, in the same order. Empty: those beside the images."
    )
    depth_topics: tuple[str, ...] = setting(
        (), "Depth topics, in the same order, or none. Empty: the node hears `depth`, and a bag's are found."
    )
    tf_topic: str = setting(
        "", "TF topic, such as /robot1/tf. Empty: the node hears /tf, and a bag's is found."
    )


@dataclass(frozen=True)
class MemorySettings:
    max_keyframes: int = setting(300, "Beyond this, the most redundant keyframe goes.", within=(2, 10_000))
    min_distance: float = setting(0.1, "Metres of travel that make a view new.", within=(0.001, 10))
    min_angle: float = setting(8.0, "Degrees of turn that make a view new.", within=(0.1, 90))
    max_width: int = setting(848, "Wider images are scaled down to this many pixels.", within=(64, 4096))
    recheck_seconds: float = setting(
        2.0, "How often a known view is looked at again, to see whether it has changed.", within=(0, 3600)
    )
