"""The manual against the product: its links, its lists, and the commands that it shows."""

import importlib
import itertools
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
import tomllib
from pathlib import Path

import click
import pytest

from toruslab import aes_sbox, cli, load_parameters, plugins
from toruslab.judge.papers import DEFAULT_PAPERS, find_papers
from toruslab.measure.entrants import Entry
from toruslab.suite.tasks import TASKS
from toruslab.tables.files import read_table

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text()
    for pattern in ("*.md", "docs/**/*.md", "paper-results/*.md")
    for path in sorted(ROOT.glob(pattern))
}
SOURCES = "".join(path.read_text() for path in ROOT.glob("impl/src/*/*.cpp"))
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
INDENTED = r"(?<=\n\n)((?:    [^\n]*\n)+)"
FIRST_CELL = r"^\| `((?:\./run|\.venv/bin/toruslab)[^`\n]*)` \|"  # As in the evaluator's table.
BLOCK = re.compile(f"{FENCE.pattern}|{INDENTED}|{FIRST_CELL}", FENCE.flags)
SHELL = ("sh", "bash", "shell", "console", "")

# A command in a page's code blocks runs, unless it starts with one of these.
CANNOT_RUN = {
    r"(sudo )?apt(-get)?": "needs root and the network",
    r"pixi|nix|podman|docker|apptainer": "builds another environment",
    r"pip|uv|auditwheel|python3? -m (venv|pip)": "builds and installs the package",
    r"git clone|cd toruslab|export PATH=\S+|(source|\.) \S+/activate": "is how the test got here",
    r"\./run (setup|notebook|wheel)": "sets up; tests/test_installing.py runs it on stand-ins",
    r"\./run test|\.ci/run|(tests|impl)/check|pytest": "would run the tests within themselves",
    r"git archive": "needs the repository, and not just its files",
    r"perf": "needs the kernel's permission to profile",
    r"\./run peers": "builds other libraries",
    r"toruslab (peers|export .*--check)": "needs a build of TFHE-rs, so it is only parsed",
    r"(sudo )?workflow/try-slurm": "needs root, to start Slurm",
}
ORDINARY = ("cat", "cp", "echo", "grep", "head", "ls", "mkdir", "printf", "python", "sed", "tail")
PYTHON_RUNS_ELSEWHERE = ("docs/python.md", "docs/circuit-bootstrap.md")  # tests/python/test_api.py

# What the commands find in the checkout's root. They may write into the copies.
LINKED = ("examples", "Snakefile", "workflow", "profiles")
COPIED = ("leaderboard", "tables/reference", "figures/reference", "results/reference")

SMALL = ["--set=lwe.dimension=12", "--set=ring.degree=256"]
DONE_IN = {}  # Pages repeat some slow commands. This has the folder in which each ran first.


def anchors(text):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def steps(text):
    """A page's code in order, as pairs of its kind and its text.

    The kind is `sh` for one command, `python`, or the file of the reader's paper that the paragraph
    above names for the block.
    """
    for block in BLOCK.finditer(text):
        language, code = block[1] or "", textwrap.dedent(block[block.lastindex])
        paragraph = text[: block.start()].rstrip().rpartition("\n\n")[2]
        suffix = language.replace("python", "py")
        file = re.search(rf"`((?:experiments|paper-results)/[\w/]+\.{suffix})`", paragraph)
        if file and not (ROOT / file[1]).exists():
            yield file[1], code
        elif language == "python":
            yield language, code
        elif language in SHELL:
            lines = code.replace("\\\n", " ").splitlines()
            if language == "console":
                lines = [line[2:] for line in lines if line.startswith("$ ")]
            for line in lines:
                for command in re.sub(r"(^|\s)#.*", "", line).split(" && "):
                    if command.strip():
                        yield "sh", command.strip().removeprefix(".venv/bin/")


def cannot_run(line):
    return any(re.match(rf"({start})( |$)", line) for start in CANNOT_RUN)


def split(line):
    """The arguments of `toruslab`, or None for another program, and any pipe or redirection."""
    command, *rest = re.split(r" (?=[|>] )", line, maxsplit=1)
    program, *words = shlex.split(command)
    if program == "./run" and not cannot_run(line):
        program, words = "toruslab", ["reproduce", *words]
    return words if program == "toruslab" else None, "".join(rest)


