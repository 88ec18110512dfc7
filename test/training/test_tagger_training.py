import json
import shutil

import numpy as np
import pytest

from camcue_ros.errors import CheckpointError
from camcue_ros.language.viewpoint import rules
from camcue_ros.language.viewpoint.tagged import SHIPPED, TaggerParser
from camcue_ros.language.viewpoint.tags import ROLES, Tag
from camcue_ros.offline.training.augment import Augmenter
from camcue_ros.offline.training.corpus import CorpusError, parse_sentence, read_corpus


@pytest.fixture(scope="module")
def corpus():
    return read_corpus()


def test_the_corpus_has_no_repeats_and_uses_every_tag(corpus):
    assert len({tuple(sentence.words) for sentence in corpus}) == len(corpus)
    assert {tag for sentence in corpus if not sentence.is_unseen for tag in sentence.tags} == set(Tag)
    assert 0.08 < np.mean([sentence.is_unseen for sentence in corpus]) < 0.16


def test_a_users_file_is_read_however_it_was_saved(tmp_path):
    (path := tmp_path / "mine.txt").write_bytes(b"\xef\xbb\xbf# mine\r\n\r\n By the [Kiln | near] \r\n")
    assert read_corpus([path])[-1] == parse_sentence("by the [kiln|near]")


@pytest.mark.parametrize("line", ["by the [kiln|nearby]", "by the [kiln|near", "by the [kiln]"])
def test_broken_markup_is_refused_with_its_line(tmp_path, line):
    (path := tmp_path / "mine.txt").write_text(f"\n{line}\n")
    with pytest.raises(CorpusError, match=r"mine\.txt, line 2"):
        read_corpus([path])


def test_variations_are_seeded_and_keep_their_roles(corpus):
    first, second = Augmenter(corpus, seed=1), Augmenter(corpus, seed=1)
    for sentence in corpus[::10]:
        words, tags = first.vary(sentence)
        assert (words, tags) == second.vary(sentence)
        assert len(words) == len(tags) and set(sentence.tags) & ROLES <= set(tags)


def test_the_shipped_adapter_is_small():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.iterdir()) < 10e6


@pytest.mark.slow
def test_the_shipped_tagger_beats_the_rules_on_unseen_sentences(corpus):
    from camcue_ros.offline.training.tagger import compare

    unseen = [sentence for sentence in corpus if sentence.is_unseen]
    by_rules, by_tagger = compare(rules.tag_words, unseen), compare(TaggerParser().tag_words, unseen)
    assert by_tagger["whole"] > by_rules["whole"] + 0.15
    assert min(by_tagger["precision"], by_tagger["recall"]) > 0.7


@pytest.mark.slow
def test_training_learns_what_the_rules_do_not_say_and_survives_saving(tmp_path):
    from camcue_ros.offline.training.tagger import train

    sentence = parse_sentence("blorping [it|back]")
    train([sentence] * 4, epochs=15).save(tmp_path)
    assert (
        TaggerParser(tmp_path).tag_words(sentence.words) == sentence.tags != rules.tag_words(sentence.words)
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 2}, "format version is 2"), ({"rank": 4}, "do not fit"), (None, "cannot be read")],
)
def test_a_damaged_adapter_is_refused(tmp_path, change, message):
    folder = shutil.copytree(SHIPPED, tmp_path / "adapter")
    if change:
        config = json.loads((folder / "tagger.json").read_text())
        (folder / "tagger.json").write_text(json.dumps(config | change))
    else:
        (folder / "tagger.safetensors").write_bytes(b"cut short")
    with pytest.raises(CheckpointError, match=message):
        TaggerParser(folder).parse("by the bed")
