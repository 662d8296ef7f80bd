"""The fitted decision. It asks two questions apart, so that agreement elsewhere never excuses a difference:
is enough of the page there, and does its print differ anywhere? `tools/training/decision.py` fits both.
"""

import json
import math
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

MODEL = Path(__file__).with_name("decision.json")
CLEAR = -9.0
"""The log-odds of a difference where there is no sign of one."""


class DecisionThresholds(NamedTuple):
    named: float = 0.6  # The least confidence at which a page is named: a wrong one is worse than none.
    fewest_tiles: int = 10  # That must be present and not repeat, however well they fit.
    similar: float = 0.5  # The share of its tiles in view that a page which differs must have, to be listed.
    least_clarity: float = 0.7  # The correlation that the best tiles of a wrong page stay below by chance.
    present: float = 0.72  # A tile is present at this share of the correlation of the frame's best tiles.
    repeated: float = 0.75  # It says nothing if it reaches this share of its own a tile's width away.
    suspicious: float = 0.04  # The unexplained share of a block of print from which the network is asked.
    dark: float = 0.7  # With less of the nearby paper's light than this, a block is not paper.
    most_windows: int = 24  # Judged in one look at a page.
    doubt: float = 0.06  # The probability of a difference in a cell from which its patch is looked at.
    askew: float = 0.8  # Degrees from which lines of print look like another sheet's.
    lined: float = 0.2  # The correlation along them that shows them to be lines.
    margin: float = 0.06  # The share of a page's height in which a printer may add a header or a footer.
    border: float = (
        0.015  # The share of each side that is not compared, since paper is cut and scanned askew.
    )
    certain: float = 4.0  # The log-odds of a difference that end a look at once, or a track.


DECISION = DecisionThresholds()


class Presence(NamedTuple):
    """What says that a page is there."""

    tiles: float
    """The log of the number of its tiles that are present, and do not repeat."""
    scarcity: float
    """It falls with that number, and weighs heavily when there are only a few."""
    share: float
    """The log of the share of its distinct tiles in view that are present."""
    correlation: float
    """Of those, on average."""
    show_through: float
    """For a mirrored page, the squared log of its print's contrast."""


class Change(NamedTuple):
    """What says that print differs in each of some windows."""

    patch: Any
    """The second network's log-odds for its likeliest patch."""
    mismatch: Any
    """The log of that patch's lack of correlation."""
    letter: Any
    """The first network's log-odds of other or missing print in the strongest cell."""
    replaced: Any
    """Of print in the place of the page's own, in a run of two."""
    missing: Any
    """Of missing print in a run of three."""
    written: Any
    """The log of the number of cells with handwriting."""
    amount: Any
    """The log of the sum of those of all windows' patches that are above zero."""
    hidden: Any
    """The share of the window that something lies on."""
    askew: Any
    """How far the print around the window runs askew to the page's, on paper that is flat."""
    false_alarms: Any
    """The log of the number of windows that were suspicious but the same, as on crumpled paper."""
    displaced: Any
    """The share of the patches that seemed to differ, and did not once they were aligned."""


@cache
def _weights(question: str) -> dict[str, float]:
    fitted: dict[str, float] = json.loads(MODEL.read_text())[question]
    return fitted


def log_odds(evidence: Presence | Change) -> Any:
    """Logistic regression."""
    fitted = _weights(type(evidence).__name__)
    return fitted["bias"] + sum(
        fitted[name] * value for name, value in zip(evidence._fields, evidence, strict=True)
    )


def calibrated(confidence: float) -> float:
    """Platt scaling, for a page that is named. Near copies are rarer in use than in the fitting."""
    fitted = _weights("calibration")
    return max(probability(fitted["bias"] + fitted["slope"] * float(logit(confidence))), DECISION.named)


def logit(chance: Any) -> Any:
    """Within about 8 either way, since no network is surer than that."""
    return np.log((chance + 3e-4) / (1.0003 - chance))


def probability(odds: float) -> float:
    return 1 / (1 + math.exp(-max(odds, -50)))
