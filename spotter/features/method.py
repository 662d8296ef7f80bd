"""The protocol that a method fulfils: describe pages, store them as tables, and match frames to them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import DTypeLike, NDArray

from spotter.core.arrays import Gray, Integers, Singles
from spotter.features.pyramid import Pyramid
from spotter.imaging.resolution import INK_DPI

Arrays = Mapping[str, NDArray[Any]]
"""Named arrays of plain numbers: all that a method may keep in a library."""

Allocate = Callable[[str, tuple[int, ...], DTypeLike], NDArray[Any]]
"""Gives a zeroed, writable array of a table being written, backed by its file rather than by memory."""

MAX_TABLE_PAGES = 1 << 16
"""A table numbers its pages from 0, in 16 bits."""


@dataclass(frozen=True)
class Part:
    """A stored table, and what its pages are called outside it."""

    table: Arrays
    pages: Integers
    """For each of the table's pages, its number outside, or -1 once it has been removed."""


@dataclass(frozen=True)
class Matches:
    """Places in a frame that look like places on pages, one a row."""

    pages: Integers
    on_page: Singles
    """(n, 2) page fractions."""
    in_frame: Singles
    """(n, 2) pixels of the whole frame."""
    weights: Singles
    """What each match adds to its page's vote; 1 is an ordinary match."""
    axes: Singles | None = None
    """(n, 2, 2) derivative of frame pixels by page fractions. With it, only matches that agree with a
    neighbour vote. Without it, pages are ranked by the sum of their weights."""


@dataclass
class Query:
    """A frame to search. The caller may change `explained` between one pass and the next."""

    frame: Pyramid
    sweep: int | None = None
    """None for a still, which is worth every pass. In a video, which is searched again and again, it counts
    the searches since a page was last in view, so that each can be short and look somewhere else."""
    explained: Gray | None = None
    """A small mask stretched over the frame: nonzero where a confirmed page lies. It may be ignored."""
    every_copy: bool = False
    """Match every page that shares the print in view, however many there are. It may be ignored too."""


class Index(Protocol):
    """An open set of tables. Several threads may search it at once."""

    def search(self, query: Query) -> Iterator[Matches]:
        """Yield passes of matches, likeliest first. The caller stops when it has seen enough."""


class Method(Protocol):
    """A way to recognise pages.

    It is made as `Class(model, **options)`: `model` is None for a new library, and afterwards what that
    library kept of `model` below. `options` are plain JSON values, kept in the library too.
    """

    dpi: int = INK_DPI
    """At least how finely pages are drawn for `describe`."""
    wants_ink: bool = False
    """Whether `describe` is given the page's ink rather than the page as read."""
    options: Mapping[str, Any] = {}
    """Every option's value. If it is empty, the library keeps those that were given."""

    @property
    def model(self) -> Arrays:
        """Fitted parameters, kept in each library so that refitting never breaks one."""

    def describe(self, page: Gray) -> Arrays:
        """One page's features as columns of equal length."""

    def pack(self, pages: Sequence[Arrays]) -> Arrays:
        """Make a table of described pages, numbered from 0 in the order given."""

    def merge(self, parts: Sequence[Part], allocate: Allocate) -> None:
        """Write one table, through `allocate`, in which pages bear the numbers in `Part.pages`."""

    def open(self, parts: Sequence[Part]) -> Index:
        """Make tables searchable. Raises ValueError, KeyError or IndexError for a malformed one."""
