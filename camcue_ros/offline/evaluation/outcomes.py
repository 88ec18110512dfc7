"""What a method made of each example, written down as it comes so that a run can resume."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from camcue_ros.offline.datasets.examples import Shot
from camcue_ros.offline.evaluation.metrics import in_common, psnr, ssim
from camcue_ros.offline.evaluation.thumbnails import thumbnail
from camcue_ros.query import ImaginedView

VERSION = 1


@dataclass(frozen=True)
class Outcome:
    """None: the method gives no such thing, or refused."""

    answer: str | None = None
    confidence: float | None = None
    camera_pose: list[float] | None = None  # x y z qx qy qz qw
    psnr: float | None = None
    ssim: float | None = None
    seen: float | None = None  # the share of the imagined view that is not filler
    refusal: str = ""
    views: list[int] | None = None  # the robot's choice, as places in the tour
    licence: str | None = None  # a notice to show with the imagined view

    def with_view(self, view: ImaginedView, target: Shot) -> "Outcome":
        assert target.camera
        pair = in_common(view.image, view.intrinsics, target.read(), target.camera.intrinsics)
        return replace(
            self,
            psnr=psnr(*pair),
            ssim=ssim(*pair),
            seen=float(view.seen.mean()),
            licence=view.licence or None,
        )


class Ledger:
    """One row's outcomes, each under the digest of what the method was given."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._file = folder, folder / "outcomes.jsonl"
        self._outcomes: dict[str, Outcome] = {}
        content = self._file.read_bytes() if self._file.exists() else b""
        self._torn = not content.endswith(b"\n") and bool(content)
        for line in content.splitlines():
            with suppress(ValueError, TypeError, KeyError):  # cut short by a crash, so it is done again
                record = json.loads(line)
                if record["version"] == VERSION:
                    self._outcomes[record["digest"]] = Outcome(**record["outcome"])

    def get(self, digest: str) -> Outcome | None:
        return self._outcomes.get(digest)

    def add(self, digest: str, identity: str, outcome: Outcome, view: ImaginedView | None = None) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        if view:
            self._view_file(digest).write_bytes(thumbnail(view.image))
        filled = {name: value for name, value in asdict(outcome).items() if value is not None}
        record = {"version": VERSION, "id": identity, "digest": digest, "outcome": filled}
        with self._file.open("a", encoding="utf-8") as file:
            file.write("\n" * self._torn + json.dumps(record) + "\n")
        self._outcomes[digest], self._torn = outcome, False

    def view(self, digest: str) -> bytes | None:
        """A small JPEG of the imagined view."""
        file = self._view_file(digest)
        return file.read_bytes() if file.exists() else None

    def _view_file(self, digest: str) -> Path:
        return self._folder / f"{digest}.jpg"
