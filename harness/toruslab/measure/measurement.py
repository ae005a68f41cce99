"""What to measure. These are plain values: building one checks it and makes no key."""

import functools
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, get_args

from toruslab import _core, plugins
from toruslab.base.digests import digest
from toruslab.base.errors import InputError, check_known, check_range
from toruslab.machine.host import MAX_THREADS
from toruslab.measure.advice import failure_warnings, promise_warnings
from toruslab.measure.fingerprint import papers_hash, source_hash
from toruslab.parameters import ParameterSet

Probe = Literal["time", "noise", "size", "correctness"]
PROBES: tuple[Probe, ...] = get_args(Probe)

DEFAULT_SAMPLES = 256
DEFAULT_ROUNDS = 15
MAX_SAMPLES = 10**9
MAX_ROUNDS = 1000
MAX_BATCH = 4096
MAX_SEED = 2**64 - 1
MIN_KEY_SETS = 16
"""Fewer keys than this, but more than one, say too little about their spread for an interval."""
MAX_KEY_SETS = 4096


@dataclass(frozen=True)
class Measurement:
    """One technique on one parameter set, under some probes. It gives one record."""

    technique: str
    params: ParameterSet
    probes: tuple[Probe, ...] = ("time",)
    _: KW_ONLY
    samples: int = DEFAULT_SAMPLES
    """Trials, for `noise` and `correctness`."""
    key_sets: int | None = None
    """The independent keys that share the trials. By default several if they are cheap."""
    rounds: int = DEFAULT_ROUNDS
    """Rounds, for `time`."""
    batch: int = 1
    """Above 1, `time` shares this many evaluations among the threads, and reports one's share."""
    threads: int | None = None
    """By default one for `time`, and all of the host's cores for trials."""
    seed: int = 1
    table: tuple[int, ...] | None = None
    kernel: str | None = None
    """By default the best one that the host allows."""
    shard: tuple[int, int] | None = None
    """Which of how many parts of the trials to run; see `split`."""

    def __post_init__(self) -> None:
        for probe in self.probes:
            check_known("probe", probe, PROBES)
        if not self.probes:
            raise InputError(f"a measurement needs a probe: {', '.join(PROBES)}.")
        object.__setattr__(self, "probes", tuple(p for p in PROBES if p in self.probes))
        check_range("samples", self.samples, 1, MAX_SAMPLES)
        check_range("rounds", self.rounds, 1, MAX_ROUNDS)
        check_range("batch", self.batch, 1, MAX_BATCH)
        check_range("seed", self.seed, 0, MAX_SEED)
        if self.threads is not None:
            check_range("threads", self.threads, 1, MAX_THREADS)
        if self.key_sets not in (None, 1):
            most = min(MAX_KEY_SETS, self.samples)
            if self.key_sets not in range(MIN_KEY_SETS, most + 1):
                raise InputError(
                    f"the number of key sets is {self.key_sets}, but must be 1, or from "
                    f"{MIN_KEY_SETS} to {MAX_KEY_SETS} and at most the {self.samples} samples."
                )
        if self.shard is not None:
            if self.timed or "size" in self.probes:
                raise InputError("only noise and correctness can be split into shards.")
            check_range("the number of shards", self.shard[1], 1, self.samples)
            check_range("the shard's index", self.shard[0], 0, self.shard[1] - 1)
        self.build()

    def __str__(self) -> str:
        return f"{self.technique} on {self.params.name}"

    @property
    def members(self) -> tuple["Measurement", ...]:
        """Itself, so that a measurement and a timing group can be treated alike."""
        return (self,)

    @property
    def timed(self) -> bool:
        """Whether it must have the machine to itself."""
        return "time" in self.probes

    @property
    def sampled(self) -> bool:
        """Whether it runs random trials."""
        return "noise" in self.probes or "correctness" in self.probes

    @property
    def trials(self) -> range:
        """The numbers of its trials."""
        index, count = self.shard or (0, 1)
        return range(self.samples * index // count, self.samples * (index + 1) // count)

    @property
    def warnings(self) -> tuple[str, ...]:
        """What is weak or noisy about it, though it runs."""
        log2_failure = self.predict().log2_failure
        noisy = failure_warnings(self.technique, self.params, self.table, log2_failure)
        return (*self.params.warnings, *noisy, *promise_warnings(self.params, log2_failure))

    @property
    def plugins(self) -> dict[str, str]:
        """The hashes of the plug-ins that it runs, by file."""
        return plugins.used_by(self.technique, self.params.settings)

    @property
    def fingerprint(self) -> str:
        """A hash of the code that can decide its results. One plug-in may build on any other."""
        used = self.plugins
        return digest([source_hash(), used and [used, papers_hash()]])

    @property
    def notes(self) -> dict[str, Any]:
        """The fields of its record that say what is known of the set, and decide no result."""
        claim = self.params.security
        return {
            "params_name": self.params.name,
            "inferred": dict(self.params.inferred),
            "security": str(claim) if claim else None,
        }

    @property
    def key_sizes(self) -> list[_core.KeySize]:
        """Its evaluation keys. This and the next members are by formula, and make no key."""
        return self.build().keys

    @property
    def key_bytes(self) -> int:
        """Of all its keys, in coefficient form."""
        return sum(key.coefficient_bytes for key in self.key_sizes)

    @property
    def held_key_bytes(self) -> int:
        """Of all its keys, as they lie in memory."""
        return sum(key.held_bytes for key in self.key_sizes)

    @property
    def ciphertext_bytes(self) -> int:
        """Of one input."""
        return self.build().ciphertext_bytes

    @property
    def cost(self) -> _core.Cost:
        """Of one evaluation."""
        return self.build().cost

    def count(self, operation: str) -> float:
        """How many of this operation, such as `rotations`, one evaluation has."""
        return self.cost.operations.get(operation, 0)

    def predict(self) -> _core.Prediction:
        """The model's variance for an average key, and its failure rate as a mean over keys.

        They are `variance` and `log2_failure`. `log2_beyond(margin)` gives the tail of the error.
        """
        return self.build().predict()

    def build(self) -> _core.Technique:
        """The technique as the core runs it."""
        return _build(self.technique, self.params, self.table, plugins.load())

    def request(self) -> dict[str, Any]:
        """All that it asks for and that bears on its results, as JSON can hold it."""
        request: dict[str, Any] = {
            "technique": self.technique,
            "params": dict(self.params.settings),
            "probes": list(self.probes),
            "seed": self.seed,
            "kernel": self.kernel,
            "table": self.table and digest(self.table),
        }
        if self.sampled:
            request |= {"samples": self.samples, "key_sets": self.key_sets, "shard": self.shard}
        if self.timed:
            request |= {"rounds": self.rounds, "batch": self.batch, "threads": self.threads or 1}
        return request

    @functools.cached_property
    def id(self) -> str:
        """A hash of `request`: the same on every machine and for every build."""
        return digest(self.request())


@dataclass(frozen=True)
class TimingGroup:
    """Timings that alternate in one process, so that a ratio can pair their rounds.

    It gives one record a member. Where their keys do not fit in memory together, they run in
    parts, and each part alternates with a common `pbs`: the one with the smallest key among the
    members' parameter sets.
    """

    members: tuple[Measurement, ...]

    def __post_init__(self) -> None:
        if not self.members or any(member.probes != ("time",) for member in self.members):
            raise InputError("a timing group needs members whose only probe is time.")
        if len({member.rounds for member in self.members}) > 1:
            raise InputError("the members of a timing group must have the same number of rounds.")

    def __str__(self) -> str:
        others = len(self.members) - 1
        return f"{self.members[0]}" + (f" and {others} more" if others else "")

    @property
    def timed(self) -> bool:
        return True

    @functools.cached_property
    def id(self) -> str:
        return digest([member.id for member in self.members])


Task = Measurement | TimingGroup


def check_technique(name: str) -> None:
    check_known("technique", name, [technique.name for technique in plugins.load().techniques()])


@functools.lru_cache(maxsize=1024)
def _build(
    name: str, params: ParameterSet, table: tuple[int, ...] | None, registry: _core.Registry
) -> _core.Technique:
    check_technique(name)
    if table and not 0 <= min(table) <= max(table) < 2**63:
        raise InputError(f"a table holds values from {min(table)} to {max(table)}, not digits.")
    try:
        return _core.Technique(name, _core.Parameters(dict(params.given), registry), table)
    except _core.ParameterError as error:
        raise InputError(f"{params.name}: {error}") from error
