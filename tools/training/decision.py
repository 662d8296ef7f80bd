"""Fits the decision's weights to simulated views of documents that no benchmark uses.

    python -m tools.training.decision gather FOLDER --strokes STROKES.zip --seed 0
    python -m tools.training.decision fit FOLDER

A page is right if it is there and none of its windows differs, so the two regressions are fitted as one.
"""

import argparse
import json
import pickle
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from spotter import Library
from spotter.core.arrays import Gray
from spotter.core.processes import closers
from spotter.documents.page import Resolution
from spotter.documents.pdf.rendering import read_page
from spotter.documents.words import Word, unpack_words
from spotter.evaluation.camera import SITUATIONS, VIEWS, Scene, Sheet, Shot, View, shoot
from spotter.evaluation.simulation.aiming import aim
from spotter.evaluation.simulation.hands import POSES, Hand, PlacedHand, Pose, skin
from spotter.features.method import Query
from spotter.features.pyramid import Pyramid
from spotter.recognition.search import SEARCH
from spotter.recognition.voting import VoteAccumulator
from spotter.verification.change_map import ChangeMap
from spotter.verification.decision import DECISION, MODEL, Change, Presence, logit
from spotter.verification.reference import reference
from spotter.verification.registration import register
from spotter.verification.verifier import VERIFIER
from spotter.verification.verify import Verification, verify
from tools import corpus, near_copies
from tools.training.windows import SHAPE, handwriting

_AGAINST = ("scarcity", "show_through", "written", "hidden", "askew", "false_alarms", "displaced")
_KNOWN = 3  # Known pages to each unknown one, for which confidence is calibrated. Here they are as many.
_DPI = 250
_ORDINARY = list(VIEWS.values())
_AMISS = [view for name, view in SITUATIONS.items() if name not in ("dark", "back")]
_WHOLE = VIEWS["fullpage"]


class Sample(NamedTuple):
    presence: Presence
    windows: np.ndarray
    """A row of `Change` for each."""
    right: bool
    case: str


def _written_on(page: Gray, strokes: Path, rng: Generator) -> Gray:
    page = page.copy()
    for _ in range(rng.integers(1, 14)):
        y, x = (rng.random(2) * np.subtract(page.shape, SHAPE)).astype(int).clip(0)
        part = page[y : y + SHAPE[0], x : x + SHAPE[1]]
        part[:] = part * (1 - handwriting(strokes, 1.2, rng))[: len(part), : part.shape[1]]
    return page


def _with_hand(page: Gray, words: list[Word], pose: Pose, rng: Generator) -> Shot:
    sheet, view = Sheet(page, max(page.shape) / _DPI), View(dpi=(70, 130))
    place = sheet.at(*words[rng.integers(len(words))].box[:2]) if words else (0, 0)
    hand = PlacedHand(Hand.draw(pose, skin(rng.random()), rng, 60), place, rng.uniform(0, 360))
    return Scene([sheet], view, rng).shot(aim(sheet, view, rng), hands=[hand])


def _set_again(page: Gray, words: list[Word], rng: Generator) -> Gray:
    """As another renderer sets it, with each word a little off."""
    moved, spread = page.copy(), rng.uniform(1, 4)
    for (left, top), (right, bottom) in (near_copies.boxes_of(words) * page.shape[::-1]).astype(int):
        shift = rng.normal(0, spread) + np.linspace(-1, 1, right - left + 12) * rng.normal(0, spread / 2)
        columns = np.arange(left - 6, right + 6).clip(0, page.shape[1] - 1)
        source = (columns + shift).astype(int).clip(max(left - 2, 0), min(right + 2, page.shape[1] - 1))
        moved[top:bottom, columns] = page[top:bottom][:, source]
    return moved


def _verifications(library: Library, image: Gray) -> Iterator[tuple[tuple[str, int] | None, Verification]]:
    pages, frame, votes = library.snapshot(), Pyramid(image), VoteAccumulator()
    for matches in islice(pages.index.search(Query(frame)), 7):
        votes.add(matches)
        if votes.leaders(1, SEARCH.strong):
            break
    for candidate in votes.leaders(3, VERIFIER.weak):
        page = reference(pages, candidate.page)
        registered = register(candidate, page, frame, None)
        verified = (
            verify(ChangeMap(page, False), *registered, frame, None, whole=True) if registered else None
        )
        if verified and not verified.is_there:
            verified.changes.update(verified.warp, verified.view, frame, None, whole=True)
        if verified:
            yield pages.name(candidate.page), verified


