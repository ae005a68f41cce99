"""lfbs25's sets, formulas and counters, its use of timings that are made up here, and AES."""

import itertools
import math
import random

import pytest

from toruslab.experiment import Context, Lab, Measurement, Value
from toruslab.experiment.item import Item
from toruslab.experiment.papers import find_papers
from toruslab.experiment.values import Gap
from toruslab.judge.verdicts import judge_item
from toruslab.machine import Host
from toruslab.parameters import load_parameters

ITEMS = ("table4", "table5", "table6", "table7", "figure2", "figure3", "text")
SMALL = ("lwe.dimension=8", "ring.degree=256")


class Clock(Lab):
    """A machine that takes a millisecond for each gadget product, and no time for the rest."""

    def time(self, contenders, rounds=None):
        return {label: Value.of(self.seconds(m)) for label, m in contenders.items()}

    @staticmethod
    def seconds(measurement):
        count = measurement.build().cost.operations
        return (2 * count.get("external_products", 0) + count.get("ring_key_switches", 0)) / 1000


class Direct(Lab):
    """Runs a computation at once."""

    def compute(self, function, *arguments, samples=1, **_):
        context = Context(1, samples, 1, Host().kernel(), Host())
        return {name: Value.of(found) for name, found in function(context, *arguments).items()}


def build(kind, name, scale, paper="lfbs25"):
    found = find_papers()[paper]
    lab = kind(found, scale, 1, None, lambda _: Gap("this machine", "Not measured."))
    built = found.import_item(name).build(lab)
    return built[0] if isinstance(built, tuple) else built


def values(table):
    return {(cell.row, cell.column): cell.value for cell in table.cells}


@pytest.fixture(scope="module")
def judged():
    published = find_papers()["lfbs25"].published
    items = (Item("lfbs25", name, "quick", build(Clock, name, "quick")) for name in ITEMS)
    return {item.name: judge_item(item, published) for item in items}


@pytest.fixture(scope="module")
def judgements(judged):
    return {id: found for item in judged.values() for id, found in item.judgements.items()}


def test_every_result_has_a_cell_and_only_the_counts_need_a_run(judgements):
    missing = [found.published.unit for found in judgements.values() if found.ours is None]
    assert (len(judgements), missing) == (53, ["count"] * 4)


def test_the_sets_are_the_published_ones_but_for_q(judged):
    ratios = {
        cell.id: cell.value.value / item.published[cell.id].value
        for item in (judged["table4"], judged["table5"])
        for cell in item.item.table.cells
        if cell.id
    }
    assert len(ratios) == 55
    assert ratios == {id: 2 if id.endswith("/q") else 1 for id in ratios}


def test_each_formula_that_differs_has_a_cause(judgements):
    exact = [j for j in judgements.values() if j.published.kind in ("analytic", "size")]
    causes = {j.cause for j in exact if j.verdict == "differs"}
    assert causes == {"paper", "inferred parameter"}


def test_the_printed_gain_at_16_bits_is_the_count_without_packings(judgements):
    at_12, at_16 = (judgements[f"lfbs25/s5.3/lut{bits}/speedup_vs_itfbs"] for bits in (12, 16))
    assert (at_12.verdict, at_12.ours.basis) == ("reproduced", "computed")
    assert (at_16.verdict, at_16.cause, at_16.ours.basis) == ("differs", "paper", "extrapolated")


def test_an_extrapolated_time_is_what_the_clock_would_have_measured(judged):
    params = load_parameters("lfbs25/ET_4_2048", ["table.input_bits=16"])
    found = values(judged["figure3"].item.table)["Base 4, 16 bits", "ET II"]
    assert found.basis == "extrapolated"
    assert found.value == pytest.approx(Clock.seconds(Measurement("lfbs", params)))


@pytest.mark.parametrize("name", ["table1", "table2", "table3"])
def test_the_counters_agree_with_the_formulas(name):
    cells = values(build(Direct, name, "smoke"))
    formulas = [(row, column) for row, column in cells if column.endswith(", formula")]
    assert len(formulas) >= 12
    for row, column in formulas:
        # Three outputs share the first rotation.
        shared = name == "table3" and row.startswith("Rotation") and column.startswith("Rotations")
        counted = cells[row, column.removesuffix(", formula")]
        assert counted.value == cells[row, column].value - 2 * shared, (row, column)


