"""The numbers in the prose that follow from table 4 and figure 1."""

from toruslab.experiment import Lab, Reason, Table, add_ratio, largest, smallest

from . import _procedures, _sums
from ._storages import AES_DEPARTURE, SEEDED

ID = "mosfhet24"


def add(table: Table, lab: Lab) -> None:
    _add_sums(table, lab)
    _add_sizes(table, lab)
    _add_combinations(table, lab)


def _add_sums(table: Table, lab: Lab) -> None:
    sums = _sums.time_sample_sums(lab)
    metrics = sums.metrics
    best = largest(sums.speedup(storage, count) for storage in SEEDED for count in sums.counts)
    rate = metrics["bytes/memory"] / metrics[f"memory/{sums.counts[-1]}"]
    in_cache = smallest(metrics[f"{storage}/1"] for storage in SEEDED)
    ceiling = metrics[f"memory/{sums.counts[-1]}"] / in_cache
    table.add(
        "Seed expansion: largest gain in a sum",
        "Value",
        best,
        "x",
        id=f"{ID}/s0/seed_expansion/speedup",
        protocol=f"The largest in figure 1. {_sums.PROTOCOL}",
        departures=[_sums.GROUP_DEPARTURE, AES_DEPARTURE],
        reasons=[
            Reason(
                "this machine",
                f"Memory gives one core {rate / 1e9:.1f} GB/s here. A generator that never waited "
                f"for a body would gain only {ceiling:.2f}.",
                ceiling.below(2),
            )
        ],
    )
    slowdown = metrics["slowdown/shake256"]
    table.add(
        "Seed expansion: slowdown with SHAKE-256",
        "Value",
        slowdown,
        "x",
        id=f"{ID}/s4.2/shake256/slowdown",
        protocol="One addition with OpenSSL's SHAKE-256, over one from memory beyond the caches.",
    )
    unfolded, scaled = (
        smallest(metrics[f"slowdown/{name}/{place}"] for place in range(len(_sums.UNFOLDINGS)))
        for name in ("unfolded", "scaled")
    )
    text = (
        f"Our last cache has {metrics['cache/L3'] / 2**20:.0f} MiB. With the counts scaled to fill "
        f"it as they fill the authors' cache, the slowdown is {scaled:.2f}."
    )
    table.add(
        "Slowdown of an addition in set 2's unfolded keys",
        "Value",
        unfolded,
        "x",
        id=f"{ID}/s5.3/set2/unfolded/slowdown",
        protocol="Figure 1's sum at the sizes for u = 2 and 4, over that for u = 1: the lesser.",
        departures=[_sums.GROUP_DEPARTURE],
        reasons=[Reason("this machine", text, scaled)],
    )
    for section in ("5.2", "5.3"):
        table.add(
            f"One addition of polynomials, in section {section}",
            "Value",
            metrics["memory/1"] / 2,
            "ns",
            id=f"{ID}/s{section}/polynomial_addition/time",
            protocol="Half of an addition in figure 1's shortest sum.",
            departures=[_sums.GROUP_DEPARTURE],
            relative_to=f"{ID}/s5.3/forward_fft/time",
        )


def _add_sizes(table: Table, lab: Lab) -> None:
    metrics = _sums.time_sample_sums(lab).metrics
    protocol = "The memory that figure 1's samples take."
    table.add(
        "One ring sample",
        "Value",
        metrics["bytes/memory"],
        "KiB",
        id=f"{ID}/s5.3/rlwe_sample/size",
        protocol=protocol,
    )
    table.add(
        "Seeded ring samples: compression",
        "Value",
        metrics["bytes/memory"] / metrics["bytes/vaes"],
        "x",
        id=f"{ID}/s4.2/seeded_rlwe/compression",
        protocol=protocol,
    )


def _add_combinations(table: Table, lab: Lab) -> None:
    timed = _procedures.time_procedures(lab)
    for row, name, slowest, fastest, protocol in (
        (
            "Circuit bootstrap: all techniques together",
            "circuit_bootstrap",
            ("cbs", "memory"),
            ("cbs_bml_rlwe_ks", "vaes"),
            "Table 4's plain form from memory, over BML + RLWE KS with AES, which is the pair that "
            "gives the printed figure.",
        ),
        (
            "Full-domain bootstrap: slowest over fastest",
            "fdfb",
            ("fdfb_ks21", "memory"),
            ("fdfb_c", "memory"),
            "Table 4's FDFB-KS21 over FDFB-C, both from memory.",
        ),
    ):
        ours, control = (
            times[slowest] / times[fastest] for times in (timed.seconds, timed.on_spqlios)
        )
        add_ratio(
            table, row, "Value", ours, control, id=f"{ID}/s5.4/{name}/speedup", protocol=protocol
        )
