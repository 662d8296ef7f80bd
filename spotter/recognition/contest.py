"""Chooses among the pages that were all confirmed in one place."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from spotter.features.pyramid import Gray, Pyramid
from spotter.recognition.confirmation import Survey
from spotter.recognition.pose import Pose
from spotter.recognition.rivalry import DECISIVE, Rivalry
from spotter.recognition.spot import PageName

_LEANING = 0.02  # A smaller lead is noise, and the first by name is preferred so that answers are steady.


@dataclass
class Entrant:
    """A confirmed ink, and every page that has it."""

    survey: Survey
    pages: dict[PageName, int]

    @property
    def name(self) -> PageName:
        return min(self.pages)


@dataclass
class Rival:
    pages: dict[PageName, int]
    survey: Survey
    rivalry: Rivalry
    beaten: bool


@dataclass
class Finding:
    """A page that explains a part of the frame better than any other."""

    name: PageName
    pose: Pose
    confidence: float
    pages: dict[PageName, int]
    """The page and its exact copies."""
    survey: Survey | None = None
    rivals: list[Rival] = field(default_factory=list)

    @property
    def alternatives(self) -> tuple[PageName, ...]:
        tied = [name for rival in self.rivals if not rival.beaten for name in rival.pages]
        return tuple(sorted(name for name in [*self.pages, *tied] if name != self.name))


def contest(entrants: Sequence[Entrant], frame: Pyramid, hidden: Gray | None) -> Finding:
    waiting = sorted(entrants, key=lambda entrant: entrant.name)
    champion, duels = waiting[0], {}

    def duel(other: Entrant) -> tuple[Rivalry, float]:
        if (champion.name, other.name) not in duels:
            own, rivalry = champion.survey, Rivalry.between(champion.survey, other.survey)
            duels[champion.name, other.name] = (
                rivalry,
                rivalry.lead(own.pose, own.found, frame, hidden, other.survey.pose),
            )
        return duels[champion.name, other.name]

    for other in waiting[1:]:
        if duel(other)[1] < -_LEANING:
            champion = other
    rivals = [
        Rival(other.pages, other.survey, duel(other)[0], duel(other)[1] > DECISIVE)
        for other in waiting
        if other is not champion
    ]
    return Finding(
        champion.name,
        champion.survey.pose,
        champion.survey.confidence,
        champion.pages,
        champion.survey,
        rivals,
    )
