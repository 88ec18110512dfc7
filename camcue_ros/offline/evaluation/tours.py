"""The robot's side: the pipeline's outcomes from each scene's tour, and the context views it would choose."""

from contextlib import closing
from dataclasses import replace

from camcue_ros.errors import CannotTellError, InvalidQueryError, NotFoundError, NotUnderstoodError
from camcue_ros.geometry.poses import pose_to_values
from camcue_ros.grounding.learned import CONTEXT_VIEWS
from camcue_ros.memory.memory import Memory
from camcue_ros.offline.datasets.examples import Example
from camcue_ros.offline.evaluation.data import partition
from camcue_ros.offline.evaluation.outcomes import Outcome
from camcue_ros.offline.evaluation.rows import PIPELINE
from camcue_ros.offline.evaluation.trials import Trials
from camcue_ros.offline.training.imagined import SECOND, frame_of
from camcue_ros.pipeline import Pipeline
from camcue_ros.progress import Progress
from camcue_ros.query import ImaginedView, Query, Result
from camcue_ros.views.selection import select_views

# A broken model ends the run instead.
_REFUSALS = (CannotTellError, InvalidQueryError, NotFoundError, NotUnderstoodError)


def run_tours(trials: Trials, progress: Progress) -> None:
    settings = trials.setups.of(PIPELINE.method).settings
    waiting = [example for example in trials.data.examples if not trials.on_tour(example).outcome]
    memory = Memory(settings.memory)  # one for all the scenes, so that the models load once
    with closing(Pipeline(settings, memory, settings.cache_path)) as pipeline:
        for scene, examples in partition(waiting, lambda example: example.scene).items():
            tour = trials.data.tour(scene)
            memory.restore([frame_of(shot, place, settings) for place, shot in enumerate(tour)])
            pipeline.index(progress)
            for example in progress(examples, f"Asking in {scene}"):
                trials.on_tour(example).record(*_outcome(pipeline, example))


def _outcome(pipeline: Pipeline, example: Example) -> tuple[Outcome, ImaginedView | None]:
    """Its views are chosen as the learned grounder's are: around the search's pose, or else by the words."""
    assert example.target
    result, refusal = _ask(pipeline, example.viewpoint, example.question, example.options)
    outcome = Outcome(result.answer or None, result.confidence) if result else Outcome(refusal=refusal)
    if refusal and example.question.strip():  # perhaps only the question was refused
        result, _ = _ask(pipeline, example.viewpoint)
    scene = pipeline.scene()
    if result:
        views = select_views(scene.views, result.camera_pose, scene.camera, CONTEXT_VIEWS)
        outcome = replace(outcome, camera_pose=pose_to_values(result.camera_pose))
        assert result.view
        outcome = outcome.with_view(result.view, example.target)
    else:
        views = scene.views_showing(example.viewpoint, CONTEXT_VIEWS)
    places = [view.keyframe.stamp_ns // SECOND for view in views]
    return replace(outcome, views=places), result.view if result else None


def _ask(
    pipeline: Pipeline, viewpoint: str, question: str = "", options: tuple[str, ...] = ()
) -> tuple[Result | None, str]:
    """The result, or why there is none."""
    try:
        return pipeline.ask(Query(viewpoint, question, options)), ""
    except _REFUSALS as error:
        return None, str(error)
