"""Frames in a folder become pixels in the same way as any still."""

from spotter.errors import SpotterError
from spotter.store.images import read_colour, read_image
from spotter.store.sheet import SUFFIXES
from streams.files import Stills

STILLS = Stills(read_image, read_colour, SUFFIXES, (SpotterError,))
