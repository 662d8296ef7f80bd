"""What a user may choose about an evaluation."""

from dataclasses import dataclass, field
from pathlib import Path

from spotter.errors import UsageError
from spotter.evaluation.protocol import FRAMES, ROTATIONS
from spotter.settings import Settings


@dataclass(frozen=True)
class Scoring:
    """Everything that bears on a clip's scores. None leaves a choice to the protocol."""

    protocol: str = "watch"
    """`watch` carries state from frame to frame; `thesis` scores each frame on its own."""
    frames: int | None = None
    rotations: tuple[int, ...] | None = None
    recall: int = 10
    """The depth of recall at k; 0 for none."""
    alternatives: bool = False
    """Count a true page among a spot's alternatives as right."""
    settings: Settings = field(default_factory=Settings)

    def __post_init__(self) -> None:
        if self.protocol not in ("watch", "thesis"):
            raise UsageError(f"the protocol is watch or thesis, not {self.protocol}")
        check_at_least(1, frames=self.frames)
        check_at_least(0, recall=self.recall)
        thesis = self.protocol == "thesis"
        rotations = self.rotations or (ROTATIONS if thesis else (0,))
        object.__setattr__(self, "rotations", tuple(dict.fromkeys(rotations)))
        object.__setattr__(self, "frames", self.frames or (FRAMES if thesis else None))


@dataclass(frozen=True)
class Running:
    """Which clips are scored, and by what."""

    sample: int | None = None
    seed: int = 0
    resume: bool = False
    results: Path | None = None
    """Another system's results, to score in place of this one's."""
    method: str | None = None
    """The user's own `module:Class`, if the library was made with one."""
    jobs: int | None = None
    scheduler: str | None = None
    overwrite: bool = False
    """Replace files in the report's folder that are not an earlier report's."""

    def __post_init__(self) -> None:
        check_at_least(1, sample=self.sample)


def check_at_least(least: int, **values: int | None) -> None:
    for name, value in values.items():
        if value is not None and value < least:
            raise UsageError(f"{name} is {value}, but must be at least {least}")
