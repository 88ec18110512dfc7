"""A recording without the frames that the product is to be judged against."""

import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path


def rows_of(listing: Path) -> list[list[str]]:
    """The columns of each line of a TUM list, of which the first is the stamp."""
    return [line.split() for line in listing.read_text().splitlines() if line and not line.startswith("#")]


@contextmanager
def without_frames(room: Path, stamps: Collection[str]) -> Iterator[Path]:
    """A copy of a TUM folder that holds neither those frames nor any label."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch)
        shutil.copyfile(room / "camera_info.yaml", copy / "camera_info.yaml")
        for name in ("rgb", "depth", "groundtruth"):
            rows = [row for row in rows_of(room / f"{name}.txt") if row[0] not in stamps]
            (copy / f"{name}.txt").write_text("".join(" ".join(row) + "\n" for row in rows))
            if name != "groundtruth":
                (copy / name).mkdir()
                for _, file in rows:
                    shutil.copyfile(room / file, copy / file)
        yield copy
