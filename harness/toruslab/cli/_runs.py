"""Finds the run that an argument names."""

from pathlib import Path

from toruslab.base.data import SHIPPED
from toruslab.base.errors import unknown_name
from toruslab.base.runs import RunFolders


def run_roots(out: Path) -> dict[str, Path]:
    """Maps each run to the folder with its `tables/`. One in `out` hides the shipped reference."""
    folders = [SHIPPED / "tables/reference", *out.glob("tables/*")]
    return {folder.name: folder.parents[1] for folder in folders if folder.is_dir()}


def tables_of(run: str, out: Path) -> Path:
    """`run` is a name, or the path of a run's folder under tables/ or results/."""
    roots = run_roots(out)
    if run in roots:
        return RunFolders(run, roots[run]).tables
    if not (run.isprintable() and run and Path(run).is_dir()):
        raise unknown_name("run", run, roots)
    folder = Path(run).resolve()
    if folder.parent.name == "results":
        return RunFolders(folder.name, folder.parent.parent).tables
    return folder
