"""Measures techniques over a grid of parameter values, with the points timed in alternation."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from toruslab.errors import InputError, check_known
from toruslab.machine import Host
from toruslab.measure import (
    PROBES,
    Measurement,
    Probe,
    Task,
    TimingGroup,
    check_fits,
    needs,
    run,
)
from toruslab.measure.measurement import DEFAULT_ROUNDS, DEFAULT_SAMPLES
from toruslab.parameters import ParameterSet, plain
from toruslab.parameters import Value as Setting
from toruslab.scheme.checks import Entries, require_type, table_values
from toruslab.sweep_results import Point, Sweep, shown

MAX_POINTS = 256

_Choice = TypeVar("_Choice")

# A refusal of this kind is a slip of the pen, and not a corner of the grid that cannot exist.
_MISTYPED = re.compile(r"unknown_key|unknown_choice|wrong_type|^unknown technique")


def sweep(
    techniques: str | Iterable[str],
    params: ParameterSet,
    values: Mapping[str, Iterable[Setting | None]] | None = None,
    *,
    probes: Probe | Sequence[Probe] = PROBES,
    table: Entries | None = None,
    samples: int = DEFAULT_SAMPLES,
    key_sets: int | None = None,
    rounds: int = DEFAULT_ROUNDS,
    batch: int = 1,
    threads: int | None = None,
    seed: int = 1,
    kernel: str | None = None,
    host: Host | None = None,
    progress: Callable[[float], None] | None = None,
) -> Sweep:
    """Measures each technique at every combination of `values`, which are lists by dotted key.

        sweep("pbs", params, {"rotation.levels": [2, 3, 4]}).frame

    The options are those of `toruslab measure`.
    A point that cannot exist or does not fit in memory is left out, with the reason.
    `progress` gets shares of 1. Raises InputError for a mistyped name, or if no point can run.
    """
    require_type("params", params, ParameterSet)
    host, probes = host or Host(), [probes] if isinstance(probes, str) else probes
    for probe in probes:
        check_known("probe", probe, PROBES)
    entries = None if table is None else table_values(table)
    axes = _axes_of(values or {})
    fixed = {key: choices[0] for key, choices in axes.items() if len(choices) == 1}
    points = _points(techniques, {key: axes[key] for key in axes if key not in fixed})
    measurements = {}
    for index, point in enumerate(points):
        try:
            changed = params.with_settings({**fixed, **point.settings})
            measurement = Measurement(
                point.technique,
                changed,
                tuple(probes),
                samples=samples,
                key_sets=key_sets,
                rounds=rounds,
                batch=batch,
                threads=threads,
                seed=seed,
                table=entries,
                kernel=kernel,
            )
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
    changes = ", ".join(f"{key}={shown(value)}" for key, value in fixed.items())
    return Sweep(f"{params.name} with {changes}" if fixed else params.name, tuple(points))


def _axes_of(values: Mapping[str, Iterable[Setting | None]]) -> dict[str, list[Setting | None]]:
    axes = {}
    for key, choices in values.items():
        if isinstance(choices, str) or not isinstance(choices, Iterable):
            raise InputError(f"{key} is swept over {choices!r}, but needs a list of values.")
        axes[key] = _distinct(map(plain, choices))
    return axes


def _distinct(choices: Iterable[_Choice]) -> list[_Choice]:
    listed = list(itertools.islice(choices, MAX_POINTS + 1))
    _check_count(len(listed))
    return [choice for i, choice in enumerate(listed) if choice not in listed[:i]]


def _check_count(points: int) -> None:
    if not 1 <= points <= MAX_POINTS:
        found = f"more than {MAX_POINTS}" if points else "no"
        raise InputError(f"the sweep has {found} points, but must have from 1 to {MAX_POINTS}.")


def _points(
    techniques: str | Iterable[str], axes: Mapping[str, list[Setting | None]]
) -> list[Point]:
    names = [techniques] if isinstance(techniques, str) else _distinct(techniques)
    _check_count(len(names) * math.prod(map(len, axes.values())))
    return [
        Point(name, dict(zip(axes, combination, strict=True)))
        for name in names
        for combination in itertools.product(*axes.values())
    ]
