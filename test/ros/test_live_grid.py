"""Costmaps as Nav2 publishes them by default: whole once, and then in updates."""

import array
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from map_msgs.msg import OccupancyGridUpdate
from nav2_msgs.srv import GetCostmap
from nav_msgs.msg import OccupancyGrid
from support.ros import pose_request

from camcue_ros.ros.live_grid import LiveGrid
from camcue_ros.ros.messages import from_pose, to_header
from camcue_ros.ros.qos import latched

TOPIC = "/global_costmap/costmap"


def whole(values, stamp=10, corner=(0.0, 0.0)):
    grid = OccupancyGrid(header=to_header("map", stamp), data=array.array("b", np.int8(values).tobytes()))
    grid.info.height, grid.info.width = np.shape(values)
    grid.info.resolution = 0.05
    grid.info.origin.position.x, grid.info.origin.position.y = corner
    return grid


def update(x, y, values, stamp=20, frame="map"):
    (height, width), data = np.shape(values), array.array("b", np.int8(values).tobytes())
    return OccupancyGridUpdate(
        header=to_header(frame, stamp), x=x, y=y, width=width, height=height, data=data
    )


@pytest.fixture
def nav2(peer):
    """Nav2's publishers, and a LiveGrid on the same node."""
    publishers = {
        kind: peer.node.create_publisher(kind, name, latched())
        for kind, name in ((OccupancyGrid, TOPIC), (OccupancyGridUpdate, f"{TOPIC}_updates"))
    }
    changes = []

    def wait_for(values):
        peer.wait(lambda: live.poll() or (live.grid and list(live.grid.data) == np.ravel(values).tolist()))

    def publish(message):
        publishers[type(message)].publish(message)

    def deliver(message):
        before = len(changes)
        publish(message)
        peer.wait(lambda: len(changes) > before)
        return list(live.grid.data)

    with closing(LiveGrid(peer.node, TOPIC, lambda: changes.append(None))) as live:
        yield SimpleNamespace(live=live, publish=publish, deliver=deliver, wait_for=wait_for)


@pytest.mark.parametrize("stamp", [20, 0], ids=["jazzy", "humble"])
def test_updates_are_written_in_until_the_next_whole_grid(nav2, stamp):
    nav2.publish(whole(np.zeros((2, 3))))
    nav2.publish(update(1, 1, [[99, 100]], stamp))
    nav2.wait_for([[0, 0, 0], [0, 99, 100]])
    in_use = nav2.live.grid
    assert nav2.deliver(update(1, 0, [[7], [0]], stamp)) == [0, 7, 0, 0, 0, 100]
    assert list(in_use.data) == [0, 0, 0, 0, 99, 100]
    assert nav2.deliver(whole(np.ones((2, 3)), stamp=30)) == [1] * 6


def test_an_update_for_another_grid_changes_nothing(nav2):
    nav2.publish(whole(np.zeros((2, 3))))
    nav2.publish(update(0, 0, [[5]]))
    nav2.wait_for([[5, 0, 0], [0, 0, 0]])
    torn = update(0, 0, [[9, 9]])
    torn.data.pop()
    older, elsewhere = update(0, 0, [[9]], stamp=5), update(0, 0, [[9]], frame="odom")
    for wrong in (older, elsewhere, torn, update(2, 0, [[9, 9]]), update(0, -1, [[9]])):
        assert nav2.deliver(wrong) == [5, 0, 0, 0, 0, 0]


def test_a_late_subscriber_gets_the_changes_that_it_missed(nav2, peer):
    def get_costmap(_, response):
        layout = response.map.metadata
        layout.size_x, layout.size_y, layout.resolution, layout.origin.position.x = 3, 2, 0.05, -4.0
        response.map.header, response.map.data = to_header("map", 50), [0, 1, 252, 253, 254, 255]
        return response

    nav2.publish(whole(np.zeros((2, 3))))
    peer.node.create_service(GetCostmap, "/global_costmap/get_costmap", get_costmap)
    nav2.wait_for([[0, 1, 98], [99, 100, -1]])
    assert nav2.live.grid.info.origin.position.x == -4
    peer.wait(lambda: nav2.live._has_heard_whole)
    assert nav2.deliver(update(0, 0, [[3]], stamp=60)) == [3, 1, 98, 99, 100, -1]


@pytest.mark.slow
def test_a_goal_avoids_an_obstacle_from_an_update_for_as_long_as_the_costmap_is_published(node, peer):
    def goal():
        reply = peer.query(pose_request())
        assert reply.nav_goal.header.frame_id
        return from_pose(reply.nav_goal.pose)[:2, 3]

    alone, grids = goal(), node.session().grids
    publisher = peer.publisher(OccupancyGrid, TOPIC, latched())
    publisher.publish(whole(np.zeros((400, 400)), corner=tuple(alone - 10)))
    obstacle = update(194, 194, np.full((12, 12), 100))  # 0.6 m square, around that goal
    peer.publisher(OccupancyGridUpdate, f"{TOPIC}_updates", latched()).publish(obstacle)
    peer.wait(lambda: any(grid.values.any() for grid in grids.placed))
    assert np.abs(goal() - alone).max() > 0.29
    peer.node.destroy_publisher(publisher)
    peer.wait(lambda: not grids.placed)
    assert goal() == pytest.approx(alone)
