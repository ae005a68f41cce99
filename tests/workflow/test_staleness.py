"""A record is reused, and a verdict is shown, only while nothing that decides it has changed."""

import shutil

import pytest

from toruslab.measure import fingerprint

COMPUTED = """
    from ._simulation import simulate
    table.add("a", "σ", lab.compute(simulate)["x"], "log2", id="toy/t2/a")
"""
PLUGIN = """
import toruslab as tl
from ._lib import SHIFT

class Shifted(tl.Technique):
    def __init__(self, params):
        super().__init__(params)
        self.input = self.output = tl.Encoding(2, key="lwe")

    def expected(self, x):
        return x

    def apply(self, x, keys):
        return x.shifted(SHIFT)

def register(registry):
    registry.add("shifted", Shifted)
"""


def put(project, name, text):
    (project.paper / name).parent.mkdir(parents=True, exist_ok=True)
    (project.paper / name).write_text(text)


def ours(project):
    return project.reproduce("toy/table2")["toy/t2/a"]["ours"]


def compute(project, expression):
    header = (
        "import importlib, pathlib\nimport toruslab as tl\nHERE = pathlib.Path(__file__).parent"
    )
    put(project, "_simulation.py", f"{header}\ndef simulate(_):\n    return {{'x': {expression}}}")
    project.write("table2", COMPUTED)


@pytest.mark.parametrize(
    ("file", "content", "expression"),
    [
        ("_lib/__init__.py", "K = {}", "importlib.import_module('._lib', __package__).K"),
        ("_lib/deep/k.py", "K = {}", "importlib.import_module('._lib.deep.k', __package__).K"),
        ("k.txt", "{}", "int((HERE / 'k.txt').read_text())"),
        ("data/.k", "{}", "int((HERE / 'data/.k').read_text())"),
        (
            "../other/sets/s.toml",
            "extends = 'toy/tiny'\nrotation.levels = {}",
            "tl.load_parameters('other/s')['rotation.levels']",
        ),
    ],
)
def test_a_computation_follows_every_file_that_it_can_read(project, file, content, expression):
    compute(project, expression)
    for value in "12":
        put(project, file, content.format(value))
        assert ours(project) == value


def test_a_plugin_follows_its_package_and_not_the_labels(project):
    put(project, "plugin.py", PLUGIN)
    project.write(
        "table2",
        """
        found = lab.measure(Measurement("shifted", small, ("correctness",), samples=8))
        table.add("a", "σ", found["wrong"], "log2", id="toy/t2/a")
        """,
    )
    for shift, wrong in ((0.0, "0"), (0.25, "8")):
        put(project, "_lib/__init__.py", f"SHIFT = {shift}")
        assert ours(project) == wrong
    project.edit("table2.py", "A table", "Another title")
    put(project, "paper.toml", 'title = "A title"')
    put(project, "__pycache__/plugin.pyc", "")
    assert project.plan("toy/table2").jobs == {}


def test_a_tables_module_decides_a_computation_only_if_the_fingerprint_covers_it(project):
    project.edit("table1.py", "def build", "K = 1\ndef build")
    compute(project, "importlib.import_module('.table1', __package__).K")
    with pytest.raises(ImportError, match="table1"):
        ours(project)
    compute(project, "K")
    project.edit("_simulation.py", "HERE =", "from .table1 import K\nHERE =")
    assert ours(project) == "1"
    project.edit("table1.py", "K = 1", "K = 2")
    assert ours(project) == "2"


def test_a_computation_in_a_tables_module_follows_the_modules_that_it_imports(project):
    project.edit("table1.py", "def build", "K = 1\ndef build")
    project.write("table2", 'table.add("a", "σ", lab.compute(f)["x"], "log2", id="toy/t2/a")')
    project.edit("table2.py", "def b", "from .table1 import K\ndef f(_): return {'x': K}\ndef b")
    assert ours(project) == "1"
    project.edit("table1.py", "K = 1", "K = 2")
    assert ours(project) == "2"


def test_a_self_contained_paper_neither_follows_nor_sees_other_papers(project):
    put(project, "paper.toml", "self_contained = true")
    compute(project, "1")
    assert ours(project) == "1"
    put(project, "../other/plugin.py", PLUGIN)
    put(project, "../other/_lib.py", "SHIFT = 0.0")
    assert project.plan("toy/table2").jobs == {}
    compute(project, "tl.load_parameters('lmss23/tfhe')['base']")
    with pytest.raises(ValueError, match="self-contained"):
        ours(project)


@pytest.mark.parametrize(
    ("file", "decides"),
    [
        ("compare/search.py", True),
        ("scheme/keys.py", True),
        ("parameters/security.py", True),
        ("base/intervals.py", True),
        ("report/plots.py", False),
    ],
)
def test_the_source_hash_covers_all_code_below_the_judge(tmp_path, monkeypatch, file, decides):
    copy = shutil.copytree(fingerprint.HARNESS, tmp_path / "toruslab")
    monkeypatch.setattr(fingerprint, "HARNESS", copy)
    before = fingerprint.source_hash.__wrapped__()
    (copy / file).write_text((copy / file).read_text() + "\nX = 1")
    assert (fingerprint.source_hash.__wrapped__() != before) == decides


def test_a_verdict_that_an_earlier_command_left_goes_when_its_set_is_edited(project, toruslab):
    old = project.reproduce("toy/table2")["toy/t2/a"]
    assert project.reproduce("toy/table1")["toy/t2/a"] == old
    assert "out of date" not in (project.root / "tables/quick/report.html").read_text()
    assert "Verdict     differs" in toruslab("explain", "toy/t2/a").stdout

    original = (project.paper / "sets/tiny.toml").read_text()
    put(project, "sets/tiny.toml", f'decomposition = "truncate"\n{original}')
    assert "Verdict     not-run" in toruslab("explain", "toy/t2/a").stdout
    new = project.reproduce("toy/table1")["toy/t2/a"]
    assert (new["verdict"], new["ours"], "out of date" in new["reason"]) == ("not-run", "", True)
    assert "toy/table2 are out of date" in (project.root / "tables/quick/report.html").read_text()

    put(project, "sets/tiny.toml", original)
    assert project.reproduce("toy/table1")["toy/t2/a"] == old


def test_a_whole_number_from_timings_does_not_make_its_item_out_of_date(project):
    body = """
        [seconds] = lab.time({0: Measurement("keyswitch", lab.params("toy/tiny"))}, 2).values()
        table.add("a", "b", combine(lambda time: int(time > 0), seconds))
    """
    project.write("table2", body)
    project.reproduce("toy/table2")
    project.reproduce("toy/table1")
    assert "out of date" not in (project.root / "tables/quick/report.html").read_text()


def test_a_reused_record_takes_the_claim_that_its_set_makes_now(project):
    project.write("table2", 'lab.measure(Measurement("keyswitch", lab.params("toy/s"), ("size",)))')
    for bits in (128, 100):
        claim = f'security = {{bits = {bits}, source = "Someone", date = 2020}}'
        put(project, "sets/s.toml", f'extends = "lmss23/tfhe"\n{claim}')
        assert bool(project.plan("toy/table2").jobs) == (bits == 128)
        project.reproduce("toy/table2")
        assert [r.security for r in project.records().values()] == [f"{bits} bits (Someone, 2020)"]
