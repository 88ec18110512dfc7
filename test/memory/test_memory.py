import threading
import weakref
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.messages import CAMERA, SECOND, START, frame_at

from camcue_ros.config import MemorySettings, Settings
from camcue_ros.geometry.poses import camera_at
from camcue_ros.memory.change import has_changed
from camcue_ros.memory.memory import Memory, Verdict
from camcue_ros.recordings.sources import remember

TILES = np.kron(np.random.default_rng(0).integers(0, 2, (9, 12, 1)) * 150 + 40, np.ones((8, 8, 3))).astype(
    "u1"
)
SMEARED = cv2.blur(TILES, (7, 1))


def at(x=0.0, degrees=0.0, seconds=0.0, **changes):
    return frame_at(camera_at((0, x, 1), np.radians(degrees)), START + int(seconds * SECOND), **changes)


def with_box(frame, colour=None):
    """Something 1.5 m away. Without a colour, only depth shows it."""
    image, depth = frame.image.copy(), None if frame.depth is None else frame.depth.copy()
    if colour:
        image[25:50, 40:62] = colour
    if depth is not None:
        depth[25:50, 40:62] = 1.5
    return replace(frame, image=image, depth=depth)


def noisy(frame, gain=1.0, seed=0):
    random = np.random.default_rng(seed)
    image = (frame.image * gain + random.normal(0, 6, frame.image.shape)).clip(0, 255).astype(np.uint8)
    return replace(frame, image=image)


@pytest.fixture
def memory():
    return Memory(MemorySettings(min_distance=0.1, min_angle=8))


def test_only_new_views_are_kept(memory):
    offers = [at(), at(0.05), at(degrees=5), at(0.11), at(degrees=9), at(0.01)]
    assert [memory.add(frame) for frame in offers] == [True, False, False, True, True, False]
    assert memory.snapshot().camera_pose is offers[-1].camera_pose


def test_snapshots_never_change_and_ids_never_return(memory):
    memory.add(at())
    first = memory.snapshot()
    memory.add(at(0.01))
    assert memory.snapshot().revision == first.revision
    memory.move({first.keyframes[0].id: at(1).camera_pose})
    assert not memory.add(at(1)) and first.keyframes[0].camera_pose[1, 3] == 0
    memory.clear()
    assert len(memory) == 0 and memory.snapshot().camera_pose is None and len(first.keyframes) == 1
    memory.add(at())
    assert memory.snapshot().keyframes[0].id != first.keyframes[0].id


