"""`toruslab measure`"""

import logging
import math
from pathlib import Path
from typing import Any

import click

from toruslab.base.units import format_seconds, format_size
from toruslab.cli import _options
from toruslab.cli._loading import host_for
from toruslab.cli._output import print_columns, print_json, progress_bar
from toruslab.cli._prepare import check_settings, prepare
from toruslab.measure import PROBES, Measurement, Metric, Probe, Record, RecordStore, run
from toruslab.measure.measurement import DEFAULT_ROUNDS, DEFAULT_SAMPLES
from toruslab.measure.rounds import FLAG_MEANINGS
from toruslab.measure.store import to_json, with_checksum
from toruslab.parameters import ParameterSet, Value, flatten, parse_assignment
from toruslab.parameters.security import SOURCE, estimate_security
from toruslab.plugins import load_parameters

_log = logging.getLogger(__name__)

_REMARKS = {
    "seconds": "median wall time",
    "cpu_seconds": "CPU time of all threads",
    "key_bytes": "in coefficient form",
    "predicted_variance": "by the noise model",
    "predicted_log2_failure": "by the noise model",
}


@click.command()
@click.argument("technique")
@_options.params
@_options.settings
@click.option(
    "--probe",
    "probes",
    multiple=True,
    type=click.Choice(PROBES),
    help="What to measure. May be repeated. Default: all.",
)
@click.option(
    "--samples",
    default=DEFAULT_SAMPLES,
    show_default=True,
    help="Trials for noise and correctness.",
)
@click.option(
    "--key-sets", type=int, help="Keys to spread the samples over. Default: several, if cheap."
)
@click.option("--rounds", default=DEFAULT_ROUNDS, show_default=True, help="Rounds of the timing.")
@click.option(
    "--batch",
    default=1,
    help="Measure throughput: time this many evaluations, shared among the threads.",
)
@_options.seed
@_options.machine
@_options.out("Also keep the record, in DIR/results/measure; or where a sweep's files go.", None)
@_options.as_json
def command(
    technique: str,
    params: str,
    assignments: tuple[str, ...],
    probes: tuple[Probe, ...],
    hardware: str,
    memory: str | None,
    out: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Measure a technique's time, noise, sizes and correctness.

    `toruslab list techniques` describes each TECHNIQUE.

    Several values, as in `--set rotation.levels=2,3,4`, or several techniques, as in `tota,comp`,
    make a sweep. Its points are timed in alternation, and it writes CSV, LaTeX and a plot.
    """
    if probes and "time" not in probes:
        _options.refuse_unused("--probe leaves out time", "--rounds", "--batch")
    if probes and not {"noise", "correctness"} & {*probes}:
        _options.refuse_unused("--probe asks for no trials", "--samples", "--key-sets")
    values = dict(map(_alternatives, assignments))
    if "," in technique or any(len(choices) > 1 for choices in values.values()):
        host = host_for(hardware, memory, options["threads"], params)
        options |= {"probes": probes or PROBES, "host": host}
        _sweep(technique, load_parameters(params), values, options, out or Path(), as_json)
        return
    parameters = load_parameters(params, assignments)
    measurement = Measurement(technique, parameters, probes or PROBES, **options)
    check_settings(measurement, params, assignments)
    host = prepare(measurement, hardware, memory)
    with progress_bar(str(measurement)) as advance:
        [[record]] = run([measurement], host, progress=advance)
    for flag in record.timing.flags if record.timing else ():
        _log.warning("%s: %s.", flag, FLAG_MEANINGS[flag])
    if as_json:
        click.echo(to_json(record), nl=False)
    else:
        _print(record)
    if out is not None:
        store = RecordStore(out / "results" / "measure")
        store.save([record])
        _log.info("Wrote %s", store.path(record.name))


def _alternatives(assignment: str) -> tuple[str, list[Value | None]]:
    key, whole = parse_assignment(assignment)
    if not isinstance(whole, str):
        return key, [whole]
    return key, [parse_assignment(f"{key}={part}")[1] for part in whole.split(",")]


def _sweep(
    techniques: str,
    params: ParameterSet,
    values: dict[str, list[Value | None]],
    options: dict[str, Any],
    out: Path,
    as_json: bool,
) -> None:
    from toruslab.report.sweeps import sweep

    with progress_bar(f"{techniques} on {params.name}") as advance:
        result = sweep(techniques.split(","), params, values, progress=advance, **options)
    for warning in dict.fromkeys(text for record in result.records for text in record.warnings):
        _log.warning("%s", warning)
    if as_json:
        records = [with_checksum(record) for record in result.records]
        excluded = [
            {"technique": point.technique, "settings": point.settings, "reason": point.reason}
            for point in result.points
            if point.reason
        ]
        print_json({"format": 1, "records": records, "excluded": excluded})
    else:
        click.echo(repr(result))
    for path in result.save(out):
        _log.info("Wrote %s", path)


def _print(record: Record) -> None:
    facts = [
        ("technique", record.technique),
        ("parameters", record.params_name),
        ("inferred", ", ".join(record.inferred)),
        ("security", record.security or "no claim"),
        ("estimate", f"{estimate_security(flatten(record.params))}, {SOURCE}"),
        ("machine", record.machine.cpu),
        ("kernel", record.kernel),
        ("threads", f"{record.threads}"),
        ("seed", f"{record.seed}"),
    ]
    if record.samples:
        keys = f"{record.key_sets} keys" if record.key_sets > 1 else "one key"
        facts.append(("samples", f"{record.samples}, on {keys}"))
    if timing := record.timing:
        facts.append(("timing", f"{len(timing.seconds)} rounds on {timing.placement}"))
    print_columns([fact for fact in facts if fact[1]])
    click.echo()
    rows = [_row(name, metric) for name, metric in record.metrics.items()]
    print_columns([("metric", "value", "95% interval", ""), *rows])


def _row(name: str, metric: Metric) -> tuple[str, str, str, str]:
    value, low, high = (_format(x, metric.unit) for x in (metric.value, metric.low, metric.high))
    remark = _REMARKS.get(name, "")
    if metric.unit == "torus^2" and metric.value > 0:
        remark = f"log2 stddev {math.log2(metric.value) / 2:.2f} {remark}"
    return name, value, f"{low} to {high}" if metric.low < metric.high else "", remark


def _format(number: float, unit: str) -> str:
    if unit == "s":
        return format_seconds(number)
    if unit == "B":
        return format_size(number)
    return f"{number}" if isinstance(number, int) else f"{number:.4g}"
