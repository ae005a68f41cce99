"""The workflow under Snakemake, in real processes and in a folder whose name has spaces."""

import itertools
import re
import subprocess
import sys
import time
import zipfile

import psutil
import pytest

from toruslab.base.data import SHIPPED
from toruslab.base.errors import InputError
from toruslab.base.runs import RunFolders, load
from toruslab.judge.papers import DEFAULT_PAPERS
from toruslab.machine.lock import WAITING, machine_lock
from toruslab.workflow.plan import Plan
from toruslab.workflow.snakefile import _implied_options

REPRODUCE = [sys.executable, "-m", "toruslab", "reproduce"]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", SHIPPED / "Snakefile"]

TROUBLE = """
import os, pathlib, signal, time

def stall(context):
    if not pathlib.Path("stalled").exists():
        pathlib.Path("stalled").touch()
        time.sleep(120)
    return {"x": 1}

def crash(context):
    if not pathlib.Path("mended").exists():
        os.kill(os.getpid(), signal.SIGKILL)
    return {"x": 1}
"""


def run(*command, status=0):
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == status, result.stderr
    return result


def modification_times(root):
    paths = [*root.glob("tables/**/*"), *root.glob("figures/**/*"), *root.glob("results/*/*.json")]
    return {path: path.stat().st_mtime_ns for path in paths}


