"""`toruslab eval`"""

import pytest


@pytest.fixture
def run_eval(toruslab, tiny_file, tmp_path):
    def invoke(technique, values, *arguments, inputs="all"):
        table = tmp_path / "table.txt"
        table.write_text("".join(f"{value}\n" for value in values))
        common = ("--params", tiny_file, "--lut", table, "--inputs", inputs, "--seed", 1)
        return toruslab("eval", technique, *common, *arguments)

    return invoke


@pytest.mark.parametrize("technique", ["pbs", "ks-pbs"])
def test_json_is_a_record_with_the_outputs(run_eval, technique):
    record = run_eval(technique, [2, 3, 0, 1], "--json", "--threads", 2, inputs="3,0x0, 3").json()
    assert (record["format"], record["technique"], record["threads"]) == (1, technique, 2)
    assert record["inputs"] == [3, 0, 3]
    assert record["outputs"] == record["expected"] == [1, 2, 1]
    assert record["metrics"]["wrong"]["value"] == 0


def test_outputs_stand_beside_the_expected(run_eval):
    outcome = run_eval("pbs", [2, 3, 0, 1])
    assert ["1", "3", "3"] in [line.split() for line in outcome.stdout.splitlines()]
    assert "4 of 4 right" in outcome.stdout
    assert "noisy_set" not in outcome.stderr


def test_a_noisy_set_warns_and_shows_what_it_really_decrypts(run_eval):
    noisy = ("--set", "lwe.log2_sigma=-2")
    outcome = run_eval("pbs", [2, 3, 0, 1], *noisy, "--json", inputs="0,1,2,3," * 4)
    record = outcome.json()
    wrong = sum(a != b for a, b in zip(record["outputs"], record["expected"], strict=True))
    assert wrong == record["metrics"]["wrong"]["value"] > 0
    assert "noisy_set" in outcome.stderr
    assert f"{wrong} of 16 outputs are wrong" in outcome.stderr


@pytest.mark.parametrize(
    ("technique", "values", "inputs", "message"),
    [
        ("pbs", [0, 1, 4, 2], "all", "table.txt, line 3"),
        ("pbs", [0] * 8, "all", "has 8 entries, but must have 4"),
        ("pbs", [0] * 15, "all", "15 entries"),
        ("pbs", [0] * 4, "4", "from 0 to 3"),
        ("pbs", [0] * 4, "one", "'one'"),
        ("pbs", [0] * 4, "", "--inputs"),
        ("gate", [0] * 4, "all", "fixed function"),
        ("pbz", [0] * 4, "all", "Did you mean pbs"),
    ],
)
def test_bad_input_is_refused(run_eval, technique, values, inputs, message):
    assert message in run_eval(technique, values, inputs=inputs).refusal()


PACKING = ("--set", "packing.levels=4", "--set", "packing.log2_base=4")


@pytest.mark.parametrize(
    ("technique", "values"),
    [
        ("tree", [(37 * x * x + 5) % 1000 for x in range(32)]),
        ("tree", list(range(64))),
        ("multi-value", [2**63 - 1, 0, 77, 2**40]),
    ],
)
def test_numbers_of_several_digits_go_in_and_come_out(run_eval, technique, values):
    record = run_eval(technique, values, *PACKING, "--json").json()
    assert record["inputs"] == list(range(len(values)))
    assert record["outputs"] == record["expected"] == values


def test_a_value_wider_than_the_stated_output_is_refused_with_its_line(run_eval):
    outcome = run_eval("tree", [0, 1, 2, 16], *PACKING, "--set", "table.output_bits=4")
    assert "table.txt, line 4" in outcome.refusal()


def test_it_says_what_it_read_and_takes_signed_numbers(run_eval):
    outcome = run_eval("pbs", [-1, 0, -2, 1], "--signed", inputs="-2,1")
    assert "4 entries: 3, 0, 2, 1 (two's complement on 2 bits)" in outcome.stdout
    assert "2 (-2) 2 (-2) 2 (-2)" in " ".join(outcome.stdout.split())


def test_the_array_and_the_radix_are_chosen(run_eval):
    lines = ["a = [0, 1]", "s = [11, 00, 10, 01]"]
    outcome = run_eval("pbs", lines, "--array", "s", "--radix", 2, "--json")
    assert outcome.json()["outputs"] == [3, 0, 2, 1]
    assert "Read 4 entries: 3, 0, 2, 1\n" in outcome.stderr


@pytest.mark.parametrize(
    ("technique", "setting"),
    [
        ("pbs", "table.iterations=2"),
        ("multi-value", "table.encoding=whole"),
        ("tree", "table.input_bits=1"),
    ],
)
def test_a_setting_of_the_table_is_never_ignored(run_eval, technique, setting):
    values = [2, 3, 0, 1 if technique == "pbs" else 9]
    refusal = run_eval(technique, values, *PACKING, "--set", setting).refusal()
    assert setting.partition("=")[0] in refusal


def test_a_tree_iterates(run_eval):
    record = run_eval(
        "tree", [1, 3, 0, 2], *PACKING, "--set", "table.iterations=2", "--json"
    ).json()
    assert record["outputs"] == [3, 2, 1, 0]
