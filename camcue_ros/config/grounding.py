"""Settings for turning words into a pose, and a pose into a goal."""

from dataclasses import dataclass

from camcue_ros.config.fields import setting


@dataclass(frozen=True)
class DetectorSettings:
    model: str = setting("google/owlvit-base-patch32", "Hub id or folder of an OWL-ViT or OWLv2 detector.")
    verifier: str = setting(
        "google/siglip-base-patch16-224",
        "Hub id or folder of the SigLIP model that checks detections. Empty: no second check.",
    )
    precision: str = setting(
        "auto",
        "Of the detector and the verifier. auto is 16 bits on a GPU, and on a CPU with AVX-512 BF16.",
        choices=("auto", "float32", "bfloat16"),
    )
    query_seconds: float = setting(
        1.0,
        "While frames keep arriving, a query waits this long for the detector, then uses what is indexed.",
        within=(0, 3600),
    )


@dataclass(frozen=True)
class GroundingSettings:
    method: str = setting(
        "auto",
        "auto is learned when grounding.checkpoint is set, else the landmark search.",
        choices=("auto", "landmarks", "learned"),
    )
    checkpoint: str = setting("", "Folder or hub id of a trained CamCue checkpoint.")


@dataclass(frozen=True)
class CameraSettings:
    standing_height: float = setting(1.6, "Eye height above the floor, in metres.", within=(0.05, 5))
    seated_height: float = setting(1.2, "Eye height when seated, in metres.", within=(0.05, 5))
    field_of_view: float = setting(
        0.0, "Horizontal field of view of the imagined camera, in degrees. 0: the robot's.", within=(0, 150)
    )


@dataclass(frozen=True)
class NavigationSettings:
    robot_radius: float = setting(0.25, "Clearance around a goal, in metres.", within=(0, 3))
    min_confidence: float = setting(
        0.5,
        "Below this confidence in the pose, the goal is in the reply but not on ~/nav_goal.",
        within=(0, 1),
    )
    map_topic: str = setting("map", "The robot's OccupancyGrid, which goals must be free in. Empty: none.")
    costmap_topic: str = setting("global_costmap/costmap", "The same for its planner's costmap.")
