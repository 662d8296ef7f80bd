"""What a user may choose about recognition."""

from dataclasses import dataclass, field, fields

from spotter.errors import UsageError


@dataclass(frozen=True)
class Settings:
    """The `[recognition]` table of a configuration file."""

    max_pages: int = field(default=4, metadata={"range": (1, 16)})
    """Pages reported at once."""
    hold: float = field(default=0.3, metadata={"range": (0.0, 10.0)})
    """Seconds for which a page that is no longer seen stays `held`."""
    memory: float = field(default=0.5, metadata={"range": (0.01, 10.0)})
    """Seconds in which evidence from earlier frames halves."""
    smooth: bool = True
    """Steady the outline while the page is still."""
    confirm: bool = True
    """Check a page's ink against the view before naming it. Off, the best vote is named, right or wrong."""
    track: bool = True
    """Follow pages from frame to frame. Off, every frame is searched."""
    vote: bool = True
    """Add up evidence over frames."""

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, limits = getattr(self, setting.name), setting.metadata.get("range")
            if limits and not limits[0] <= value <= limits[1]:
                raise UsageError(f"{setting.name} is {value}, but must be from {limits[0]} to {limits[1]}")