def _cases(
    page: Gray, words: list[Word], other: Gray, indexed: bool, strokes: Path, rng: Generator
) -> Iterator[tuple[str, Shot, bool]]:
    """Views of a page, and whether each shows it unaltered."""

    def film(picture: Gray, views: list[View]) -> Shot:
        return shoot(picture, views[rng.integers(len(views))], rng, page_inches=max(page.shape) / _DPI)

    for _ in range(3):
        yield "plain", film(page, _ORDINARY), True
        yield "amiss", film(page, _AMISS), True
    if not indexed:
        return
    for pose in POSES:
        yield "hand", _with_hand(page, words, pose, rng), True
    yield "written", film(_written_on(page, strokes, rng), [*_ORDINARY, _WHOLE, _WHOLE]), True
    yield "covered", film(page, [SITUATIONS[name] for name in ("covered", "hidden", "receipt")]), True
    yield "set again", film(_set_again(page, words, rng), [*_ORDINARY, _WHOLE, _WHOLE]), True
    if rng.random() < 0.6:
        yield "back", film(page, [SITUATIONS["back"], View(back=True)]), False
        yield "mirrored", film(np.ascontiguousarray(page[:, ::-1]), _ORDINARY), True
    if changed := near_copies.with_word_changed(page, words, rng):
        shot = film(changed[0], [_WHOLE, _WHOLE, VIEWS["handheld"], SITUATIONS["folded"]])
        if near_copies.legible(shot, near_copies.boxes_of([changed[1]]))[0]:
            yield "word", shot, False
    if words and rng.random() < 0.5:
        first, erased = rng.integers(len(words)), page.copy()
        gone = near_copies.boxes_of(
            [each for each in words[first : first + rng.integers(1, 12)] if len(each.text) > 2]
        )
        for (left, top), (right, bottom) in (gone * page.shape[::-1]).astype(int):
            erased[top:bottom, left : right + 1] = 255
        if near_copies.legible(shot := film(erased, [_WHOLE, VIEWS["handheld"]]), gone).sum() > 1:
            yield "deleted", shot, False
    # Pages that share a figure or a passage, and nothing else.
    row, mixed = (
        int(len(page) * rng.uniform(0.2, 0.5)),
        np.asarray(cv2.resize(other, page.shape[::-1]), np.uint8),
    )
    if (mixed[row:] < 128).mean() > 0.02:
        mixed[:row] = page[:row]
        yield "shared part", film(mixed, [_WHOLE]), False


def gather(folder: Path, strokes: Path, seed: int, pages: int) -> None:
    cv2.setNumThreads(1)
    rng, counts = np.random.default_rng([seed, 1]), corpus.page_counts()
    manuals = [path for path in corpus.for_training() if 4 <= counts[path] <= 120][:60]
    families = [
        near_copies.family(folder / f"{kind}{n}.pdf", kind, 1000 + n, range(4))
        for kind in near_copies.KINDS
        for n in range(6)
    ]
    library = Library(folder / "library")
    library.add(*(near_copies.odd_pages(path, folder / "halves") for path in manuals + families))
    samples, other = [], np.full((8, 8), 255, np.uint8)
    for _ in range(pages):
        path = rng.choice(np.array(families if rng.random() < 0.2 else manuals))
        index = int(rng.integers(counts.get(path, 4)))
        read = read_page(str(path), index, Resolution(_DPI, 1, 2 * 10**7))
        words, own = list(unpack_words(read.words, 1).words), (path.name, index / 2 + 1)
        for case, shot, unaltered in _cases(read.gray, words, other, index % 2 == 0, strokes, rng):
            for name, verified in _verifications(library, shot.image):
                if name == own:
                    if unaltered and case != "mirrored" and shot.error(verified.warp.to_frame) > 20:
                        continue
                elif (
                    not name
                    or case not in ("plain", "amiss")
                    or not near_copies.differing_words(
                        shot, words, list(library.words(*name).words), verified.warp
                    )
                ):
                    continue
                evidence = verified.changes.evidence
                windows = (
                    np.column_stack(np.broadcast_arrays(*evidence))
                    if evidence
                    else np.empty((0, len(Change._fields)))
                )
                samples.append(tuple(Sample(verified.presence, windows, name == own and unaltered, case)))
        other = read.gray
    for close in closers:
        close()
    (folder / f"{seed}.samples").write_bytes(pickle.dumps(samples))