def test_blur_is_judged_against_neighbours(memory):
    assert memory.judge(at(image=TILES)) is Verdict.NEW
    assert memory.judge(at(0.12, image=SMEARED)) is Verdict.BLURRED
    assert memory.judge(at(-0.12, image=np.full_like(TILES, 200))) is Verdict.NEW  # a bare wall
    assert memory.judge(at(0.12, image=TILES // 4)) is Verdict.NEW  # dim, but sharp
    assert memory.judge(at(degrees=90, image=SMEARED)) is Verdict.NEW  # better than nothing
    assert memory.judge(at(degrees=90, image=TILES)) is Verdict.BETTER
    assert memory.judge(at(degrees=90, image=SMEARED)) is Verdict.BLURRED
    assert len(memory) == 4


def test_a_place_that_stays_blurred_is_kept_in_the_end(memory):
    memory.add(at(image=TILES))
    assert [memory.add(at(0.12, seconds=s, image=SMEARED)) for s in (0.1, 0.6, 1.2)] == [False, False, True]


def test_light_replaces_darkness_but_not_the_reverse(memory):
    dark = TILES // 10
    assert [memory.add(at(seconds=5 * i, image=image)) for i, image in enumerate([dark, TILES, dark])] == [
        1,
        1,
        0,
    ]


@pytest.mark.parametrize(("changes", "colour"), [({}, None), ({"depth": None}, (10, 250, 250))])
def test_a_newer_sight_replaces_a_changed_one(memory, changes, colour):
    memory.add(at(**changes))
    assert memory.add(with_box(at(0.03, 2, seconds=60, **changes), colour))
    assert memory.add(at(seconds=120, **changes))
    assert [keyframe.stamp_ns for keyframe in memory.snapshot().keyframes] == [START + 120 * SECOND]


@pytest.mark.parametrize("changes", [{}, {"depth": None}])
def test_noise_exposure_and_viewpoint_are_no_change(changes):
    random = np.random.default_rng(1)
    for seed in range(10):
        seen = noisy(at(*random.uniform(-1, 1, 2) * (0.1, 8), **changes), random.uniform(0.6, 1.3), seed)
        misplaced = replace(
            seen, camera_pose=seen.camera_pose @ np.linalg.inv(at().camera_pose) @ at(0, 1).camera_pose
        )
        assert not has_changed(at(**changes), misplaced)


def test_a_view_that_always_changes_is_replaced_ever_more_rarely(memory):
    frames = [at(), with_box(at())]
    kept = 0
    for second in range(120):
        kept += memory.add(replace(frames[kept % 2], stamp_ns=START + second * SECOND))
    assert 5 < kept <= 11 and len(memory) == 1


def test_a_full_memory_ignores_a_passer_by_but_takes_in_what_stays():
    memory = Memory(MemorySettings(max_keyframes=2))
    memory.restore([at(), at(0.3)])
    looks = [with_box(at(seconds=10)), at(seconds=20), with_box(at(seconds=30)), with_box(at(seconds=40))]
    assert [memory.judge(look).name for look in looks] == ["PASSING", "KNOWN", "PASSING", "CHANGED"]

    memory.restore([at(), at(0.3)])
    driving_past = [at(seconds=50), with_box(at(seconds=60)), with_box(at(0.3, seconds=61))]
    assert [memory.judge(look).name for look in driving_past] == ["KNOWN", "PASSING", "CHANGED"]


def test_the_most_redundant_goes_and_its_pixels_are_freed():
    memory = Memory(MemorySettings(max_keyframes=4))
    pixels = []
    for x in (-2, 0, 0.15, 0.4, 2):
        assert memory.add(at(x))
        pixels.append(weakref.ref(memory.snapshot().keyframes[-1].stored_image))
    assert [keyframe.camera_pose[1, 3] for keyframe in memory.snapshot().keyframes] == [-2, 0, 0.4, 2]
    assert [image() is None for image in pixels] == [False, False, True, False, False]


@pytest.mark.slow
def test_a_full_memory_covers_the_whole_drive_and_settles():
    memory, frame = Memory(MemorySettings(max_keyframes=20)), at()
    places = np.arange(0, 30, 0.11)
    kept = [
        sum(memory.add(replace(frame, camera_pose=camera_at((0, y, 1), 0))) for y in places) for _ in range(8)
    ]
    positions = np.array([keyframe.camera_pose[1, 3] for keyframe in memory.snapshot().keyframes])
    assert len(memory) == 20 and np.abs(places[:, None] - positions).min(1).max() < 1.5
    assert kept[-1] == 0


def test_wide_images_are_scaled_down_with_their_calibration():
    memory = Memory(MemorySettings(max_width=96))
    memory.add(at(camera=CAMERA.with_width(288)))
    (keyframe,) = memory.snapshot().keyframes
    assert keyframe.intrinsics.matrix == pytest.approx(CAMERA.matrix)
    assert np.abs(keyframe.image - at().image.astype(float)).mean() < 1
    assert keyframe.depth == pytest.approx(at().depth, rel=1e-3)


def test_threads_may_add_at_once(memory):
    frame = at()

    def add_row(row):
        for column in range(15):
            memory.add(replace(frame, camera_pose=camera_at((row, column, 1), 0)))

    threads = [threading.Thread(target=add_row, args=(row,)) for row in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len({keyframe.id for keyframe in memory.snapshot().keyframes}) == 60


@pytest.mark.slow
def test_frames_spread_through_a_real_room_are_mostly_kept(shared):
    rooms = sorted(shared.glob("scenes/*/rgb.txt"))
    assert rooms and all(len(remember(room.parent, Settings())) >= 75 for room in rooms)


def test_a_held_memory_stands_still_for_its_holder_alone():
    memory, elsewhere = Memory(MemorySettings()), []
    memory.add(at())
    with memory.held():
        other = threading.Thread(target=lambda: elsewhere.append((memory.add(at(1.0)), memory.snapshot())))
        other.start()
        other.join()
        assert len(memory.snapshot().keyframes) == 1
    assert elsewhere == [(True, memory.snapshot())] and len(memory.snapshot().keyframes) == 2
