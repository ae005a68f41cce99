"""`toruslab compare`"""

import logging
import os
import textwrap
from dataclasses import replace
from pathlib import Path

import click

from toruslab import plugins
from toruslab.base.errors import InputError
from toruslab.base.units import parse_size
from toruslab.cli import _options
from toruslab.cli._loading import host_for
from toruslab.cli._output import print_columns, print_json
from toruslab.compare import Comparison, Effort, Function, Targets, compare
from toruslab.compare.comparison import DEFAULT_SECONDS
from toruslab.compare.targets import (
    DEFAULT_KEY_BYTES,
    LIBRARIES,
    OBJECTIVES,
    Objective,
    parse_failure,
)
from toruslab.compare.winners import ENCODINGS
from toruslab.machine.lock import machine_lock
from toruslab.parameters import ParameterSet, Value, parse_assignment
from toruslab.plugins import load_parameters
from toruslab.report.comparison import outputs
from toruslab.tables.files import TableFile, read_table
from toruslab.tables.formulas import tabulate

_log = logging.getLogger(__name__)


@click.command()
@click.option(
    "--lut",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The table, as for `toruslab eval`.",
)
@click.option("--bits", type=int, help="In place of --lut, each input's width.")
@click.option(
    "--function",
    "formula",
    metavar="EXPR",
    help="With --bits, a formula such as 'max(x, 0)' or 'x*y % 16'. Default: every table.",
)
@_options.table_reading
@click.option("--output-bits", type=int, help="The outputs' width. Default: what the values need.")
@click.option(
    "--failure",
    default="-64",
    show_default=True,
    metavar="RATE",
    help="The highest failure rate of one evaluation: -64, 2^-64 or 5e-20.",
)
@click.option(
    "--security",
    type=float,
    default=128,
    show_default=True,
    help="The least security, from 80 to 220 bits.",
)
@click.option(
    "--input-norm",
    default=1.0,
    help="Inputs are sums of outputs in one ciphertext, with weights of this 2-norm.",
)
@click.option(
    "--max-key-size",
    default=f"{DEFAULT_KEY_BYTES >> 30}GiB",
    show_default=True,
    metavar="SIZE",
    help="The limit on one row's evaluation keys.",
)
@click.option(
    "--objective",
    type=click.Choice(OBJECTIVES),
    default="latency",
    show_default=True,
    help="What the search optimises.",
)
@click.option(
    "--technique",
    "techniques",
    multiple=True,
    metavar="NAME",
    help="Compare only these, separated by commas.",
)
@click.option(
    "--rotation",
    "rotations",
    multiple=True,
    metavar="NAME",
    help="Give each of these blind rotations its own row.",
)
@click.option(
    "--encoding",
    type=click.Choice([*ENCODINGS]),
    help="Only inputs in one ciphertext, digits or bits.",
)
@click.option(
    "--for", "library", type=click.Choice([*LIBRARIES]), help="Only sets that this library runs."
)
@click.option("--params", metavar="SET|FILE", help="Use this set, and search nothing.")
@_options.settings
@click.option(
    "--seconds",
    default=float(DEFAULT_SECONDS),
    show_default=True,
    help="The time to spend on measuring.",
)
@click.option("--samples", type=int, help="Trials a row. Default: as many as there is time for.")
@_options.out("The folder for the tables, the plot and the sets.", "comparison")
@_options.seed
@_options.machine
@_options.as_json
def command(
    lut: Path | None,
    bits: int | None,
    formula: str | None,
    array: str | None,
    radix: int | None,
    signed: bool,
    output_bits: int | None,
    failure: str,
    security: float,
    input_norm: float,
    max_key_size: str,
    objective: Objective,
    techniques: tuple[str, ...],
    rotations: tuple[str, ...],
    encoding: str | None,
    library: str | None,
    params: str | None,
    assignments: tuple[str, ...],
    seconds: float,
    samples: int | None,
    out: Path,
    seed: int,
    threads: int,
    kernel: str | None,
    hardware: str,
    memory: str | None,
    as_json: bool,
) -> None:
    """Find the best way to evaluate your table on this machine, on equal terms.

    For each technique, it searches for parameters that meet the same security and failure rate, and
    then measures them. Give the table with --lut, or with --bits and perhaps --function.
    """
    if lut is None:
        _options.refuse_unused("there is no --lut", "--array", "--radix")
        function = _tabulated(bits, formula, signed, output_bits)
    elif bits is not None or formula is not None:
        raise InputError("--bits and --function stand in for --lut. Give one or the other.")
    else:
        table = read_table(lut, array=array, radix=radix, signed=signed, output_bits=output_bits)
        function = _from_file(table, output_bits)
    targets = Targets(
        parse_failure(failure), security, input_norm, parse_size(max_key_size), objective, library
    )
    effort = Effort(seconds, samples, seed, threads, kernel)
    host = host_for(hardware, memory)
    pinned, fixed = _settings(params, assignments, input_norm)
    if fixed:
        unused = ("--failure", "--security", "--max-key-size", "--for")
        _options.refuse_unused("--params leaves nothing to search", *unused)
    elif targets.security != security:
        _log.warning("the estimates start at %g bits, so that is the target.", targets.security)
    _check_writable(out)
    outputs.check_folder(out)
    with machine_lock(exclusive=True):
        comparison = compare(
            function,
            targets,
            effort,
            techniques=_split(techniques),
            rotations=_split(rotations),
            encoding=ENCODINGS[encoding] if encoding else None,
            params=fixed,
            pinned=pinned,
            host=host,
        )
    if as_json:
        print_json(outputs.as_json(comparison))
    else:
        _print(comparison)
    outputs.write(comparison, out, inputs=[Path(name) for name in (params, lut) if name])
    _log.info("Wrote the tables, the plot and the sets to %s.", out)