def commands(text):
    found = (split(code)[0] for language, code in steps(text) if language == "sh")
    return [words for words in found if words]


def parsed(words):
    command = importlib.import_module(f"toruslab.cli.{words[0].replace('-', '_')}").command
    return command.make_context(words[0], words[1:]).params


def shortened(words, later):
    """The command with options that make it short. `later` is the rest of its page's code."""
    if "--help" in words or words[0].startswith("-"):
        return words
    options, added = parsed(words), []
    if words[0] in ("measure", "eval"):
        given = {text.partition("=")[0] for text in options["assignments"]}
        added += [option for option in SMALL if option.split("=")[1] not in given]
    if words[0] == "measure":
        probes = {*options["probes"]} or {"time", "noise"}
        added += ["--rounds=1"] * ("time" in probes)
        added += ["--samples=8", "--key-sets=1"] * bool(probes & {"noise", "correctness"})
    elif words[0] == "compare":
        # A search takes seconds for each technique and encoding, so there is one of each.
        printed = ",".join(options["techniques"]).split(",") if options["techniques"] else ["tree"]
        assert {*printed} <= {technique.name for technique in plugins.load().techniques()}
        kept = [name for name in printed if f"sets/{name}-" in later]
        kept = kept or printed[-1:]
        words = [
            w
            for w, last in zip(words, ["", *words], strict=False)
            if "--technique" not in (w, last)
        ]
        added += [f"--technique={','.join(kept)}", "--samples=8", "--seconds=1"]
        if kept == ["tree"] and not (options["encoding"] or options["params"]):
            added += ["--encoding=digits"]
        added += ["--rotation=cggi"] * (not options["rotations"])
        added += ["--security=80", "--max-key-size=256MiB"] * (not options["params"])
    elif words[0] == "bench":
        # Only entrants that need no build race, and on the smallest task.
        assert {*options["tasks"]} <= TASKS.keys()
        assert all(map(Entry.load, options["entrants"]))
        ours = [name for name in options["entrants"] if name.startswith("examples/")]
        words = ["bench", "--task=lut2", "--seconds=0.2", f"--out={options['out']}"]
        added += [f"--entrant={name}" for name in ours or ["toruslab"]]
    elif words[0] == "reproduce" and options["redraw"]:
        added += ["lmss23"] * (not options["targets"])
    elif words[0] == "reproduce":
        # CI runs the five papers by itself. Here a run is only planned, unless it is of the
        # reader's own paper, or of the smallest paper and later code reads its outputs.
        papers = {target.partition("/")[0] for target in options["targets"]}
        is_own = papers and all(Path("experiments", paper).is_dir() for paper in papers)
        is_read = re.search(r"toruslab (table|diff|explain)|(tables|figures)/quick|load_res", later)
        run = options["run"] or options["scale"]
        is_new = run == "quick" and not Path("tables/quick/lmss23").exists()
        if is_own or (papers == {"lmss23"} and is_read and is_new):
            added += ["--scale=smoke", f"--run={run}"]
        elif not options["dry_run"]:
            added += ["--dry-run"]
    end = words.index("--") if "--" in words else len(words)
    return [*words[:end], *added, *words[end:]]


