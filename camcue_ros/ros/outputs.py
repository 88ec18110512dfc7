"""What the node publishes about a result."""

from geometry_msgs.msg import PoseStamped, TransformStamped
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from camcue_ros.config import Settings
from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.poses import invert, to_target_pose
from camcue_ros.query import Result
from camcue_ros.ros import messages
from camcue_ros.ros.markers import no_markers, to_markers
from camcue_ros.ros.qos import latched
from camcue_ros.views.scene import Scene

_SAME_INSTANT_NS = 1_000_000
_SAME_STOREY = 1.0  # metres between two floors


def imagined_frame(node: Node) -> str:
    """The imagined camera's TF frame: camcue_imagined_optical_frame, under the node's namespace."""
    return f"{node.get_fully_qualified_name().lstrip('/')}_imagined_optical_frame"


class Outputs:
    def __init__(self, node: Node, settings: Settings) -> None:
        self._node, self._world_frame = node, settings.world_frame.lstrip("/")
        self._min_confidence = settings.navigation.min_confidence
        self._stamp_ns = 0
        self._frames: dict[str, TransformStamped] = {}
        publisher = node.create_publisher
        self._target_pose = publisher(PoseStamped, "~/target_pose", latched())
        self._image = publisher(Image, "~/imagined/image", latched())
        self._seen = publisher(Image, "~/imagined/seen", latched())
        self._camera_info = publisher(CameraInfo, "~/imagined/camera_info", latched())
        self._picture = publisher(CompressedImage, "~/picture/compressed", latched())
        self._markers = publisher(MarkerArray, "~/markers", latched())
        self._tf = publisher(TFMessage, f"{settings.input.tf_topic or '/tf'}_static", latched())
        # Not latched: a planner that starts later must not drive to an old goal.
        self._nav_goal = publisher(PoseStamped, "~/nav_goal", 1)

    def header(self) -> Header:
        """The world frame, now."""
        return messages.to_header(self._world_frame, self._node.get_clock().now().nanoseconds)

    def map_frame(self, from_world: Pose | None) -> str:
        """The frame of a scene's objects and points: the world's, unless that is not upright."""
        name = self._node.get_fully_qualified_name().lstrip("/")
        return self._world_frame if from_world is None else f"{name}_upright_frame"

    def map_header(self, from_world: Pose | None) -> Header:
        """That frame, now, with its TF published."""
        header = self.header()
        if from_world is not None:
            self._publish_frame(header, self.map_frame(from_world), invert(from_world))
        return Header(stamp=header.stamp, frame_id=self.map_frame(from_world))

    def publish_result(self, result: Result, scene: Scene, picture: Array) -> Header:
        """Returns the header of the poses. The messages about a result share a stamp of their own."""
        assert result.view is not None  # a node answers from frames, never from a map file
        view = result.view
        now_ns = self._node.get_clock().now().nanoseconds
        paused = 0 <= self._stamp_ns - now_ns < _SAME_INSTANT_NS  # a simulator's clock can stand still
        self._stamp_ns = self._stamp_ns + 1 if paused else now_ns
        world = messages.to_header(self._world_frame, self._stamp_ns)
        camera = messages.to_header(imagined_frame(self._node), self._stamp_ns)

        self._publish_frame(world, camera.frame_id, view.camera_pose)
        self._camera_info.publish(messages.to_camera_info(camera, view.intrinsics))
        self._image.publish(messages.to_image(camera, view.image))
        self._seen.publish(messages.to_mask(camera, view.seen))
        self._picture.publish(messages.to_jpeg(world, picture))
        upright = Header(stamp=world.stamp, frame_id=self.map_header(scene.from_world).frame_id)
        self._markers.publish(to_markers(upright, result.moved(scene.from_world), scene.views))
        self._target_pose.publish(messages.to_pose_stamped(world, to_target_pose(result.camera_pose)))
        return world

    def publish_goal(self, header: Header, result: Result, scene: Scene, robots_floor_z: float) -> None:
        """Only one that is probably right: planners follow this topic without asking, and ignore its z."""
        goal, confidence = result.nav_goal, result.goal_confidence
        if goal is None:
            return
        if confidence < self._min_confidence:
            self._node.get_logger().info(
                f"The goal is not published: its confidence, {confidence:.2f}, is below "
                "navigation.min_confidence. Say more about the place, or show the robot the floor there."
            )
        elif abs(scene.upright(goal)[2, 3] - robots_floor_z) > _SAME_STOREY:
            self._node.get_logger().info("The goal is not published: it is on another storey than the robot.")
        else:
            self._nav_goal.publish(messages.to_goal(header, goal))

    def _publish_frame(self, world: Header, frame: str, pose: Pose) -> None:
        """With the others, since only the last message is latched."""
        self._frames[frame] = messages.to_transform(world, frame, pose)
        self._tf.publish(TFMessage(transforms=list(self._frames.values())))

    def erase(self) -> None:
        """Take a forgotten room's result off the screen."""
        self._markers.publish(no_markers())

    def close(self) -> None:
        poses, images = (self._target_pose, self._nav_goal, self._tf), (self._image, self._seen)
        for publisher in (*poses, *images, self._picture, self._camera_info, self._markers):
            self._node.destroy_publisher(publisher)
