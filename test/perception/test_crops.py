from dataclasses import replace
from types import SimpleNamespace

import numpy as np
from support.staged_room import CAMERA, box

from camcue_ros.geometry.poses import camera_at
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.perception.objects.crops import crops_of, one_to_a_crop
from camcue_ros.perception.objects.detections import Detection
from camcue_ros.views.view import View

LAMP = box("floor lamp", (2, 0, 1))
AROUND_IT, BESIDE_IT = (0.3, 0.3, 0.7, 0.7), (0.0, 0.3, 0.2, 0.7)


def detection(score, fractions=AROUND_IT):
    """From a camera that faces the lamp, and finds only the wall behind it."""
    image = np.zeros((CAMERA.height, CAMERA.width, 3), np.uint8)
    keyframe = Keyframe(id=0, stamp_ns=0, image=image, intrinsics=CAMERA, camera_pose=camera_at((0, 0, 1), 0))
    view = View(keyframe, np.full(image.shape[:2], 3, np.float32))
    return Detection(view, np.array(fractions), score, 0, np.zeros(1, int), np.zeros(1), image)


def place(*detections):
    return SimpleNamespace(box=LAMP, detections=list(detections))


def test_a_place_borrows_the_boxes_around_it_that_no_other_view_bears_out():
    own, unplaced, alone = detection(0.1), detection(0.2), detection(0.3)
    beside, joined = detection(0.4, BESIDE_IT), [detection(0.5), detection(0.6)]
    places = [place(own), place(alone), place(*joined)]

    crops = crops_of(places[0], places, [own, unplaced, alone, beside, *joined])
    assert list(crops) == [alone, unplaced, own]


def test_one_crop_lists_one_thing():
    first, again, other = (replace(LAMP, embedding=np.array(each)) for each in ([1.0, 0], [1.0, 0], [0, 1.0]))
    assert one_to_a_crop([first, again, other]) == [first, other]