def shell(line, text=""):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"input": text, "env": os.environ | {"PATH": path}, "timeout": 600}
    done = subprocess.run(["bash", "-c", line], capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{line}\n{done.stderr}"
    return done.stdout


def run_command(toruslab, line, later):
    if cannot_run(line):
        return
    words, rest = split(line)
    if words is None and line.startswith("snakemake "):
        shell(line if "smoke" in line else f"{line} --dry-run")
    elif words is None:
        assert line.split()[0] in ORDINARY, f"no test runs `{line}`, and CANNOT_RUN lacks it"
        shell(line)
    elif (short := tuple(shortened(words, later))) in DONE_IN:
        outputs = ["tables/quick", "figures/quick", "results/quick"] * ("--run=quick" in short)
        for name in ["bench"] if short[0] == "bench" else outputs:
            shutil.copytree(DONE_IN[short] / name, name, dirs_exist_ok=True)
    else:
        outcome = toruslab(*short)
        assert outcome.status == 0, f"{line}\n{outcome.stderr}"
        if rest:
            shell(f"cat {rest}", outcome.stdout)
        elif short[0] in ("reproduce", "bench") and not Path("experiments").exists():
            DONE_IN[short] = Path.cwd()


def documented_keys(text):
    """The keys in backquotes, where `.signed` is in the section of the key before it."""
    keys, section = set(), ""
    for key in re.findall(r"`([\w.]+)`", text):
        section = key.partition(".")[0] or section
        keys.add(section + key if key.startswith(".") else key)
    return keys


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", FENCE.sub("", PAGES[page])):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        if not target.exists() or (anchor and anchor not in anchors(target.read_text())):
            broken.append(link)
    assert broken == []


def test_the_readme_leads_to_every_page():
    links = (link for text in PAGES.values() for link in re.findall(r"([\w-]+\.md)[#)]", text))
    assert {Path(page).name for page in PAGES} <= set(links)
    assert [p for p in PAGES if Path(p).parent.name == "docs" and p not in PAGES["README.md"]] == []


@pytest.mark.parametrize(
    ("page", "words"),
    [
        pytest.param(page, words, id=f"{page}: {shlex.join(words)}")
        for page in PAGES
        for words in commands(PAGES[page])
        if not {"--help", "--version"} & {*words}
    ],
)
def test_commands_parse_and_name_what_exists(page, words):
    """As printed, and not shortened."""
    options = parsed(words)
    own = set(re.findall(r"(?:new-paper |experiments/)([\w-]+)", PAGES[page])) - set(find_papers())
    for target in options.get("targets", ()):
        key, _, rest = target.partition("/")
        if key not in own:
            paper = find_papers()[key]
            assert not rest or rest in paper.item_names or target in paper.published
    if "--params" in words:
        name = words[words.index("--params") + 1]
        if not name.endswith(".toml") and name.partition("/")[0] not in own:
            choices = []  # A sweep has several values for a key.
            for key, _, values in (text.partition("=") for text in options.get("assignments", ())):
                choices.append([f"{key}={value}" for value in values.split(",")])
            for assignments in itertools.product(*choices):
                load_parameters(name, assignments)


def test_a_command_with_an_unknown_option_would_be_noticed():
    [words] = commands("Text\n\n    ./run lmss23 --quick  # a comment\n    ./run test\n")
    with pytest.raises(click.NoSuchOption):
        test_commands_parse_and_name_what_exists("README.md", words)


@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(PAGES[page]))])
def test_a_pages_code_runs_in_order(toruslab, capsys, require, page):
    """A comment after `print` is what it prints."""
    for name in LINKED:
        Path(name).symlink_to(ROOT / name)
    for name in COPIED:
        shutil.copytree(ROOT / name, name, ignore=shutil.ignore_patterns("logs"))
    shutil.copy(ROOT / ".gitignore", ".")
    checkout, remaining, names = (
        set(Path().iterdir()),
        [*steps(PAGES[page])],
        {"__name__": "manual"},
    )
    while remaining:
        language, code = remaining.pop(0)
        if language == "sh":
            run_command(toruslab, code, "\n".join(code for _, code in remaining))
        elif language != "python":
            Path(language).parent.mkdir(parents=True, exist_ok=True)
            Path(language).write_text(code)
        elif page not in PYTHON_RUNS_ELSEWHERE:
            capsys.readouterr()
            exec(code, names)
            if promised := re.findall(r"print\(.*\)  # (.*)", code):
                assert capsys.readouterr().out.splitlines() == promised

    # An output that git does not ignore would mark every later record as dirty.
    made = {path.name for path in set(Path().iterdir()) - checkout}
    if made := made - {"experiments", "paper-results", "hardware"}:
        require("git")
        assert shell(f"git init -q && git status --porcelain -- {shlex.join(made)}") == ""


