"""Plots as inline SVG. Their colours are in report.css."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from spotter.core.markup import Markup, tag
from spotter.evaluation.scoring import Score

_GAUGE = 160
_STRIP = 240
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 485, 10, 170  # The edges of a plot's axes.


def gauge(value: float, interval: Sequence[float], span: tuple[float, float] = (0, 1)) -> Markup:
    """A value and its interval on a line."""
    x, low, high, zero = np.interp([value, *interval, 0], span, (6, _GAUGE - 6)).round(1)
    return tag(
        "svg",
        tag("line", x1=6, x2=_GAUGE - 6, y1=8, y2=8),
        tag("line", x1=zero, x2=zero, y1=0, y2=16, class_="zero") if span[0] else "",
        tag("line", x1=low, x2=high, y1=8, y2=8, class_="reach"),
        tag("circle", cx=x, cy=8, r=4),
        width=_GAUGE,
        height=16,
    )


def swatch(verdict: str) -> Markup:
    return tag(
        "svg", tag("rect", width=12, height=12, rx=3, class_=verdict.replace(" ", "-")), width=18, height=14
    )


def timeline(scores: Sequence[Score]) -> Markup:
    """A clip from left to right, coloured by verdict."""
    blocks, start = [], 0
    for verdict, run in groupby(scores, lambda score: score.verdict):
        frames = [score.frame for score in run]
        title = tag("title", f"{verdict}: frames {frames[0]} to {frames[-1]}")
        blocks.append(
            tag("rect", title, x=start, width=len(frames), height=1, class_=verdict.replace(" ", "-"))
        )
        start += len(frames)
    return tag("svg", *blocks, viewBox=f"0 0 {start} 1", preserveAspectRatio="none", width=_STRIP, height=12)


def distribution(values: Sequence[float], unit: str) -> Markup:
    """The share of values at or below each one, on a logarithmic axis."""
    shares = np.linspace(0, 1, 201)
    powers = np.log10(np.maximum(np.quantile(values, shares), 0.01))
    low = math.floor(powers[0])
    high = max(math.ceil(powers[-1]), low + 1)
    parts = []
    for share in 0, 25, 50, 75, 100:
        y = np.interp(share, (0, 100), (_BOTTOM, _TOP))
        parts += [tag("line", x1=_LEFT, x2=_RIGHT, y1=y, y2=y)]
        parts += [tag("text", f"{share}%", x=_LEFT - 8, y=y + 4, text_anchor="end")]
    steps = (1, 2, 5) if high - low <= 3 else (1,)
    for tick in [step * 10.0**power for power in range(low, high) for step in steps] + [10.0**high]:
        x = np.interp(math.log10(tick), (low, high), (_LEFT, _RIGHT)).round(1)
        parts += [tag("line", x1=x, x2=x, y1=_TOP, y2=_BOTTOM)]
        parts += [tag("text", f"{tick:g}", x=x, y=_BOTTOM + 17, text_anchor="middle")]
    xs, ys = np.interp(powers, (low, high), (_LEFT, _RIGHT)), np.interp(shares, (0, 1), (_BOTTOM, _TOP))
    parts += [tag("polyline", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True)))]
    parts += [tag("text", unit, x=(_LEFT + _RIGHT) / 2, y=_BOTTOM + 35, text_anchor="middle")]
    return tag(
        "svg", *parts, viewBox="0 0 505 210", class_="plot", role="img", aria_label=f"Distribution in {unit}"
    )
