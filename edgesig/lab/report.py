"""An evaluation as one HTML page that loads nothing else and shows no one's ink."""

from collections.abc import Iterator
from html import escape

import numpy as np

from edgesig.lab.charts import Axis, Line, chart, deviate_axis, linear_axis
from edgesig.lab.evaluation import Evaluation
from edgesig.lab.metrics import Scores, accepted, eer, error_curve, pool
from edgesig.lab.summary import RANDOM_FMR, Summary, Table, cell, headline, tables
from edgesig.signature import Floats

WORST = 10
PERCENT = 0, 20, 40, 60, 80, 100

STYLE = """
:root { color-scheme: light dark; --rule: #8884; --genuine: #0a8f6a; --skilled: #d55e00;
  --random: #3b82d0 }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 66rem; margin: 2rem auto; padding: 0 1rem;
  overflow-wrap: anywhere }
h1 { margin-bottom: 0 } h2 { margin-top: 2.5rem; font-size: 1.25rem } h3 { margin: 0 0 .4rem }
.note { border-left: 4px solid var(--skilled); padding: .4rem .8rem; background: #8882 }
.table { overflow-x: auto; overflow-wrap: normal }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem 1.5rem .25rem 0; border-bottom: 1px solid var(--rule); text-align: left }
.charts { display: grid; gap: 2rem 3rem;
  grid-template-columns: repeat(auto-fill, minmax(min(24rem, 100%), 1fr)) }
figure { margin: 0; break-inside: avoid } figcaption { font-size: .875rem; opacity: .8 }
text { font-size: 12px; fill: currentColor; text-anchor: middle } .end { text-anchor: end }
.grid { stroke: var(--rule) } polyline { fill: none; stroke-width: 2; stroke-linejoin: round }
.genuine { stroke: var(--genuine) } .skilled { stroke: var(--skilled); stroke-dasharray: 7 2 }
.random { stroke: var(--random); stroke-dasharray: 2 2 }
.legend { margin: 0 0 .3rem; font-size: .875rem; display: flex; flex-wrap: wrap; gap: 0 1rem }
.legend svg { width: 24px; margin-right: .3rem; vertical-align: middle }
"""


def page(evaluation: Evaluation, summary: Summary) -> str:
    choice, figures = next(iter(summary.choices().items()))
    results = evaluation.first if summary.first else evaluation.drawn
    writers = [pool([draw.scores for draw in draws]) for draws in results]
    scores = pool(writers)
    lost = figures.fnmr_at_random_fmr
    strict = f" Holding random ones to {RANDOM_FMR}% rejects {cell(lost)}% of the genuine ones."
    body = [
        "<h1>Error rates</h1>",
        f"<p>{escape(headline(summary))}. One threshold serves all writers. A skilled forgery "
        "imitates the writer; a random one is another writer's own signature.</p>",
        *(f'<p class="note">{escape(note)}</p>' for note in summary.notes),
        *(_table(title, table) for title, table in tables(summary).items()),
        f"<h2>Curves, with references: {choice}</h2>",
        f"<p>From {len(scores.genuine):,} comparisons with genuine signatures, "
        f"{len(scores.skilled):,} with skilled forgeries and {len(scores.random):,} with random "
        f"ones.{'' if lost is None else strict}</p>",
        f'<div class="charts">{"".join(_charts(scores))}</div>',
        _table(*_worst(evaluation.writers, writers, scores)),
    ]
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(summary.method)} on {escape(summary.data)}</title>"
        f"<style>{STYLE}</style><main>{''.join(body)}</main></html>\n"
    )


def _table(title: str, table: Table) -> str:
    columns, rows = table
    lines = [
        "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in row) + "</tr>"
        for tag, row in [("th", columns), *(("td", row) for row in rows)]
    ]
    return f'<h2>{escape(title)}</h2><div class="table"><table>{"".join(lines)}</table></div>'


