"""One level's structure, as it was when it was last worked out."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

from camcue_ros.object_map import areas
from camcue_ros.object_map.map import Level
from camcue_ros.object_map.objects import MapObject
from camcue_ros.perception.structure.floor_plan import map_floor
from camcue_ros.perception.surface.surface import Surface
from camcue_ros.views.view import View


@dataclass(frozen=True, eq=False)
class LevelLayout:
    level: Level
    fixtures: tuple[MapObject, ...]  # its walls, floors and openings
    views: tuple[View, ...]  # that it was made from, oldest first
    surface: Surface


def lay_out(views: Sequence[View], earlier: LevelLayout | None) -> Generator[None, None, LevelLayout]:
    """Work in short steps. With an `earlier` layout, only the tiles whose views differ are fused."""
    surface = yield from (earlier.surface if earlier else Surface()).following(views)
    cloud = surface.cloud()
    plan = map_floor(cloud, views)
    yield
    fixtures = (*areas.walls(plan), *areas.floors(plan), *areas.openings(plan))
    return LevelLayout(Level(plan, cloud.points, cloud.colours), fixtures, tuple(views), surface)
