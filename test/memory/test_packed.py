import numpy as np
import pytest

from camcue_ros.memory.packed import Packed

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("shape", [(1, 1, 3), (48, 65, 3)])
def test_an_image_comes_back_exactly(shape):
    image = RANDOM.integers(0, 256, shape, np.uint8)
    np.testing.assert_array_equal(Packed.image(image).unpack(), image)
    np.testing.assert_array_equal(Packed.image(image[:, ::-1]).unpack(), image[:, ::-1])


@pytest.mark.parametrize("step", [0.001, 0.0002])
def test_a_sensors_depth_comes_back_exactly(step):
    depth = RANDOM.integers(0, 65536, (48, 65)).astype(np.float32) * np.float32(step)
    np.testing.assert_array_equal(Packed.depth(depth).unpack(), depth)


@pytest.mark.parametrize(("farthest", "error"), [(10, 0.00051), (500, 0.004)])
def test_other_depth_is_rounded_finely(farthest, error):
    depth = RANDOM.uniform(0, farthest, (48, 65)).astype(np.float32)
    assert np.abs(Packed.depth(depth).unpack() - depth).max() < error


def test_what_is_no_distance_becomes_unknown():
    depth = np.array([[np.nan, np.inf, -1, 2]], np.float32)
    assert Packed.depth(depth).unpack().tolist() == [[0, 0, 0, 2]]


def test_data_of_another_size_are_refused():
    data = Packed.image(np.zeros((8, 8, 3), np.uint8)).data
    for shape in ((4, 8, 3), (16, 8, 3)):
        with pytest.raises(ValueError, match="reshape"):
            Packed(data, shape).unpack()


@pytest.mark.parametrize("step", [0.001, 0.0002])
def test_depth_that_is_kept_as_changes_comes_back_exactly_from_far_fewer_bytes(step):
    readings = RANDOM.integers(1, 65536, (48, 65)).astype(np.float32) * np.float32(step)
    mended = readings.copy()
    mended[:3], mended[10, 10] = readings[-3:], 0
    changes = Packed.depth(mended, like=Packed.depth(readings), as_changes=True)
    np.testing.assert_array_equal(changes.unpack(), mended)
    assert changes.data.nbytes < Packed.depth(mended).data.nbytes / 4


def test_depth_in_other_units_is_kept_whole():
    far = np.full((4, 5), 100, np.float32)
    packed = Packed.depth(far, like=Packed.depth(far / 50), as_changes=True)
    assert packed.base is None
    assert packed.unpack() == pytest.approx(far, abs=0.001)
