import math
from pathlib import Path

import pytest

from camcue_ros.cli.setting_files import read_nested
from camcue_ros.config import entries, override
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at
from camcue_ros.models.camcue.sample import Camera
from camcue_ros.offline.datasets.examples import Example, Shot
from camcue_ros.offline.training.draws import Deck
from camcue_ros.offline.training.recipe import Recipe, recipe_file
from camcue_ros.offline.training.stage import Schedule


def shot(x, degrees=0):
    pose = camera_at((x, 0, 1), math.radians(degrees))
    return Shot(Path(f"{x}.jpg"), Camera(Intrinsics.from_field_of_view(64, 48, 1), pose))


def test_the_default_recipe_is_tables_8_and_9():
    recipe = Recipe()
    assert (recipe.steps, recipe.batch_size, recipe.device_batch, recipe.warmup) == (9000, 8, 2, 0.03)
    assert (recipe.pose_rate, recipe.lora_rate, recipe.pose_weight) == (5e-5, 1e-5, 0.2)
    assert (recipe.shape.lora_rank, recipe.shape.lora_alpha, recipe.lora_dropout) == (16, 64, 0.1)
    assert (recipe.unposed_every, recipe.head_start.steps, recipe.mixed_context) == (5, 0, 0)


def test_the_shipped_recipe_lists_every_setting_and_reads_back_as_the_defaults():
    path = Path(__file__).parents[2] / "config" / "train.yaml"
    remedy = "run: python -m camcue_ros.offline.training.recipe > config/train.yaml"
    assert path.read_text("utf-8") == recipe_file(), remedy
    values = read_nested(path)
    assert list(values) == [entry.name for entry in entries(Recipe())]
    assert override(Recipe(), values) == Recipe()


def test_the_rate_rises_through_the_warm_up_and_falls_along_a_cosine():
    rates = [Schedule(100, 8, 2, warmup=0.04).rate(step) for step in range(100)]
    assert rates[:5] == [0.25, 0.5, 0.75, 1, 1]
    assert rates[52] == pytest.approx(0.5) and 0 < rates[-1] < 1e-3
    assert Schedule(1, 8, 2, warmup=1).rate(0) == Schedule(1, 8, 2, warmup=0).rate(0) == 1


def test_the_default_batch_fits_one_to_eight_processes():
    assert [Schedule(1, 8, 2, 0).pass_size(processes) for processes in (1, 2, 4, 8)] == [2, 2, 2, 1]
    assert Schedule(1, 8, 3, 0).pass_size(1) == 2


def test_each_epoch_deals_every_example_once_in_a_new_order():
    deck = Deck([Example(str(number), ()) for number in range(20)], [0])
    first, second = ([deck.deal(start + place)[0].id for place in range(20)] for start in (0, 20))
    assert len(set(first)) == len(set(second)) == 20 and first != second


def test_redrawn_context_comes_from_like_groups_of_the_same_scene(monkeypatch):
    monkeypatch.setattr("camcue_ros.offline.training.draws._NEIGHBOURS", 2)
    own, near, at_target = (shot(-1), shot(-2)), shot(-1.5), shot(0.1)
    examples = [
        Example("asked", own, target=shot(0), scene="a"),
        Example("near", (near, at_target), target=shot(1), scene="a"),
        Example("turned", (shot(2), shot(3)), target=shot(0.5, 180), scene="a"),
        Example("far", (shot(6), shot(7)), target=shot(5), scene="a"),
        Example("elsewhere", (shot(-1), shot(-2)), target=shot(0), scene="b"),
    ]
    deck = Deck(examples, [0], mixed_context=1)
    dealt = [each.context for each, _ in map(deck.deal, range(200)) if each.id == "asked"]
    assert {len(set(context)) for context in dealt} == {2}
    assert {view for context in dealt for view in context} == {*own, near}
