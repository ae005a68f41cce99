"""`./run`, with stand-ins for the programs that install things, and the files that pin versions."""

import ast
import importlib.metadata
import json
import platform
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from toruslab.measure.provenance import commit_of

ROOT = Path(__file__).parents[1]
BASICS = ("bash", "cat", "dirname", "env", "find", "mkdir", "rm", "sort", "tr")
SPQLIOS = ("spqlios-fft.h", "spqlios-fft-fma.s", "spqlios-ifft-fma.s", "spqlios-fft-impl.cpp")
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="SPQLIOS is for x86-64")


class Laptop:
    """A copy of `./run` whose PATH holds only the shell's basics and programs that keep a log."""

    def __init__(self, folder):
        self.checkout = folder / "my papers (v2)"
        self.bin = folder / "bin"
        self.log = folder / "log"
        (self.checkout / ".venv/bin").mkdir(parents=True)
        self.bin.mkdir()
        shutil.copy(ROOT / "run", self.checkout)
        for name in BASICS:
            (self.bin / name).symlink_to(shutil.which(name))
        for name in ("apt-get", "pkg-config", "python3"):
            self.program(self.bin / name)
        self.program(self.bin / "uv", '[ "$1" != sync ] || mkdir -p .venv')
        self.program(self.bin / "c++", "cat >/dev/null")
        self.program(self.bin / "id", "echo 0")
        self.program(self.checkout / ".venv/bin/toruslab")

    def program(self, path, script=""):
        line = f'printf "%s|" "{path.name}" "$@" >> "{self.log}"; echo >> "{self.log}"'
        path.write_text(f"#!/bin/sh\n{line}\n{script}\n")
        path.chmod(0o755)

    def run(self, *arguments, **environment):
        self.log.write_text("")
        command = [self.checkout / "run", *arguments]
        environment["PATH"] = str(self.bin)
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    def calls(self, name):
        lines = (line.split("|")[:-1] for line in self.log.read_text().splitlines())
        return [words[1:] for words in lines if words[:1] == [name]]


@pytest.fixture
def laptop(tmp_path):
    return Laptop(tmp_path)


def test_with_nothing_missing_it_only_reproduces(laptop):
    process = laptop.run("lmss23", "--run", "my run")
    assert (process.returncode, process.stderr) == (0, "")
    assert laptop.calls("toruslab") == [["reproduce", "lmss23", "--run", "my run"]]
    assert not laptop.calls("apt-get")
    # A frozen sync resolves nothing, so it needs no network.
    assert "--frozen" in laptop.calls("uv")[-1]


def test_only_the_notebooks_bring_jupyterlab(laptop):
    laptop.program(laptop.checkout / ".venv/bin/jupyter")
    assert laptop.run("notebook", "--no-browser").returncode == 0
    assert laptop.calls("jupyter") == [
        ["lab", "--LabApp.default_url=/lab/tree/notebooks", "--no-browser"]
    ]
    assert "notebook" in laptop.calls("uv")[-1]
    laptop.run("setup")
    assert "notebook" not in laptop.calls("uv")[-1]


def test_it_says_what_it_installs_and_installs_only_that(laptop):
    laptop.program(laptop.bin / "cargo", "exit 101")
    laptop.program(laptop.bin / "c++", """cat >/dev/null; echo '"libhwloc-dev"'""")
    process = laptop.run("setup")
    assert "installing with apt-get: libhwloc-dev\n" in process.stderr
    assert [word for word in laptop.calls("apt-get")[-1] if word[0] != "-"] == [
        "install",
        "libhwloc-dev",
    ]
    assert not laptop.calls("toruslab")


