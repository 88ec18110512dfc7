import numpy as np
import pytest
from support.messages import MOUNT, SECOND, START, camera_info, look, planar, raw, tf

from camcue_ros.config import Settings, override
from camcue_ros.geometry.poses import distance_between, invert
from camcue_ros.memory.memory import Memory
from camcue_ros.memory.origin import OriginGuard
from camcue_ros.sensors.intake import Intake

STEPS, RESET = 32, 20
LAP = [planar(1.2 * np.sin(a), -1.2 * np.cos(a), a) for a in np.linspace(0, 1.9 * np.pi, STEPS)]
ZERO = np.eye(4)


class Run:
    def __init__(self, drift=ZERO, world_frame="map"):
        settings = override(Settings(), {"input.use_depth": False, "world_frame": world_frame})
        self.memory, self.drift = Memory(settings.memory), drift
        self.origin = OriginGuard(self.memory)
        self.intake = Intake(settings, self.memory, self.origin)
        self.intake.on_camera_info(camera_info())
        self.intake.on_tf(tf("base_link", "eye", MOUNT), static=True)
        self.step, self.odometry, self.stamp_ns = 0, LAP[0], START
        self.localise(ZERO)
        self.publish_odometry()
        self.shoot(self.stamp_ns)

    def drive(self, steps):
        for _ in range(steps):
            self.odometry = self.odometry @ invert(LAP[self.step]) @ LAP[self.step + 1] @ self.drift
            self.step += 1
            self.stamp_ns = START + self.step * SECOND
            self.publish_odometry()
            self.shoot(self.stamp_ns)

    def reset(self, pose=ZERO):
        self.odometry, self.stamp_ns = pose, self.stamp_ns + SECOND // 10
        self.publish_odometry()

    def publish_odometry(self):
        self.intake.on_tf(tf("odom", "base_link", self.odometry, self.stamp_ns), static=False)

    def localise(self, odom_pose):
        self.intake.on_tf(tf("map", "odom", odom_pose, self.stamp_ns), static=False)

    def shoot(self, stamp_ns):
        self.intake.on_image(raw(look(LAP[self.step] @ MOUNT)[0], "rgb8", stamp_ns))

    def worst_error(self):
        keyframes = self.origin.review().snapshot.keyframes
        assert len(keyframes) > self.step * 0.8
        return max(
            distance_between(k.camera_pose, LAP[(k.stamp_ns - START) // SECOND] @ MOUNT) for k in keyframes
        )


@pytest.mark.parametrize("lag", [-1, 0, 3], ids=["localiser first", "together", "localiser late"])
@pytest.mark.parametrize("new_pose", [ZERO, planar(5, -3, 0.4)], ids=["to zero", "elsewhere"])
def test_a_reset_that_the_localiser_makes_up_for_moves_nothing(new_pose, lag):
    run = Run()
    run.drive(RESET)
    answer = LAP[RESET] @ invert(new_pose)
    if lag < 0:
        run.localise(answer)
    run.reset(new_pose)
    run.shoot(run.stamp_ns - SECOND // 20)  # between the two odometries
    run.drive(max(lag, 0))
    run.localise(answer)
    run.drive(5)
    assert run.worst_error() < 1e-6 and run.intake.status().counts["odometry resets"] == 1


def test_a_localiser_that_recovers_in_steps_leaves_the_earlier_keyframes_alone():
    run = Run()
    run.drive(RESET)
    run.reset()
    for error in (planar(2, 0, 0.5), planar(0.7, 0, 0.2), ZERO):
        run.localise(LAP[RESET] @ error)
    run.drive(5)
    assert run.worst_error() < 1e-6


def test_a_loop_closure_after_a_reset_still_corrects_the_whole_lap():
    run = Run(drift=planar(0.003, 0, 0.008))
    run.drive(RESET)
    believed = run.odometry
    run.reset()
    run.localise(believed)
    run.drive(STEPS - 1 - RESET)
    error = run.worst_error()
    run.localise(LAP[-1] @ invert(run.odometry))
    assert error > 0.2 and run.worst_error() < error / 4 and run.intake.status().counts["loop closures"] == 1


@pytest.mark.parametrize("world_frame", ["map", "odom"])
def test_a_reset_that_nothing_makes_up_for_parts_the_frames(world_frame):
    run = Run(world_frame=world_frame)
    run.drive(RESET)
    run.reset()
    run.drive(3)
    assert len(run.origin.review().snapshot.keyframes) == 3 and run.origin.frames_set_aside > RESET * 0.8
    if world_frame == "map":
        run.localise(LAP[RESET])
        assert run.worst_error() < 1e-6 and not run.origin.frames_set_aside
