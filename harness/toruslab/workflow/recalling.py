"""Builds an item again from the records that its manifest names, and measures nothing."""

import json
import logging
from collections.abc import Callable, Collection, Sequence

from toruslab.base.digests import digest
from toruslab.base.runs import DamagedFileError, RunFolders, load, to_json
from toruslab.experiment.computation import Computation
from toruslab.experiment.item import Item
from toruslab.experiment.lab import Request
from toruslab.experiment.values import Missing
from toruslab.judge.papers import Paper, find_papers
from toruslab.judge.summary import PaperSummary, summarise
from toruslab.judge.verdicts import JudgedItem, judge_item
from toruslab.measure import DamagedRecordError, Measurement, Record, read_record
from toruslab.workflow.building import draft, failed_item, tabulate
from toruslab.workflow.manifest import Manifest
from toruslab.workflow.settings import Settings

Accepts = Callable[[Record, str], bool]
"""Whether a record may stand for a request that has this fingerprint today."""

OUT_OF_DATE = Missing(
    "this machine",
    "Its measurement is out of date: a set or some code that decides it has changed since. "
    "Reproduce it again.",
)
_NO_RECORD = Missing("this machine", "The run has no record of it, and redrawing measures nothing.")

_log = logging.getLogger(__name__)


class _Stored:
    """The records of one item, by the requests that they answer."""

    def __init__(self, folders: RunFolders, label: str) -> None:
        self.manifest = load(Manifest, folders.manifest(label))
        self.settings = self.manifest.applied_to(Settings(run=folders.run))
        self.records: dict[str, list[Record]] = {}
        for id, names in self.manifest.records.items():
            try:
                self.records[id] = [read_record(folders.records / name) for name in names]
            except DamagedRecordError as error:
                _log.warning("%s It is left out.", error)
        self.kernels = next((first.machine.kernels for first, *_ in self.records.values()), ())
        # A computation's id changes when its function moves to another module.
        self._calls = {
            digest([first.technique, first.params["arguments"], first.seed, first.samples]): id
            for id, (first, *_) in self.records.items()
            if not first.probes
        }

    def id_of(self, request: Request) -> str:
        if isinstance(request, Computation) and request.id not in self.records:
            return self._calls.get(digest(request.call), request.id)
        return request.id

    def item(self, paper: Paper, name: str, accepts: Accepts, otherwise: Missing) -> Item:
        def look_up(request: Request) -> Sequence[Record] | Missing:
            records = self.records.get(self.id_of(request))
            if not records:
                return self.manifest.missing.get(request.id, otherwise)
            members: Sequence[Measurement | Computation] = request.members
            pairs = zip(records, members, strict=True)
            return records if all(accepts(r, m.fingerprint) for r, m in pairs) else otherwise

        item = tabulate(paper, name, self.settings, look_up, self.kernels)
        item.hardware_differences = self.manifest.hardware_differences
        return item


def as_measured(folders: RunFolders, paper: Paper, name: str) -> Item:
    """The item for a redrawing, whichever machine and source made its records."""
    label = f"{paper.key}/{name}"
    stored = _Stored(folders, label)
    # Requests change with an experiment's code, and with the peers at hand.
    today = draft(paper, name, stored.settings, stored.kernels)
    asked, made = set(map(stored.id_of, today.requests.values())), stored.manifest.records.keys()
    if made - asked and asked - made and folders.judged(label).exists():
        _log.warning(
            "%s now asks for other measurements than the run made, so its table keeps its values.",
            label,
        )
        return load(JudgedItem, folders.judged(label)).item
    return stored.item(paper, name, lambda *_: True, _NO_RECORD)


def as_of_today(
    folders: RunFolders,
    paper: Paper,
    judged: JudgedItem,
    accepts: Accepts = lambda record, fingerprint: record.fingerprint == fingerprint,
) -> JudgedItem:
    """An item that an earlier command left, without the values whose records no longer hold."""
    if judged.item.error:
        return judged
    name = judged.item.name
    try:
        item = _Stored(folders, judged.item.label).item(paper, name, accepts, OUT_OF_DATE)
        return judge_item(item, paper.published)
    except (Exception, SystemExit) as error:
        return JudgedItem(failed_item(paper, name, Settings(), paper.describe_error(error)))


def read_items(folders: RunFolders, paper: Paper) -> tuple[list[JudgedItem], list[str]]:
    """The paper's judged tables in the run, and an error for each that is damaged."""
    items, errors = [], []
    for name in paper.item_names:
        if (path := folders.judged(f"{paper.key}/{name}")).exists():
            try:
                items.append(load(JudgedItem, path))
            except DamagedFileError as error:
                errors.append(str(error))
    return items, errors


def read_run(
    folders: RunFolders, asked: Collection[str] = (), current: Collection[str] | None = None
) -> list[PaperSummary]:
    """The papers that were `asked` for, and those that earlier commands left in the run.

    With `current`, the items that it does not name are held against today's sets and code.
    """
    summaries = []
    for paper in find_papers().values():
        stored, errors = read_items(folders, paper)
        if not (stored or errors or paper.key in asked):
            continue
        items = [
            old
            if current is None or old.item.label in current
            else as_of_today(folders, paper, old)
            for old in stored
        ]
        summaries.append(summary := summarise(paper, items))
        summary.errors += errors
        pairs = zip(stored, items, strict=True)
        summary.outdated = [new.item.label for old, new in pairs if _differ(old, new)]
    return summaries


def _differ(old: JudgedItem, new: JudgedItem) -> bool:
    """As plain data, in which NaN equals itself, and a 1 equals the 1.0 that it is read back as."""
    if new is old:
        return False
    before, after = (json.loads(to_json(item), parse_constant=str) for item in (old, new))
    return bool(before != after)
