"""The command line's frame, `measure`'s output, and `list`."""

import subprocess
import sys
from pathlib import Path

import pytest

from toruslab import load_parameters, sweep
from toruslab.base.errors import InputError
from toruslab.base.units import format_seconds, parse_size


def test_json_record_keeps_the_contract(measure, tmp_path):
    outcome = measure("gate", "--samples", 16, "--rounds", 6, "--out", ".")
    record = outcome.json()
    assert (record["format"], record["technique"], record["seed"]) == (1, "gate", 1)
    assert record["params"]["lwe"] == {"dimension": 24, "log2_sigma": -15}
    assert record["params"]["decomposition"] == "round"
    assert record["machine"]["cpu"]
    assert all(record["build"][key] for key in ("compiler", "flags", "build_type", "libraries"))
    assert record["metrics"].keys() >= {
        *("seconds", "seconds_min", "keygen_seconds", "variance", "predicted_variance"),
        *("key_bytes", "ciphertext_bytes", "peak_memory_bytes"),
        *("wrong", "trials", "predicted_log2_failure"),
    }
    for metric in record["metrics"].values():
        assert metric["low"] <= metric["value"] <= metric["high"]
        assert metric["unit"]
    assert outcome.stderr.count("Keys: ") == 1
    [stored] = tmp_path.glob("results/measure/*.json")
    assert stored.read_text() == outcome.stdout


