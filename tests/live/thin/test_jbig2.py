"""The coder and the decoder, each against pdfium's decoder."""

import io
import struct

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from spotter.live.thin import jbig2
from spotter.live.thin.compact import write_g4
from spotter.live.thin.jbig2_reading import read_jbig2
from spotter.live.thin.wire import QueryError


def read(file):
    return read_jbig2(file, lambda width, height: None) == 0


def pdfium_reads(file, width, height):
    stream = file[13:-11]  # A PDF takes neither the file's header nor the end of the page.
    pdf = (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</XObject<</I 5 0 R>>>>>>endobj\n"
        b"4 0 obj<</Length 5>>stream\n/I Do\nendstream endobj\n"
        b"5 0 obj<</Subtype/Image/Width %d/Height %d/BitsPerComponent 1/ColorSpace/DeviceGray"
        b"/Filter/JBIG2Decode/Length %d>>stream\n%b\nendstream endobj\ntrailer<</Root 1 0 R>>"
    ) % (width, height, len(stream), stream)
    with pypdfium2.PdfDocument(pdf) as document:
        return np.array(next(document[0].get_objects()).get_bitmap().to_pil().convert("L")) == 0


def speckles(seed):
    rng = np.random.default_rng(seed)
    black = rng.random(rng.integers(1, 90, 2)) < [0, 0.002, 0.05, 0.5, 0.97, 1][seed % 6]
    return np.kron(black, np.ones((1 + seed % 4,) * 2, bool))


@pytest.mark.parametrize("seed", range(36))
def test_what_is_written_is_standard_and_lossless(seed):
    black = speckles(seed)
    file = jbig2.write_jbig2(black)
    assert np.array_equal(pdfium_reads(file, *black.shape[::-1]), black)
    assert np.array_equal(read(file), black)


@pytest.mark.parametrize("template", range(4))
@pytest.mark.parametrize("typical", [0, 8])
@pytest.mark.parametrize("moved", [False, True])
def test_every_template_decodes_as_in_pdfium(template, typical, moved):
    usual = sum(jbig2.MOVABLE, ()) if template == 0 else (3 if template == 1 else 2, -1)
    places = (-9, 0, 5, -3, -128, -128, 127, -1)[: len(usual)] if moved else usual
    noise = np.random.default_rng(template).integers(0, 255, 2000, np.uint8).tobytes()
    header = struct.pack(f"B{len(places)}b", template << 1 | typical, *places)
    file = jbig2.page_file(61, 40, header + noise + b"\xff\xac")
    assert np.array_equal(read(file), pdfium_reads(file, 61, 40))


def test_g4_inside_jbig2_is_read():
    black = speckles(2)
    tiff = write_g4(black)
    tags = Image.open(io.BytesIO(tiff)).tag_v2
    file = jbig2.page_file(*black.shape[::-1], b"\1" + tiff[tags[273][0] :][: tags[279][0]])
    assert np.array_equal(read(file), black)
    assert np.array_equal(pdfium_reads(file, *black.shape[::-1]), black)


def test_a_file_cut_anywhere_is_refused():
    file = jbig2.write_jbig2(speckles(1))
    for end in range(len(jbig2.MAGIC), len(file)):
        with pytest.raises(QueryError):
            read(file[:end])


def test_a_region_larger_than_its_page_is_refused():
    file = bytearray(jbig2.write_jbig2(speckles(1)))
    struct.pack_into(">II", file, 54, 2**31, 2**31)
    with pytest.raises(QueryError, match="do not fit"):
        read(bytes(file))


def test_symbol_coding_is_refused_by_name():
    file = bytearray(jbig2.write_jbig2(speckles(1)))
    file[47] = 0
    with pytest.raises(QueryError, match="only generic regions"):
        read(bytes(file))
