"""Finds papers: a folder under `experiments/`, and a CSV under `paper-results/`."""

import hashlib
import importlib
import logging
import re
import sys
import types
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from toruslab.data import data_files
from toruslab.errors import InputError, unknown_name
from toruslab.files import read_toml, validated
from toruslab.judge.published import Published, read_published
from toruslab.machine import load_hardware
from toruslab.parameters import ParameterSet, load_parameters
from toruslab.plugins.faults import describe_error

DEFAULT_PAPERS = ("gba21", "ly23", "lfbs25", "mosfhet24", "lmss23")
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
NAME_RULE = "up to 64 letters, digits, - and _, the first a letter or a digit"

_Setting = bool | int | float | str
_log = logging.getLogger(__name__)


class Claim(BaseModel):
    """A main claim of a paper, and the results on which it rests."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    text: str
    ids: tuple[str, ...]


class Description(BaseModel):
    """The contents of `paper.toml`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    title: str = ""
    authors: str = ""
    venue: str = ""
    machine: str = ""
    smoke: dict[str, _Setting | dict[str, _Setting]] = {}
    claims: tuple[Claim, ...] = ()

    @property
    def smoke_settings(self) -> dict[str, _Setting]:
        """The changes that the smoke scale makes to every parameter set, by dotted key."""
        settings: dict[str, _Setting] = {}
        for key, entry in self.smoke.items():
            if isinstance(entry, dict):
                settings |= {f"{key}.{leaf}": value for leaf, value in entry.items()}
            else:
                settings[key] = entry
        return settings


@dataclass(frozen=True)
class Paper:
    """Either of `folder` and `csv` may be missing."""

    key: str
    folder: Path | None
    csv: Path | None

    @cached_property
    def published(self) -> dict[str, Published]:
        return read_published(self.csv) if self.csv else {}

    @cached_property
    def load_set(self) -> Callable[[str], ParameterSet]:
        """Loads a parameter set by name, once for all of the paper's items."""
        return cache(load_parameters)

    @cached_property
    def description(self) -> Description:
        path = self.folder and self.folder / "paper.toml"
        description = validated(
            Description, read_toml(path) if path and path.exists() else {}, path
        )
        if not self.published:  # There is nothing yet to judge a claim by.
            description = description.model_copy(update={"claims": ()})
        for claim in description.claims:
            results = {id for id, number in self.published.items() if number.is_result}
            if not claim.ids or not results.issuperset(claim.ids):
                raise InputError(
                    f"{path}: the claim {claim.text!r} must list results of {self.key}.csv, and "
                    f"lists {[id for id in claim.ids if id not in results]}."
                )
        if not description.machine and (original := load_hardware("paper", self.key).original):
            facts = (original.cpu, original.system, original.compiler, original.library)
            return description.model_copy(update={"machine": ", ".join(filter(None, facts))})
        return description

    @cached_property
    def item_names(self) -> list[str]:
        """The modules in the folder, tables first, but for `plugin` and the helpers, `_*`."""
        modules = self.folder.glob("[!_.]*.py") if self.folder else []
        names = [path.stem for path in modules if path.stem != "plugin"]
        for name in names:
            if not NAME.fullmatch(name):
                _log.warning("Skipping %s/%s.py: a name has %s.", self.folder, name, NAME_RULE)
        return sorted(filter(NAME.fullmatch, names), key=_reading_order)

    def import_item(self, name: str) -> types.ModuleType:
        """Imports a module so that it can import its folder's helpers, as `from ._x import y`."""
        assert self.folder
        package = f"toruslab_paper_{self.key}"
        # One process may see a folder before and after an edit, as a notebook does.
        sources = {path: path.read_bytes() for path in self.folder.glob("[!.]*.py")}
        if getattr(sys.modules.get(package), "sources", None) != sources:
            for loaded in [key for key in sys.modules if key.partition(".")[0] == package]:
                del sys.modules[loaded]
            sys.modules[package] = types.ModuleType(package)
            vars(sys.modules[package]).update(__path__=[str(self.folder)], sources=sources)
            importlib.invalidate_caches()
        # Bytecode is trusted by size and whole seconds, so a quick edit would go unseen.
        before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            return importlib.import_module(f"{package}.{name}")
        finally:
            sys.dont_write_bytecode = before

    def describe_error(self, error: BaseException) -> str:
        """One line that names the innermost place in this paper's folder."""
        return describe_error(error, self.folder)


def find_papers() -> dict[str, Paper]:
    """Every paper by key, the five first. One in the current folder hides a shipped one."""
    folders = {p.name: p for p in data_files("experiments", "*").values() if p.is_dir()}
    csvs = {path.stem: path for path in data_files("paper-results", "*.csv").values()}
    keys = dict.fromkeys([*DEFAULT_PAPERS, *sorted({*folders, *csvs})])
    return {key: Paper(key, folders.get(key), csvs.get(key)) for key in keys if NAME.fullmatch(key)}


def unknown_paper(key: str, papers: Iterable[str]) -> InputError:
    if key in {path.name for path in data_files("experiments", "*")}:
        return InputError(
            f"experiments/{key} is no paper: a paper's folder is named with {NAME_RULE}."
        )
    return unknown_name("paper", key, papers)


def source_digest(module: Path) -> str:
    """A hash of a module and of the helpers in its folder that it names, directly or not."""
    return hashlib.sha256(_sources(module)).hexdigest()


def source_text(module: Path) -> str:
    """The text that `source_digest` covers."""
    return _sources(module).decode(errors="replace")


def _sources(module: Path) -> bytes:
    helpers = {path.stem: path for path in module.parent.glob("_*.py")}
    texts: dict[Path, bytes] = {}
    unread = [module]
    while unread:
        if (path := unread.pop()) not in texts:
            texts[path] = path.read_bytes()
            words = set(re.findall(r"\w+", texts[path].decode(errors="replace")))
            unread += [helpers[name] for name in words & helpers.keys()]
    return b"\0".join(texts[path] for path in sorted(texts))


def _reading_order(name: str) -> tuple[int, str]:
    kinds = ("table", "slide", "figure", "text")
    rank = next((i for i, kind in enumerate(kinds) if name.startswith(kind)), len(kinds))
    return rank, re.sub(r"\d+", lambda digits: digits[0].zfill(8), name)