def test_key_sizes_are_tabulated_at_the_least_degree():
    assert values(build(Clock, "table7", "smoke"))["ET_4_2048", "Total"].value > 0


@pytest.mark.parametrize(
    ("technique", "name"),
    [
        ("tree", "BT_4_1024_corrected"),
        ("tree", "BT_16_2048_corrected"),
        ("lfbs", "ET_4_2048_corrected"),
        ("lfbs", "ET_16_2048_corrected"),
        ("lfbs", "ET_16_2048_torus"),
        ("vertical-packing", "circuit_bootstrap"),
    ],
)
def test_the_corrected_sets_are_predicted_to_reach_their_target(technique, name):
    bits = 20 if technique == "lfbs" else 16
    params = load_parameters(f"lfbs25/{name}", [f"table.input_bits={bits}"])
    assert Measurement(technique, params).build().predict().log2_failure < -40


def test_the_printed_theta_fails_one_digit_in_eight():
    params = load_parameters("lfbs25/ET_16_2048", ["table.input_bits=4"])
    predicted = Measurement("lfbs", params).build().predict().log2_failure
    assert predicted == pytest.approx(math.log2(1 / 8), abs=0.2)


@pytest.mark.parametrize(
    ("technique", "name", "changes"),
    [
        ("lfbs", "ET_16_2048_corrected", []),
        ("lfbs", "ET_16_2048_corrected", ["table.encoding=whole"]),
        ("lfbs", "ET_16_2048_torus", []),
        ("vertical-packing", "circuit_bootstrap", []),
        ("tree", "BT_16_2048_corrected", []),
        ("tree", "BT_16_2048_corrected", ["torus_bits=64"]),
        ("tree", "BT_4_1024", ["packing.one_slot=true", "packing.levels=6", "packing.log2_base=3"]),
    ],
)
def test_eval_gives_the_tables_entries(toruslab, tmp_path, technique, name, changes):
    table = random.Random(1).choices(range(256), k=256)
    path = tmp_path / "table.txt"
    path.write_text("\n".join(map(str, table)))
    settings = itertools.chain.from_iterable(("--set", each) for each in (*SMALL, *changes))
    arguments = ("--params", f"lfbs25/{name}", "--lut", path, "--inputs", "0,83,255", "--seed", 1)
    record = toruslab("eval", technique, *arguments, *settings, "--json").json()
    assert record["outputs"] == [table[0], table[83], table[255]]


@pytest.mark.parametrize(
    ("setting", "advice"),
    [("lfbs.packed_outputs=3", "that works is 2"), ("modulus_bits=12", "that works is 14")],
)
def test_the_command_line_names_the_nearest_value_that_works(toruslab, setting, advice):
    outcome = toruslab(
        "measure", "lfbs", "--params", "lfbs25/ET_16_2048_corrected", "--set", setting
    )
    assert advice in outcome.refusal()


def test_the_sbox_has_the_standards_entries():
    sbox = find_papers()["lfbs25"].import_item("sbox").SBOX
    assert (sbox[0], sbox[0x53], sbox[0xFF]) == (0x63, 0xED, 0x16)
    assert sorted(sbox) == list(range(256))


def test_nists_files_are_cut_into_blocks():
    pytest.importorskip("cryptography_vectors")
    vectors = find_papers()["aes"].import_item("_vectors")
    blocks = [block for name in vectors.FILES for block in vectors.known_answers(name)]
    assert len(blocks) == 339
    assert {len(part) for block in blocks for part in block} == {16}


def test_a_block_of_nists_comes_out_right():
    pytest.importorskip("cryptography_vectors")
    cells = values(build(Direct, "block", "smoke", paper="aes"))
    assert [cells["ECBMMT128", column].value for column in ("Blocks", "Wrong")] == [1, 0]
