"""Typeset the sample document: `python -m tools.make_sample`."""

import numpy as np
from reportlab.graphics import shapes
from reportlab.lib.colors import Color, HexColor, white
from reportlab.lib.pagesizes import LETTER
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, PageBreak, Paragraph, SimpleDocTemplate, Table
from scipy.spatial import Delaunay

from spotter.sample import SAMPLE

INK, NAVY, TEAL, CORAL, GOLD, MIST = map(
    HexColor, ("#1b1f27", "#17365d", "#12808a", "#e2583e", "#f2b134", "#eaf2f4")
)
MARGIN = 66
WIDTH = LETTER[0] - 2 * MARGIN - 12
BODY = ParagraphStyle("body", fontName="Times-Roman", fontSize=13, leading=17.5, spaceAfter=9, textColor=INK)
STYLES = {
    "!": ParagraphStyle("title", fontName="Helvetica-Bold", fontSize=32, leading=46, textColor=NAVY),
    "#": ParagraphStyle(
        "heading", fontName="Helvetica-Bold", fontSize=18, leading=25, spaceBefore=8, textColor=NAVY
    ),
    ">": ParagraphStyle("lead", BODY, fontName="Helvetica", fontSize=14, leading=19, textColor=TEAL),
    "_": ParagraphStyle("caption", BODY, fontName="Times-Italic", fontSize=11, leading=14, spaceBefore=6),
}

TEXT = """
! How a camera finds its page

> Point a camera at any part of this sheet. spotter says which page it is and where you are looking.

A printed page needs no barcode, because it already is one. Words of different lengths fall into lines, lines
fall into paragraphs, and the gaps between them make a pattern that no other page repeats. Half close your
eyes until the letters melt, and that pattern is what remains. It survives a cheap lens, a shaking hand and a
poor lamp, and it does not care what language the page is written in.

@mesh

_ Figure 1. Blurred words become points, and points become triangles. Two triangles that share an edge make a
cell, such as the ones picked out in colour.

# From ink to cells

The picture is blurred twice, once a little and once a little more. Where the two results differ most there
is a blot of ink, and its centre becomes a keypoint. Dividing by the brightness nearby cancels shadows, so a
page lying half in the sun gives the same points on both sides.

Neighbouring keypoints are joined into a mesh. Each cell of the mesh carries a small ruler of its own, which
turns, shrinks and leans as the paper does. Measured with that ruler, the ink around a cell looks the same
from almost anywhere. <a href="#search" color="#12808a"><u>The next page</u></a> follows a cell
into the library.

@break

# <a name="search"/>Asking the library

Every cell is boiled down to a short string of bits. Some of them form an address in a table, and the rest
are a signature to check once you get there. Looking up an address takes about as long in a shelf of books as
in a single leaflet, which is why the library can keep growing while the answer stays quick.

@stages

_ Figure 2. A frame only moves forward. Once a page is known, later frames go straight to tracking.

One match proves nothing. Wood grain, carpet and ruled lines all resemble some page or other by accident. So
a match may vote only if its neighbours agree with it about where the paper lies and which way it faces.
Accidents point in all directions and cancel out; true matches point the same way and pile up.

# Making sure

The page with the most votes is still only a suspect. Two letters from one office share a heading, and two
editions of one manual share whole chapters. Before naming a page, spotter lays its stored ink over the view
and compares them, tile by tile. A thumb hides ink and a pen adds some, but the wrong page has different ink
in the same place, and that gives it away.

When everything in view fits several pages equally well, the honest answer is a list. The result names one
page and carries the others as alternatives, until the camera drifts on to something that tells them apart.

# Holding on

Searching is for strangers. A page that was here a moment ago has probably not gone far, so a few small
patches are checked near where they ought to be. They are always compared with the page itself, never with
the previous frame, and so small errors have no way to accumulate.

@break

# What comes out

Each frame yields one record. It names the document and the page, gives the outline of the paper in the
picture, and gives the part of the paper that the picture shows. Places on a page are fractions of its width
and height, so they mean the same on a phone, on a poster and in the original file.

@table

_ Table 1. The life of a sighting, and what other programs hear about it.

The same record can be written to a file, drawn over the video in a browser, or published to a message broker.
Anything that speaks <a href="https://mqtt.org" color="#12808a"><u>MQTT</u></a> can listen: a lamp that
brightens when the score is opened, a screen that shows the exploded view of the part under your finger, or a
voice that reads the paragraph aloud.

# Try it yourself

Print these sheets, add the file to a library, and hold one up to your webcam. Turn it upside down. Tilt it
away, cover a corner, bring it so close that only a few lines fit. Then show the camera a page that you never
indexed, and notice that it says nothing at all.

@tiles

_ Figure 3. Drawings, maps and music work as text does. Only blank paper has nothing to say.
"""


