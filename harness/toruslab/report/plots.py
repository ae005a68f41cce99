"""Draws figures, with the published numbers beside ours."""

import contextlib
import io
import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, Literal

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.mathtext import MathTextParser
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator
from matplotlib.transforms import ScaledTranslation

from toruslab.base.labels import Latex, readable
from toruslab.experiment.figures import Figure, Panel, Point
from toruslab.experiment.units import scale_of
from toruslab.judge.published import Published

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#999999")
_MARKERS = "os^vPX<>h"
# In inches: one of two columns, and a page of 14 cm. Type keeps its size at these widths.
COLUMN_WIDTH, PAGE_WIDTH = 3.3, 5.5
_PANEL_HEIGHT = 2.1
_MOST_HEIGHT = 6.4
_Y_AXIS = 0.45
_LEGEND_LINE = 0.15
_CHARACTERS_AN_INCH = 15
_MOST_TICKS = 10
_LEGEND_CHARACTERS_AN_INCH = 17
_UNITS = {"us": "µs", "torus^2": "torus²", "x": "×"}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_PUBLISHED: dict[str, Any] = {"marker": "D", "mfc": "white", "ms": 3.5, "zorder": 4}
STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 8,
    "axes.titleweight": "bold",
    "lines.linewidth": 1.1,
    "figure.constrained_layout.hspace": 0.06,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "legend.fontsize": 7,
    "legend.columnspacing": 1.2,
    "pdf.fonttype": 42,
}


