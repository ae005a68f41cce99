"""The object through which an experiment asks for measurements and reads their results."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Protocol, TypeVar

from toruslab import _core
from toruslab.base.errors import InputError, unknown_name
from toruslab.base.intervals import MIN_MEDIAN_SAMPLES
from toruslab.experiment.computation import Computation, Function
from toruslab.experiment.item import Source
from toruslab.experiment.results import name_of
from toruslab.experiment.values import Basis, Missing, Rounds, Value, not_run
from toruslab.measure import Measurement, Record, Task, TimingGroup
from toruslab.measure.measurement import MAX_SAMPLES
from toruslab.parameters import ParameterSet

Scale = Literal["smoke", "quick", "full"]
Changes = dict[str, bool | int | float | str | None]
Request = Task | Computation
LookUp = Callable[[Request], Sequence[Record] | Missing]

MOST_ROUNDS = 200
"""`--samples` also sets the rounds of a timing, up to this many."""

_FORMULA_METRICS = ("predicted_", "key_bytes", "seeded_key_bytes", "ciphertext_bytes")

T = TypeVar("T")


@dataclass(frozen=True)
class Metrics:
    """What one record holds, by name or by a path of keys. Each is missing until it is measured."""

    _source: str
    _record: Record | Missing

    def __getitem__(self, path: object) -> Value:
        record, name, sources = self._record, name_of(path), (self._source,)
        if isinstance(record, Missing):
            return replace(not_run(record.cause, record.reason), sources=sources)
        if name not in record.metrics:
            raise unknown_name("metric", name, record.metrics)
        metric = record.metrics[name]
        basis: Basis = "computed" if name.startswith(_FORMULA_METRICS) else "measured"
        value = Value(float(metric.value), float(metric.low), float(metric.high), basis, sources)
        if name != "seconds" or (timing := record.timing) is None:
            return value
        rounds = Rounds(timing.session, timing.seconds, timing.part, timing.anchor_seconds)
        return replace(value, rounds=rounds, flags=timing.flags)

    def get(self, *path: object) -> Value | None:
        """The same, but None if the record was made and has no such number."""
        lacks = isinstance(self._record, Record) and name_of(path) not in self._record.metrics
        return None if lacks else self[path]

    def text(self, *path: object) -> str:
        """A text that a computed function returned. It is empty until then."""
        return self._detail("text", path, "")

    def settings(self, *path: object) -> Changes:
        """Those of a parameter set that a computed function returned. They are empty until then."""
        return self._detail("parameter set", path, Changes())

    def _detail(self, noun: str, path: object, empty: T) -> T:
        if isinstance(self._record, Missing):
            return empty
        found = {k: v for k, v in self._record.details.items() if isinstance(v, type(empty))}
        if name_of(path) not in found:
            raise unknown_name(noun, name_of(path), found)
        return found[name_of(path)]


class Paper(Protocol):
    """What a lab may know of its paper, which is never a published result."""

    @property
    def folder(self) -> Path | None: ...
    @property
    def self_contained(self) -> bool: ...
    def load_set(self, name: str) -> ParameterSet: ...
    def smoke_settings(self) -> Mapping[str, bool | int | float | str]: ...
    def given(self, id: str) -> Value: ...


class Lab:
    """An experiment's `build` runs twice: to plan, when every result is missing, and to tabulate.

    So what it asks for must not depend on a result.
    """

    def __init__(
        self,
        paper: Paper,
        scale: Scale,
        seed: int,
        samples: int | None,
        look_up: LookUp,
        sample_factor: int = 1,
        kernels: Sequence[str] = (),
    ) -> None:
        self.scale = scale
        self.kernels = tuple(kernels or _core.available_kernels())
        """Those of the machine that measures, best first. A redraw has those of its records."""
        self._paper = paper
        self._seed = seed
        self._samples = samples
        self._sample_factor = sample_factor
        self._look_up = look_up
        self.requests: dict[str, Request] = {}
        self.sources: dict[str, Source] = {}
        self.inferred: dict[str, None] = {}

    def by_scale(self, *, smoke: T, quick: T, full: T) -> T:
        """The argument that is named after this run's scale."""
        return {"smoke": smoke, "quick": quick, "full": full}[self.scale]

    def params(
        self, name: str, changes: Mapping[str, bool | int | float | str | None] | None = None
    ) -> ParameterSet:
        """The set `<paper>/<set>`, with `changes` by dotted key.

        At the smoke scale, the `[smoke]` settings of `paper.toml` apply before the changes.
        """
        reduced = self._paper.smoke_settings() if self.scale == "smoke" else {}
        params = self._paper.load_set(name).with_settings({**reduced, **(changes or {})})
        self.inferred |= dict.fromkeys(_inferred(params))
        return params

    def given(self, id: str) -> float:
        """A published parameter or third-party figure, in its printed unit. Never a result."""
        return self._paper.given(id).value

    def rounded(self, id: str) -> Value:
        """The same for a figure that the authors rounded. Its interval is all that rounds to it."""
        return self._paper.given(id)

    def measure(self, measurement: Measurement) -> Metrics:
        """Runs the probes `noise`, `size` or `correctness`, with the run's seed."""
        if measurement.timed:
            raise InputError(f"{measurement}: use lab.time for timings, or name other probes.")
        if measurement.sampled:
            samples = self._trials(measurement.samples)
            key_sets = None if (measurement.key_sets or 0) > samples else measurement.key_sets
            measurement = replace(measurement, samples=samples, key_sets=key_sets)
        return self._request(replace(measurement, seed=self._seed))[0]

    def time(
        self, contenders: Mapping[T, Measurement], rounds: int | None = None
    ) -> dict[T, Value]:
        """The seconds that each contender takes, timed in alternation.

        Sums and ratios of these are taken round by round. Time together what you will compare,
        and no more: all their keys are held at once if they fit. A ratio of times from two calls is
        flagged `unpaired`. By default there are 15 rounds at the quick scale and 101 at the full
        one, each of at least 30 ms for a contender.
        """
        rounds = self._rounds(rounds or self.by_scale(smoke=2, quick=15, full=101))
        members = {
            label: replace(contender, seed=self._seed, rounds=rounds)
            for label, contender in contenders.items()
        }
        distinct = {member.id: member for member in members.values()}
        group = TimingGroup(tuple(distinct.values()))
        results = dict(zip(distinct, self._request(group), strict=True))
        return {label: results[member.id]["seconds"] for label, member in members.items()}

    def compute(
        self,
        function: Function,
        *arguments: object,
        samples: int = 1,
        seconds: float = 1.0,
        memory_bytes: int = 512 << 20,
        timed: bool = False,
        unless: Value | None = None,
        core_seconds: float = 0.0,
    ) -> Metrics:
        """Runs `function(context, *arguments)` in a job, and keeps what it returns.

        The arguments are parameter sets, or what JSON can hold. `seconds` and `memory_bytes` are
        estimates for the plan. So is `core_seconds`, further work in the unit of
        `evaluation_seconds`, which the plan scales to the machine.
        If `timed`, the job runs pinned to a core and alone on the machine.
        If `unless` is a missing value, nothing runs, and that stands for results not yet stored.

        The function returns dicts and lists, nested at will, of numbers, estimates, texts and
        parameter sets. Read them as `found[key, ...]`, or with `get`, `text` and `settings`.

        It runs again when any of these changes. Other code, such as a package, is not watched.

        - A file in its paper's folder, other than `paper.toml` and the modules of tables and
          figures. Those modules count too if the function stands in one, or a helper imports one.
        - Another paper's plug-in or set, unless `paper.toml` says `self_contained = true`. The job
          then enforces that every set comes as an argument, and that no such plug-in is used.
        - The code of toruslab that measures.
        """
        if unless is not None and unless.missing is None:
            raise InputError("unless takes None, or a missing value as not_run gives it.")
        if not inspect.isfunction(function) or "<" in function.__qualname__:
            raise InputError(
                "lab.compute needs a function from the top level of a module, so that its "
                "arguments are all that it depends on."
            )
        if samples > 1:
            samples = self._rounds(samples) if timed else self._trials(samples)
        assert self._paper.folder
        computation = Computation(
            function,
            arguments,
            self._seed,
            samples,
            seconds,
            memory_bytes,
            timed,
            self._paper.folder,
            self._paper.self_contained,
            None if unless is None else unless.missing,
            core_seconds,
        )
        return self._request(computation)[0]

    def _trials(self, own: int) -> int:
        own = self._samples or own
        return max(own, min(own * self._sample_factor, MAX_SAMPLES))

    def _rounds(self, own: int) -> int:
        """The run's options never take a timing's interval away."""
        return max(min(self._trials(own), max(own, MOST_ROUNDS)), min(own, MIN_MEDIAN_SAMPLES))

    def _request(self, request: Request) -> list[Metrics]:
        self.requests[request.id] = request
        found = self._look_up(request)
        results = []
        members: Sequence[Measurement | Computation] = request.members
        for position, member in enumerate(members):
            key = f"{request.id}:{position}"
            record = found if isinstance(found, Missing) else found[position]
            self.sources[key] = _source(member, record)
            results.append(Metrics(key, record))
        return results


