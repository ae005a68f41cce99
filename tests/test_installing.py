"""`./run`, with stand-ins for the programs that install things, and the files that pin versions."""

import json
import platform
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BASICS = ("bash", "cat", "dirname", "env", "find", "mkdir", "rm", "tr")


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
    assert laptop.calls("jupyter") == [["lab", "--no-browser", "notebooks"]]
    assert "notebook" in laptop.calls("uv")[-1]
    laptop.run("setup")
    assert "notebook" not in laptop.calls("uv")[-1]


def test_it_says_what_it_installs_and_installs_only_that(laptop):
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
    assert "as root, run this" in laptop.run("setup").stderr
    laptop.program(laptop.bin / "sudo")
    assert laptop.run("setup").returncode == 0
    assert "g++" in laptop.calls("sudo")[-1]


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


SPQLIOS = ("spqlios-fft.h", "spqlios-fft-fma.s", "spqlios-ifft-fma.s", "spqlios-fft-impl.cpp")
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="SPQLIOS is for x86-64")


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


def test_shell_scripts_are_clean(require):
    patterns = ("run", ".ci/run", "*/check", "workflow/try-slurm")
    scripts = [script for pattern in patterns for script in ROOT.glob(pattern)]
    # SC2317 takes a function that only `trap` calls for dead code.
    subprocess.run([require("shellcheck"), "--exclude=SC2317", *scripts], check=True)


def test_flake_parses_with_no_undefined_name(require):
    command = [require("nix-instantiate"), "--store", "dummy://", "--parse", ROOT / "flake.nix"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def test_flake_and_locks_follow_pyproject():
    def names(requirements):
        return {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}

    pyproject = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wanted = names(pyproject["project"]["dependencies"])
    tools = names(tool for group in pyproject["dependency-groups"].values() for tool in group)
    flake = (ROOT / "flake.nix").read_text()
    listed = re.findall(r'(?:pkgs\.|packages\.|")([\w.-]+)', flake)
    assert wanted | tools <= {name.replace(".", "-") for name in listed}
    original = json.loads((ROOT / "flake.lock").read_text())["nodes"]["nixpkgs"]["original"]
    assert "{type}:{owner}/{repo}/{ref}".format(**original) in flake

    packages = tomllib.loads((ROOT / "uv.lock").read_text())["package"]
    [ours] = (package for package in packages if package["name"] == "toruslab")
    assert wanted == {dependency["name"] for dependency in ours["dependencies"]}
    assert tools == {tool["name"] for group in ours["dev-dependencies"].values() for tool in group}
    registries = {package["source"].get("registry") for package in packages}
    assert registries == {None, "https://pypi.org/simple"}
