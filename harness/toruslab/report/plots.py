"""Draws figures, with the published numbers beside ours."""

import io
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import LogLocator

from toruslab.experiment.figures import Figure, Panel, Point
from toruslab.experiment.units import scale_of
from toruslab.judge.published import Published

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#999999")
_MARKERS = "os^vPX<>h"
_PANELS_ACROSS = 3
_PUBLISHED: dict[str, Any] = {"marker": "D", "mfc": "white", "ms": 4.5, "zorder": 4}
STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "pdf.fonttype": 42,
}


def draw(
    figure: Figure, published: Mapping[str, Published], formats: Sequence[Literal["png", "pdf"]]
) -> list[bytes]:
    """The figure as a file of each format. Equal figures give equal bytes."""
    with mpl.rc_context(STYLE):
        across = 2 if len(figure.panels) == 4 else min(len(figure.panels), _PANELS_ACROSS)
        down = -(-len(figure.panels) // across)
        width = max(4.2 * across, 6.4)
        series = max(len({point.series for point in panel.points}) for panel in figure.panels)
        width, height = (max(width, 7.4), 5.4) if series > len(_COLOURS) else (width, 3.7)
        canvas = Canvas(figsize=(width, height * down + 0.3), layout="constrained")
        canvas.suptitle(textwrap.fill(figure.title, int(width * 11)), fontweight="bold")
        for index, panel in enumerate(figure.panels):
            _draw_panel(canvas.add_subplot(down, across, index + 1), panel, published)
        files = []
        for format in formats:
            output = io.BytesIO()
            undated = {"CreationDate": None} if format == "pdf" else {}
            canvas.savefig(output, format=format, dpi=130, metadata=undated)
            files.append(output.getvalue())
        return files


def _draw_panel(axes: Axes, panel: Panel, published: Mapping[str, Published]) -> None:
    axes.set_title(panel.title)
    axes.set_xlabel(panel.x_label)
    axes.set_ylabel(f"{panel.y_label} ({panel.unit})" if panel.unit else panel.y_label)
    series: dict[str, list[Point]] = {point.series: [] for point in panel.points}
    for point in panel.points:
        if point.y.gap is None:
            series[point.series].append(replace(point, y=point.y / scale_of(panel.unit)))
    if not any(series.values()):
        axes.text(0.5, 0.5, "not run", ha="center", transform=axes.transAxes)
        axes.set(xticks=[], yticks=[])
        return

    _draw_series(axes, panel, series, published)
    has_published = any(p.id in published for points in series.values() for p in points)
    if has_published:
        axes.plot([], [], color="black", linestyle="", label="published", **_PUBLISHED)
    for label, x in panel.marks.items():
        axes.axvline(x, color="grey", linestyle=":", linewidth=1)
        axes.text(x, 0.99, f" {label}", va="top", transform=axes.get_xaxis_transform(), size=8)
    if panel.log_x:
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:.10g}")
    if panel.log_y:
        axes.set_yscale("log")
        bottom, top = axes.get_ylim()
        if top < 1000 * bottom:
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.tick_params(which="minor", labelleft=False)
    axes.grid(axis="y")
    if len(series) > 1 or has_published:
        many = len(series) > len(_COLOURS)
        axes.legend(
            loc="upper center", bbox_to_anchor=(0.5, -0.12 if many else -0.21), ncols=3 + many
        )


def _draw_series(
    axes: Axes,
    panel: Panel,
    series: Mapping[str, Sequence[Point]],
    published: Mapping[str, Published],
) -> None:
    categories = list(dict.fromkeys(point.x for point in panel.points))
    numeric = panel.style == "lines" and not any(isinstance(x, str) for x in categories)
    width = 0.75 / len(series) if panel.style == "bars" else 0.6
    tops = dict.fromkeys(categories, 0.0)
    for index, (name, points) in enumerate(series.items()):
        colour = _COLOURS[index % len(_COLOURS)]
        shift = (index - (len(series) - 1) / 2) * width if panel.style == "bars" else 0
        xs = [float(p.x) if numeric else categories.index(p.x) + shift for p in points]
        ys = [p.y.value for p in points]
        errors = [[p.y.value - p.y.low for p in points], [p.y.high - p.y.value for p in points]]
        if panel.style == "lines":
            marker = _MARKERS[index % len(_MARKERS)]
            style = marker + ("-" if index < len(_COLOURS) else "--")
            axes.errorbar(xs, ys, errors, fmt=style, color=colour, ms=4, capsize=2, label=name)
            hollow = [i for i, point in enumerate(points) if point.y.basis == "extrapolated"]
            at = ([xs[i] for i in hollow], [ys[i] for i in hollow])
            axes.plot(*at, marker, color=colour, mfc="white", ms=4, zorder=3)
        elif points:
            bottoms = [tops[p.x] for p in points]
            axes.bar(xs, ys, width, bottoms, yerr=errors, color=colour, capsize=2, label=name)
        if panel.style == "stacked":
            tops |= {p.x: tops[p.x] + p.y.value for p in points}
        printed = {
            x: published[p.id].value
            for x, p in zip(xs, points, strict=True)
            if p.id and p.id in published
        }
        outline, line = (colour, ":") if panel.style == "lines" else ("black", "")
        axes.plot([*printed], [*printed.values()], color=outline, linestyle=line, **_PUBLISHED)
    if not numeric:
        room = max(48 // len(categories), 6)
        labels = [textwrap.fill(str(x), room, break_long_words=False) for x in categories]
        axes.set_xticks(range(len(categories)), labels)
    elif not panel.log_x and all(float(x).is_integer() for x in categories):
        axes.locator_params(axis="x", integer=True)
