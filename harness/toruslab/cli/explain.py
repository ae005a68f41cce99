"""`toruslab explain`: everything behind one verdict."""

import shutil
import textwrap
from pathlib import Path

import click

from toruslab.base.errors import InputError, unknown_name
from toruslab.base.runs import RunFolders
from toruslab.cli import _options
from toruslab.cli._runs import run_roots
from toruslab.experiment.item import Item
from toruslab.experiment.values import Missing
from toruslab.judge.papers import Paper, find_papers, unknown_paper
from toruslab.judge.verdicts import JudgedItem, Judgement
from toruslab.measure.fingerprint import source_hash
from toruslab.report.explanation import Section, explain
from toruslab.workflow.building import draft
from toruslab.workflow.recalling import as_of_today, read_items
from toruslab.workflow.settings import Settings, check_run_name

_INDENT = 12
_UNBROKEN = ("Records", "Rerun", "Source")


@click.command()
@click.argument("id", metavar="ID")
@click.option("--run", metavar="NAME", help="By default the latest run that has a value for it.")
@_options.out("The folder that holds the runs.")
def command(id: str, run: str | None, out: Path) -> None:
    """Show how one published number was judged, and how to rerun it.

    ID is in the first column of a run's verdicts.csv, such as lmss23/results/summary/speedup_low.
    """
    papers = find_papers()
    key = id.partition("/")[0]
    if key not in papers:
        raise unknown_paper(key, papers)
    if id not in (published := papers[key].published):
        raise unknown_name("id", id, published if "/" in id else list(published)[:3])
    caveat = papers[key].description.caveat
    if not (number := published[id]).is_result:
        sections = [
            Section("Published", [f"{number.printed} {number.unit}".strip(), number.note, caveat]),
            Section("Verdict", [f"none: its kind is {number.kind}, so it is no result"]),
        ]
    else:
        run, judgement, item = _find(papers[key], id, run, run_roots(out).get(run or "", out))
        sections = [Section("Run", [run])] if run else []
        sections += explain(judgement, item, run or "quick", caveat)
    click.echo(id)
    for section in sections:
        _print(section)


def _find(paper: Paper, id: str, run: str | None, out: Path) -> tuple[str, Judgement, Item | None]:
    reports = sorted(out.glob("tables/*/verdicts.csv"), key=lambda path: -path.stat().st_mtime)
    runs = [path.parent.name for path in reports]
    if run is not None and check_run_name(run) not in runs:
        raise unknown_name("run", run, runs)
    stored = (
        (name, read_items(RunFolders(name, out), paper)[0]) for name in ([run] if run else runs)
    )
    found = [
        (name, judged) for name, items in stored for judged in items if id in judged.judgements
    ]
    if found:
        run, judged = min(
            found, key=lambda f: (f[1].judgements[id].ours is None, f[1].item.scale == "smoke")
        )
        return run, _as_it_stands(RunFolders(run, out), paper, judged, id), judged.item

    number = paper.published[id]
    items = [draft(paper, name, Settings()).item for name in paper.item_names]
    for item in items:
        for cell in item.table.cells:
            if cell.id == id and cell.value is not None:
                missing = Missing("this machine", "No run in this folder has it yet.")
                stated = cell.value.missing if not cell.value.sources else None
                return "", Judgement.not_run(number, stated or missing), item
    if errors := [item.error for item in items if item.error]:
        raise InputError(errors[0])
    missing = Missing("unexplained", "No experiment has been written for this result.")
    return "", Judgement.not_run(number, missing), None


def _as_it_stands(folders: RunFolders, paper: Paper, judged: JudgedItem, id: str) -> Judgement:
    """The stored verdict, unless the paper's sets, code or numbers no longer give it.

    A run of another version of toruslab is a snapshot, and its records name that version.
    """
    today = as_of_today(
        folders,
        paper,
        judged,
        lambda record, now: record.fingerprint == now or record.build.source_hash != source_hash(),
    )
    then, now = judged.judgements[id], today.judgements.get(id)
    if now and (now.verdict, now.ours, now.published) == (then.verdict, then.ours, then.published):
        return then
    was = (
        f"The run's verdict, {then.verdict}, is out of date: a set, some code or the published "
        "number has changed since."
    )
    return Judgement.not_run(paper.published[id], Missing("this machine", was))


def _print(section: Section) -> None:
    width = min(shutil.get_terminal_size().columns, 110) - _INDENT
    lines = [
        part
        for line in section.lines
        for part in (
            [line]
            if section.heading in _UNBROKEN
            else textwrap.wrap(line, width, break_on_hyphens=False, break_long_words=False)
        )
    ]
    heading = section.heading.split()[0]
    for position, line in enumerate(lines):
        click.echo(f"{'' if position else heading:<{_INDENT}}{line}")
