"""`toruslab reproduce`: a thin front for the Snakefile."""

from pathlib import Path
from typing import Any, get_args

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from toruslab.base.errors import InputError
from toruslab.base.runs import RunFolders
from toruslab.base.units import format_seconds, format_size
from toruslab.cli import _options
from toruslab.experiment.lab import Scale
from toruslab.workflow.jobs import Job
from toruslab.workflow.launch import Passed, estimated_seconds, launch
from toruslab.workflow.plan import Plan, install, make_plan, run_lock
from toruslab.workflow.recovery import redraw, salvage
from toruslab.workflow.settings import Settings


@_options.workflow_command
@click.argument("targets", nargs=-1, metavar="[PAPER | PAPER/ITEM | ID]...")
@click.option(
    "--scale",
    type=click.Choice(get_args(Scale)),
    default="quick",
    show_default=True,
    help="smoke tests the workflow on reduced parameters. quick has the papers' parameters "
    "with fewer samples, and full their samples too.",
)
@click.option("--run", metavar="NAME", help="The name of the output folders; by default the scale.")
@click.option(
    "--hardware",
    metavar="NAME",
    help="A hardware profile, or `paper` for the instruction set of each paper's machine.",
)
@click.option(
    "--samples",
    type=int,
    metavar="N",
    help="Trials of each measurement, and rounds (6 to 200) of each timing.",
)
@click.option(
    "--sample-factor", type=int, metavar="N", help="Multiply each measurement's own count."
)
@click.option(
    "--seed", type=int, metavar="N", help="The seed of all keys and inputs; by default 1."
)
@click.option(
    "--cores", type=int, metavar="N", help="Use at most this many; on a cluster, in each job."
)
@_options.memory
@click.option(
    "--shard-seconds",
    type=float,
    metavar="S",
    help="Split trials that would take one core longer than this; by default 1800.",
)
@_options.out("Where tables/, figures/ and results/ go.")
@click.option("--redraw", is_flag=True, help="Rebuild from the run's records, measuring nothing.")
@click.option(
    "-n", "--dry-run", is_flag=True, help="Show the plan, with estimated time and memory."
)
@click.pass_context
def command(context: click.Context, /, out: Path, dry_run: bool, **options: Any) -> None:
    """Regenerate papers' tables and figures, and judge each published result.

    Name a paper (lmss23), one of its items (lmss23/slide_results), or the id of a published number.
    Without a name, it runs the five main papers. `toruslab list PAPER` shows a paper's items.

    The exit status is 0 whatever the verdicts, 1 if a job failed, and 2 for bad input.
    """
    passed = Passed.parse(context.meta[_options.PASSED])
    if options["redraw"] and passed.arguments:
        raise InputError("--redraw does not start Snakemake, so it takes nothing after --.")
    if options["cores"] is None:
        options["cores"] = passed.cores
    settings = Settings.of(options | {"cluster": passed.cluster})
    folders = RunFolders(settings.run, out)
    plan = make_plan(settings, folders)
    if dry_run:
        click.echo(_describe(plan))
        context.exit(1 if any(item.error for item in plan.items.values()) else 0)
    with run_lock(folders) as waited:
        if waited:
            plan = make_plan(settings, folders)
        click.echo(_describe(plan), err=True)
        failures = redraw(plan, folders) if settings.redraw else _run(plan, folders, passed)
        _summarise(folders)
    if failures:
        raise click.ClickException("\n  ".join(failures))
    if settings.scale == "smoke" and not settings.redraw:
        click.echo("The smoke run passed: every step ran without an error.")


def _run(plan: Plan, folders: RunFolders, passed: Passed) -> list[str]:
    """Brings the outputs up to date, and returns a line on each failure."""
    install(plan, folders)
    succeeded = _run_with_progress(plan, folders, passed)
    if passed.only_looks:
        raise click.exceptions.Exit(0 if succeeded else 1)
    if succeeded:
        return []
    log = f"The workflow's log is {folders.snakemake_log}"
    try:
        return [*(salvage(plan, folders) or ["the workflow failed."]), log]
    except OSError as error:
        raise click.ClickException(f"{error.filename}: {error.strerror}. {log}") from error


def _describe(plan: Plan) -> str:
    settings = plan.settings
    if settings.redraw:
        return f"Run {settings.run}: redrawing {', '.join(plan.papers)}. Nothing is measured."
    limits = f"{plan.cores} core{'s' * (plan.cores > 1)}, {format_size(plan.memory_bytes)}"
    lines = [
        f"Run {settings.run}: {', '.join(plan.papers)} at the {settings.scale} scale "
        f"({'on a cluster' if settings.cluster else limits})."
    ]
    alike: dict[str, list[Job]] = {}
    for job in plan.jobs.values():
        kind = "timing" if job.timed else "trials"
        alike.setdefault(f"{kind}  {job.paper}: {job.label}", []).append(job)
    for label, jobs in alike.items():
        seconds = format_seconds(sum(job.seconds for job in jobs))
        memory = format_size(max(job.memory_bytes for job in jobs))
        count = f" ({len(jobs)} jobs)" if len(jobs) > 1 else ""
        lines.append(f"  {seconds:>9}  {memory:>10}  {label}{count}")
    lines += [f"  not run: {line}" for line in plan.left_out]
    lines += dict.fromkeys(f"  broken: {item.error}" for item in plan.items.values() if item.error)
    reused = f" {plan.reused} records are reused." if plan.reused else ""
    if not plan.jobs:
        return "\n".join([*lines, f"Nothing to measure.{reused}"])
    peak = max(job.memory_bytes for job in plan.jobs.values())
    lines.append(
        f"{len(plan.jobs)} job{'s' * (len(plan.jobs) > 1)} to measure, estimated at "
        f"{format_size(peak)} of memory, and {format_seconds(estimated_seconds(plan))} on "
        f"{'a slow CPU' if settings.cluster else 'this machine'}.{reused}"
    )
    return "\n".join(lines)


def _run_with_progress(plan: Plan, folders: RunFolders, passed: Passed) -> bool:
    console = Console(stderr=True)
    columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    label = TextColumn("{task.description}", markup=False)
    drawn = console.is_terminal and not passed.only_looks
    with Progress(*columns, label, console=console, transient=True, disable=not drawn) as progress:
        bar = progress.add_task("starting", total=1)
        announced = ["measuring"]

        def show(share: float, activity: str) -> None:
            progress.update(bar, completed=share, description=activity)
            is_news = activity not in ("measuring", announced[-1])
            if plan.jobs and not console.is_terminal and is_news:
                announced.append(activity)
                click.echo(f"{share:4.0%}  {activity}", err=True)

        return launch(plan, folders, passed, show)


def _summarise(folders: RunFolders) -> None:
    # Arguments for Snakemake may have stopped it before the report.
    for line in folders.closing.read_text("utf-8").splitlines() if folders.closing.exists() else []:
        click.echo(line, err=line.startswith("warning: "))
    click.echo(f"Report: {folders.report}")
