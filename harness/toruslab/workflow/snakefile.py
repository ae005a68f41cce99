"""What the Snakefile needs: a plan, and each rule's files and resources."""

import contextlib
import logging
import math
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from snakemake_interface_common.exceptions import WorkflowError

from toruslab.base.errors import BAD_INPUT, InputError
from toruslab.base.lifetime import die_with
from toruslab.base.runs import RunFolders, load
from toruslab.experiment.lab import Scale
from toruslab.judge.papers import DEFAULT_PAPERS
from toruslab.workflow.launch import FRONT_VARIABLE, RUN_VARIABLE, is_remote, parse_snakemake
from toruslab.workflow.plan import Plan, install, make_plan, run_lock
from toruslab.workflow.recovery import salvage
from toruslab.workflow.settings import Settings

_MEGABYTE = 10**6
# On a cluster, Snakemake itself runs inside each job's allocation.
_SNAKEMAKE_MEGABYTES = 400
# A batch system kills a job at its time limit, and the estimates are rough.
_RUNTIME_MARGIN = 5
_SHORTEST_RUNTIME_MINUTES = 10
_REPORTED = {"judge": "Tables", "plot": "Figures"}
_OUTPUT = re.compile(
    rf"(?:^|/)(?:tables|figures)/(?P<scale>{'|'.join(get_args(Scale))})/"
    r"(?:(?P<item>[^/]+/[^/]+)|[^/]+)\.\w+$"
)
_log = logging.getLogger(__name__)


class Run:
    """Plans the run, unless `toruslab reproduce` or a cluster's main process already has."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._workflow = workflow
        self._held = contextlib.ExitStack()
        self._planned_here = RUN_VARIABLE not in os.environ and workflow.is_main_process
        if FRONT_VARIABLE in os.environ and workflow.is_main_process:
            die_with(int(os.environ[FRONT_VARIABLE]))
        try:
            settings = Settings.of(self._options(config) if self._planned_here else config)
            if settings.redraw:
                raise InputError("redrawing needs no Snakemake: use `toruslab reproduce --redraw`.")
            self.folders = RunFolders(os.environ.get(RUN_VARIABLE, settings.run))
            if self._planned_here:
                self._held.enter_context(run_lock(self.folders))
                install(make_plan(settings, self.folders), self.folders)
                # A cluster's jobs read the Snakefile again, without the targets that named the run.
                os.environ[RUN_VARIABLE] = self.folders.run
            self.plan = load(Plan, self.folders.plan)
        except BAD_INPUT as error:
            raise WorkflowError(str(error)) from None
        self.job_pattern, self.item_pattern = _one_of(self.plan.jobs), _one_of(self.plan.items)
        if not self.plan.settings.cluster:
            workflow.register_resource("mem_mb", math.ceil(self.plan.memory_bytes / _MEGABYTE))

    def step(self, wildcards: Any) -> str:
        """The start of a step's command. With `exec`, Snakemake itself is the step's parent."""
        python = shlex.quote(sys.executable)
        return f"exec {python} -P -m toruslab.workflow $PPID {shlex.quote(self.folders.run)}"

    def environment(self, wildcards: Any) -> str | None:
        """Steps run in the environment that holds toruslab. Only conda needs to be told so."""
        methods = self._workflow.deployment_settings.deployment_method
        return sys.prefix if "conda" in {method.item_to_choice() for method in methods} else None

    def everything(self) -> list[Path]:
        """Snakemake remakes a missing file only if it is asked for, so name them all."""
        return [*map(self.folders.receipt, self.plan.jobs), *self.items(), *self.report()]

    def items(self) -> list[Path]:
        """The outputs of every item."""
        steps = ((step, label) for label, item in self.plan.items.items() for step in item.steps)
        return [path for step, label in steps for path in self.outputs(step, label)]

    def report(self) -> list[Path]:
        """The checksum also covers the pages of papers that earlier commands left in the run."""
        return [*self.outputs("report", "all"), *map(self.folders.page, self.plan.papers)]

    def outputs(self, step: str, name: str = "{item}") -> list[Path]:
        return [*self.folders.outputs(step, name), self.folders.checksum(step, name)]

    def reported(self, step: str, report: Callable[..., Any]) -> list[Any]:
        """The step's outputs, with its tables and figures marked for `snakemake --report`."""
        return [
            report(
                path,
                category=lambda wildcards: wildcards.item.partition("/")[0],
                subcategory=_REPORTED[step],
                labels={"item": "{item}", "format": path.suffix[1:]},
            )
            if path.suffix not in (".json", ".checksum")
            else path
            for path in self.outputs(step)
        ]

    def fingerprint(self, wildcards: Any) -> str:
        return self.plan.items[wildcards.item].fingerprint

    def measurements(self, wildcards: Any) -> list[Path]:
        item = self.plan.items[wildcards.item]
        records = [self.folders.records / name for name in item.records]
        return [*records, *map(self.folders.receipt, item.jobs)]

    def threads(self, wildcards: Any) -> int:
        """On one machine a job takes every core: trials use them, and a timing needs them idle."""
        if self.plan.settings.cluster:
            return self.plan.jobs[wildcards.job].threads
        return self._workflow.resource_settings.cores or 1

    def megabytes(self, wildcards: Any) -> int:
        own = math.ceil(self.plan.jobs[wildcards.job].memory_bytes / _MEGABYTE)
        return own + _SNAKEMAKE_MEGABYTES * self.plan.settings.cluster

    def minutes(self, wildcards: Any) -> int:
        seconds = self.plan.jobs[wildcards.job].seconds
        return _SHORTEST_RUNTIME_MINUTES + math.ceil(_RUNTIME_MARGIN * seconds / 60)

    def slurm_options(self, wildcards: Any) -> str:
        return "--exclusive" if self.plan.jobs[wildcards.job].timed else ""

    def finish_after_failure(self) -> None:
        if self._planned_here:
            for failure in salvage(self.plan, self.folders):
                _log.error("%s", failure)

    def _options(self, config: Mapping[str, Any]) -> dict[str, Any]:
        resources = self._workflow.resource_settings
        config = {**_implied_options(sys.argv[1:]), **config}
        # Snakemake does not tell a Snakefile its executor. A remote one always comes with --jobs.
        if resources.nodes is not None and is_remote(parse_snakemake(sys.argv[1:])):
            return {"cluster": True, **config}
        limit = self._workflow.global_resources.get("mem_mb").value
        return {"cores": resources.cores, "memory": limit and f"{limit}MB", **config}


def _implied_options(arguments: Sequence[str]) -> dict[str, Any]:
    """The scale and the items that files such as tables/smoke/ly23/table3.md stand for."""
    if not any(map(_OUTPUT.search, arguments)):
        return {}
    # A Snakefile is read before Snakemake looks at its targets.
    files = [_OUTPUT.search(target) for target in parse_snakemake(arguments).targets]
    scales = sorted({file["scale"] for file in files if file})
    if len(scales) > 1:
        raise InputError(
            f"the targets have the scales {' and '.join(scales)}. Ask for one at a time."
        )
    items = [file["item"].removesuffix("/report") for file in files if file and file["item"]]
    targets = items if len(items) == len(files) else [*DEFAULT_PAPERS, *items]
    return {"scale": scales[0], "targets": targets} if scales else {}


def _one_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names)) or "(?!)"
