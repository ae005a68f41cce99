"""Figure 2: the half-domain bootstrap's latency against the degree of the extended ring."""

import math

from toruslab.experiment import Figure, Lab, Measurement, Panel, Table, combine, smallest

from ._latency import PARALLEL, SERIAL, extensions, latency_departures, threads, time_sets

FLAT = 1.5
"""A step that takes less than this many times as long has found threads for its new parts."""


def build(lab: Lab) -> tuple[Table, Figure]:
    latencies = {name: latency.seconds for name, latency in time_sets(lab).items()}
    most = threads(lab, PARALLEL, extensions("I1", PARALLEL)[-1])
    panels = []
    for row, title in ((SERIAL, "Serial"), (PARALLEL, f"On up to {most} threads")):
        panel = Panel(title, "ν + log2 N", "Latency", "ms", log_y=True)
        for name, seconds in latencies.items():
            log2_degree = math.log2(lab.params(f"ly23/{name}").integer("ring.degree"))
            for extension in extensions(name, row):
                panel.add(name, extension + log2_degree, seconds[row, extension])
        panels.append(panel)

    table = Table("What the latencies show", "Set", departures=latency_departures(lab))
    # So few rounds are too rough to compare, so this times the first steps again.
    again = lab.time(
        {
            extension: Measurement(
                "pbs",
                lab.params("ly23/I1", {"rotation.extension": extension}),
                threads=threads(lab, PARALLEL, extension),
            )
            for extension in range(most.bit_length() + 1)
        }
    )
    growth = [again[i + 1] / again[i] for i in range(len(again) - 1)]
    table.add(
        "I1",
        "Last flat ν",
        combine(_leading_flat_steps, *growth),
        id="ly23/f2/parallel/saturation_nu",
        protocol=f"The last ν up to which each step takes less than {FLAT} times as long.",
    )
    table.add("I1", "Threads", most)
    gains = (
        latencies[f"{family}{1 + extension}"][SERIAL, 0]
        / latencies[f"{family}1"][SERIAL, extension]
        for family in ("I", "III")
        for extension in (1, 2)
    )
    table.add(
        "I and III",
        "Least gain over a larger N",
        smallest(gains),
        "x",
        id="ly23/s0/larger_ring/speedup",
        protocol="N = 2048 and 4096 unextended, over N = 1024 with ν = 1 and 2, on one thread.",
    )
    caption = "The times of table 6, which has the published ones beside them."
    return table, Figure("Latency of the half-domain bootstrap", panels, caption)


def _leading_flat_steps(*growth: float) -> float:
    return next((step for step, ratio in enumerate(growth) if ratio >= FLAT), len(growth))
