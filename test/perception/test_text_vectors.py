import numpy as np
import pytest

from camcue_ros.config import Settings
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.models.detector import Detector
from camcue_ros.models.matcher import Matcher
from camcue_ros.object_map.kinds import PROMPTS
from camcue_ros.perception.objects.text_vectors import TextVectors, caption


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "setting"), [(Detector, "model"), (Matcher, "verifier")])
def test_the_shipped_vectors_are_the_default_models_own(kind, setting):
    model = kind(getattr(Settings().detector, setting), "cpu")
    texts, names = TextVectors(model, AttachmentCache(), AttachmentCache()), list(PROMPTS)[::40]
    assert texts.is_prepared, "run: python -m camcue_ros.offline.name_vectors"
    cosines = (model.encode_text(list(map(caption, names))) * np.stack([texts[name] for name in names])).sum(
        1
    )
    assert cosines.min() > 0.995
