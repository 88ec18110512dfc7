"""Answer questions from a viewpoint described in words, using what a robot's camera has seen."""

import pkgutil

# The generated msg, srv and action packages are installed elsewhere; let a source tree find them.
__path__ = pkgutil.extend_path(__path__, __name__)
__version__ = "0.1.0"
