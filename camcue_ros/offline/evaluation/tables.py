"""The scores as tables, for the terminal and the page alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from camcue_ros.offline.evaluation.bootstrap import Estimate
from camcue_ros.offline.evaluation.results import Split
from camcue_ros.offline.evaluation.scores import DEGREES, METRES, Score


@dataclass(frozen=True)
class Column:
    heading: str
    pick: Callable[[Score], Estimate | int | None]
    digits: int = 1
    is_percent: bool = True

    def words(self, score: Score) -> tuple[str, str]:
        """The figure and its interval."""
        figure = self.pick(score)
        if not isinstance(figure, Estimate):
            return "" if figure is None else str(figure), ""
        digits = 0 if self.is_percent else self.digits
        interval = "" if figure.low is None else f"{figure.low:.{digits}f}-{_number(figure.high, digits)}"
        return _number(figure.value, self.digits), interval


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    columns: Sequence[Column]
    scores: Sequence[Score]


def tables(split: Split) -> list[Table]:
    """Those that have rows."""
    kinds = sorted(set(split.questions) - {""}, key=str.casefold)
    accuracy = [Column("overall", lambda score: score.accuracy), *map(_of_type, kinds)]
    within = [*(f"R@{limit}" for limit in DEGREES), *(f"t@{limit}" for limit in METRES)]
    errors = [
        _of_pose("degrees", "median_degrees", 1),
        _of_pose("ratio", "rotation_ratio", 2),
        _of_pose("metres", "median_metres", 2),
        _of_pose("ratio", "translation_ratio", 2),
        Column("examples", lambda score: score.examples),
        Column("refused", lambda score: score.refusals),
    ]
    views = [
        Column("PSNR, dB", lambda score: score.view["psnr"], 1, False),
        Column("SSIM", lambda score: score.view["ssim"], 3, False),
        Column("seen, %", lambda score: score.view["seen"]),
        Column("views", lambda score: score.views),
    ]
    posed = [score for score in split.scores if score.pose and not _repeats_a_pose(score, split.scores)]
    every = [
        Table(
            "Accuracy, %",
            "By type of question. A refusal is a wrong answer.",
            accuracy,
            [score for score in split.scores if score.accuracy or score.accuracy_by_type],
        ),
        Table(
            "Poses within a limit, %",
            "R@ is rotation in degrees, and t@ is translation in metres. A refusal is a miss.",
            [_of_pose(name, name) for name in within],
            posed,
        ),
        Table(
            "Median pose errors",
            "Each ratio is to the mean pose of the same context views: under 1 is better than that.",
            errors,
            posed,
        ),
        Table(
            "Imagined views",
            "Against the true view, filler included. Seen is the share that is not filler.",
            views,
            [score for score in split.scores if score.view],
        ),
    ]
    return [table for table in every if table.scores]


def describe_sizes(split: Split) -> str:
    sizes = split.sizes.items()
    return ", ".join(f"{count} {name[:-1] if count == 1 else name}" for name, count in sizes if count)


def as_text(split: Split) -> str:
    parts = [f"{split.title} ({describe_sizes(split)}). In brackets: 95% intervals."]
    for table in tables(split):
        labels = [[score.method, score.context if split.posed else ""] for score in table.scores]
        columns = [
            _left(["method", *(method for method, _ in labels)]),
            _left(["context" if split.posed else "", *(context for _, context in labels)]),
            *(_figures(column, table.scores) for column in table.columns),
        ]
        lines = ["  ".join(filter(None, cells)).rstrip() for cells in zip(*columns, strict=True)]
        parts.append("\n".join([table.title, *(f"  {line}" for line in lines)]))
    return "\n\n".join(parts)


def _figures(column: Column, scores: Sequence[Score]) -> list[str]:
    words = [column.words(score) for score in scores]
    width = max(len(figure) for figure, _ in words)
    cells = [figure.rjust(width) + (f" [{interval}]" if interval else "") for figure, interval in words]
    return _left([column.heading, *cells])


def _left(cells: list[str]) -> list[str]:
    width = max(map(len, cells))
    return [cell.ljust(width) for cell in cells]


def _number(value: float | None, digits: int) -> str:
    return "inf" if value is None else f"{value:.{digits}f}"


def _of_type(kind: str) -> Column:
    return Column(kind.replace("_", " "), lambda score: score.accuracy_by_type.get(kind))


def _of_pose(heading: str, name: str, digits: int = 0) -> Column:
    """With no `digits`, a percentage."""
    return Column(heading, lambda score: score.pose[name], digits or 1, is_percent=not digits)


def _repeats_a_pose(score: Score, scores: Sequence[Score]) -> bool:
    return score.method == "full" and any(
        (s.method, s.context) == ("pose-only", score.context) for s in scores
    )
