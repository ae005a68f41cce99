"""`toruslab peers`"""

import dataclasses
from statistics import geometric_mean, median

import click

from toruslab.base import intervals
from toruslab.base.intervals import Estimate
from toruslab.base.units import format_seconds
from toruslab.cli import _options
from toruslab.cli._loading import host_for
from toruslab.cli._output import print_columns, print_json, progress_bar
from toruslab.machine.lock import machine_lock
from toruslab.measure import Measurement, peers
from toruslab.measure.provenance import this_build
from toruslab.plugins import load_parameters

_HEADINGS = ("ours, min", "median", "TFHE-rs, min", "median", "ratio of minima", "paired ratio")


@click.command()
@click.argument("technique", type=click.Choice(peers.PEER_TECHNIQUES), default="pbs")
@click.option(
    "--params",
    multiple=True,
    metavar="SET|FILE",
    default=peers.STANDARD_SETS,
    show_default=True,
    help="A parameter set. May be repeated.",
)
@_options.settings
@click.option("--rounds", default=31, show_default=True, help="Rounds on each side.")
@_options.kernel
@_options.hardware
@_options.as_json
def command(
    technique: str,
    params: tuple[str, ...],
    assignments: tuple[str, ...],
    rounds: int,
    kernel: str | None,
    hardware: str,
    as_json: bool,
) -> None:
    """Time a technique, by default pbs, against TFHE-rs in alternation on one core."""
    host = host_for(hardware)
    kernel = host.kernel(kernel)
    sets = {name: load_parameters(name, assignments) for name in params}
    races = {}
    with machine_lock(exclusive=True), progress_bar(f"{technique} against TFHE-rs") as advance:
        for name, chosen in sets.items():
            contenders: dict[str, peers.Entrant] = {
                "ours": Measurement(technique, chosen, rounds=rounds, kernel=kernel),
                "theirs": peers.Peer(technique, chosen, kernel=kernel),
            }
            races[name] = peers.race(contenders, host, rounds)
            advance(1 / len(sets))
    speedups = {name: laps.ratio("theirs", "ours") for name, laps in races.items()}
    mean = intervals.product([*speedups.values()], [1 / len(races)] * len(races))

    if as_json:
        shapes = [
            {
                "name": name,
                "params": sets[name].nested(),
                "seconds": laps["ours"],
                "peer_seconds": laps["theirs"],
                "speedup": dataclasses.asdict(speedups[name]),
            }
            for name, laps in races.items()
        ]
        print_json(
            {
                "format": 1,
                "technique": technique,
                "kernel": kernel,
                "machine": host.machine.model_dump(mode="json"),
                "build": this_build().model_dump(mode="json"),
                "shapes": shapes,
                "geometric_mean": dataclasses.asdict(mean),
            }
        )
        return
    click.echo(f"{technique} on one core of {host.machine.cpu}, kernel {kernel}, {rounds} rounds\n")
    of_minima = {name: min(laps["theirs"]) / min(laps["ours"]) for name, laps in races.items()}
    rows: list[tuple[str, ...]] = [("shape", *_HEADINGS)]
    for name, laps in races.items():
        times = (format_seconds(of(side)) for side in laps.values() for of in (min, median))
        paired = " ".join((_interval(speedups[name]), *speedups[name].flags))
        rows.append((name, *times, f"{of_minima[name]:.2f}", paired))
    mean_of_minima = geometric_mean(of_minima.values())
    rows.append(("geometric mean", "", "", "", "", f"{mean_of_minima:.2f}", _interval(mean)))
    print_columns(rows)


def _interval(estimate: Estimate) -> str:
    return f"{estimate.value:.2f} ({estimate.low:.2f} to {estimate.high:.2f})"
