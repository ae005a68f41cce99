"""Figure 1's measurement, which the prose and table 4's explanations share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from toruslab.experiment import Lab, Reason, Scatter, Value, smallest
from toruslab.experiment.lab import Metrics

from ._storages import GENERATORS, set4
from ._sum_timing import time_sums

UNFOLDINGS = (2, 4)
_ONE_PASS = 4

PROTOCOL = (
    "One sum goes round and round some ring samples of set 4, by the code of our key switches. "
    "Each time is the median of rounds that alternate among all counts and storages."
)
GROUP_DEPARTURE = "We add up to four samples in each pass over the sum, and prefetch the next ones."
SINGLY = (
    "The plain loop, our reading of Algorithm 19, adds one sample at a time, prefetches nothing "
    "and runs xoroshiro on AVX2."
)
SINGLY_PROTOCOL = f"{SINGLY} Its times in figure 1's longest sum stand in for our switches'."


@dataclass(frozen=True)
class Sums:
    """A count defaults to the longest sum, which no cache holds. `singly` is the plain loop."""

    counts: list[int]
    plain_key_samples: int
    metrics: Metrics

    def seconds(self, storage: str, count: int | None = None, *, singly: bool = False) -> Value:
        return self.metrics[f"{'singly/' * singly}{storage}/{count or self.counts[-1]}"]

    def speedup(self, storage: str, count: int | None = None, *, singly: bool = False) -> Value:
        """Over memory."""
        return self.metrics[f"{'singly/' * singly}speedup/{storage}/{count or self.counts[-1]}"]


def loop_reason(singly: Value) -> Reason:
    """For a ratio that would be `singly` in the plain loop."""
    how = "extrapolated from figure 1's sum" if singly.basis == "extrapolated" else "measured"
    text = f"{GROUP_DEPARTURE} {SINGLY} With that loop it is {singly:.2f}, {how}, which reproduces."
    return Reason("our kernel", text, singly)


def between_loops_reason(ours: Value, singly: Value) -> Reason:
    """Holds if the change of loop alone carries a gain from below the published one to above it."""
    text = (
        f"The loop decides this gain. The published one lies between the plain loop's {singly:.2f} "
        f"and our {ours:.2f}."
    )
    return Reason("our kernel", text, Scatter(replace(singly, low=singly.high, high=ours.low)))


def generator_reason(sums: Sums, storages: Sequence[str], gain: Value | float) -> Reason:
    """Holds if these generators are too slow for `gain`, even with nothing to read."""
    cached = smallest(sums.seconds(storage, _ONE_PASS) for storage in storages)
    ceiling = sums.seconds("memory") / cached
    text = (
        f"The generator is too slow on this CPU. Even with its {_ONE_PASS} samples in the cache, a "
        f"seeded sum is only {ceiling:.2f} times as fast as a whole one from memory."
    )
    return Reason("this machine", text, ceiling.below(gain))


def time_sample_sums(lab: Lab) -> Sums:
    powers = [1 << power for power in range(lab.by_scale(smoke=10, quick=14, full=16))]
    # A cache holds the seeded samples and not the whole ones over only one octave, where the gain
    # peaks. Steps of a whole octave could meet it only at its edge.
    counts = sorted([*powers, *(3 * count // 2 for count in powers[5:-1])])
    set2 = lab.params("mosfhet24/set2")
    plain = int(set2["lwe.dimension"]) * (int(set2["ring.rank"]) + 1) * int(set2["rotation.levels"])
    key_samples = [plain, *((plain << u) // u for u in UNFOLDINGS)]
    rounds = lab.by_scale(smoke=1, quick=11, full=101)
    sample_bytes = 16 * int(set4(lab, "memory")["ring.degree"])
    metrics = lab.compute(
        time_sums,
        *(set4(lab, storage) for storage in GENERATORS),
        counts,
        key_samples,
        samples=rounds,
        timed=True,
        seconds=2 + rounds * counts[-1] * sample_bytes / 2e8,
        memory_bytes=3 * counts[-1] * sample_bytes + (1 << 30),
    )
    return Sums(counts, plain, metrics)
