"""Table 6: the latency of each bootstrap against the extension."""

from toruslab.experiment import Lab, Table, largest, smallest

from ._latency import (
    PARALLEL,
    SERIAL,
    Latency,
    authors_threads,
    extensions,
    latency_departures,
    time_sets,
)
from ._sets import FULL_DOMAIN

ROWS = {
    SERIAL: "HDEBS, NP",
    PARALLEL: "HDEBS, P",
    **{f"{technique}_parallel": f"{label}-EBS, P" for label, technique in FULL_DOMAIN.items()},
}


def build(lab: Lab) -> Table:
    latencies = time_sets(lab)
    table = Table(
        "Latency of the extended bootstraps",
        "",
        protocol=(
            "One bootstrap with its key switch; HDEBS is the half-domain one. NP runs on one "
            "thread, and P on one for each of the 2^ν parts, as far as there are cores."
        ),
        departures=latency_departures(lab),
    )
    composed = [_how_composed(latencies["I1"])]
    for row, label in ROWS.items():
        for name, latency in latencies.items():
            for extension in extensions(name, row):
                seconds = latency.seconds[row, extension]
                table.add(
                    f"{label}, ν = {extension}",
                    name,
                    seconds,
                    "ms",
                    id=f"ly23/t6/{row}/nu{extension}/{name.lower()}",
                    relative_to=f"ly23/t6/{SERIAL}/nu0/{name.lower()}",
                    group="all sets",
                    threads=authors_threads(row, extension),
                    departures=composed if seconds.basis == "extrapolated" else (),
                )
    return table


def _how_composed(timed: Latency) -> str:
    ratios = [
        timed.composed(row, extension) / timed.seconds[row, extension]
        for row in timed.rotations
        for extension in extensions("I1", row)[2:]
    ]
    return (
        "Beyond ν = 1 this time is composed: the method's own at ν = 1, plus what ν adds to HDEBS "
        "for each of its rotations. On set I1, where all are timed, that rule gives "
        f"{smallest(ratios):.2f} to {largest(ratios):.2f} times the measurement."
    )