def _charts(scores: Scores) -> Iterator[str]:
    kinds = {kind: values for kind, values in vars(scores).items() if len(values)}
    roc, det, precision, fmrs = [], [], [], []
    for kind in [kind for kind in kinds if kind != "genuine"]:
        thresholds, fmr, fnmr = error_curve(scores.genuine, kinds[kind])
        label, recall = f"{kind.capitalize()} forgeries", 100 - fnmr
        right, wrong = recall[:-1] * len(scores.genuine), fmr[:-1] * len(kinds[kind])
        roc.append(Line(label, kind, fmr, recall))
        det.append(Line(label, kind, fmr, fnmr))
        precision.append(Line(label, kind, recall[:-1], 100 * right / (right + wrong)))
        fmrs.append(Line(f"FMR, {kind}", kind, *_steps(thresholds, fmr)))
    false_matches, false_rejects = "Forgeries accepted (FMR), %", "Genuine rejected (FNMR), %"
    yield chart(
        "ROC",
        "The nearer to the top left corner, the better.",
        Axis(false_matches, PERCENT),
        Axis("Genuine accepted, %", PERCENT),
        roc,
    )
    yield chart(
        "DET",
        "The same trade, with small rates spread out. Rates beyond an axis lie on its edge.",
        deviate_axis(false_matches),
        deviate_axis(false_rejects),
        det,
    )
    yield chart(
        "Precision and recall",
        "Precision depends on this data's share of forgeries, which is far above a shop's.",
        Axis("Genuine accepted (recall), %", PERCENT),
        Axis("Accepted that are genuine, %", PERCENT),
        precision,
    )
    # A few refused signatures score far below the rest, and would squeeze them together.
    low = min(np.percentile(values, 2) for values in kinds.values())
    score = linear_axis("Score", low, max(values.max() for values in kinds.values()))
    steps = [_histogram(kind, values, score) for kind, values in kinds.items()]
    yield chart(
        "Distance histograms",
        "The lower the score, the further from the references. Errors lie where the kinds overlap.",
        score,
        linear_axis("Share of its kind, %", 0, max(line.y.max() for line in steps)),
        steps,
    )
    yield chart(
        "FMR and FNMR against threshold",
        "Where FNMR crosses an FMR is that kind's equal error rate.",
        Axis("Threshold", score.ticks),
        Axis("Error rate, %", PERCENT),
        [Line("FNMR", "genuine", *_steps(thresholds, fnmr)), *fmrs],
    )


def _steps(thresholds: Floats, rates: Floats) -> tuple[Floats, Floats]:
    """A rate holds from the threshold before its own."""
    return np.append(-np.inf, np.repeat(thresholds, 2)[:-1]), np.repeat(rates, 2)


def _histogram(kind: str, values: Floats, axis: Axis) -> Line:
    ends = axis.ticks[0], axis.ticks[-1]
    counts, edges = np.histogram(np.clip(values, *ends), 40, ends)
    heights = np.pad(np.repeat(100 * counts / len(values), 2), 1)
    return Line(kind.capitalize(), kind, np.repeat(edges, 2), heights)


def _worst(names: list[str], writers: list[Scores], everyone: Scores) -> tuple[str, Table]:
    """Who causes the errors, at the threshold where everybody's two rates are equal."""
    kind = "skilled" if len(everyone.skilled) else "random"
    thresholds, fmr, fnmr = error_curve(everyone.genuine, getattr(everyone, kind))
    threshold = thresholds[np.argmax(fnmr >= fmr)]
    rows = []
    for name, writer in zip(names, writers, strict=True):
        forged = getattr(writer, kind)
        passed = accepted(forged, threshold) if len(forged) else None
        own = eer(writer.genuine, forged) if len(forged) else None
        rows.append((name, (100 - accepted(writer.genuine, threshold), passed, own)))
    rows.sort(key=lambda row: -row[1][0] - (row[1][1] or 0))
    columns = [
        "Writer",
        "Genuine rejected",
        f"{kind.capitalize()} accepted",
        "EER at own threshold",
    ]
    title = f"The worst writers at the equal-error threshold of {threshold:.3g}, %"
    return title, (columns, [[name, *map(cell, rates)] for name, rates in rows[:WORST]])