def draw(
    figure: Figure, published: Mapping[str, Published], formats: Sequence[Literal["png", "pdf"]]
) -> list[bytes]:
    """The figure as a file of each format, with no caption. Equal figures give equal bytes."""
    panels = [_for_matplotlib(panel) for panel in figure.panels]
    first, names = set(_names(panels[:1])), _names(panels)
    series = max(len(_names([panel])) for panel in panels)
    choices = (1,) if series > len(_COLOURS) else (2, 1) if len(panels) in (2, 4) else (3, 2, 1)
    room = max(map(_inches_for_categories, panels))
    across = next((n for n in choices if n <= len(panels) and n * room <= PAGE_WIDTH), 1)
    down = -(-len(panels) // across)
    is_small = len(panels) == 1 and series <= len(_COLOURS) and room <= COLUMN_WIDTH
    width = COLUMN_WIDTH if is_small else PAGE_WIDTH
    # Panels that have a series in common share their colours, and one legend.
    shared = all(first.intersection(_names([panel])) for panel in panels)
    shared &= len(names) <= max(series, len(_COLOURS))
    groups = [panels] if shared else [[panel] for panel in panels]
    with mpl.rc_context(STYLE | {"text.parse_math": True}):
        legends = [_legend(g, published, width if shared else width / across) for g in groups]
        lines = max(math.ceil(len(k["labels"]) / k["ncols"]) if k else 0 for k in legends)
        height = _PANEL_HEIGHT * (1.5 if series > len(_COLOURS) else 1) * down
        height += _LEGEND_LINE * lines * (1 if shared else down)
        canvas = Canvas(figsize=(width, min(height, _MOST_HEIGHT)), layout="constrained")
        for index, panel in enumerate(panels):
            axes = canvas.add_subplot(down, across, index + 1)
            _draw_panel(
                axes, panel, names if shared else _names([panel]), published, width / across
            )
            if not shared and legends[index]:
                below = axes.transAxes + ScaledTranslation(0, -0.42, canvas.dpi_scale_trans)
                place = {"bbox_to_anchor": (0.45, 0), "bbox_transform": below}
                axes.legend(**legends[index], loc="upper center", **place)
        if shared and legends[0]:
            canvas.legend(**legends[0], loc="outside lower center")
        return saved(canvas, formats, 170)


def _inches_for_categories(panel: Panel) -> float:
    """The width at which their names do not touch, if the longer ones are wrapped."""
    names = {point.x for point in panel.points if isinstance(point.x, str)}
    pieces = (word for name in names for word in (name.split() if len(name) > 6 else [name]))
    longest = max(map(len, pieces), default=0)
    return (longest + 1) * len(names) / _CHARACTERS_AN_INCH + _Y_AXIS


def _for_matplotlib(panel: Panel) -> Panel:
    return replace(
        panel,
        title=_mathtext(panel.title),
        x_label=_mathtext(panel.x_label),
        y_label=_mathtext(panel.y_label),
        marks={_mathtext(label): x for label, x in panel.marks.items()},
        points=[
            replace(
                p, series=_mathtext(p.series), x=_mathtext(p.x) if isinstance(p.x, str) else p.x
            )
            for p in panel.points
        ],
    )


def _mathtext(label: str) -> str:
    """Matplotlib typesets the formulas of a `Latex` that it knows. All else is shown as text."""
    if isinstance(label, Latex) and len(pieces := re.split(r"(?<!\\)\$", label.source)) > 1:
        pieces[::2] = [readable(piece).replace("$", r"\$") for piece in pieces[::2]]
        with contextlib.suppress(ValueError):
            MathTextParser("path").parse("$".join(pieces))
            return Latex("$".join(pieces), "$".join(pieces))
    return label.replace("$", r"\$")


def _wrapped(label: str, inches: float) -> str:
    if isinstance(label, Latex):
        return label  # A formula cannot be broken.
    room = max(int(inches * _CHARACTERS_AN_INCH), 4)
    return textwrap.fill(label, room, break_long_words=False)


def saved(canvas: Canvas, formats: Sequence[str], dpi: int) -> list[bytes]:
    """Without a date, so that the same figure gives the same bytes."""
    files = [io.BytesIO() for _ in formats]
    for file, format in zip(files, formats, strict=True):
        undated = {"CreationDate": None} if format == "pdf" else {}
        canvas.savefig(file, format=format, dpi=dpi, metadata=undated)
    return [file.getvalue() for file in files]


def _names(panels: Sequence[Panel]) -> list[str]:
    return list(dict.fromkeys(point.series for panel in panels for point in panel.points))


def _colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def _line_style(index: int) -> dict[str, Any]:
    """The first markers are the largest, so that a series still shows under a later one."""
    return {
        "color": _colour(index),
        "marker": _MARKERS[index % len(_MARKERS)],
        "markersize": 5 if index == 0 else 3.2,
        "linestyle": "-" if index < len(_COLOURS) else "--",
    }


def _legend(
    panels: Sequence[Panel], published: Mapping[str, Published], inches: float
) -> dict[str, Any]:
    """The arguments of a legend that is at most so wide, or none if it would say nothing."""
    names = _names(panels)
    drawn = [(p, panel.style) for panel in panels for p in panel.points if p.y.missing is None]
    entries: dict[str, Artist] = {}
    for name, style in dict.fromkeys((point.series, style) for point, style in drawn):
        index = names.index(name)
        line = Line2D([], [], **_line_style(index))
        entries[name] = line if style == "lines" else Patch(color=_colour(index))
    labels = sorted(entries, key=names.index)
    handles = [entries[label] for label in labels]
    if any(point.id in published for point, _ in drawn):
        labels.append("published")
        handles.append(Line2D([], [], color="black", linestyle="", **_PUBLISHED))
    if any(point.y.basis == "extrapolated" and style == "lines" for point, style in drawn):
        labels.append("hollow: extrapolated")
        handles.append(Line2D([], [], color="black", linestyle="", marker="o", mfc="white", ms=4))
    if len(labels) < 2:
        return {}
    fitting = max(int(inches * _LEGEND_CHARACTERS_AN_INCH / (max(map(len, labels)) + 6)), 1)
    rows = math.ceil(len(labels) / fitting)
    return {"handles": handles, "labels": labels, "ncols": math.ceil(len(labels) / rows)}


def _draw_panel(
    axes: Axes,
    panel: Panel,
    names: Sequence[str],
    published: Mapping[str, Published],
    inches: float,
) -> None:
    axes.set_title(_wrapped(panel.title, 0.85 * (inches - _Y_AXIS)))
    axes.set_xlabel(_wrapped(panel.x_label, 0.9 * inches))
    unit = _UNITS.get(panel.unit, panel.unit)
    label = f"{panel.y_label} ({_mathtext(unit)})" if unit else panel.y_label
    axes.set_ylabel(label if isinstance(panel.y_label, Latex) else _wrapped(label, 1.9))
    series: dict[str, list[Point]] = {name: [] for name in _names([panel])}
    for point in panel.points:
        if point.y.missing is None:
            series[point.series].append(replace(point, y=point.y / scale_of(panel.unit)))
    if not any(series.values()):
        axes.text(0.5, 0.5, "not run", ha="center", transform=axes.transAxes)
        axes.set(xticks=[], yticks=[])
        return

    _draw_series(axes, panel, series, names, published, inches)
    for label, x in panel.marks.items():
        axes.axvline(x, color="grey", linestyle=":", linewidth=1)
        axes.text(x, 0.99, f" {label}", va="top", transform=axes.get_xaxis_transform(), size=7)
    if panel.log_x:
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:.10g}")
    if panel.log_y:
        axes.set_yscale("log")
        bottom, top = axes.get_ylim()
        if top < 1000 * bottom:
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}" if 1e-3 < bottom < top < 1e6 else _as_power)
        axes.tick_params(which="minor", labelleft=False)
    axes.grid(axis="y")


