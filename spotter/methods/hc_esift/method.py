"""HC-ESIFT: binary codes of edges at corners, looked up in a vocabulary tree and then verified."""

from collections.abc import Callable

import numpy as np

from spotter.core.arrays import Bits, Gray, Points
from spotter.features.method import Arrays
from spotter.methods.base import Votes, column
from spotter.methods.hc_esift.codes import CODE_WORDS, compress, edge_codes, select_bins
from spotter.methods.hc_esift.tree import Vocabulary, verify
from spotter.methods.multiscale import Multiscale
from spotter.methods.options import option
from spotter.methods.parts.dog_patches import find_patches

QUANTISATION_WORDS, VERIFICATION_WORDS = 3, 3  # The paper's 384 bits, in halves.
_KEPT = 2  # Verified entries that one code may vote for.
_FRAME_POINTS = 2000


class HcEsift(Multiscale):
    frame_inches = (4.0, 8.0, 18.0)
    points = option(900, 50, 10_000)
    """Interest points kept on a page."""
    reach = option(4.0, 1.0, 10.0)
    """The paper's r: a patch's radius in diameters of its interest point."""
    word_size = option(300, 20, 100_000)
    """The tree splits a word that has more entries than this."""
    paths = option(4, 1, 32)
    """Words that each code of a frame is looked up in."""
    least_similarity = option(0.6, 0.0, 1.0)
    """Of two verification codes, for a match."""

    def codes(self, image: Gray, frame: bool) -> tuple[Points, Bits]:
        points, patches = find_patches(image, _FRAME_POINTS if frame else self.points, self.reach, frame)
        return points, edge_codes(patches)

    def columns(self, image: Gray) -> tuple[Points, Arrays]:
        points, codes = self.codes(image, frame=False)
        return points, {"codes": codes}

    def matcher(self, table: Arrays) -> Callable[[Gray], Votes]:
        stored = column(table, "codes", np.uint64, CODE_WORDS)
        bins = select_bins(stored, 64 * (QUANTISATION_WORDS + VERIFICATION_WORDS))
        quantising, verifying = np.split(bins, [64 * QUANTISATION_WORDS])
        vocabulary = Vocabulary(compress(stored, quantising), self.word_size)
        entries = compress(stored, verifying)[vocabulary.order]
        rarity = vocabulary.rarity(table["pages"])

        def vote(image: Gray) -> Votes:
            points, codes = self.codes(image, frame=True)
            words = vocabulary.quantise(compress(codes, quantising), self.paths)
            rows = np.full((len(codes), _KEPT), -1)
            alike = np.full((len(codes), _KEPT), self.least_similarity)
            verify(words, vocabulary.spans, entries, compress(codes, verifying), rows, alike)
            found = rows >= 0
            return Votes(
                points[found.nonzero()[0]], vocabulary.order[rows[found]], rarity[rows[found]] * alike[found]
            )

        return vote
