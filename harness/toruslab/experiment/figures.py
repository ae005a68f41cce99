"""The figure that an experiment returns. It is data; the report draws it."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from toruslab.base.labels import KEEPS_LATEX, ByLabel, Label
from toruslab.experiment.tables import Table
from toruslab.experiment.values import Number, Value


@dataclass(frozen=True)
class Point:
    series: Label
    x: Annotated[float | str, *KEEPS_LATEX]
    y: Value
    id: str | None = None


@dataclass
class Panel:
    """One pair of axes. With `bars` and `stacked`, each x is a category.

    `unit` converts the values as in a table. `marks` are labelled vertical lines.
    """

    title: Label
    x_label: Label
    y_label: Label
    unit: str = ""
    style: Literal["lines", "bars", "stacked"] = "lines"
    log_x: bool = False
    log_y: bool = False
    marks: ByLabel = field(default_factory=dict)
    points: list[Point] = field(default_factory=list)

    def add(self, series: str, x: float | str, y: Number, *, id: str | None = None) -> None:
        """Adds a point. With an `id`, the published number is drawn beside it."""
        self.points.append(Point(series, x if isinstance(x, str) else float(x), Value.of(y), id))


@dataclass
class Figure:
    """Panels that the report draws with error bars, above the title and the caption.

    Its points get no verdicts; only a table's cells do. In a `Latex` label it typesets the formulas
    that Matplotlib knows, and shows a citation as its key.
    """

    title: Label
    panels: list[Panel]
    caption: Label = ""

    def as_table(self) -> Table:
        """The plotted numbers, for an item that has no table of its own."""
        table = Table(self.title, self.panels[0].x_label, protocol=self.caption)
        for panel in self.panels:
            prefix = panel.title + ": " if len(self.panels) > 1 else ""
            for point in panel.points:
                x = point.x if isinstance(point.x, str) else f"{point.x:g}"
                table.add(prefix + x, point.series, point.y, panel.unit)
        return table
