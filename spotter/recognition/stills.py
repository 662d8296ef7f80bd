"""The pages in a single picture."""

from collections.abc import Callable, Iterator
from itertools import chain, islice

from spotter.core.arrays import Gray, LazyColour
from spotter.features.method import Query
from spotter.features.pyramid import Pyramid
from spotter.geometry.masks import overlap
from spotter.pointing.follower import HandFollower
from spotter.recognition.restoration import restorations
from spotter.recognition.search import SEARCH, Search
from spotter.recognition.voting import VoteAccumulator
from spotter.results import PageName, Similar, Spot, Spots, by_area, ids_from
from spotter.settings import Settings
from spotter.verification.disambiguation import Detection
from spotter.verification.pages import Pages


def locate(
    pages: Pages,
    image: Gray,
    settings: Settings | None = None,
    wants_hands: Callable[[PageName], bool] = lambda _: False,
    colour: LazyColour = None,
) -> Spots:
    """The pages in a still."""
    frame = Pyramid(image)
    detections: list[Detection] = []
    for found in _attempts(pages, frame, settings or Settings()):
        if any(not each.differs and not _contradicted(each, detections, frame) for each in found):
            detections = found
            break
        detections = detections or [each for each in found if each.differs]
    ids, spots, similar = ids_from(frame.image), [], []
    for d in detections:
        if d.differs and d.verification:
            similar.append(Similar(*d.name, d.verification.changes.differences(), d.warp))
        else:
            spots.append(Spot(next(ids), *d.name, "found", d.confidence, d.alternatives, d.warp, frame.size))
            if d.verification and wants_hands(d.name):
                spots[-1] = HandFollower().mark(spots[-1], d.verification.page, frame, colour, 0)
    return Spots(by_area(spots), similar)


def _contradicted(detection: Detection, earlier: list[Detection], frame: Pyramid) -> bool:
    """A restoration that shows a similar page no better has only hidden its differences."""
    own = detection.verification
    there = (
        each.verification
        for each in earlier
        if overlap(each.warp, detection.warp, frame.size) > SEARCH.same_place
    )
    return any(own and similar and similar.presence_odds >= own.presence_odds for similar in there)


def _attempts(pages: Pages, frame: Pyramid, settings: Settings) -> Iterator[list[Detection]]:
    """The likeliest passes over the frame and over its restorations come before the other passes of any."""
    searches: list[Search] = []
    for image in chain([frame], (Pyramid(restore(frame.image)) for restore in restorations(frame))):
        search = Search(pages, image, settings)
        found = search.run(SEARCH.first_passes)
        searches += [] if found else [search]
        yield found
    for search in searches:
        yield search.run()


def rank(pages: Pages, image: Gray, k: int) -> list[PageName]:
    """The `k` best-voted pages, before any confirmation."""
    votes = VoteAccumulator()
    for matches in islice(pages.index.search(Query(Pyramid(image))), SEARCH.ranking_passes):
        votes.add(matches)
    return [PageName(*name) for candidate in votes.leaders(k) if (name := pages.name(candidate.page))]
