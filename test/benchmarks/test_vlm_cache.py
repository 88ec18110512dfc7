"""The benchmark's cache of the VLM's outputs."""

from support.backbones import noise, write_tiny_backbone

from benchmarks.vlm_cache import cached_vlm
from camcue_ros.config import Settings, override
from camcue_ros.models.vlm import Vlm


def test_an_output_serves_again_only_for_the_same_words_and_pixels(tmp_path, monkeypatch):
    folder = write_tiny_backbone("smolvlm", tmp_path / "model")
    vlm = Vlm(override(Settings(), {"vlm.model": str(folder), "device": "cpu"}))

    def outputs():
        asked = [
            ("What?", ("A", "B"), 0),
            ("Who?", ("A", "B"), 0),
            ("What?", ("A", "C"), 0),
            ("What?", ("A", "B"), 1),
        ]
        chosen = [vlm.choose(prompt, options, [noise(seed)]).tolist() for prompt, options, seed in asked]
        return chosen, vlm.reply("What?", [noise(0)], 3)

    plain = outputs()
    with cached_vlm(tmp_path / "cache"):
        assert outputs() == plain
        assert len(list(tmp_path.glob("cache/*/*"))) == 5
        monkeypatch.delattr(Vlm, "_asked")
        assert outputs() == plain
