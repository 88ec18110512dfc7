import pytest

from camcue_ros.config import Settings, override
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.memory.memory import Memory
from camcue_ros.offline.benchmark.exploration import explore
from camcue_ros.query import Query
from camcue_ros.sim.drive import drive
from camcue_ros.sim.room import furnish


@pytest.mark.slow
def test_a_query_while_keyframes_pour_in_does_not_wait_for_them_all():
    settings = override(Settings(), {"detector.query_seconds": 0.0, "answering.method": "geometry"})
    tour = Memory(settings.memory)
    tour.restore(list(drive(furnish(8), Intrinsics.from_field_of_view(160, 120, 1.2), 1.0, 10)))
    result = explore(settings, tour.snapshot().keyframes, [Query("at the sofa")], period=0.2)
    assert len(result.waits) == 1 and result.backlogs[0] > 0
