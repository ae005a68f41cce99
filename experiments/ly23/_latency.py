"""The times of table 6, which figure 2 draws."""

from dataclasses import dataclass

from toruslab.experiment import Lab, Measurement, Value

from ._sets import FULL_DOMAIN, SETS, SMALL_SWITCHES

SERIAL, PARALLEL = "hdebs_serial", "hdebs_parallel"
MOST_THREADS = 24
"""The authors' cores."""

_LARGEST_EXTENSION = {"I1": 6, "III1": 6, "I3": 4, "III3": 4}
_FULL_DOMAIN_EXTENSIONS = range(5)
_FULL_DOMAIN_ROWS = {f"{technique}_parallel": technique for technique in FULL_DOMAIN.values()}


@dataclass(frozen=True)
class Latency:
    """One set's seconds, by the row's name in the published ids and the extension."""

    seconds: dict[tuple[str, int], Value]
    rotations: dict[str, float]

    def composed(self, row: str, extension: int) -> Value:
        """A full-domain time from its own at ν = 1, and what ν adds to each of its rotations."""
        growth = self.seconds[PARALLEL, extension] - self.seconds[PARALLEL, 1]
        return (self.seconds[row, 1] + self.rotations[row] * growth).extrapolated()


def extensions(name: str, row: str) -> range:
    """Those that the paper times."""
    if row in (SERIAL, PARALLEL):
        return range(_LARGEST_EXTENSION.get(name, 5) + 1)
    return _FULL_DOMAIN_EXTENSIONS


def authors_threads(row: str, extension: int) -> int:
    return 1 if row == SERIAL else min(1 << extension, MOST_THREADS)


def threads(lab: Lab, row: str, extension: int) -> int:
    return min(authors_threads(row, extension), lab.by_scale(smoke=2, quick=2, full=MOST_THREADS))


def latency_departures(lab: Lab) -> list[str]:
    departures = ["We run on our kernel. The authors timed the TFHE library."]
    if lab.scale != "full":
        departures += [
            f"Parallel rows run on at most 2 threads, where the authors have {MOST_THREADS} cores. "
            "Only ν = 0 and 1 are comparable.",
            "Each time is the median of three rounds, so its interval is only their range.",
            "The key switches multiply their samples, where the authors' look them up. They read "
            "as many, and spare us 50 GB of keys.",
        ]
    return departures


def time_sets(lab: Lab) -> dict[str, Latency]:
    """All sets take turns, since the table's shape compares each with the others."""
    contenders = {name: _contenders(lab, name) for name in SETS}
    seconds = lab.time(
        {(name, cell): m for name, own in contenders.items() for cell, m in own.items()},
        rounds=lab.by_scale(smoke=1, quick=3, full=15),
    )
    latencies = {}
    for name, own in contenders.items():
        rotations = {row: own[row, 0].count("rotations") for row in _FULL_DOMAIN_ROWS}
        latency = latencies[name] = Latency({cell: seconds[name, cell] for cell in own}, rotations)
        for row in _FULL_DOMAIN_ROWS:
            for extension in extensions(name, row):
                latency.seconds.setdefault((row, extension), latency.composed(row, extension))
    return latencies


def _contenders(lab: Lab, name: str) -> dict[tuple[str, int], Measurement]:
    """Below the full scale, only I1 times the full-domain methods beyond ν = 1."""
    # The TFHE library holds every set's key in doubles. We would halve III1's alone.
    settings = {"rotation.key_storage": "double", **({} if lab.scale == "full" else SMALL_SWITCHES)}
    base = lab.params(f"ly23/{name}", settings)
    return {
        (row, extension): Measurement(
            technique,
            base.with_settings({"rotation.extension": extension}),
            threads=threads(lab, row, extension),
        )
        for row, technique in {SERIAL: "ks-pbs", PARALLEL: "ks-pbs", **_FULL_DOMAIN_ROWS}.items()
        for extension in extensions(name, row)
        if row not in _FULL_DOMAIN_ROWS or extension <= 1 or name == "I1" or lab.scale == "full"
    }
