"""An occupancy grid that is kept up to date, however its publisher sends the changes."""

import array
import math
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from map_msgs.msg import OccupancyGridUpdate
from nav2_msgs.srv import GetCostmap
from nav_msgs.msg import MapMetaData, OccupancyGrid
from rclpy.node import Node
from rclpy.task import Future

from camcue_ros.ros.messages import from_time
from camcue_ros.ros.qos import MatchedTopic

_UPDATES_KEPT = 50
_REFRESH_SECONDS = 10.0
# Nav2's costs as it publishes them: free, 252 grades of cost, inscribed, lethal and unknown.
_OCCUPANCY_OF_COST = np.array([0, *(1 + 97 * np.arange(252) // 251), 99, 100, -1], np.int8)


class LiveGrid:
    """Hears whole grids on a topic, and their changes on TOPIC_updates. It is for the executor's thread.

    By default Nav2 sends its costmap whole only once, and keeps only its last update for a late subscriber.
    So where its `get_costmap` is offered, that is called whenever no whole grid has come for a while.
    """

    def __init__(self, node: Node, name: str, on_change: Callable[[], None]) -> None:
        """Raises SettingError."""
        self.grid: OccupancyGrid | None = None  # replaced and never changed, since the worker reads its data
        self._node, self._on_change = node, on_change
        self._whole = MatchedTopic(node, name, [OccupancyGrid], self._hear_whole, 1)
        self._updates = MatchedTopic(
            node, f"{name}_updates", [OccupancyGridUpdate], self._hear_update, _UPDATES_KEPT
        )
        self.name = self._whole.name
        self._recent: deque[OccupancyGridUpdate] = deque(maxlen=_UPDATES_KEPT)  # since the last whole grid
        self._client: Any = None
        self._request: Future | None = None
        self._refresh_at = -math.inf
        self._has_heard_whole = self._has_reply = False

    @property
    def is_published(self) -> bool:
        return bool(self._whole.published_types)

    def poll(self) -> None:
        """Follow the publishers."""
        self._whole.match()
        self._updates.match()
        if self._updates.published_types and time.monotonic() >= self._refresh_at:
            self._ask_for_whole()

    def close(self) -> None:
        self._whole.close()
        self._updates.close()
        if self._client is not None:
            self._node.destroy_client(self._client)
        self._client = self._request = None
        self._recent.clear()
        self._refresh_at = -math.inf
        self._has_heard_whole = self._has_reply = False

    def _ask_for_whole(self) -> None:
        if self._client is None:
            namespace, _, topic = self.name.rpartition("/")
            self._client = self._node.create_client(GetCostmap, f"{namespace}/get_{topic}")
        if not self._client.service_is_ready():
            return
        if self._request is not None and not self._request.done():
            self._client.remove_pending_request(self._request)
        self._recent.clear()  # the reply will hold these
        self._refresh_at = time.monotonic() + _REFRESH_SECONDS
        self._request = self._client.call_async(GetCostmap.Request())
        self._request.add_done_callback(self._hear_reply)

    def _hear_reply(self, reply: Future) -> None:
        if (response := reply.result()) is not None:
            self._has_reply = True
            self._replace(_from_costmap(response.map))

    def _hear_whole(self, grid: OccupancyGrid) -> None:
        is_first, self._has_heard_whole = not self._has_heard_whole, True
        if not is_first:
            self._refresh_at = time.monotonic() + _REFRESH_SECONDS
            # Without a stamp, an update that came before a live grid is taken to be older.
            self._recent = deque(filter(_stamp, self._recent), _UPDATES_KEPT)
        elif self._has_reply:
            return  # The first is a latched one of any age, and `get_costmap` has already replied.
        self._replace(grid)

    def _hear_update(self, update: OccupancyGridUpdate) -> None:
        self._recent.append(update)
        if self.grid is not None:
            self.grid = _updated(self.grid, update)
            self._on_change()

    def _replace(self, grid: OccupancyGrid) -> None:
        for update in self._recent:  # they come another way, and may have overtaken it
            grid = _updated(grid, update)
        self._recent.clear()
        self.grid = grid
        self._on_change()


def _stamp(message: OccupancyGrid | OccupancyGridUpdate) -> int:
    return from_time(message.header.stamp)


def _updated(grid: OccupancyGrid, update: OccupancyGridUpdate) -> OccupancyGrid:
    """Return the grid with the update written in, unless that is older or was made for another grid."""
    info, right, top = grid.info, update.x + update.width, update.y + update.height
    is_older = 0 < _stamp(update) < _stamp(grid)  # Humble's updates have no stamp
    fits = (
        update.header.frame_id == grid.header.frame_id
        and 0 <= update.x < right <= info.width
        and 0 <= update.y < top <= info.height
        and len(update.data) == update.width * update.height
        and len(grid.data) == info.width * info.height
    )
    if is_older or not fits:
        return grid
    data = array.array("b", grid.data)
    cells = np.frombuffer(data, np.int8).reshape(info.height, info.width)
    cells[update.y : top, update.x : right] = np.frombuffer(update.data, np.int8).reshape(update.height, -1)
    return OccupancyGrid(header=grid.header, info=info, data=data)


def _from_costmap(costmap: Any) -> OccupancyGrid:
    layout = costmap.metadata
    grid = OccupancyGrid(header=costmap.header)
    grid.info = MapMetaData(
        resolution=layout.resolution, width=layout.size_x, height=layout.size_y, origin=layout.origin
    )
    grid.data = array.array("b", _OCCUPANCY_OF_COST[np.frombuffer(costmap.data, np.uint8)].tobytes())
    return grid
