#!/usr/bin/env python3
"""Ask camcue where a viewpoint is, and have Nav2 drive there.

python3 drive_to_viewpoint.py "at the desk, facing the window"  # only prints the goal
python3 drive_to_viewpoint.py "go to the sofa" --drive          # moves the robot
"""

import argparse
import math
import signal
import sys

import rclpy
from action_msgs.msg import GoalStatus
from camcue_ros.srv import Query
from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import ComputePathToPose, FollowPath, NavigateToPose
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

CONNECT_SECONDS = 15.0


def find_goal(node: Node, viewpoint: str, min_confidence: float) -> PoseStamped:
    client = node.create_client(Query, "camcue/preview")  # unlike camcue/query, it publishes no goal
    if not client.wait_for_service(CONNECT_SECONDS):
        sys.exit("The camcue node is not running.")
    reply = wait(node, client.call_async(Query.Request(viewpoint=viewpoint)))
    if reply.error_code != Query.Response.NONE:
        sys.exit(reply.error_msg)
    # An errand's own confidence also falls where its goal had to be moved far.
    confidence = min(reply.confidence, reply.evidence.pose_confidence)
    if confidence < min_confidence:  # the reply holds a goal even for a guess
        sys.exit(f"Too unsure ({confidence:.2f}) of {reply.evidence.understood!r}. Say more about it.")
    if not reply.nav_goal.header.frame_id:
        sys.exit("No free floor that the robot can reach is known near that viewpoint.")
    return reply.nav_goal


def drive(node: Node, goal: PoseStamped) -> None:
    navigator = ActionClient(node, NavigateToPose, "navigate_to_pose")
    if not navigator.wait_for_server(CONNECT_SECONDS):
        sys.exit("Nav2 is not running.")
    interrupted = []

    def on_interrupt(*_) -> None:
        """Just exiting would let the robot drive on. A second Ctrl-C does so all the same."""
        interrupted.append(True)
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, on_interrupt)
    trip = wait(node, navigator.send_goal_async(NavigateToPose.Goal(pose=goal)))
    if not trip.accepted:
        sys.exit("Nav2 refused the goal.")
    outcome = trip.get_result_async()
    while not (outcome.done() or interrupted):
        rclpy.spin_once(node, timeout_sec=0.1)
    if interrupted:
        wait(node, trip.cancel_goal_async())
        sys.exit("Stopped.")
    if outcome.result().status != GoalStatus.STATUS_SUCCEEDED:
        sys.exit(f"Nav2 did not reach the goal: {failure_reason(outcome.result())}")
    print("Arrived.")


def failure_reason(outcome) -> str:
    """Humble gives no reason. Jazzy gives a code, the planner's or the controller's, and later ones words."""
    if outcome.status == GoalStatus.STATUS_CANCELED:
        return "another program cancelled it."
    code, words = getattr(outcome.result, "error_code", 0), getattr(outcome.result, "error_msg", "")
    if not code:
        return words or "its log says why."
    results = [action.Result for action in (NavigateToPose, ComputePathToPose, FollowPath)]
    names = (name for result in results for name in dir(result) if getattr(result, name) == code)
    return f"{next(names, 'error')} ({code}). {words}".strip()


def wait(node: Node, future: rclpy.Future):
    while not future.done():
        rclpy.spin_once(node, timeout_sec=0.1)  # in short waits, so that Ctrl-C is heard
    return future.result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("viewpoint")
    parser.add_argument("--drive", action="store_true", help="send the goal to Nav2")
    parser.add_argument("--min-confidence", type=float, default=0.5)
    args = parser.parse_args(rclpy.utilities.remove_ros_args()[1:])

    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # Ctrl-C must leave ROS up, to cancel
    node = rclpy.create_node("drive_to_viewpoint")
    try:
        goal = find_goal(node, args.viewpoint, args.min_confidence)
        place, turn = goal.pose.position, goal.pose.orientation
        yaw = math.degrees(2 * math.atan2(turn.z, turn.w))
        print(f"Goal in {goal.header.frame_id}: x {place.x:.2f}, y {place.y:.2f}, yaw {yaw:.0f} degrees.")
        if args.drive:
            drive(node, goal)
    finally:
        node.destroy_node()
        rclpy.shutdown()


if __name__ == "__main__":
    main()