def _tabulated(
    bits: int | None, formula: str | None, signed: bool, output_bits: int | None
) -> Function:
    if bits is None:
        raise InputError("give a table with --lut FILE, or its width with --bits N.")
    if formula is not None:
        return tabulate(formula, bits, signed=signed, output_bits=output_bits)
    _options.refuse_unused("there is no --function or --lut", "--signed")
    return Function.random(bits, output_bits)


def _from_file(table: TableFile, output_bits: int | None) -> Function:
    _log.info("Read %s", table)
    name = "".join(letter if letter.isprintable() else "?" for letter in table.path.name)
    name += ", signed" * bool(table.signed_bits)
    function = Function.of(table.values, name, table.signed_bits or output_bits)
    return replace(function, signed=bool(table.signed_bits))


def _settings(
    params: str | None, assignments: tuple[str, ...], input_norm: float
) -> tuple[dict[str, Value], ParameterSet | None]:
    """What `--set` pins, and the set of `--params`. An empty value is the key's default."""
    changes = dict(map(parse_assignment, assignments))
    pinned = {key: value for key, value in changes.items() if value is not None}
    cleared = changes.keys() - pinned.keys()
    fixed = None if params is None else load_parameters(params, [f"{key}=" for key in cleared])
    if fixed is None:
        pinned |= {key: plugins.load().default_of(key) for key in cleared}
    if _options.given("--input-norm") and pinned.setdefault("input.norm", input_norm) != input_norm:
        raise InputError("--input-norm and --set input.norm give different norms. Give one.")
    return pinned, fixed


def _check_writable(folder: Path) -> None:
    """Before minutes of work, and without making the folder yet."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"--out is {folder}, but {existing} is not a folder that can be written.")


def _split(names: tuple[str, ...]) -> list[str]:
    return [name.strip() for joined in names for name in joined.split(",")]


def _print(comparison: Comparison) -> None:
    grid = outputs.grid(comparison)
    click.echo(textwrap.fill(grid.title, 100) + "\n")
    rows = [[f"{entry.text} {entry.marks}".strip() for entry in row] for row in grid.rows]
    print_columns([[column.heading for column in grid.columns], *rows])
    click.echo("\n" + "\n".join(textwrap.fill(note, 100) for note in grid.notes) + "\n\nBest")
    print_columns(outputs.best(comparison), indent="  ")
    if comparison.excluded:
        click.echo("\nLeft out")
        left_out = sorted(comparison.excluded, key=lambda one: one.technique)
        print_columns([(one.technique, one.rotation or "", one.reason) for one in left_out], "  ")
