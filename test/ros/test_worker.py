import gc
import weakref

import numpy as np

from camcue_ros.errors import NotFoundError
from camcue_ros.ros.worker import Job


def test_a_refusal_does_not_keep_its_scene_until_a_full_collection():
    seen = []

    def work(job):
        scene = np.zeros(1)
        seen.append(weakref.ref(scene))
        raise NotFoundError("No piano was seen.")

    job = Job(work)
    gc.disable()
    try:
        job.run()
        assert job.settled and seen[0]() is None
    finally:
        gc.enable()
