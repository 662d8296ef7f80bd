"""What recognition needs of a library."""

from typing import Protocol

from spotter.core.arrays import Gray
from spotter.features.method import Index


class Pages(Protocol):
    """One unchanging state of a library, which several threads may read. Page ids are never reused."""

    @property
    def index(self) -> Index: ...

    def name(self, page: int) -> tuple[str, int] | None:
        """The document and page number, or None if this state has no such page."""

    def ink(self, page: int) -> Gray:
        """The page's unpacked ink."""

    def is_template(self, page: int) -> bool:
        """Whether it is a blank form, to which print may be added."""

    def digest(self, page: int) -> int:
        """Equal for pages whose ink is the same to the byte, and costs no reading of the ink."""
