"""`toruslab bench`"""

import logging
from pathlib import Path

import click

from toruslab.base.data import SHIPPED
from toruslab.base.digests import digest
from toruslab.base.errors import InputError, check_known
from toruslab.base.files import write_atomically
from toruslab.base.locks import locked
from toruslab.base.runs import save
from toruslab.cli import _options
from toruslab.cli._loading import host_for, loadable
from toruslab.cli._output import print_columns, print_json
from toruslab.measure.entrants import Entry, known_entrants
from toruslab.report import leaderboard
from toruslab.suite.racing import Budget
from toruslab.suite.results import Result
from toruslab.suite.tasks import TASKS
from toruslab.workflow import bench
from toruslab.workflow.launch import Passed, run_snakemake

_MOST_SECONDS = 86400

_log = logging.getLogger(__name__)


@_options.workflow_command
@click.option(
    "--task",
    "tasks",
    multiple=True,
    metavar="NAME",
    help=f"May be repeated. Default: all of {', '.join(TASKS)}.",
)
@click.option(
    "--entrant",
    "entrants",
    multiple=True,
    metavar="NAME|PATH",
    help="A library in peers/, or an entrant's folder. May be repeated. Default: all in peers/.",
)
@click.option(
    "--seconds",
    default=Budget.seconds,
    show_default=True,
    help="The time for the rounds of each race.",
)
@click.option(
    "--patience",
    default=Budget.patience,
    show_default=True,
    help="The seconds that an entrant may take for any one answer.",
)
@click.option("--cores", type=int, metavar="N", help="Use at most this many for throughput.")
@_options.memory
@_options.out("Where the result, its page and the logs go.", "bench")
@_options.as_json
@click.pass_context
def command(
    context: click.Context,
    tasks: tuple[str, ...],
    entrants: tuple[str, ...],
    seconds: float,
    patience: float,
    cores: int | None,
    memory: str | None,
    out: Path,
    as_json: bool,
) -> None:
    """Race toruslab and other libraries on the suite's tasks, each at its best."""
    passed = Passed.parse(context.meta[_options.PASSED])
    for task in tasks:
        check_known("task", task, TASKS)
    for option, value in (("--seconds", seconds), ("--patience", patience)):
        if not 0 < value <= _MOST_SECONDS:
            raise InputError(
                f"{option} is {value}, but must be above 0, and {_MOST_SECONDS} at most."
            )
    named = [*{entry.path: entry for entry in map(Entry.load, entrants)}.values()]
    entries = named or loadable(known_entrants(), Entry.load)
    host = host_for("local", memory, passed.cores if cores is None else cores)
    budget, options = Budget(seconds, patience), [memory, passed.cluster]
    plan = bench.make_plan(tasks or [*TASKS], entries, budget, host, out, options)

    waiting = f"Waiting for another run in {out} to finish."
    with locked(out / bench.PLAN.with_suffix(".lock"), on_wait=lambda: _log.info(waiting)):
        result = _run(plan, out, passed)
        path = out / f"{result.cpu_name}-{digest([*plan.races])[:8]}.json"
        result.save(path)
        write_atomically(out / leaderboard.PAGE, leaderboard.page([result]))
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        _print(result)
    _log.info("Result: %s\nPage: %s", path, out / leaderboard.PAGE)


def _run(plan: bench.Plan, out: Path, passed: Passed) -> Result:
    done, log = bench.finished(plan, out), out / "logs/snakemake.log"
    _log.info("Races: %d to run, %d reused.", len(plan.races) - len(done), len(done))
    left = [race for race in plan.races if race not in done]

    def announce() -> None:
        for race in [race for race in left if (out / bench.race_file(race)).exists()]:
            left.remove(race)
            _log.info("%s is done, and %d to go.", race.rpartition("-")[0], len(left))

    if left or passed.arguments:
        save(out / bench.PLAN, plan)
        snakefile = SHIPPED / "workflow/bench.smk"
        succeeded = run_snakemake(snakefile, passed, plan.cores, out, log, {}, announce)
        if passed.only_looks:
            raise click.exceptions.Exit(0 if succeeded else 1)
        done = bench.finished(plan, out)
    if missing := [race.rpartition("-")[0] for race in plan.races if race not in done]:
        raise click.ClickException(f"{', '.join(missing)} did not finish. The log is {log}")
    return bench.joined([*done.values()])


def _print(result: Result) -> None:
    click.echo(f"Suite {result.suite} on {result.machine.cpu}")
    for task in result.tasks:
        click.echo(f"\n{task}: {TASKS[task].description}")
        lines = leaderboard.lines(result, task)
        if measured := [line.cells for line in lines if line.row.status == "measured"]:
            print_columns([leaderboard.HEADINGS, *measured], "  ")
        for line in lines:
            for remark in line.row.remarks:
                standing = "" if line.row.ranked else f" ({line.standing})"
                click.echo(f"  {line.label}{standing}: {remark}")
    click.echo("\n".join(("", *leaderboard.LEGEND)))
