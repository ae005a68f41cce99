"""Measures techniques over a grid of parameter values, with the points timed in alternation."""

import base64
import importlib
import itertools
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toruslab.errors import InputError, unknown_name
from toruslab.experiment import Figure, Panel, Table, Value
from toruslab.experiment.item import Item
from toruslab.experiment.lab import Metrics
from toruslab.files import write_atomically
from toruslab.judge.verdicts import JudgedItem
from toruslab.machine import Host
from toruslab.measure import (
    PROBES,
    Measurement,
    Probe,
    Record,
    RecordStore,
    Task,
    TimingGroup,
    check_fits,
    needs,
    run,
)
from toruslab.parameters import ParameterSet, plain
from toruslab.parameters import Value as Setting
from toruslab.report.grid import Grid, grids
from toruslab.report.latex import to_latex
from toruslab.report.markdown import to_markdown
from toruslab.scheme.checks import Entries, require_type, table_values
from toruslab.workflow.folders import RunFolders

if TYPE_CHECKING:
    import pandas as pd

MAX_POINTS = 256

# A refusal of this kind is a slip of the pen, and not a corner of the grid that cannot exist.
_MISTYPED = re.compile(r"unknown_key|unknown_choice|wrong_type|^unknown technique")
# The metric, its heading and unit, and whether it gets a panel.
_SHOWN = (
    ("seconds", "Time", "ms", True),
    ("variance", "σ", "log2", True),
    ("predicted_variance", "σ predicted", "log2", False),
    ("wrong", "Wrong", "", False),
    ("predicted_log2_failure", "Failure predicted", "log2", True),
    ("key_bytes", "Keys", "MiB", True),
)


@dataclass(frozen=True)
class Point:
    """One technique at one value of each swept key. It has records, or the reason for none."""

    technique: str
    settings: Mapping[str, Setting | None]
    records: tuple[Record, ...] = ()
    reason: str = ""

    def __str__(self) -> str:
        return ", ".join([self.technique, *(f"{k}={_shown(v)}" for k, v in self.settings.items())])

    def value(self, metric: str) -> Value | None:
        """A metric as a table shows it, with a variance as log2 of the deviation."""
        for record in self.records:
            if metric in record.metrics:
                value = Metrics(record.name, record)[metric]
                return value.log2_stddev() if metric.endswith("variance") else value
        return None


