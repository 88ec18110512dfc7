import json
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from camcue_ros.grounding.habits import read_habits
from camcue_ros.language.schema import Style
from camcue_ros.offline.training import scorer, usage, wordiness
from camcue_ros.offline.training.layouts import Faults, faulty_map, simulated_cases
from camcue_ros.sim.room import furnish


def test_the_shipped_gaps_and_bearings_are_the_shipped_statistics():
    shipped = read_habits()[Style.SITUATION]
    for use, summary in json.loads(usage.SHIPPED.read_text())["uses"].items():
        made = usage.habit_of(summary)
        assert (shipped.of(use).gap, shipped.of(use).ahead) == pytest.approx((made.gap, made.ahead), abs=1e-3)


def test_a_faulty_map_has_things_missing_and_doubled():
    def things(**faults):
        return len(faulty_map(furnish(3), np.random.default_rng(0), Faults(**faults)).things())

    whole = things(missing=0, doubled=0, misnamed=0)
    assert things(missing=0.5, doubled=0) < whole < things(missing=0, doubled=0.5)


def test_calibration_follows_its_table():
    table = [[0.2, 0.1], [0.5, 0.3], [0.8, 0.6], [0.95, 0.85]]
    assert scorer.with_calibration(read_habits()[Style.PHOTO], table).bias < -0.5


@pytest.mark.slow
@pytest.mark.parametrize("style", Style)
def test_most_simulated_poses_are_found_and_the_surer_more_often(style):
    table = np.array(scorer.reliability(read_habits()[style], islice(simulated_cases(style, seed=7), 48)))
    assert table[:, 1].mean() > 0.55 and table[4:, 1].mean() > table[:4, 1].mean()


@pytest.mark.slow
def test_long_descriptions_are_doubted_as_far_as_they_mislead():
    habits = read_habits()[Style.PHOTO]
    cases = [
        replace(case, description=replace(case.description, constraints=case.description.constraints * 3))
        for case in islice(simulated_cases(Style.PHOTO, seed=7), 20)
    ]
    misleading = [replace(case, yaw=case.yaw + np.pi) for case in cases]
    trusted, doubted = (wordiness.with_wordiness(habits, each).wordiness for each in (cases, misleading))
    assert doubted > trusted + 2


def test_a_folder_without_the_described_recordings_is_named(tmp_path, capsys):
    assert wordiness.main([str(tmp_path), "--out", str(tmp_path / "new")]) == 1
    assert "hololens_room" in capsys.readouterr().err


@pytest.mark.slow
def test_one_command_makes_the_numbers(tmp_path):
    assert scorer.main(["--out", str(tmp_path), "--cases", "8"]) == 0
    made, shipped = read_habits(tmp_path / "habits.json")[Style.SITUATION], read_habits()[Style.SITUATION]
    assert made.uses.keys() == shipped.uses.keys()
    assert 0 < made.of("facing").misheard != shipped.of("facing").misheard
