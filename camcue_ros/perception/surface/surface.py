"""One level's surface. It is the same whatever the order in which its views came."""

from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.perception.surface.tiles import Tile, TileKey, make_tile, tiles_of
from camcue_ros.views.view import View


@dataclass(frozen=True, eq=False)
class Cloud:
    points: Array  # (n, 3) in the world frame, about `POINT_SPACING` apart
    normals: Array  # (n, 3) toward the cameras; shorter than 1 where views disagree
    colours: Array  # (n, 3) uint8


@dataclass(frozen=True, eq=False)
class Surface:
    tiles: Mapping[TileKey, Tile] = field(default_factory=dict)
    keys_of: Mapping[View, frozenset[TileKey]] = field(default_factory=dict)  # the tiles that each view shows

    def following(self, views: Sequence[View]) -> Generator[None, None, "Surface"]:
        """Return the surface of `views`, in short steps. A tile whose views are the same is kept."""
        keys_of = {view: self.keys_of.get(view) or tiles_of(view) for view in views}
        viewers = defaultdict(list)
        for view, keys in keys_of.items():
            for key in keys:
                viewers[key].append(view)
        known = {**self.keys_of, **keys_of}
        changed = {key for view in keys_of.keys() ^ self.keys_of.keys() for key in known[view]}
        tiles = {}
        for key in sorted(viewers):
            tile = self.tiles.get(key)
            if key in changed:
                tile = yield from make_tile(key, viewers[key])
                yield
            if tile:
                tiles[key] = tile
        return Surface(tiles, keys_of)

    def shown_by(self, view: View) -> tuple[Tile, ...]:
        return tuple(self.tiles[key] for key in sorted(self.keys_of.get(view, ())) if key in self.tiles)

    def cloud(self) -> Cloud:
        tiles = self.tiles.values()
        points = [tile.cloud.offsets.T + tile.origin for tile in tiles]
        normals, colours = [tile.cloud.normals.T for tile in tiles], [tile.cloud.colours.T for tile in tiles]
        empty = np.empty((0, 3), np.float32)
        return Cloud(
            np.concatenate([empty, *points]),
            np.concatenate([empty, *normals]),
            np.concatenate([empty, *colours]).astype(np.uint8),
        )