def wait_until(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_two_runs_at_once_give_one_whole_result_and_a_third_does_nothing(project):
    command = [*REPRODUCE, "lmss23/slide_results", "--scale", "smoke", "--out", "out {put}"]
    runs = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    messages = [process.communicate(timeout=300)[1] for process in runs]
    assert [process.returncode for process in runs] == [0, 0], messages
    assert sorted("Nothing to measure" in message for message in messages) == [False, True]

    out = project.root / "out {put}"
    files = modification_times(out)
    for folder, suffixes in (("tables", ("csv", "md", "tex")), ("figures", ("png", "pdf"))):
        assert {out / folder / f"smoke/lmss23/slide_results.{s}" for s in suffixes} <= files.keys()
    *_, paper, report, last = run(*command).stdout.splitlines()
    assert paper == "lmss23: 1 table at the smoke scale"
    assert report == "Report: out {put}/tables/smoke/report.html"
    assert last.startswith("The smoke run passed")
    assert modification_times(out) == files


def test_snakemake_makes_again_just_what_is_out_of_date_or_was_altered(project):
    run(*REPRODUCE, "toy/table2")
    tables = project.root / "tables/quick"
    written = {path: path.read_bytes() for path in tables.rglob("*.*")}
    (tables / "toy/table2.tex").write_text("")
    (tables / "verdicts.csv").write_text("id\n")
    assert "Nothing to measure" in run(*REPRODUCE, "toy/table2").stderr
    assert {path: path.read_bytes() for path in written} == written

    (tables / "toy/report.html").write_text("")
    run(*REPRODUCE, "toy/table2")
    assert {path: path.read_bytes() for path in written} == written

    project.edit("table2.py", "A table", "Another title")
    project.edit("../../paper-results/toy.csv", "a,-40.0", "a,-41.0")
    assert "Nothing to measure" in run(*REPRODUCE, "toy/table2").stderr
    assert "Another title" in (tables / "toy/table2.md").read_text()
    assert project.verdicts()["toy/t2/a"]["published"] == "-41.0"

    run(*SNAKEMAKE, "--config", "targets=toy/table2", "--report", "report.zip")
    with zipfile.ZipFile("report.zip") as archive:
        [name] = (name for name in archive.namelist() if name.endswith("table2.md"))
        assert b"Another title" in archive.read(name)


def test_a_killed_run_leaves_no_worker_and_carries_on_without_unlocking(project):
    project.reproduce("toy/table2")
    finished = project.records()
    (project.paper / "_trouble.py").write_text(TROUBLE)
    project.write(
        "table1", 'from ._trouble import stall\ntable.add("", "", lab.compute(stall)["x"])'
    )

    front = subprocess.Popen([*REPRODUCE, "toy"], stderr=subprocess.DEVNULL)
    try:
        wait_until((project.root / "stalled").exists)
        workers = psutil.Process(front.pid).children(recursive=True)
    finally:
        front.kill()
        front.wait()
    assert len(workers) >= 2
    wait_until(lambda: all(map(is_gone, workers)))

    assert "1 job to measure" in run(*REPRODUCE, "toy").stderr
    assert finished.items() < project.records().items()


def test_a_run_says_when_it_waits_for_the_machine(project):
    messages = project.root / "messages"
    with messages.open("w") as file, machine_lock(exclusive=True):
        front = subprocess.Popen([*REPRODUCE, "toy/t2/a"], stderr=file)
        try:
            wait_until(lambda: WAITING in messages.read_text())
        finally:
            front.kill()
            front.wait()
    assert not project.records()


def test_a_failed_job_spares_the_others_names_its_log_and_is_tried_again(project):
    (project.paper / "_trouble.py").write_text(TROUBLE)
    project.edit("table2.py", '("b", 3)', "")
    project.write(
        "table1",
        """
        from ._trouble import crash
        table.add("", "", lab.compute(crash)["x"], "ms", id="toy/t1/time")
        """,
    )
    log = re.search(r"crash failed. See (\S+)", run(*REPRODUCE, "toy", status=1).stderr)[1]
    assert (project.root / log).is_file()
    verdicts = project.verdicts()
    assert verdicts["toy/t2/a"]["ours"]
    assert verdicts["toy/t1/time"]["verdict"] == "not-run"
    assert log in verdicts["toy/t1/time"]["reason"]

    (project.root / "mended").touch()
    assert len(project.plan().jobs) == 1
    assert project.reproduce()["toy/t1/time"]["ours"] == "1000"


def test_plain_snakemake_runs_timings_alone_with_the_threads_they_ask_for(project, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    project.write(
        "table1",
        """
        for dimension in (8, 16):
            params = lab.params("toy/tiny", {"lwe.dimension": dimension})
            lab.time({"batch": Measurement("pbs", params, threads=2, batch=4)}, rounds=2)
        lab.measure(Measurement("pbs", small, ("noise",), samples=16))
        """,
    )
    for cores in ("8", "1"):
        config = ["--config", "targets=toy/table1", f"run=on{cores}"]
        run(*SNAKEMAKE, f"tables/on{cores}/toy/table1.csv", "--cores", cores, *config)
        threads = [r.threads for r in project.records(f"on{cores}").values() if r.timing]
        assert threads == [2, 2]
        # The logs span whole jobs, key generation included, and their lines start with the time.
        logs = [
            path.read_text().splitlines() for path in project.root.glob(f"*/on{cores}/logs/*/*/*")
        ]
        spans = sorted((lines[0][:23], lines[-1][:23]) for lines in logs)
        assert len(spans) == 5
        assert all(end <= start for (_, end), (start, _) in itertools.pairwise(spans))
    assert not (project.root / "tables/on1/report.html").exists()


def test_a_file_as_the_target_gives_the_scale_and_the_item(project):
    run(*SNAKEMAKE, "tables/smoke/toy/table2.tex", "--cores", "1")
    assert (project.root / "tables/smoke/toy/table2.tex").stat().st_size
    plan = load(Plan, RunFolders("smoke").plan)
    assert (plan.settings.scale, [*plan.items]) == ("smoke", ["toy/table2"])


def test_which_options_other_files_stand_for():
    files = ["figures/full/ly23/figure1.pdf", "./tables/full/aes/report.html"]
    assert _implied_options(files) == {"scale": "full", "targets": ["ly23/figure1", "aes"]}
    assert _implied_options(["tables/full/verdicts.csv"])["targets"] == [*DEFAULT_PAPERS]
    assert _implied_options(["tables/reference/ly23/text.md"]) == {}
    assert _implied_options(["--report", "tables/smoke/all.zip"]) == {}
    with pytest.raises(InputError, match="full and smoke"):
        _implied_options([*files, "tables/smoke/ly23/text.md"])


def test_a_number_of_jobs_does_not_make_this_machine_a_cluster(project):
    run(*SNAKEMAKE, "-n", "--cores", "2", "--jobs", "2", "--config", "targets=toy/table1")
    plan = load(Plan, RunFolders("quick").plan)
    assert not plan.settings.cluster
    assert plan.memory_bytes <= psutil.virtual_memory().total


def test_cores_given_to_snakemake_limit_the_plan(project, toruslab):
    assert "(1 core," in toruslab("reproduce", "toy", "-n", "--", "--cores", "1").stdout