@dataclass(frozen=True, repr=False)
class Sweep:
    """What `sweep` found. It prints as a table, and a notebook shows its plot too."""

    params_name: str
    points: tuple[Point, ...]

    def __repr__(self) -> str:
        grid = self._grid()
        rows = [[column.heading for column in grid.columns]]
        rows += [[f"{entry.text} {entry.marks}".strip() for entry in row] for row in grid.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([grid.title, "", *lines, "", *grid.notes])

    def _ipython_display_(self) -> None:
        from toruslab.report.plots import draw

        display = importlib.import_module("IPython.display").display
        display({"text/markdown": to_markdown([self._grid()]), "text/plain": repr(self)}, raw=True)
        display(
            {"image/png": base64.b64encode(draw(self._figure(), {}, ["png"])[0]).decode()}, raw=True
        )

    @property
    def records(self) -> list[Record]:
        """Each point has one for `time`, and one for the other probes."""
        return [record for point in self.points for record in point.records]

    @property
    def frame(self) -> "pd.DataFrame":
        """One row for each metric of each point, as from `load_results`."""
        from toruslab.results import frame_of

        return frame_of(self.records)

    def save(self, folder: str | Path = ".") -> list[Path]:
        """Writes the run `sweep`: records, a table as CSV, Markdown and LaTeX, and a plot.

        Returns the table's and the plot's files, which are named for the techniques and the keys.
        """
        from toruslab.report.plots import draw

        folders, grid = RunFolders("sweep", Path(folder)), [self._grid()]
        keys = list(self.points[0].settings)
        name = "-".join([*self._techniques, *keys])[:120]
        columns = ["technique", *keys, "metric", "value", "low", "high", "unit", "flags"]
        png, pdf = draw(self._figure(), {}, ["png", "pdf"])
        files: dict[Path, str | bytes] = {
            folders.table(name, "csv"): self.frame.reindex(columns=columns).to_csv(index=False),
            folders.table(name, "md"): to_markdown(grid),
            folders.table(name, "tex"): to_latex(grid),
            folders.figure(name, "png"): png,
            folders.figure(name, "pdf"): pdf,
        }
        RecordStore(folders.records).save(self.records)
        for path, content in files.items():
            write_atomically(path, content)
        return list(files)

    def _grid(self) -> Grid:
        """The table, laid out for any format."""
        measured = [point for point in self.points if point.records]
        left_out = [f"Not run: {point}: {point.reason}" for point in self.points if point.reason]
        heading = ", ".join(self._axes(self.points[0]))
        table = Table(self._title, heading, self._protocol(), left_out)
        baseline = measured[0].value("seconds")
        for point in measured:
            row = ", ".join(map(_shown, self._axes(point).values()))
            for metric, column, unit, _ in _SHOWN:
                if (value := point.value(metric)) is None:
                    continue
                if metric == "wrong":
                    table.add(row, column, f"{value:.0f} of {point.value('trials'):.0f}")
                else:
                    table.add(row, column, value, unit)
                if metric == "seconds" and baseline is not None:
                    table.add(row, "Relative", value / baseline, "x")
        return grids(JudgedItem(Item("sweep", "", "", table)))[0]

    @property
    def _techniques(self) -> list[str]:
        return list(dict.fromkeys(point.technique for point in self.points))

    @property
    def _title(self) -> str:
        return f"{', '.join(self._techniques)} on {self.params_name}"

    def _axes(self, point: Point) -> dict[str, Setting | None]:
        """What tells the points apart."""
        named = len(self._techniques) > 1 or not point.settings
        return {**point.settings, **({"technique": point.technique} if named else {})}

    def _protocol(self) -> str:
        first = self.records[0]
        text = f"{first.machine.cpu}, kernel {first.kernel}, seed {first.seed}."
        if timed := next((record for record in self.records if record.timing), None):
            assert timed.timing
            threads = f"{timed.threads} thread{'s' * (timed.threads > 1)}"
            text += f" Times are medians of {len(timed.timing.seconds)} alternating rounds on "
            text += f"{threads}."
        if samples := max(record.samples for record in self.records):
            text += f" Each point has {samples} trials."
        return f"{text} Intervals are 95%."

    def _figure(self) -> Figure:
        axes = [self._axes(point) for point in self.points]
        across, *others = axes[0]
        numeric = all(type(values[across]) in (int, float) for values in axes)
        panels = []
        for metric, heading, unit, plotted in _SHOWN:
            panel = Panel("", across, heading, unit, style="lines" if numeric else "bars")
            for point, values in zip(self.points, axes, strict=True):
                if plotted and (value := point.value(metric)) is not None:
                    series = ", ".join(f"{key} {_shown(values[key])}" for key in others)
                    x = _shown(values[across])
                    if math.isfinite(value.low) and abs(value.value) < 1e300:
                        panel.add(series or "ours", float(x) if numeric else x, value)
            if numeric:
                panel.points.sort(key=lambda point: float(point.x))
            panels += [panel] * bool(panel.points)
        return Figure(self._title, panels or [Panel("", across, "")])


def sweep(
    techniques: str | Iterable[str],
    params: ParameterSet,
    values: Mapping[str, Iterable[Setting | None]] | None = None,
    *,
    probes: Probe | Sequence[Probe] = PROBES,
    table: Entries | None = None,
    host: Host | None = None,
    progress: Callable[[float], None] | None = None,
    **options: Any,
) -> Sweep:
    """Measures each technique at every combination of `values`, which are lists by dotted key.

        sweep("pbs", params, {"rotation.levels": [2, 3, 4]}).frame

    `options` are a `Measurement`'s: `samples`, `key_sets`, `rounds`, `batch`, `threads`, `seed` and
    `kernel`. A point that cannot exist or does not fit in memory is left out, with the reason.
    `progress` gets shares of 1. Raises InputError for a mistyped name, or if no point can run.
    """
    require_type("params", params, ParameterSet)
    host, probes = host or Host(), [probes] if isinstance(probes, str) else probes
    if unknown := [probe for probe in probes if probe not in PROBES]:
        raise unknown_name("probe", unknown[0], PROBES)
    options["table"] = None if table is None else table_values(table)
    axes = _axes_of(values or {})
    fixed = {key: choices[0] for key, choices in axes.items() if len(choices) == 1}
    points = _points(techniques, {key: axes[key] for key in axes if key not in fixed})
    measurements = {}
    for index, point in enumerate(points):
        try:
            changed = params.with_settings({**fixed, **point.settings})
            measurement = Measurement(point.technique, changed, tuple(probes), **options)
            check_fits(measurement, host)
            measurements[index] = measurement
        except InputError as error:
            if _MISTYPED.search(str(error)):
                raise
            reason = re.sub(rf"^{re.escape(params.name)}( with .*?)?: ", "", str(error))
            points[index] = replace(point, reason=reason)
    if not measurements:
        raise InputError(f"no point of the sweep can run. {points[0]}: {points[0].reason}")

    tasks: list[Task] = []
    if "time" in probes:
        tasks.append(
            TimingGroup(tuple(replace(m, probes=("time",)) for m in measurements.values()))
        )
    if others := tuple(probe for probe in probes if probe != "time"):
        tasks += [replace(measurement, probes=others) for measurement in measurements.values()]
    weights = {task: needs([task], host).seconds + 1e-3 for task in tasks}

    def advance(task: Task, share: float) -> None:
        if progress:
            progress(share * weights[task] / sum(weights.values()))

    records = [record for found in run(tasks, host, progress=advance) for record in found]
    for position, index in enumerate(measurements):
        points[index] = replace(points[index], records=(*records[position :: len(measurements)],))
    changes = ", ".join(f"{key}={_shown(value)}" for key, value in fixed.items())
    return Sweep(f"{params.name} with {changes}" if fixed else params.name, tuple(points))


def _axes_of(values: Mapping[str, Iterable[Setting | None]]) -> dict[str, list[Setting | None]]:
    axes = {}
    for key, choices in values.items():
        if isinstance(choices, str) or not isinstance(choices, Iterable):
            raise InputError(f"{key} is swept over {choices!r}, but needs a list of values.")
        first = [plain(choice) for choice in itertools.islice(choices, MAX_POINTS + 1)]
        axes[key] = [choice for i, choice in enumerate(first) if choice not in first[:i]]
    return axes


def _points(
    techniques: str | Iterable[str], axes: Mapping[str, list[Setting | None]]
) -> list[Point]:
    names = [techniques] if isinstance(techniques, str) else list(dict.fromkeys(techniques))
    count = len(names) * math.prod(map(len, axes.values()))
    if not 1 <= count <= MAX_POINTS:
        found = f"more than {MAX_POINTS}" if count else "no"
        raise InputError(f"the sweep has {found} points, but must have from 1 to {MAX_POINTS}.")
    return [
        Point(name, dict(zip(axes, combination, strict=True)))
        for name in names
        for combination in itertools.product(*axes.values())
    ]


def _shown(value: Setting | None) -> str:
    if value is None:
        return "default"
    return str(value).lower() if isinstance(value, bool) else str(value)