def test_every_kind_of_block_is_read():
    page = (
        "Text\n\n    ./run a  # b\n\n```console\n$ ls \\\n-l && ls\noutput\n```\n"
        "```python\nif x:\n\n    y\n```\n```text\nz\n```\n"
        "\nSave this as `paper-results/mine.csv`:\n\n```csv\nid\n```\n| `./run c` | 1 |\n"
    )
    assert [*steps(page)] == [
        *(("sh", line) for line in ("./run a", "ls  -l", "ls")),
        ("python", "if x:\n\n    y\n"),
        ("paper-results/mine.csv", "id\n"),
        ("sh", "./run c"),
    ]


@pytest.mark.parametrize("line", ["make install", "cat no-such-file", "toruslab list nothing"])
def test_an_unknown_or_failing_command_would_be_noticed(toruslab, line):
    with pytest.raises(AssertionError, match=line):
        run_command(toruslab, line, "")


def test_the_readmes_python_says_what_it_prints():
    assert re.search(r"print\(.*\)  # ", dict(steps(PAGES["README.md"]))["python"])


def test_the_reference_run_is_explained_outside_the_checkout(toruslab):
    outcome = toruslab("explain", "--run=reference", "lmss23/results/summary/speedup_low")
    assert outcome.status == 0, outcome.stderr
    assert "reference" in outcome.stdout


def test_every_option_has_help():
    """The manual points to `--help`, and does not list the options."""
    for name in cli._toruslab.list_commands(None):
        options = (p for p in cli._toruslab.get_command(None, name).params if p.opts[0][0] == "-")
        assert [option.name for option in options if not option.help] == [], name


def test_the_example_tables_are_what_they_say():
    assert [*read_table(ROOT / "examples/sbox.c").values] == [*aes_sbox()]
    counts = read_table(ROOT / "examples/table16.csv").values
    assert [*counts] == [x.bit_count() for x in range(1 << 16)]


def test_every_technique_and_step_is_listed_with_its_paper_and_file():
    tables, _, steps_table = PAGES["docs/techniques.md"].partition("## Steps")
    rows = re.findall(r"^\| (.*?) \|(.*)", tables, re.MULTILINE)
    listed = {name: rest for names, rest in rows for name in re.findall(r"`([\w-]+)`", names)}
    # Other tests may have left plug-ins in the registry.
    techniques = [
        technique for technique in plugins.load().techniques() if f'"{technique.name}"' in SOURCES
    ]
    assert listed.keys() == {technique.name for technique in techniques}
    for technique in techniques:
        assert technique.source.partition(",")[0] in listed[technique.name]
        assert ".cpp`" in listed[technique.name]
    steps = re.findall(r'add_(?:rotation|\w+_switch|packing)\(\s*"(\w+)"', SOURCES)
    assert set() < set(steps) <= documented_keys(steps_table)


@pytest.mark.parametrize("page", PAGES)
def test_named_source_files_exist(page):
    folders = (ROOT, ROOT / "impl/src", ROOT / "impl/include/toruslab")
    files = re.findall(r"`((?!experiments/)[\w/]+/\w+\.(?:cpp|h))`", PAGES[page])
    assert [file for file in files if not any((top / file).exists() for top in folders)] == []


def test_every_parameter_key_is_documented_and_the_glossary_invents_none():
    keys = set(re.findall(r'Key::\w+\(\s*"([\w.]+)"', SOURCES))
    for section in re.findall(r'(?:gadget_schema|SwitchGadget::schema)\("(\w+)"\)', SOURCES):
        keys |= {f"{section}.levels", f"{section}.log2_base"}
    assert keys - documented_keys(PAGES["docs/formats.md"] + PAGES["docs/tables.md"]) == set()
    symbols = "".join(re.findall(r"^\| `.*?\|", PAGES["docs/glossary.md"].split("## ")[1], re.M))
    assert documented_keys(symbols) - keys == {"security.bits"}


def test_the_citation_has_this_version_and_the_five_papers():
    citation = (ROOT / "CITATION.cff").read_text()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert f"\nversion: {project['version']}\nlicense: {project['license']}\n" in citation
    assert all(find_papers()[key].description.title in citation for key in DEFAULT_PAPERS)
