"""Work that is done a short step at a time, so that a query never waits behind it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from camcue_ros.progress import Progress, silent


@dataclass(frozen=True)
class Stage:
    label: str  # for a progress bar
    pending: Callable[[], int]  # how many steps are left; or merely whether any is, if it is not `is_counted`
    step: Callable[[], object]
    is_counted: bool = True
    may_wait: Callable[[], bool] = lambda: False  # whether a query that is late can do without it
    quota: int | None = None  # idle steps, after which it gives way to keyframes that have arrived


# Whether to leave a stage unfinished, after that many steps.
Deadline = Callable[[Stage, int], bool]


def never(stage: Stage, steps: int) -> bool:
    return False


def run(stages: Iterable[Stage], deadline: Deadline = never, progress: Progress = silent) -> Iterator[Stage]:
    """Work through the stages in order, and yield after each step."""
    for stage in stages:
        if (total := stage.pending()) and not deadline(stage, 0):
            yield from progress(_steps(stage, deadline), stage.label, total if stage.is_counted else None)


def resumable(
    label: str,
    is_due: Callable[[], bool],
    work: Callable[[], Iterator[None]],
    may_wait: Callable[[], bool] = lambda: False,
) -> Stage:
    """Return a stage that advances the generator that `work` gives, and begins it again while `is_due`."""
    begun: list[Iterator[None]] = []

    def step() -> None:
        steps = begun.pop() if begun else work()  # one that fails is begun again
        if next(steps, True) is None:
            begun.append(steps)

    return Stage(label, lambda: bool(begun) or is_due(), step, is_counted=False, may_wait=may_wait)


def _steps(stage: Stage, deadline: Deadline) -> Iterator[Stage]:
    steps = 0
    while stage.pending() and not deadline(stage, steps):
        stage.step()
        steps += 1
        yield stage