def _as_power(number: float, _: float) -> str:
    digit, exponent = f"{number:.0e}".split("e")
    return f"{digit}·" * (digit != "1") + "10" + str(int(exponent)).translate(_SUPERSCRIPTS)


def _draw_series(
    axes: Axes,
    panel: Panel,
    series: Mapping[str, Sequence[Point]],
    names: Sequence[str],
    published: Mapping[str, Published],
    inches: float,
) -> None:
    categories = list(dict.fromkeys(point.x for point in panel.points))
    numeric = panel.style == "lines" and not any(isinstance(x, str) for x in categories)
    width = 0.75 / len(series) if panel.style == "bars" else 0.6
    tops = dict.fromkeys(categories, 0.0)
    for position, (name, points) in enumerate(series.items()):
        colour = _colour(names.index(name))
        shift = (position - (len(series) - 1) / 2) * width if panel.style == "bars" else 0
        xs = [float(p.x) if numeric else categories.index(p.x) + shift for p in points]
        ys = [p.y.value for p in points]
        errors = [[p.y.value - p.y.low for p in points], [p.y.high - p.y.value for p in points]]
        bars: dict[str, Any] = {"yerr": errors, "capsize": 2} if any(map(any, errors)) else {}
        if panel.style == "lines":
            style = _line_style(names.index(name))
            axes.errorbar(xs, ys, **bars, **style)
            hollow = [i for i, point in enumerate(points) if point.y.basis == "extrapolated"]
            style |= {"linestyle": "", "mfc": "white", "zorder": 3}
            axes.plot([xs[i] for i in hollow], [ys[i] for i in hollow], **style)
        elif points:
            axes.bar(xs, ys, width, [tops[p.x] for p in points], color=colour, **bars)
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
        room = (inches - _Y_AXIS) / len(categories)
        labels = [_wrapped(x if isinstance(x, str) else f"{x:g}", room) for x in categories]
        axes.set_xticks(range(len(categories)), labels)
    elif not panel.log_x and all(float(x).is_integer() for x in categories):
        places = sorted(map(float, categories))
        if len(places) <= _MOST_TICKS and len({b - a for a, b in pairwise(places)}) == 1:
            characters = len(places) * max(len(f"{x:g} ") for x in places)
            room = max(inches - _Y_AXIS, _Y_AXIS) * _CHARACTERS_AN_INCH
            axes.set_xticks(places[:: math.ceil(characters / room)])
        else:
            axes.locator_params(axis="x", integer=True)