def mesh() -> Flowable:
    rng, height = np.random.default_rng(4), 215
    figure = shapes.Drawing(
        WIDTH, height, shapes.Rect(0, 0, WIDTH, height, 8, 8, fillColor=NAVY, strokeColor=None)
    )
    centres = []
    for y in range(20, height - 10, 25):
        x = 14.0
        while x + (length := rng.uniform(14, 52)) < WIDTH - 12:
            fade = Color(1, 1, 1, 0.85 - 0.75 * min(x / WIDTH * 1.6, 1))
            figure.add(shapes.Rect(x, y - 4, length, 8, 4, 4, fillColor=fade, strokeColor=None))
            if x > WIDTH * 0.2:
                centres.append((x + length / 2, y + rng.uniform(-2, 2)))
            x += length + 8
    points, triangles = np.array(centres), Delaunay(centres)
    fills: dict[int, Color] = {}
    for place, colour in ((270, 150), CORAL), ((385, 105), GOLD), ((300, 55), TEAL):
        first = int(triangles.find_simplex(place))
        fills |= {first: colour, int(triangles.neighbors[first][0]): colour}
    for number, corners in enumerate(points[triangles.simplices]):
        if corners[:, 0].min() > WIDTH * 0.36 and np.ptp(corners, axis=0).max() < 62:
            outline = corners.ravel().tolist()
            figure.add(
                shapes.Polygon(outline, fillColor=fills.get(number), strokeColor=MIST, strokeWidth=0.6)
            )
    for centre in centres:
        figure.add(shapes.Circle(*centre, 2.8, fillColor=GOLD, strokeColor=NAVY, strokeWidth=0.6))
    return figure


def stages() -> Flowable:
    steps = {"Blur": "find ink", "Mesh": "make cells", "Vote": "pick pages", "Confirm": "compare ink"}
    figure, step = shapes.Drawing(WIDTH, 86), (WIDTH - 12) / 5
    colours = NAVY, HexColor("#155b78"), TEAL, HexColor("#c98a12"), CORAL
    for i, (name, job) in enumerate((steps | {"Track": "follow it"}).items()):
        x, end = i * step, (i + 1) * step - 5
        outline = [x, 4, end, 4, end + 17, 42, end, 80, x, 80, x + 17, 42]
        figure.add(shapes.Polygon(outline, fillColor=colours[i], strokeColor=None))
        for text, y, font, size in (name, 44, "Helvetica-Bold", 15), (job, 27, "Helvetica", 10.5):
            style = {"fontName": font, "fontSize": size, "fillColor": white, "textAnchor": "middle"}
            figure.add(shapes.String(x + step / 2 + 8, y, text, **style))
    return figure


def table() -> Flowable:
    rows = [
        ("State", "What happened", "Event"),
        ("found", "A search turned the page up, and its ink agreed", "new"),
        ("tracked", "It was followed from the frame before", "update"),
        ("held", "It is hidden for the moment, and may come back", "none"),
        ("gone", "It left the view, or another page took its place", "end"),
    ]
    style = [
        ("FONT", (0, 0), (-1, -1), "Helvetica", 11.5),
        ("FONT", (0, 0), (-1, 0), "Helvetica-Bold", 11.5),
        ("FONT", (0, 0), (0, -1), "Helvetica-Bold", 11.5),
        ("VALIGN", (0, 0), (-1, -1), "MIDDLE"),
        ("TEXTCOLOR", (0, 0), (-1, 0), white),
        ("BACKGROUND", (0, 0), (-1, 0), TEAL),
        ("ROWBACKGROUNDS", (0, 1), (-1, -1), (white, MIST)),
        ("LINEBELOW", (0, -1), (-1, -1), 1, TEAL),
    ]
    return Table(rows, (85, WIDTH - 165, 80), 25, style)


def tiles() -> Flowable:
    rng, side = np.random.default_rng(2), WIDTH / 14
    figure = shapes.Drawing(WIDTH, 4 * side)
    colours = NAVY, TEAL, CORAL, GOLD, MIST
    for column, row in np.ndindex(14, 4):
        back, front = (colours[i] for i in rng.choice(5, 2, replace=False))
        x, y, corner = column * side, row * side, int(rng.integers(5))
        figure.add(shapes.Rect(x, y, side, side, fillColor=back, strokeColor=None))
        if corner == 4:
            figure.add(shapes.Circle(x + side / 2, y + side / 2, side / 3, fillColor=front, strokeColor=None))
        else:
            pivot = x + side * (corner in (1, 2)), y + side * (corner > 1)
            figure.add(
                shapes.Wedge(*pivot, side, 90 * corner, 90 * corner + 90, fillColor=front, strokeColor=None)
            )
    return figure


def flowable(block: str) -> Flowable:
    if block[0] == "@":
        return {"mesh": mesh, "stages": stages, "table": table, "tiles": tiles, "break": PageBreak}[
            block[1:]
        ]()
    return Paragraph(block[2:], STYLES[block[0]]) if block[0] in STYLES else Paragraph(block, BODY)


def decorate(canvas: Canvas, document: SimpleDocTemplate) -> None:
    canvas.setFillColor(CORAL)
    canvas.rect(MARGIN + 6, LETTER[1] - 48, 54, 5, stroke=0, fill=1)
    canvas.setFillColor(TEAL)
    canvas.setFont("Helvetica", 9.5)
    canvas.drawString(MARGIN + 6, 38, "spotter: a sample document")
    canvas.drawRightString(MARGIN + 6 + WIDTH, 38, str(document.page))


def main() -> None:
    margins = {"leftMargin": MARGIN, "rightMargin": MARGIN, "topMargin": 54, "bottomMargin": 52}
    about = {"title": "How a camera finds its page", "author": "spotter", "invariant": True}
    story = list(map(flowable, TEXT.strip().split("\n\n")))
    SimpleDocTemplate(str(SAMPLE), pagesize=LETTER, **margins, **about).build(story, decorate, decorate)


if __name__ == "__main__":
    main()