def test_output_survives_a_terminal_without_greek(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    command = [sys.executable, "-m", "toruslab", "explain", "lmss23/parameters/l2/mitm"]
    assert b"\\u2113" in subprocess.run(command, capture_output=True, check=True).stdout


def test_text_names_the_kernel_and_labels_the_times(toruslab, tiny_file):
    options = ("--samples", 4, "--rounds", 1, "--kernel", "portable")
    outcome = toruslab("measure", "pbs", "--params", tiny_file, *options)
    for part in ("portable", "wall time", "CPU time", "log2 stddev", "4, on one key"):
        assert part in outcome.stdout
    assert "warning: few_rounds" in outcome.stderr


@pytest.mark.usefixtures("no_keys")
@pytest.mark.parametrize(
    ("option", "value"),
    [
        *(("--samples", value) for value in (0, -1, 10**10, "many")),
        *(("--threads", value) for value in (0, 10**6)),
        *(("--seed", value) for value in (-1, 2**64)),
        ("--rounds", 0),
        ("--batch", 0),
        ("--key-sets", 2),
        ("--probe", "speed"),
        ("--kernel", "sse"),
        ("--memory", "0"),
        ("--hardware", "cray"),
    ],
)
def test_bad_option_is_named_with_its_value(measure, option, value):
    assert str(value) in measure("pbs", option, value).refusal()


@pytest.mark.usefixtures("no_keys")
@pytest.mark.parametrize(
    ("probe", "option"),
    [("time", "--samples"), ("size", "--key-sets"), ("noise", "--rounds"), ("noise", "--batch")],
)
def test_an_option_of_another_probe_is_refused(measure, probe, option):
    assert f"{option} would have no effect" in measure("pbs", "--probe", probe, option, 1).refusal()


@pytest.mark.parametrize(
    ("technique", "setting", "is_idle"),
    [
        ("pbs", "tree.prune=false", True),
        ("pbs", "keyswitch.levels=2,3", True),
        ("pbs,ks-pbs", "keyswitch.levels=2,3", False),
        ("pbs", "decomposition=truncate", False),
        ("pbs", "input.norm=3", False),
        ("pbs", "base=4", False),
    ],
)
def test_a_setting_that_changes_nothing_is_named(measure, technique, setting, is_idle):
    outcome = measure(technique, "--probe", "size", "--set", setting)
    assert outcome.json()
    assert (f"{setting.partition('=')[0]} changes no key" in outcome.stderr) == is_idle


@pytest.mark.parametrize("option", ["rounds", "batch", "samples", "key_sets"])
def test_a_sweep_ignores_no_option(tiny, option):
    with pytest.raises(InputError, match=f"{option} .*would have no effect"):
        sweep("pbs", tiny, probes="size", **{option: 16})


def test_a_set_in_windows_1252_keeps_its_settings(toruslab, tiny_file, tiny):
    text = tiny_file.read_text().replace("Far", "Très")
    Path("saved.toml").write_bytes(text.encode("cp1252"))
    assert load_parameters("saved.toml") == tiny
    assert "Save it as UTF-8" in toruslab("security", "--params", "saved.toml").stderr


def test_unknown_names_get_a_suggestion(toruslab, measure):
    assert "Did you mean measure?" in toruslab("mesure").refusal()
    assert "Did you mean keyswitch" in measure("key-switch").refusal()
    assert "--params" in toruslab("measure", "pbs").refusal()


def test_an_unwritable_folder_does_not_lose_the_result(measure):
    Path("results").touch()
    outcome = measure("pbs", "--probe", "size", "--out", ".")
    assert outcome.status == 1
    assert "key_bytes" in outcome.stdout
    assert "results/measure: Not a directory" in outcome.stderr


def test_list_goes_on_past_a_bad_file(toruslab):
    Path("experiments/mine/sets").mkdir(parents=True)
    Path("experiments/mine/sets/bad.toml").write_text("base =")
    outcome = toruslab("list", "--json")
    listing = outcome.json()
    assert {entry["name"] for entry in listing["techniques"]} >= {"pbs", "keyswitch", "gate"}
    assert "lmss23/tfhe" in [entry["name"] for entry in listing["sets"]]
    assert "bad.toml" in outcome.stderr


def test_list_fits_a_screen_and_names_everything(toruslab):
    overview, listing = toruslab("list").stdout, toruslab("list", "--json").json()
    assert len(overview.splitlines()) < 50
    entries = (
        one for kind in ("papers", "techniques", "sets", "hardware") for one in listing[kind]
    )
    names = {part for entry in entries for part in entry["name"].split("/")}
    assert names | {"portable"} <= set(overview.replace(",", " ").replace("/", " ").split())


@pytest.mark.parametrize(
    ("name", "shown", "absent"),
    [
        ("sets", "lmss23/block3", "Techniques"),
        ("profiles", "i7-7700", "Sets"),
        ("keys", "default: false", "Sets"),
        ("lmss23", "lmss23/slide_results", "gba21"),
        ("lmss23/tfhe", "lwe.dimension = 630", "block3"),
        ("i7-7700", "paper: gba21", "xeon"),
        ("keyswitch", "Techniques", "rotation.levels"),
        ("keyswitch", "keyswitch.levels", "rotation.levels"),
    ],
)
def test_list_gives_details_by_name(toruslab, name, shown, absent):
    text = toruslab("list", name).stdout
    assert shown in text
    assert absent not in text


def test_list_by_name_has_json_and_suggests_near_names(toruslab):
    listing = toruslab("list", "lmss23/tfhe", "--json").json()
    assert listing.keys() == {"format", "sets"}
    assert [one["settings"]["lwe.dimension"] for one in listing["sets"]] == [630]
    assert "Did you mean lmss23/block3?" in toruslab("list", "block3").refusal()
    assert "Did you mean techniques" in toruslab("list", "technique").refusal()
    assert "shows the names" in toruslab("list", "").refusal()
    assert "takes no name" in toruslab("list", "pbs", "--matrix").refusal()


def test_start_up_imports_nothing_heavy():
    script = "import sys, toruslab.cli.measure; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"matplotlib", "numpy", "scipy", "snakemake"} & set(modules)


@pytest.mark.parametrize(
    ("text", "size"),
    [("8GiB", 8 << 30), ("8g", 8 << 30), ("1.5 GB", 1_500_000_000), ("512Mi", 512 << 20), ("7", 7)],
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["", "-1G", "0", "0.1", "1,5G", "G", "nan", "8 GiBs", "9" * 400])
def test_bad_sizes(text):
    with pytest.raises(InputError, match="not a size"):
        parse_size(text)


def test_durations():
    texts = [format_seconds(seconds) for seconds in (4.5e-7, 0.00372, 0.9999, 90, 4e6)]
    assert texts == ["450 ns", "3.72 ms", "1 s", "1.5 min", "1111 h"]