def test_an_ordinary_user_goes_through_sudo(laptop):
    (laptop.bin / "c++").unlink()
    laptop.program(laptop.bin / "id", "echo 1000")
    # A new system has no lists of packages yet.
    request = "as root, run this, and then run again: apt-get update && apt-get install "
    assert request in laptop.run("setup").stderr
    laptop.program(laptop.bin / "sudo", "exit 1")
    refused = laptop.run("setup")
    assert refused.returncode == 1
    assert request in refused.stderr
    laptop.program(laptop.bin / "sudo")
    assert laptop.run("setup").returncode == 0
    assert any("g++" in call for call in laptop.calls("sudo"))


def test_apt_stops_set_up_only_if_it_cannot_install(laptop):
    (laptop.bin / "pkg-config").unlink()
    laptop.program(laptop.bin / "apt-get", 'case "$*" in *update*) exit 100; esac')
    assert laptop.run("setup").returncode == 0
    laptop.program(laptop.bin / "apt-get", "exit 100")
    process = laptop.run("setup")
    assert process.returncode == 1
    assert process.stderr.endswith("Install these packages, and run again: pkg-config\n")


def test_peers_are_built_by_name_and_one_failure_spares_the_others(laptop):
    peers = laptop.checkout / "peers"
    for name, script in {"a": "exit 1", "b": ": >built", "c": ": >built"}.items():
        (peers / name).mkdir(parents=True)
        laptop.program(peers / name / "build", script)
    assert "Known: a b c" in laptop.run("peers", "d").stderr
    assert laptop.run("peers", "b").returncode == 0
    assert [*peers.glob("*/built")] == [peers / "b/built"]
    process = laptop.run("peers")
    assert process.returncode == 1
    assert "could not build a." in process.stderr
    assert (peers / "c/built").exists()


def test_without_apt_it_names_the_packages(laptop):
    for name in ("c++", "apt-get"):
        (laptop.bin / name).unlink()
    process = laptop.run()
    assert process.returncode == 1
    assert "g++ libbenchmark-dev libgtest-dev libhwloc-dev libssl-dev\n" in process.stderr
    assert not laptop.calls("toruslab")


def test_a_moved_folder_is_set_up_again_from_the_cache(laptop):
    laptop.run("setup")
    laptop.checkout = laptop.checkout.rename(laptop.checkout.with_name("elsewhere"))
    assert "has moved" in laptop.run("setup").stderr
    assert not (laptop.checkout / ".venv/bin").exists()
    assert "--reinstall" not in laptop.calls("uv")[-1]
    assert "has moved" not in laptop.run("setup").stderr


@on_x86
def test_cargo_is_installed_for_spqlios_but_set_up_does_without(laptop):
    laptop.program(laptop.bin / "apt-get", "exit 100")
    process = laptop.run("setup")
    assert laptop.calls("apt-get")[-1][-1] in ("cargo", "cargo-web")
    assert process.returncode == 0
    assert "going on without SPQLIOS" in process.stderr

    laptop.program(laptop.bin / "id", "echo 1000")
    process = laptop.run("setup")
    assert (process.returncode, laptop.calls("apt-get")) == (0, [])
    assert "install cargo (the package cargo" in process.stderr
    # One request to root is enough.
    (laptop.bin / "pkg-config").unlink()
    assert " pkg-config cargo" in laptop.run("setup").stderr


@on_x86
def test_spqlios_is_fetched_once_and_only_by_set_up(laptop):
    assert "going on without SPQLIOS" in laptop.run("setup").stderr
    laptop.program(laptop.bin / "cargo", "exit 101")
    offline = laptop.run("setup")
    assert offline.returncode == 0
    assert "TORUSLAB_SPQLIOS_DIR" in offline.stderr
    laptop.run("lmss23")
    assert not laptop.calls("cargo")

    vendor = 'for to; do :; done; to=$to/rs_tfhe/src/fft/spqlios; mkdir -p "$to"; cd "$to"'
    laptop.program(laptop.bin / "cargo", f"{vendor}; for f in {' '.join(SPQLIOS)}; do :>$f; done")
    assert "warning" not in laptop.run("setup").stderr
    assert "--locked" in laptop.calls("cargo")[0]
    assert {path.name for path in (laptop.checkout / "build").rglob("*")} == {"spqlios", *SPQLIOS}
    laptop.run("setup")
    assert not laptop.calls("cargo")


