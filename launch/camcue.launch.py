"""Start the camcue node and, if asked, RViz and a simulated robot.

The parameter file comes first, then the camera's preset, then the arguments that are given. An argument that
is not given changes nothing.
"""

from pathlib import Path

import yaml
from launch.actions import DeclareLaunchArgument, ExecuteProcess, GroupAction, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.substitutions import ExecutableInPackage

from launch import LaunchContext, LaunchDescription

CONFIG = Path(__file__).resolve().parents[1] / "config"
CAMERAS = sorted(path.stem for path in (CONFIG / "cameras").glob("*.yaml"))
BOOLEANS = ["true", "false", "True", "False"]

# Argument: its parameter, and its description.
TOPIC_LISTS = {
    "image": (
        "input.image_topics",
        "Colour topic, raw or compressed. Several cameras: separate with commas.",
    ),
    "camera_info": ("input.camera_info_topics", "CameraInfo topic. Default: the one beside the image."),
    "depth": ("input.depth_topics", "Depth topic, or none."),
}
NAMES = {
    "tf": ("input.tf_topic", "TF topic; `tf` for the one in the namespace. Default: /tf."),
    "world_frame": ("world_frame", "Fixed frame, z up, in which frames are remembered and poses given."),
    "base_frame": ("base_frame", "The robot's base, for navigation goals."),
}
ARGUMENTS = [
    DeclareLaunchArgument(
        "camera", default_value="", choices=["", *CAMERAS], description="A driver's topics."
    ),
    *(
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, (_, description) in (TOPIC_LISTS | NAMES).items()
    ),
    DeclareLaunchArgument(
        "params_file", default_value=str(CONFIG / "camcue.yaml"), description="Parameters."
    ),
    DeclareLaunchArgument("namespace", default_value="", description="The node's namespace."),
    DeclareLaunchArgument(
        "use_sim_time", default_value="", choices=["", *BOOLEANS], description="Use /clock."
    ),
    DeclareLaunchArgument("rviz", default_value="false", choices=BOOLEANS, description="Open RViz."),
    DeclareLaunchArgument("demo", default_value="false", choices=BOOLEANS, description="Simulate a robot."),
]


def generate_launch_description() -> LaunchDescription:
    # An include has no scope of its own: a later one, such as Nav2's, would take our defaults for its own.
    return LaunchDescription([GroupAction([*ARGUMENTS, OpaqueFunction(function=processes)])])


def processes(context: LaunchContext) -> list[ExecuteProcess]:
    given = {argument.name: context.launch_configurations[argument.name].strip() for argument in ARGUMENTS}
    params_file = Path(given["params_file"]).expanduser()
    if not params_file.is_file():
        raise RuntimeError(f"There is no parameter file {params_file}. Check params_file.")
    overrides = parameter_overrides(given)
    if given["demo"].lower() == "true":  # or the simulated room would join the memory that was edited last
        folder = file_parameters(params_file).get("node.memory_folder", "~/.ros/camcue")
        overrides["node.memory_folder"] = f"{folder}/demo"
    node = Node(
        package="camcue_ros",
        executable="camcue",
        name="camcue",
        namespace=given["namespace"],
        arguments=["node"],
        parameters=[params_file, *filter(None, [overrides])],
        output="screen",
        sigterm_timeout="120",  # launch would kill it after ten seconds, before a full memory is saved
    )
    started = [node]
    if given["rviz"].lower() == "true":
        started.append(rviz(given["namespace"], file_parameters(params_file) | overrides))
    if given["demo"].lower() == "true":
        started.append(simulated_robot(context, given, params_file))
    return started


def file_parameters(path: Path) -> dict[str, object]:
    """What a parameter file gives every node, or the one named camcue, with two sections' names dotted."""
    nodes, values = yaml.safe_load(path.read_text("utf-8-sig")) or {}, {}
    for node in ("/**", "/**/camcue", "/camcue", "camcue"):
        values |= nodes.get(node, {}).get("ros__parameters") or {}
        for section in ("input", "node"):
            values |= {
                f"{section}.{name}": value for name, value in (values.pop(section, None) or {}).items()
            }
    return values


def parameter_overrides(given: dict[str, str]) -> dict[str, object]:
    overrides = {}
    if given["camera"]:
        overrides = file_parameters(CONFIG / "cameras" / f"{given['camera']}.yaml")
    for name, (parameter, _) in (TOPIC_LISTS | NAMES).items():
        if given[name]:
            topics = [topic.strip() for topic in given[name].split(",")]
            overrides[parameter] = topics if name in TOPIC_LISTS else given[name]
    if given["use_sim_time"]:
        overrides["use_sim_time"] = given["use_sim_time"].lower() == "true"
    return overrides


def rviz(namespace: str, parameters: dict[str, object]) -> Node:
    """With the node's world frame, TF and clock, or it would show nothing."""
    fixed_frame = ["-f", parameters["world_frame"].lstrip("/")] if "world_frame" in parameters else []
    tf = parameters.get("input.tf_topic") or "/tf"
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=namespace,
        arguments=["-d", str(CONFIG / "camcue.rviz"), *fixed_frame],
        parameters=[{"use_sim_time": parameters.get("use_sim_time", False)}],
        remappings=[("/tf", tf), ("/tf_static", f"{tf}_static")],
    )


def simulated_robot(context: LaunchContext, given: dict[str, str], params_file: Path) -> ExecuteProcess:
    if clashing := [name for name in ("camera", "tf", *TOPIC_LISTS) if given[name]]:
        raise RuntimeError(f"demo:=true brings its own camera and TF. Drop {' and '.join(clashing)}.")
    outer = (
        "" if given["namespace"].startswith("/") else context.launch_configurations.get("ros_namespace", "")
    )
    node = "/".join(part.strip("/") for part in (outer, given["namespace"], "camcue") if part.strip("/"))
    frames = [f"--set={name}={given[name]}" for name in ("world_frame", "base_frame") if given[name]]
    command = [ExecutableInPackage("camcue", "camcue_ros"), "play", "sim", "--speed=2", f"--node=/{node}"]
    return ExecuteProcess(cmd=[*command, f"--params={params_file}", *frames], name="robot", output="screen")
