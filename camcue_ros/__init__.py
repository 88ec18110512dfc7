"""Answer questions from a viewpoint described in words, using what a robot's camera has seen."""

import os
import pkgutil

# The generated msg, srv and action packages are installed elsewhere; let a source tree find them.
__path__ = pkgutil.extend_path(__path__, __name__)
__version__ = "0.1.0"

# Torch's, NumPy's and OpenCV's threads spin while they wait. On a busy robot, that takes the core from the
# thread that they are waiting for. Each library reads its variable once, as it is loaded.
_SLEEP_WHILE_WAITING = {
    "OMP_WAIT_POLICY": "PASSIVE",
    "OPENBLAS_NUM_THREADS": "1",  # its caller always spins, and our matrices are too small to gain from more
    "OPENCV_THREAD_POOL_ACTIVE_WAIT_MAIN": "0",
    "OPENCV_THREAD_POOL_ACTIVE_WAIT_WORKER": "0",
}
for _name, _value in _SLEEP_WHILE_WAITING.items():
    os.environ.setdefault(_name, _value)
