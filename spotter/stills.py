"""Frames in a folder become pixels in the same way as any still."""

from spotter.documents.images import read_colour, read_image
from spotter.documents.page import SUFFIXES
from spotter.errors import SpotterError
from streams.files import Stills

STILLS = Stills(read_image, read_colour, SUFFIXES, (SpotterError,))
