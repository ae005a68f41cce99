"""Finds the workflow, experiments, published numbers and profiles."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parents[1]
"""The checkout, or a wheel's copy of its `Snakefile`, `experiments/`, reference run and so on."""


def data_folders(name: str) -> list[Path]:
    """The folders called `name` that exist: the current folder's first, then the shipped one."""
    candidates = dict.fromkeys((root / name).resolve() for root in (Path.cwd(), SHIPPED))
    return [folder for folder in candidates if folder.is_dir()]


def data_files(folder: str, pattern: str) -> dict[Path, Path]:
    """Maps relative to full paths. A file of the current folder hides a shipped one."""
    return {
        path.relative_to(root): path
        for root in reversed(data_folders(folder))
        for path in sorted(root.glob(pattern))
        if not path.name.startswith(".")
    }
