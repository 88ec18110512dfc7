"""`python -m camcue_ros.offline.name_vectors` encodes the common names, after they or a model change."""

import json

import numpy as np
from safetensors.numpy import save_file

from camcue_ros.config import Settings
from camcue_ros.models.detector import Detector
from camcue_ros.models.matcher import Matcher
from camcue_ros.object_map.kinds import PROMPTS
from camcue_ros.perception.objects.text_vectors import SHIPPED, caption, shipped_key

if __name__ == "__main__":
    settings, captions = Settings().detector, list(map(caption, PROMPTS))
    models = Detector(settings.model, "cpu"), Matcher(settings.verifier, "cpu")
    vectors = {shipped_key(model.name): model.encode_text(captions).astype(np.float16) for model in models}
    save_file(vectors, SHIPPED, {"names": json.dumps(list(PROMPTS))})