def request_id(source_key: str) -> str:
    """The request that a key in a value's `sources` belongs to."""
    return source_key.partition(":")[0]


def _source(member: Measurement | Computation, record: Record | Missing) -> Source:
    if isinstance(member, Computation):
        source = Source(str(member), member.timed, member.samples)
    else:
        samples = member.rounds if member.timed else member.samples if member.sampled else 1
        label = f"{' and '.join(member.probes)} of {member}"
        source = Source(label, member.timed, samples, inferred=_inferred(member.params))
    if isinstance(record, Missing):
        return source
    build = record.build
    commit = f", commit {build.commit[:10]}{' (dirty)' * bool(build.dirty)}" if build.commit else ""
    return replace(
        source,
        record=f"{record.name}.json",
        kernel=record.kernel,
        threads=record.threads,
        machine=f"{record.machine.cpu} (machine {record.machine.id[:8]})",
        build=f"{build.build_type} build, {build.compiler}{commit}",
        flags=record.timing.flags if record.timing else (),
    )


def _inferred(params: ParameterSet) -> tuple[str, ...]:
    by_reason: dict[str, list[str]] = {}
    for key, why in params.inferred.items():
        value = params[key]
        by_reason.setdefault(why, []).append(f"{key} = {str(value).lower()}")
    name = params.name.partition(" with ")[0]
    return tuple(f"In {name}, {', '.join(values)}: {why}" for why, values in by_reason.items())
