"""mosfhet24's sets and formulas at full size, and its list of techniques. Nothing is measured."""

import pytest

from toruslab import _core
from toruslab.experiment import Lab
from toruslab.experiment.item import Item
from toruslab.experiment.papers import find_papers
from toruslab.experiment.values import Gap
from toruslab.judge.verdicts import judge_item


def built(paper, name):
    lab = Lab(paper, "quick", 1, None, lambda _: Gap("this machine", "Not measured."))
    found = paper.import_item(name).build(lab)
    return found[0] if isinstance(found, tuple) else found


@pytest.fixture(scope="module")
def judged():
    paper = find_papers()["mosfhet24"]
    return {
        name: judge_item(Item("mosfhet24", name, "quick", built(paper, name)), paper.published)
        for name in ("table1", "table2", "table3", "table4", "table5", "text")
    }


@pytest.fixture(scope="module")
def judgements(judged):
    return {id: found for item in judged.values() for id, found in item.judgements.items()}


def test_every_result_has_a_cell_and_every_formula_reproduces(judgements):
    assert len(judgements) == 124
    exact = [j for j in judgements.values() if j.published.kind in ("analytic", "size")]
    assert [j.verdict for j in exact] == ["reproduced"] * 8


def test_the_sets_are_the_published_ones(judged):
    item = judged["table2"]
    cells = [cell for cell in item.item.table.cells if cell.id and cell.value is not None]
    assert len(cells) == 24
    assert [cell.value.value for cell in cells] == [item.published[c.id].value for c in cells]


@pytest.mark.parametrize(
    ("paper", "item", "column"),
    [("mosfhet24", "table1", "Technique"), ("model", "toolbox", "Name")],
)
def test_no_technique_of_the_paper_is_left_out(paper, item, column):
    cells = built(find_papers()[paper], item).cells
    listed = {cell.text.partition(",")[0] for cell in cells if cell.column == column}
    ours = {entry.name for entry in _core.techniques() if "mosfhet24" in entry.source}
    assert len(ours) >= 13
    assert ours <= listed


@pytest.mark.parametrize("technique", ["many-table", "fdfb-chain", "fdfb-mux", "fdfb-product"])
def test_eval_takes_a_users_table(toruslab, tmp_path, technique):
    (tmp_path / "table.txt").write_text("2\n3\n0\n1\n")
    small = ["--set", "lwe.dimension=12", "--set", "ring.degree=256"]
    arguments = ["--params", "model/toolbox", *small, "--lut", tmp_path / "table.txt"]
    result = toruslab("eval", technique, *arguments, "--inputs", "all", "--json")
    assert result.json()["outputs"] == [2, 3, 0, 1]


@pytest.mark.parametrize(
    ("arguments", "needs"),
    [
        (
            "many-table --params mosfhet24/set1 --set base=256 --set table.output_bits=40",
            "at least 2048",
        ),
        ("fdfb-product --params mosfhet24/set2", "ringswitch.levels"),
        ("shared-rotation --params mosfhet24/set2 --set tree.selector=rgsw", "rgswboot.levels"),
        ("fdfb-mux --params mosfhet24/set4 --memory 2GiB", "7.5 GiB"),
    ],
)
def test_a_set_that_cannot_carry_a_technique_is_refused_with_its_need(toruslab, arguments, needs):
    assert needs in toruslab("measure", *arguments.split()).refusal()
