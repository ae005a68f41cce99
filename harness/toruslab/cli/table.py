"""`toruslab table`: one table for a paper, from one run or from several side by side."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

import click

from toruslab.base.errors import InputError, unknown_name
from toruslab.base.runs import load
from toruslab.cli import _options
from toruslab.cli._runs import run_roots, tables_of
from toruslab.judge.papers import Description, find_papers
from toruslab.judge.verdicts import JudgedItem
from toruslab.report.excerpts import Part, excerpt, side_by_side
from toruslab.report.grid import STORED_GRID, Grid
from toruslab.report.latex import LABEL, PAGE_CM, to_latex
from toruslab.report.markdown import to_markdown


@click.command()
@click.argument("item", metavar="PAPER/ITEM")
@click.option(
    "--run",
    "runs",
    metavar="[HEADING=]RUN",
    multiple=True,
    help="A run's name or folder. Repeat it to set runs side by side.  [default: quick]",
)
@click.option(
    "--column", "columns", metavar="NAME", multiple=True, help="Only these columns, in this order."
)
@click.option(
    "--omit",
    type=click.Choice(get_args(Part)),
    multiple=True,
    help="Leave this part out. May be repeated.",
)
@click.option("--latex", is_flag=True, help="Print LaTeX, and not Markdown.")
@click.option("--label", metavar="KEY", help="For \\label.  [default: tab:PAPER-ITEM]")
@click.option(
    "--width",
    type=float,
    metavar="CM",
    help=f"The width of the page's text, for LaTeX.  [default: {PAGE_CM:g}]",
)
@_options.out("The folder that holds the runs.")
def command(
    item: str,
    runs: Sequence[str],
    columns: Sequence[str],
    omit: Sequence[Part],
    latex: bool,
    label: str | None,
    width: float | None,
    out: Path,
) -> None:
    """Print one table for a paper, from one run or from several side by side.

    PAPER/ITEM may also be the name of a sweep's files, with --run sweep, or a comparison's folder.
    """
    if not latex and (label, width) != (None, None):
        raise InputError("--label and --width are for LaTeX, so add --latex.")
    if width is not None and not 7 <= width <= 100:
        raise InputError(f"--width is {width:g}, but must be from 7 to 100 centimetres.")
    if label is not None and not LABEL.fullmatch(label):
        raise InputError(f"--label is {label!r}, but may hold only letters, digits and :._-")
    if not runs and item.isprintable() and (stored := Path(item) / STORED_GRID).is_file():
        grid = excerpt(load(Grid, stored), columns, omit)
    else:
        folders = _by_heading(runs or ["quick"], out)
        items = {heading: _item(folder, item) for heading, folder in folders.items()}
        paper = find_papers().get(next(iter(items.values())).item.paper)
        grid = side_by_side(items, paper.description if paper else Description(), columns, omit)
    grid = replace(grid, label=label or grid.label)
    click.echo(to_latex([grid], width or PAGE_CM) if latex else to_markdown([grid]), nl=False)


def _by_heading(runs: Sequence[str], out: Path) -> dict[str, Path]:
    folders = {}
    for run in runs:
        heading, _, rest = run.partition("=")
        is_headed = heading and rest and run not in run_roots(out) and not Path(run).is_dir()
        folder = tables_of(rest if is_headed else run, out)
        heading = heading if is_headed else folder.name
        if heading in folders:
            raise InputError(f"two runs are called {heading}. Name them, as in --run server={run}.")
        folders[heading] = folder
    return folders


def _item(folder: Path, name: str) -> JudgedItem:
    paths = (*folder.glob("*.json"), *folder.glob("*/*.json"))
    stored = {path.relative_to(folder).as_posix().removesuffix(".json"): path for path in paths}
    if name not in stored:
        raise InputError(f"in {folder}: {unknown_name('item', name, stored)}")
    return load(JudgedItem, stored[name])
