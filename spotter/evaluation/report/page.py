"""The HTML report of one run."""

from collections.abc import Mapping, Sequence

from spotter.core.markup import Markup, join, table, tag
from spotter.evaluation.measure import Failure, Outcome
from spotter.evaluation.report.figures import (
    MEASURES,
    RATES,
    figures,
    flat_settings,
    group_figure,
    percent,
    scope,
    span,
)
from spotter.evaluation.report.markup import details, document, section
from spotter.evaluation.report.plots import distribution, gauge, swatch, timeline
from spotter.evaluation.scoring import VERDICTS
from spotter.evaluation.summary import Summary, commonest

_MAX_PICTURES = 100  # About 3 MB.
_MAX_ROWS = 500


def render_report(summary: Summary, outcomes: Sequence[Outcome]) -> str:
    cards = [
        tag("div", title, tag("b", figure.value), details(figure.detail), class_="card")
        for title, figure in figures(summary).items()
    ]
    groups = [(f"By {column}", values) for column, values in summary["groups"].items()]
    if len(summary["rotations"]) > 1:
        groups.insert(0, ("By rotation", {f"{turn}°": some for turn, some in summary["rotations"].items()}))
    return document(
        "Evaluation",
        f"{scope(summary)}. Ranges are 95% intervals.",
        tag("div", *cards, class_="cards"),
        _verdicts(summary),
        *(section(title, _breakdown(values)) for title, values in groups),
        _distributions(outcomes),
        _failures(outcomes),
        _clips(outcomes, len(summary["rotations"]) > 1),
        section("Settings", table(("Setting", "Value"), flat_settings(summary).items(), 2)),
    )


def _verdicts(summary: Summary) -> Markup:
    rows = [
        (join(swatch(verdict), verdict), meaning, f"{count:,}", percent(count / summary["frames"]))
        for verdict, meaning in VERDICTS.items()
        if (count := summary["verdicts"][verdict])
    ]
    return section("Frames", table(("Verdict", "Meaning", "Frames", "Share"), rows, 2))


def _breakdown(values: Mapping[str, Summary]) -> Markup:
    more = [key for key in ("page_jaccard", "search_ms") if any(some[key] for some in values.values())]
    rows = []
    for value, some in list(values.items())[:_MAX_ROWS]:
        rates = [join(percent(some[key]), details(span(some["intervals"][key]))) for key in RATES]
        plot = gauge(some["video_accuracy"], some["intervals"]["video_accuracy"])
        rows.append(
            (value or "(empty)", some["clips"], plot, *rates, *(group_figure(some, key) for key in more))
        )
    return table(("", "Clips", "", *(MEASURES[key] for key in (*RATES, *more))), rows)


def _distributions(outcomes: Sequence[Outcome]) -> Markup:
    scores = [score for outcome in outcomes for trial in outcome.trials for score in trial.scores]
    plots = [
        section(title, distribution(values, unit), note="The share of frames at or below each value.")
        for title, field, unit in (
            ("Search time", "search_ms", "milliseconds"),
            ("Tracking time", "tracking_ms", "milliseconds"),
            ("Corner error", "corner_error", "pixels"),
        )
        if (values := [value for score in scores if (value := getattr(score, field)) is not None])
    ]
    return tag("div", *plots, class_="pair")


def _failures(outcomes: Sequence[Outcome]) -> Markup:
    failed = [(outcome.trials[0].query, outcome.failure) for outcome in outcomes if outcome.failure]
    if not failed:
        return section("Failures", note="No clip failed, and no wrong page was named.")
    failed.sort(key=lambda pair: not pair[1].score.false_accept)
    note = "The frame, the true page and the page named. True regions are green, and spotted ones orange."
    if len(failed) > _MAX_PICTURES:
        note += f" These are {_MAX_PICTURES} of {len(failed)}; clips.csv lists them all."
    return section(
        "Failures", tag("div", *(_failure(*f) for f in failed[:_MAX_PICTURES]), class_="pair"), note=note
    )


def _failure(query: str, failure: Failure) -> Markup:
    score = failure.score
    where = f", frame {score.frame}" + (f", turned {failure.rotation}°" if failure.rotation else "")
    why = f"Expected {score.expected or 'no page'}; got {score.answer or 'no page'}."
    if score.verdict == "wrong place":
        why += f" {score.overlap:.0%} of the spotted region is in the true one."
    elif score.rank is not None:
        why += f" The true page was {f'number {score.rank}' if score.rank else 'not placed'} in the vote."
    verdict = "false accept" if score.verdict == "right" else score.verdict
    caption = tag(
        "figcaption",
        swatch(score.verdict),
        tag("b", verdict),
        " ",
        query,
        where,
        tag("div", why, class_="note"),
    )
    picture = (
        tag("img", src=f"data:image/jpeg;base64,{failure.picture}", alt=query) if failure.picture else ""
    )
    return tag("figure", picture, caption)


def _clips(outcomes: Sequence[Outcome], rotated: bool) -> Markup:
    trials = sorted((t for o in outcomes for t in o.trials), key=lambda t: t.right_frames / len(t.scores))
    rows = [
        (
            f"{trial.query}, {trial.rotation}°" if rotated else trial.query,
            commonest(trial.scores, "expected") or "no page",
            "right" if trial.right else tag("b", "failed"),
            f"{trial.right_frames} of {len(trial.scores)}",
            timeline(trial.scores),
        )
        for trial in trials[:_MAX_ROWS]
    ]
    note = "Worst first." + (f" These are {_MAX_ROWS} of {len(trials)}." if len(trials) > _MAX_ROWS else "")
    return section(
        "Clips", table(("Clip", "Expected", "Result", "Right frames", "Timeline"), rows, 3), note=note
    )