@on_x86
def test_spqlios_comes_from_the_folder_that_is_named(laptop, tmp_path):
    folder = tmp_path / "my tfhe"
    folder.mkdir()
    wrong = laptop.run("setup", TORUSLAB_SPQLIOS_DIR=str(folder))
    assert wrong.returncode == 1
    assert "my tfhe has no spqlios-fft.h" in wrong.stderr
    for name in SPQLIOS:
        (folder / name).write_text(name)
    assert laptop.run("setup", TORUSLAB_SPQLIOS_DIR=str(folder)).stderr == ""
    assert [(laptop.checkout / "build/spqlios" / name).read_text() for name in SPQLIOS] == [
        *SPQLIOS
    ]


def test_in_the_nix_shell_it_installs_nothing(laptop):
    laptop.program(laptop.bin / "toruslab")
    laptop.run(TORUSLAB_FROM_NIX="1")
    assert laptop.log.read_text() == "toruslab|reproduce|\n"


def test_in_pixi_it_installs_only_toruslab(laptop):
    laptop.program(laptop.bin / "toruslab")
    (laptop.bin / "pkg-config").unlink()
    pixi = {"TORUSLAB_FROM_PIXI": "1", "CONDA_PREFIX": "/my env"}
    assert laptop.run("lmss23", **pixi).returncode == 0
    [install] = laptop.calls("uv")
    assert install[:2] == ["pip", "install"]
    assert {"/my env", "--no-deps", "--no-build-isolation"} <= set(install)
    assert laptop.calls("toruslab") == [["reproduce", "lmss23"]]
    assert not laptop.calls("apt-get")
    assert "run it outside pixi" in laptop.run("test", **pixi).stderr


def test_shell_scripts_are_clean(require):
    patterns = ("run", ".ci/run", "*/check", "peers/*/build", "workflow/try-slurm")
    scripts = [script for pattern in patterns for script in ROOT.glob(pattern)]
    # SC2317 takes a function that only `trap` calls for dead code.
    subprocess.run([require("shellcheck"), "--exclude=SC2317", *scripts], check=True)


