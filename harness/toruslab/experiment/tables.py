"""The table that an experiment returns, and the reasons that it stores for its cells."""

import sys
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from toruslab.base.labels import Label
from toruslab.experiment.units import scale_of
from toruslab.experiment.values import Cause, Check, Number, Value


@dataclass(frozen=True)
class Scatter:
    """A control that holds if the published number lies in the interval of `estimates`.

    That is the range of what our own samples give when as few are taken as the paper took.
    """

    estimates: Value

    @property
    def sources(self) -> tuple[str, ...]:
        return self.estimates.sources


@dataclass(frozen=True)
class Reason:
    """An explanation of a `differs`, shown only while its `control` holds.

    The control is a check, or else the same quantity with the supposed cause removed. That holds
    if the judge finds that it reproduces the published number. A `Scatter` also explains an
    `inconclusive`. With the cause `unexplained`, it says what was tried, unless another holds.
    With `inferred parameter` or `transcription`, the control is the value under another reading,
    and the result is `unverifiable` while that holds.

    The other causes are `paper`, `our kernel` and `this machine`. A check is a comparison of
    values, such as `(switch / gate).above(0.5)`.
    """

    cause: Cause
    text: str
    control: Check | Value | Scatter


@dataclass(frozen=True)
class Cell:
    """One entry of a table: a value, a text, or only a published number. See `Table.add`."""

    row: Label
    column: Label
    value: Value | None = None
    text: Label = ""
    unit: str = ""
    id: str | None = None
    protocol: str = ""
    departures: tuple[str, ...] = ()
    reasons: tuple[Reason, ...] = ()
    caveat: str = ""
    relative_to: str | None = None
    trials_id: str | None = None
    source_line: str = ""
    unverifiable: str = ""
    group: str = ""
    threads: int = 1

    @property
    def sources(self) -> tuple[str, ...]:
        """The measurements behind the value and behind its controls."""
        parts = [self.value, *(reason.control for reason in self.reasons)]
        keys = (key for part in parts if part is not None for key in part.sources)
        return tuple(dict.fromkeys(keys))

    def in_unit(self, value: Value) -> Value:
        """`value`, which is in seconds, bytes or a fraction, in the unit of this cell."""
        scale = scale_of(self.unit)
        return value if scale == 1 else value / scale


@dataclass
class Table:
    """Cells by row and column, in the order in which they are added.

    `protocol` and `departures` hold for every cell. `baseline` is the id of the timing to which
    the others are compared; the default is the first. Any label is plain text, or a `Latex`.
    """

    title: Label
    row_heading: Label = ""
    protocol: Label = ""
    departures: Sequence[Label] = ()
    baseline: str | None = None
    cells: list[Cell] = field(default_factory=list)

    def add(
        self,
        row: str,
        column: str,
        content: Number | str | None,
        unit: str = "",
        *,
        id: str | None = None,
        protocol: str = "",
        departures: Sequence[str] = (),
        reasons: Sequence[Reason] = (),
        caveat: str = "",
        relative_to: str | None = None,
        trials_id: str | None = None,
        unverifiable: str = "",
        group: str = "",
        threads: int = 1,
    ) -> None:
        """Adds a cell. `content` is None where only a published number is shown.

        The units ns, us, ms, s, min, h, KB, MB, GB, KiB, MiB, GiB and % convert the value, and any
        other is a label. It must be the unit of the published number, except that MiB also stands
        for a printed MB, and so on.

        `id` names the published number, which has one cell in the whole paper. `protocol` says how
        ours is measured or computed, and `departures` lists how that differs from the paper's way.
        `reasons` explain a result that differs.
        `caveat` goes wherever a verdict of `reproduced` does, if that proves less than it seems to.
        `unverifiable` says why agreement would prove nothing at all, as with a fitted value.
        A count or a rate of events gives, in `trials_id`, the id of the paper's number of trials.
        Scale a count of ours to that many.

        Times are judged within their `group`, which is one machine and one implementation, and
        among those for which the paper used as many `threads`. `relative_to` overrides the
        table's baseline, and is the default group.
        """
        if any((cell.row, cell.column) == (row, column) for cell in self.cells):
            raise ValueError(f"the table already has a cell in row {row!r}, column {column!r}")
        if isinstance(departures, str) or isinstance(self.departures, str):
            raise TypeError("departures is a list of sentences, not one string")
        self.cells.append(
            Cell(
                row=row,
                column=column,
                value=None if content is None or isinstance(content, str) else Value.of(content),
                text=content if isinstance(content, str) else "",
                unit=unit,
                id=id,
                protocol=protocol,
                departures=tuple(departures),
                reasons=tuple(reasons),
                caveat=caveat,
                relative_to=relative_to,
                trials_id=trials_id,
                unverifiable=unverifiable,
                group=group,
                threads=threads,
                source_line=_callers_line(),
            )
        )


def _callers_line() -> str:
    for frame, line in traceback.walk_stack(sys._getframe()):
        if (path := Path(frame.f_code.co_filename)).parent != Path(__file__).parent:
            return f"{Path(*path.parts[-3:]).as_posix()}:{line}"
    return ""
