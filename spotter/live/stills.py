"""Frames in a folder become pixels in the same way as any still."""

from spotter.errors import SpotterError
from spotter.store.images import read_image
from streams.files import Stills

STILLS = Stills(read_image, errors=(SpotterError,))