def test_flake_parses_with_no_undefined_name(require):
    command = [require("nix-instantiate"), "--store", "dummy://", "--parse", ROOT / "flake.nix"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


ONLY_THE_DATA = """cmake_minimum_required(VERSION 3.25)
project(a NONE)
include(harness/package_data.cmake)
"""


def install_data(cmake, source, prefix):
    build, shipped = prefix / "build", prefix / "toruslab/shipped"
    shutil.rmtree(shipped, ignore_errors=True)
    subprocess.run([cmake, source, "-B", build, "-GNinja", "-DSKBUILD_STATE=wheel"], check=True)
    subprocess.run([cmake, "--install", build, "--prefix", prefix], check=True)
    return shipped


def test_a_wheel_holds_the_data_and_names_the_commit_as_its_checkout_does(tmp_path, require):
    checkout = tmp_path / "checkout"
    files = ("Snakefile", "peers/tfhe-rs/entrant.toml")
    files += ("notebooks/a.ipynb", "results/reference/a.json", "tables/reference/a/a.json")
    litter = ("experiments/a/__pycache__/a.pyc", "results/reference/logs/a.log", "results/a/a.json")
    for name in (*files, *litter):
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).touch()
    (checkout / "harness").mkdir()
    shutil.copy(ROOT / ".gitignore", checkout)
    shutil.copy(ROOT / "harness/package_data.cmake", checkout / "harness")
    (checkout / "CMakeLists.txt").write_text(ONLY_THE_DATA)
    git = [require("git"), "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "a"]):
        subprocess.run([*git, *arguments], cwd=checkout, check=True)

    for changed, dirty in (("results/reference/a.json", False), ("experiments/a/new.py", True)):
        (checkout / changed).write_text("changed")
        shipped = install_data(require("cmake"), checkout, tmp_path)
        assert commit_of(shipped) == commit_of(checkout)
        assert commit_of(shipped)[1] is dirty
    found = {str(path.relative_to(shipped)) for path in shipped.rglob("*") if path.is_file()}
    assert found == {"COMMIT", *files, "experiments/a/new.py"}


def test_the_sdist_holds_every_source_and_hands_its_commit_to_a_wheel(tmp_path, require):
    """CMake configures the real project, but compiles nothing."""
    if not (ROOT / ".git").exists():
        pytest.xfail("this copy has no repository to compare with")
    settings = {"build-dir": str(tmp_path / "configured")}
    script = f"from scikit_build_core.build import *; build_sdist({str(tmp_path)!r}, {settings})"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
    subprocess.run(["tar", "-xf", *tmp_path.glob("*.tar.gz")], cwd=tmp_path, check=True)
    [source] = tmp_path.glob("toruslab-*/")
    packed = {str(path.relative_to(source)) for path in source.rglob("*") if path.is_file()}

    def listed(*options):
        command = [require("git"), "ls-files", "--exclude-per-directory=.gitignore", *options]
        return set(subprocess.check_output(command, cwd=ROOT, text=True).splitlines())

    spqlios = {str(path.relative_to(ROOT)) for path in ROOT.glob("build/spqlios/*")}
    needed = {*listed() - listed("--deleted"), *spqlios, "PKG-INFO", "build/COMMIT"}
    assert packed - listed("--others") == needed

    (source / "CMakeLists.txt").write_text(ONLY_THE_DATA)
    assert commit_of(install_data(require("cmake"), source, tmp_path)) == commit_of(ROOT)


def test_the_reference_run_is_found_from_an_empty_folder(toruslab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert toruslab("data-dir").stdout == f"{ROOT}\n"
    assert toruslab("table", "lmss23/slide_results", "--run", "reference").status == 0
    # A run of that name in the current folder hides the shipped one.
    Path("tables/reference").mkdir(parents=True)
    assert "holds no tables" in toruslab("diff", "reference", "reference").refusal()


def names(requirements):
    return {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}


PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
DEPENDENCIES = names(PYPROJECT["project"]["dependencies"])
TOOLS = names(tool for group in PYPROJECT["dependency-groups"].values() for tool in group)


def imported(*folders):
    """The top-level modules that the folders' Python files import by an absolute name."""
    paths = (path for folder in folders for path in (ROOT / folder).rglob("*.py"))
    for node in (node for path in paths for node in ast.walk(ast.parse(path.read_text()))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_import_is_declared():
    providers = importlib.metadata.packages_distributions()

    def undeclared(declared, *folders):
        return {
            module
            for module in set(imported(*folders)) - sys.stdlib_module_names - {"toruslab"}
            if declared.isdisjoint(
                name.lower().replace("_", "-") for name in providers.get(module, [module])
            )
        }

    assert undeclared(DEPENDENCIES, "harness", "experiments") == set()
    assert undeclared(DEPENDENCIES | TOOLS, "tests") == set()


NIX_NAMES = {
    "cargo-web": "cargo",
    "clang-format": "clang-tools",
    "clang-tidy": "clang-tools",
    "cryptography-vectors": "cryptography.vectors",
    "g++": "stdenv.mkDerivation",
    "libbenchmark-dev": "gbenchmark",
    "libgtest-dev": "gtest",
    "libhwloc-dev": "hwloc",
    "libssl-dev": "openssl",
    "nix-bin": "nix",
    "python3-dev": "python3",
    "texlive-latex-base": "texliveSmall",
    "texlive-latex-recommended": "texliveSmall",
}
NOT_IN_THE_FLAKE = {
    *("ca-certificates", "python3-venv"),  # They only install uv.
    *("clang", "libclang-rt-dev", "libomp-dev", "g++-aarch64-linux-gnu", "libssl-dev:arm64"),
    *("seal-python", "snakemake-executor-plugin-slurm"),
    *("auditwheel", "patchelf"),  # Nix builds no wheel for other systems.
}


def test_the_flake_lists_every_dependency(laptop):
    def attributes(text):
        return set(re.findall(r"\b(?:pkgs|packages)\.([\w.-]+)", text))

    def in_nix(packages):
        return {NIX_NAMES.get(name, name) for name in packages - NOT_IN_THE_FLAKE}

    for name in ("c++", "pkg-config", "python3", "uv"):
        (laptop.bin / name).unlink()
    laptop.program(laptop.bin / "id", "echo 1000")
    for_the_build = set(laptop.run("setup").stderr.partition("-recommends")[2].split())
    [for_the_tests] = re.findall(
        r"^packages=\((.*?)\)", (ROOT / ".ci/run").read_text(), re.M | re.S
    )
    everything = DEPENDENCIES | TOOLS | for_the_build | set(for_the_tests.split())
    assert everything >= NOT_IN_THE_FLAKE

    flake = re.sub(r"#.*", "", (ROOT / "flake.nix").read_text())
    assert in_nix(everything) - attributes(flake) == set()
    [of_the_package] = re.findall(r"dependencies = \[(.*?)\]", flake, re.S)
    assert in_nix(DEPENDENCIES) == attributes(of_the_package) - {"toPythonModule"}
    manual = (ROOT / "docs/installing.md").read_text() + (ROOT / "CONTRIBUTING.md").read_text()
    assert {
        name for name in everything - DEPENDENCIES - TOOLS if f"`{name}`" not in manual
    } == set()


def test_the_locks_follow_their_sources():
    original = json.loads((ROOT / "flake.lock").read_text())["nodes"]["nixpkgs"]["original"]
    assert "{type}:{owner}/{repo}/{ref}".format(**original) in (ROOT / "flake.nix").read_text()

    packages = tomllib.loads((ROOT / "uv.lock").read_text())["package"]
    [ours] = (package for package in packages if package["name"] == "toruslab")
    assert {dependency["name"] for dependency in ours["dependencies"]} == DEPENDENCIES
    assert {tool["name"] for group in ours["dev-dependencies"].values() for tool in group} == TOOLS
    registries = {package["source"].get("registry") for package in packages}
    assert registries == {None, "https://pypi.org/simple"}


def test_the_pixi_lock_meets_pyproject_and_names_only_public_addresses():
    manifest = tomllib.loads((ROOT / "pixi.toml").read_text())
    lock = (ROOT / "pixi.lock").read_text()
    conda = re.findall(r"^- conda: .*/([\w.-]+)-([^-\s]+)-[^-\s]+$", lock, re.M)
    pypi = re.findall(r"^- pypi: .*\n  name: (.*)\n  version: '?([^'\n]*)", lock, re.M)
    locked = dict(conda + pypi)
    declared = {*manifest["dependencies"], *manifest["pypi-dependencies"]}
    assert declared <= locked.keys()

    groups = PYPROJECT["dependency-groups"]
    for line in (*PYPROJECT["project"]["dependencies"], *groups["build"], *groups["notebook"]):
        requirement = Requirement(line)
        name = {"matplotlib": "matplotlib-base"}.get(requirement.name, requirement.name)
        assert name in declared
        assert locked[name] in requirement.specifier, line
    assert set(re.findall(r"\w+://(?:conda.anaconda.org/)?[^/\s]+", lock)) == {
        "https://conda.anaconda.org/conda-forge",
        "https://pypi.org",
        "https://files.pythonhosted.org",
    }
    oldest = manifest["workspace"]["requires-pixi"].removeprefix(">=")
    assert f"/pixi:{oldest}." in (ROOT / "Containerfile").read_text()
