"""Sums up each window that the networks have judged, in the terms that the decision weighs."""

import numpy as np

from spotter.core.arrays import Integers, Singles
from spotter.verification.decision import Change, logit
from spotter.verification.network import Label
from spotter.verification.windows import Judged, at_cells


def weigh(judged: Judged, corners: Integers, agreement: Singles, askew: Singles, flat: bool) -> Change:
    """The windows `judged` are those of the first `corners`. The rest may yet prove to be false alarms."""
    cells, (replaced, added, missing) = judged.cells, np.moveaxis(judged.changes, -1, 0)
    changed, own, each = replaced + added + missing, corners[: len(cells)], (1, 2)
    around, turned = at_cells(agreement, own).mean(axis=each), at_cells(askew, own).max(axis=each)
    confirmed = judged.patch > 0
    same = cells[..., Label.SAME].min(axis=each) > 0.5
    return Change(
        patch=judged.patch,
        mismatch=np.log(1.02 - judged.correlation),
        letter=logit(changed.max(axis=each)),
        replaced=logit((replaced[..., 1:] + replaced[..., :-1]).max(axis=each) / 2),
        missing=logit((missing[..., 2:] + missing[..., 1:-1] + missing[..., :-2]).max(axis=each) / 3).clip(0)
        * around,
        written=np.log1p(cells[..., Label.WRITTEN].sum(axis=each)),
        amount=np.log1p(np.maximum(judged.patch, 0) @ (1 - turned)),
        hidden=cells[..., Label.HIDDEN].mean(axis=each),
        askew=turned * flat,
        false_alarms=np.log1p(len(corners) - len(cells) + np.count_nonzero(same)),
        displaced=judged.cleared.sum() / (judged.cleared.sum() + confirmed.sum() + 1),
    )
