"""What can be evaluated. A row of the tables is a method, given one kind of context views."""

from dataclasses import dataclass

METHODS = {
    "base": "The plain backbone, given the context views, the viewpoint and the question.",
    "qa-only": "A checkpoint trained on answers alone, given no cameras.",
    "pose-only": "The checkpoint's pose and its first answer, with no imagined view.",
    "full": "The checkpoint's second answer, from the view drawn at its pose.",
    "true-view": "The checkpoint's second answer, from the real target view: an upper bound.",
    "shuffled": "The checkpoint's pose, given the description of another target in the scene: a control.",
    "pipeline": "The configured pipeline without the checkpoint, given the scene's whole tour.",
}
BASELINES = {
    "chance": "A uniform guess among the options.",
    "context mean": "The mean pose of the context views, whatever the words.",
}
CONTEXTS = {
    "oracle": "The data set's own context views, which were chosen with the true pose.",
    "robot": "The four views that the robot chooses from its tour, by the words alone.",
}


@dataclass(frozen=True)
class Row:
    method: str
    context: str


PIPELINE = Row("pipeline", "robot")  # it also chooses the views for the robot's context