def _platt(odds: np.ndarray, right: np.ndarray) -> dict[str, float]:
    """By Newton's method."""
    terms, weights, line = (
        np.column_stack([np.ones_like(odds), odds]),
        np.where(right, _KNOWN, 1),
        np.zeros(2),
    )
    for _ in range(30):
        p = 1 / (1 + np.exp(-terms @ line))
        line += np.linalg.solve(terms.T * (weights * p * (1 - p)) @ terms, terms.T @ (weights * (right - p)))
    return dict(zip(("bias", "slope"), line.round(3).tolist(), strict=True))


def fit(folder: Path) -> None:
    import torch

    samples = [Sample(*each) for path in folder.glob("*.samples") for each in pickle.loads(path.read_bytes())]
    presence = torch.tensor([(1, *each.presence) for each in samples], dtype=torch.float64)
    right = torch.tensor([each.right for each in samples])
    windows = torch.zeros(
        len(samples), max(len(each.windows) for each in samples), 1 + len(Change._fields)
    ).double()
    for rows, each in zip(windows, samples, strict=True):
        rows[: len(each.windows)] = torch.from_numpy(np.insert(each.windows, 0, 1, axis=1))
    # A weight keeps the sign that its meaning gives it, which carries over to real paper better.
    signs = [
        torch.tensor([-1 if name in _AGAINST else 1 for name in kind._fields]) for kind in (Presence, Change)
    ]
    roots = [torch.full((1 + len(each),), 0.4, dtype=torch.float64, requires_grad=True) for each in signs]
    optimiser = torch.optim.LBFGS(roots, max_iter=400, line_search_fn="strong_wolfe")

    def weights() -> list[torch.Tensor]:
        return [
            torch.cat([5 * root[:1] - 4, sign * root[1:] ** 2])
            for root, sign in zip(roots, signs, strict=True)
        ]

    def confidence() -> torch.Tensor:
        there, differs = weights()
        odds = torch.where(windows[..., 0] > 0, windows @ differs, -9).amax(dim=1).clamp(min=-9)
        return torch.sigmoid(presence @ there) * torch.sigmoid(-odds)

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        sure, (there, differs) = confidence(), weights()
        total = -torch.log(torch.where(right, sure, 1 - sure) + 1e-5).sum()
        total += 0.05 * (there[1:] ** 2).sum() + 0.3 * (differs[1:] ** 2).sum()
        total.backward()
        return total

    optimiser.step(loss)
    fitted = {
        kind.__name__: dict(zip(("bias", *kind._fields), np.round(each.tolist(), 3).tolist(), strict=True))
        for kind, each in ((Presence, weights()[0]), (Change, weights()[1]))
    }
    named, cases = (confidence() >= DECISION.named).numpy(), [(each.case, each.right) for each in samples]
    usual = named & np.isin([each.case for each in samples], ["plain", "amiss"])
    fitted["calibration"] = _platt(logit(confidence().detach().numpy()[usual]), right.numpy()[usual])
    MODEL.write_text(json.dumps(fitted, indent=1) + "\n")
    for case in sorted(set(cases)):
        own = named[[each == case for each in cases]]
        print(f"{case[0]}, {'right' if case[1] else 'wrong'}: {own.sum()} of {len(own)} named")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=("gather", "fit"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--strokes", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--pages", type=int, default=400, help="each is filmed about eight times")
    args = parser.parse_args()
    if args.step == "fit":
        fit(args.folder)
    else:
        gather(args.folder, args.strokes, args.seed, args.pages)


if __name__ == "__main__":
    main()
