"""The outcome of a scoring run, as it is saved."""

import platform
import re
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from pydantic import TypeAdapter

from benchmarks.figures import Figure
from camcue_ros.files import write_whole

LAST_REPORT = Path(__file__).parents[1] / "out" / "score.json"


class Input(Enum):
    """What the product is given of a room."""

    DEPTH = "depth"
    RGB = "RGB only"
    BOXES = "true boxes"


@dataclass(frozen=True)
class Conditions:
    set: str
    input: Input
    precision: str  # the detector's; empty where none runs

    def __str__(self) -> str:
        return ", ".join(filter(None, [self.set, self.input.value, self.precision]))


@dataclass
class Outcome:
    conditions: Conditions
    figures: list[Figure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on the cases that went wrong
    cpu_seconds: float = 0.0
    skipped: str = ""  # the reason
    error: str = ""  # that stopped it


@dataclass
class Report:
    hardware: str
    changed_settings: list[str]
    outcomes: list[Outcome]

    def save(self, path: Path) -> None:
        write_whole(path, [TypeAdapter(Report).dump_json(self, indent=1).decode(), "\n"])

    @staticmethod
    def load(path: Path) -> "Report":
        return TypeAdapter(Report).validate_json(path.read_bytes())


def hardware() -> str:
    info = ""
    with suppress(OSError):
        info = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.+)", info)
    bfloat16 = "native" if "avx512_bf16" in info.split() else "emulated"
    return f"{name[1] if name else platform.machine()}, with {bfloat16} bfloat16"
