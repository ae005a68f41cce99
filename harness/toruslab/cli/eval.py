"""`toruslab eval`"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from toruslab import _core, plugins
from toruslab.base.errors import InputError
from toruslab.cli import _options
from toruslab.cli._output import print_columns, print_json, progress_bar
from toruslab.cli._prepare import check_settings, prepare
from toruslab.measure import Measurement
from toruslab.measure.evaluation import Evaluation, evaluate
from toruslab.measure.store import with_checksum
from toruslab.plugins import load_parameters
from toruslab.tables.entries import parse_integer
from toruslab.tables.files import TableFile, read_table

_log = logging.getLogger(__name__)


@click.command()
@click.argument("technique")
@_options.params
@_options.settings
@click.option(
    "--lut",
    required=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The table: a column, input,output rows, a grid, JSON, or an array in source code.",
)
@_options.table_reading
@click.option("--inputs", required=True, metavar="0,5,63|all", help="The inputs to encrypt.")
@_options.seed
@_options.machine
@_options.as_json
def command(
    technique: str,
    params: str,
    assignments: tuple[str, ...],
    lut: Path,
    array: str | None,
    radix: int | None,
    signed: bool,
    inputs: str,
    hardware: str,
    memory: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Evaluate your table on encrypted inputs, and check the outputs.

    TECHNIQUE is one that takes a table, such as pbs or tree. --threads shares the inputs among
    threads. --json prints the record, with `inputs`, `outputs` and `expected` added.
    """
    _check_takes_table(technique)
    parameters = load_parameters(params, assignments)
    is_stated = "table.output_bits" in parameters.settings
    output_bits = parameters.integer("table.output_bits") if is_stated else None
    signed = signed or bool(parameters.settings.get("table.signed"))
    table = read_table(lut, array=array, radix=radix, signed=signed, output_bits=output_bits)
    chosen = _parse_inputs(inputs, len(table.values), signed)
    options |= {"samples": len(chosen), "key_sets": 1, "table": table.values}
    try:
        measurement = Measurement(technique, parameters, ("correctness",), **options)
    except InputError as error:
        raise table.blame(error) from error
    check_settings(measurement, params, assignments)
    if signed:
        measurement = _on_signed_numbers(measurement, table.signed_bits)
    host = prepare(measurement, hardware, memory)
    if as_json:
        _log.info("Read %s", table)
    with progress_bar(str(measurement)) as advance:
        result = evaluate(measurement, chosen, host, advance)
    if as_json:
        lists = {name: list(getattr(result, name)) for name in ("inputs", "outputs", "expected")}
        print_json(with_checksum(result.record) | lists)
    else:
        _print(result, measurement, table)
    if wrong := result.record.metrics["wrong"].value:
        _log.warning("%d of %d outputs are wrong.", wrong, len(chosen))


def _check_takes_table(name: str) -> None:
    takes_table = {one.name: one.takes_table for one in plugins.load().techniques()}
    if not takes_table.get(name, True):
        others = ", ".join(other for other, takes in takes_table.items() if takes)
        raise InputError(f"{name} computes a fixed function. These take a table: {others}.")


def _on_signed_numbers(measurement: Measurement, bits: int) -> Measurement:
    signs = {"table.signed": True, "table.output_bits": bits}
    try:
        return replace(measurement, params=measurement.params.with_settings(signs))
    except InputError as error:
        raise InputError(
            f"the table's values need {bits} bits with their sign, and {measurement} has no room "
            "for those. Raise base, or use a technique on several digits, such as tree."
        ) from error


def _parse_inputs(text: str, size: int, signed: bool) -> Sequence[int]:
    if text.strip().lower() == "all":
        return range(size)
    inputs, least = [], -(size // 2) if signed else 0
    for word in text.replace(",", " ").split() or [text]:
        number = parse_integer(word)
        if number is None or not least <= number < size:
            raise InputError(
                f"--inputs has {word!r:.40}, but the table's inputs are from {least} to "
                f"{size - 1}. Give a list such as 0,1, or all."
            )
        inputs.append(number % size)
    return inputs


def _print(result: Evaluation, measurement: Measurement, table: TableFile) -> None:
    record, technique = result.record, measurement.build()
    promised = []
    if promise := measurement.params.promise:
        is_kept = promise.is_kept_by(measurement.predict().log2_failure)
        promised.append(("promise", f"{promise}: {'kept' if is_kept else 'lost'} here"))
    failure = "not predicted: the technique has no model"
    if predicted := record.metrics.get("predicted_log2_failure"):
        chance = f"2^{predicted.value:.1f}" if predicted.value > -1000 else "below 2^-1000"
        failure = f"{chance} for each evaluation, by the noise model"
    print_columns(
        [
            ("technique", record.technique),
            ("parameters", record.params_name),
            ("table", str(table)),
            ("input", _describe(technique.input)),
            ("output", _describe(technique.output)),
            ("failure", failure),
            *promised,
            ("kernel", record.kernel),
            ("seed", f"{record.seed}"),
        ]
    )
    click.echo()
    bits = table.signed_bits
    input_bits = bits and len(table.values).bit_length() - 1
    rows = [
        (_show(x, input_bits), _show(y, bits), _show(right, bits), "" if y == right else "wrong")
        for x, y, right in zip(result.inputs, result.outputs, result.expected, strict=True)
    ]
    print_columns([("input", "output", "expected", ""), *rows])
    click.echo(f"\n{len(rows) - record.metrics['wrong'].value} of {len(rows)} right")


def _show(number: int, signed_bits: int) -> str:
    is_negative = signed_bits and number >> (signed_bits - 1) == 1
    return f"{number} ({number - (1 << signed_bits)})" if is_negative else f"{number}"


def _describe(encoding: _core.Encoding) -> str:
    return (
        f"{encoding.digits} {'digit' if encoding.digits == 1 else 'digits'} in base {encoding.base}"
        f", {'with' if encoding.padding else 'without'} a padding bit"
        f", under the {'LWE' if encoding.key == 'lwe' else 'ring'} key"
    )
