"""Times sums of ring samples under each storage, in alternation."""

import functools

from toruslab import _core, intervals
from toruslab.experiment import Context, ParameterSet
from toruslab.intervals import Estimate
from toruslab.measure.rounds import alternate, paired_ratio

CACHES = ("L1", "L2", "L3")
SHAKE_SHARE = 16
"""SHAKE-256 is so slow that it gets this many times fewer samples and additions."""


def time_sums(
    context: Context,
    memory: ParameterSet,
    xoshiro: ParameterSet,
    vaes: ParameterSet,
    shake256: ParameterSet,
    counts: list[int],
    key_samples: list[int],
    their_cache_bytes: float,
) -> dict[str, Estimate | float]:
    """The seconds of one addition by `storage/count`, and ratios round by round.

    `key_samples` are a key's without unfolding, and then with it. They are summed as they are, and
    scaled by our last cache over `their_cache_bytes`. A cache that hwloc does not know has size 0.
    """
    keys = _core.KeyStore(
        context.seed,
        kernel=context.kernel,
        huge_pages=context.host.hardware.huge_pages is not False,
    )
    caches = context.host.machine.cache_bytes
    metrics: dict[str, Estimate | float] = {
        f"cache/{level}": size for level, size in zip(CACHES, (*caches, 0, 0, 0), strict=False)
    }
    most = max(counts)
    scale = min(caches[-1] / their_cache_bytes if caches else 1, most / max(key_samples))
    series = {"unfolded": key_samples, "scaled": [max(1, round(n * scale)) for n in key_samples]}
    calls = {}
    for storage, params in {"memory": memory, "xoshiro": xoshiro, "vaes": vaes}.items():
        samples = _core.AdditionTimer(params.checked(), keys, most)
        metrics[f"bytes/{storage}"] = samples.held_bytes / most
        more = [*series["unfolded"], *series["scaled"]] if storage == "memory" else []
        for count in (*counts, *more):
            calls[storage, count] = functools.partial(samples.seconds, count, most // 2)
    few = max(1, most // SHAKE_SHARE)
    samples = _core.AdditionTimer(shake256.checked(), keys, few)
    calls["shake256", few] = functools.partial(samples.seconds, few, few)

    rounds = dict(zip(calls, alternate(list(calls.values()), context.samples), strict=True))
    for (storage, count), seconds in rounds.items():
        name = storage if storage == "shake256" else f"{storage}/{count}"
        metrics[name] = intervals.median(seconds)
        if storage in ("xoshiro", "vaes"):
            metrics[f"speedup/{name}"] = paired_ratio(rounds["memory", count], seconds)
    metrics["slowdown/shake256"] = paired_ratio(rounds["shake256", few], rounds["memory", most])
    for name, (plain, *larger) in series.items():
        for place, count in enumerate(larger):
            ratio = paired_ratio(rounds["memory", count], rounds["memory", plain])
            metrics[f"slowdown/{name}/{place}"] = ratio
    metrics["read_bandwidth"] = _core.measure_read_bandwidth(context.kernel)
    return metrics
