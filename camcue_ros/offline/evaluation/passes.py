"""The methods that read a few context views: the plain backbone, and a checkpoint's two passes."""

import gc
import itertools
from collections.abc import Sequence
from dataclasses import replace

from camcue_ros.geometry.poses import pose_to_values
from camcue_ros.methods import Methods
from camcue_ros.models.backbones.choices import ANSWER_TOKENS, BE_BRIEF
from camcue_ros.models.camcue.first_pass import FirstPass
from camcue_ros.models.camcue.sample import Picture
from camcue_ros.models.runtime import model_errors
from camcue_ros.models.vlm import Vlm
from camcue_ros.offline.evaluation.data import groups
from camcue_ros.offline.evaluation.outcomes import Outcome
from camcue_ros.offline.evaluation.rows import CONTEXTS, PIPELINE, Row
from camcue_ros.offline.evaluation.setups import Setup
from camcue_ros.offline.evaluation.trials import Trial, Trials
from camcue_ros.offline.training.frozen import FrozenStates
from camcue_ros.offline.training.imagined import ImaginedViews, as_shown
from camcue_ros.progress import Progress

_Job = dict[str, Trial]  # by method: what is still to do for one example in one context


def run_passes(trials: Trials, rows: Sequence[Row], progress: Progress) -> None:
    """One model at a time, and none whose outcomes are all there."""
    shares: dict[Setup, list[Row]] = {}
    for row in rows:
        if row != PIPELINE:
            shares.setdefault(trials.setups.of(row.method), []).append(row)
    for setup, share in shares.items():
        if jobs := _jobs(trials, share):
            runner = _Trained(setup) if setup.checkpoint else _Plain(setup)
            for job in progress(jobs, ", ".join(dict.fromkeys(row.method for row in share))):
                runner.run(job)
            del runner
            gc.collect()
            Methods.release_gpu_memory()


def _jobs(trials: Trials, rows: Sequence[Row]) -> list[_Job]:
    jobs = []
    for group, context in itertools.product(groups(trials.data.examples), CONTEXTS):
        for example in group:
            given = {row.method: trials.of(row, example) for row in rows if row.context == context}
            jobs.append({method: trial for method, trial in given.items() if trial and not trial.outcome})
    return [job for job in jobs if job]


class _Plain:
    def __init__(self, setup: Setup) -> None:
        self._vlm = Vlm(setup.settings)

    def run(self, job: _Job) -> None:
        (trial,) = job.values()
        example = trial.example
        images, prompt = [shot.read() for shot in example.context], example.question.strip()
        if example.viewpoint.strip():
            prompt = f"Answer from this viewpoint: {example.viewpoint.strip()}\n{prompt}"
        if example.options:
            probabilities = self._vlm.choose(prompt, example.options, images)
            trial.record(Outcome(example.options[int(probabilities.argmax())], float(probabilities.max())))
        else:
            trial.record(Outcome(*self._vlm.reply(prompt + BE_BRIEF, images, ANSWER_TOKENS)))


class _Trained:
    def __init__(self, setup: Setup) -> None:
        assert setup.checkpoint
        settings = setup.settings
        backbone = Vlm(settings).load()
        self._network = setup.checkpoint.attach(backbone)
        self._imagined = ImaginedViews(settings)
        self._see = FrozenStates(backbone, setup.checkpoint.shape.view_tokens, settings.cache_path).view

    def run(self, job: _Job) -> None:
        first: FirstPass | None = None
        for method, trial in job.items():
            if method == "qa-only":
                trial.record(Outcome(*self._first_pass(trial, with_cameras=False).answer()))
            elif method == "shuffled":
                trial.record(Outcome(camera_pose=pose_to_values(self._first_pass(trial).camera_pose)))
            else:  # the others share a first pass, and so a pose
                first = first or self._first_pass(trial)
                self._follow(first, method, trial)

    def _first_pass(self, trial: Trial, with_cameras: bool = True) -> FirstPass:
        with model_errors("run CamCue", "the checkpoint"):
            sample = trial.example.sample(self._see)
            return self._network.first_pass(sample if with_cameras else replace(sample, cameras=()))

    def _follow(self, first: FirstPass, method: str, trial: Trial) -> None:
        example, target = trial.example, trial.example.target
        outcome, view = Outcome(), None
        picture: Picture | None = None
        if target and target.camera:
            if method == "true-view":
                picture = self._see(target)
            else:
                outcome = Outcome(camera_pose=pose_to_values(first.camera_pose))
            if method == "full":
                view = self._imagined.draw(example, first.camera_pose)
                outcome = outcome.with_view(view, target)
                picture = as_shown(view)
        if example.question.strip():
            answer, confidence = first.answer(picture)
            outcome = replace(outcome, answer=answer, confidence=confidence)
        trial.record(outcome, view)
