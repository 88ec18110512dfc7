"""One exception per failure. Each message names the cause and the remedy."""

from enum import IntEnum


class ErrorCode(IntEnum):
    """The `error_code` of the service, the action and batch replies."""

    NONE = 0
    INVALID_QUERY = 1
    NO_FRAMES = 2
    NOT_FOUND = 3
    NOT_UNDERSTOOD = 4
    BUSY = 5
    CANCELLED = 6
    MODEL_ERROR = 7
    CANNOT_TELL = 8
    UNKNOWN = 255


class CamCueError(Exception):
    """A failure that the user can act on; shown without a traceback."""

    code = ErrorCode.UNKNOWN


class InvalidQueryError(CamCueError):
    """The query is empty, oversized or malformed."""

    code = ErrorCode.INVALID_QUERY


class NoFramesError(CamCueError):
    """The memory holds too little to answer from."""

    code = ErrorCode.NO_FRAMES


class NotFoundError(CamCueError):
    """The viewpoint or the question depends on an object that was never seen."""

    code = ErrorCode.NOT_FOUND


class NotUnderstoodError(CamCueError):
    """The words name no place or heading."""

    code = ErrorCode.NOT_UNDERSTOOD


class CannotTellError(CamCueError):
    """The question is understood, and nothing that the robot saw decides it."""

    code = ErrorCode.CANNOT_TELL


class BusyError(CamCueError):
    """The query cannot be served yet, and is worth asking again."""

    code = ErrorCode.BUSY


class StillDownloadingError(BusyError):
    """A model is being downloaded in the background."""


class CancelledError(CamCueError):
    """The caller withdrew the query."""

    code = ErrorCode.CANCELLED


class ModelError(CamCueError):
    """A model could not be loaded or run."""

    code = ErrorCode.MODEL_ERROR


class CheckpointError(ModelError):
    """A checkpoint is missing, damaged or made for another model."""


class OutOfMemoryError(ModelError):
    """A model does not fit on the GPU."""


class SettingError(CamCueError):
    """A setting is unknown or its value is not allowed."""


class SensorError(CamCueError):
    """An image, calibration or transform cannot be used."""


class RecordingError(CamCueError):
    """A bag, folder or saved memory cannot be read or written."""


class MapError(CamCueError):
    """A map file or an edit to the map cannot be used."""


class DatasetError(CamCueError):
    """Examples for training or evaluation cannot be made, read or used."""


class TrainingError(CamCueError):
    """A training run cannot start or go on."""
