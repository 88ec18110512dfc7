import numpy as np
import pytest
from support.messages import MOUNT, SECOND, START, camera_info, look, planar, raw, tf

from camcue_ros.config import Settings, override
from camcue_ros.geometry.poses import distance_between, invert
from camcue_ros.memory.memory import Memory
from camcue_ros.sensors.intake import Intake

pytestmark = pytest.mark.slow
STEPS = 48
LAP = [planar(1.2 * np.sin(a), -1.2 * np.cos(a), a) for a in np.linspace(0, 1.95 * np.pi, STEPS)]


class Run:
    """One lap, with odometry that gains `drift` at each step."""

    def __init__(self, drift, depth=True, mode="auto"):
        settings = override(Settings(), {"input.loop_closure": mode, "input.use_depth": depth})
        self.memory = Memory(settings.memory)
        self.intake = Intake(settings, self.memory)
        self.intake.on_camera_info(camera_info())
        self.intake.on_tf(tf("base_link", "eye", MOUNT), static=True)
        self.localise(np.eye(4), step=0)
        self.odometry = LAP[0]
        for step, pose in enumerate(LAP):
            if step:
                self.odometry = self.odometry @ invert(LAP[step - 1]) @ pose @ drift
            self.shoot(step, pose)

    def shoot(self, step, true_pose):
        stamp_ns = START + step * SECOND
        image, depth = look(true_pose @ MOUNT)
        self.intake.on_tf(tf("odom", "base_link", self.odometry, stamp_ns), static=False)
        self.intake.on_depth(raw(depth, "32FC1", stamp_ns))
        self.intake.on_image(raw(image, "rgb8", stamp_ns))

    def localise(self, odom_pose, step=STEPS):
        self.intake.on_tf(tf("map", "odom", odom_pose, START + step * SECOND), static=False)

    def worst_error(self, world=None):
        truths = [(np.eye(4) if world is None else world) @ pose @ MOUNT for pose in LAP]
        keyframes = self.memory.snapshot().keyframes
        assert len(keyframes) > STEPS * 0.8
        return max(distance_between(k.camera_pose, truths[(k.stamp_ns - START) // SECOND]) for k in keyframes)


@pytest.mark.parametrize(("depth", "turn"), [(True, 0.004), (False, 0.004), (True, 0.02)])
def test_drift_is_spread_along_the_path(depth, turn):
    run = Run(planar(0.002, 0, turn), depth)
    before, error = run.memory.snapshot(), run.worst_error()
    run.localise(LAP[-1] @ invert(run.odometry))
    assert error > 0.15 and run.worst_error() < error / 6
    after = run.memory.snapshot()
    assert after.revision != before.revision and run.intake.status().counts["loop closures"] == 1
    for old, new in zip(before.keyframes, after.keyframes, strict=True):
        assert old.id == new.id and old.attachments is new.attachments


@pytest.mark.parametrize(
    ("jump", "depth", "mode"),
    [
        (planar(0.4, -0.2, 0.1), True, "auto"),  # small enough for drift, but depth shows that there was none
        (planar(4, 1, 1.0), True, "auto"),
        (planar(4, 1, 1.0), False, "auto"),
        (planar(0.4, -0.2, 0.1), False, "rigid"),
    ],
)
def test_relocalisation_moves_everything_and_new_frames_agree(jump, depth, mode):
    run = Run(np.eye(4), depth, mode)
    run.localise(jump, step=STEPS + 5)  # dated ahead of the next image
    run.shoot(STEPS, LAP[-1])
    assert run.worst_error(jump) < 1e-9
    np.testing.assert_allclose(run.memory.snapshot().camera_pose, jump @ LAP[-1] @ MOUNT, atol=1e-9)


@pytest.mark.parametrize(
    ("jump", "step", "mode"),
    [
        (planar(0.01, 0, 0.005), STEPS, "auto"),
        (planar(1, 0, 0), -5, "auto"),
        (planar(1, 0, 0), STEPS, "ignore"),
    ],
    ids=["tracking", "a bag that loops", "switched off"],
)
def test_what_moves_nothing(jump, step, mode):
    run = Run(np.eye(4), mode=mode)
    revision = run.memory.snapshot().revision
    run.localise(jump, step)
    assert run.memory.snapshot().revision == revision


def test_a_loaded_memory_stays_where_it_was_saved():
    run = Run(np.eye(4))
    run.memory.restore(run.memory.snapshot().keyframes)
    run.localise(planar(4, 1, 1.0))
    assert run.worst_error() < 1e-9
