"""The optimiser, the security fit, and `toruslab compare` with its outputs."""

import ast
import csv
import itertools
import json
import math
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from toruslab import _core
from toruslab.compare import Effort, Function, Speed, Targets, UnreachableError, compare, optimise
from toruslab.compare import comparison as comparison_module
from toruslab.compare.folder import write_files
from toruslab.compare.optimiser import Optimiser
from toruslab.compare.problem import Problem
from toruslab.compare.space import Space
from toruslab.compare.tables import tabulate
from toruslab.compare.targets import parse_failure, rescaled_failure
from toruslab.compare.verification import Verifier, remarks_on
from toruslab.errors import InputError
from toruslab.intervals import proportion
from toruslab.parameters import load_parameters
from toruslab.security import bracket, secrets

# On these a bootstrap takes a few milliseconds.
SMALL = {"ring.degree": 256, "ring.rank": 3, "keyswitch.method": "multiply"}


@pytest.fixture(autouse=True)
def _uncalibrated(monkeypatch):
    monkeypatch.setattr(comparison_module, "Speed", lambda *_: Speed())


@pytest.mark.parametrize(
    ("technique", "bits", "targets", "ranges"),
    [
        ("ks-pbs", 5, Targets(-64, input_norm=5), {"ring.degree": (1024, 2048, 4096)}),
        ("comp", 3, Targets(-20, 112, objective="key-size"), {"ring.degree": (512, 1024, 2048)}),
    ],
)
def test_the_search_finds_what_trying_everything_finds(technique, bits, targets, ranges):
    ranges = ranges | {
        "torus_bits": (64,),
        "lwe.dimension": range(600, 1000, 96),
        "ring.rank": (1, 2),
        "rotation.method": ("cggi",),
        "rotation.extension": (0, 1, 2),
        "rotation.levels": (1, 2),
        "rotation.log2_base": (15, 23),
        "modswitch.method": ("centred",),
        "keyswitch.method": ("multiply",),
        "keyswitch.levels": (4, 5, 6),
        "keyswitch.log2_base": (2, 3, 4),
    }
    problem = Problem(technique, Function.random(bits), targets, Speed())
    [found], _ = Optimiser(problem, ranges).winners(["cggi"])
    space = Space(technique, targets.security, ranges)
    keys = space.ranges({})
    points = [dict(zip(keys, values, strict=True)) for values in itertools.product(*keys.values())]
    scores = [problem.score(space.settings(point)) for point in points]
    costs = [score.cost for score in scores if score.excess <= 0]
    assert 10 < len(costs) < len(scores)
    assert found.cost == pytest.approx(min(costs), rel=1e-9)


def test_a_winner_meets_every_target():
    targets = Targets(-80, 100, input_norm=3, max_key_bytes=100 << 20)
    pinned = {"rotation.method": "block", "keyswitch.compact": True}
    winner = optimise("ks-pbs", 4, targets, pinned=pinned)
    technique = _core.Technique("ks-pbs", winner.params.checked(), winner.table)
    assert -160 < technique.predict().log2_failure <= -80
    assert winner.params["input.norm"] == 3
    assert sum(key.held_bytes for key in technique.keys) <= 100 << 20
    assert str(winner.security) == "112 to 128 bits, resting on lmss23's estimate"
    assert winner.params.security is None


def test_the_work_on_a_wide_table_is_bounded(monkeypatch):
    """Each of these sets is slow to build, and none will do."""
    widths, score = [], Problem.score

    def counted(problem, settings):
        widths.append(problem.function.bits)
        return score(problem, settings)

    monkeypatch.setattr(Problem, "score", counted)
    with pytest.raises(UnreachableError, match="as often as not"):
        optimise("ks-pbs", 13, pinned={"rotation.extension": 4, "ring.degree": 2048})
    assert 0 < widths.count(13) < 300
    winner = optimise("lfbs", 10, pinned={"base": 4, "table.encoding": "digits", "ring.rank": 1})
    assert (winner.params["table.input_bits"], winner.encoding) == (10, "digits")
    assert winner.log2_failure <= -64


def test_a_rotation_that_only_loses_is_not_excluded():
    problem = Problem("ks-pbs", Function.random(2), Targets(-20, 80), Speed())
    optimiser = Optimiser.pinning(problem, SMALL | {"rotation.extension": 1})
    winners, excluded = optimiser.winners(["cggi", "automorphism"])
    assert [winner.rotation for winner in winners] == ["cggi"]
    assert "automorphism refuses every set, as with extension_unavailable" in str(excluded[0])
    assert optimiser.winners(["cggi", "automorphism"], every=False) == (winners, [])


def test_a_fixed_set_takes_each_rotation(tiny):
    params = tiny.with_settings({"rotation.method": "unfolded", "rotation.unfolding": 2})
    rotations = ["cggi", "block", "unfolded"]
    effort = Effort(seconds=0.5, samples=4)
    found = compare(
        Function.random(1), None, effort, techniques=["ks-pbs"], rotations=rotations, params=params
    )
    assert {row.winner.rotation for row in found.rows} == {*rotations}


def test_the_nearest_targets_can_be_met():
    pinned = {"rotation.extension": 0, "ring.degree": 2048}
    for targets in (Targets(max_key_bytes=1 << 20), Targets(-5000)):
        with pytest.raises(UnreachableError, match="gets no nearer than") as caught:
            optimise("ks-pbs", 4, targets, pinned=pinned)
        nearest = caught.value.nearest
        assert nearest != targets
        assert optimise("ks-pbs", 4, nearest, pinned=pinned).log2_failure <= nearest.log2_failure


def test_the_model_gives_the_failure_rate_that_tfhe_rs_publishes():
    # Its errors are uniform within 2^45 and 2^17 of 0, which gives these deviations. Half a bit
    # more, as the set's file has, gives 2^-112.
    deviations = {"lwe.log2_sigma": -19.79, "ring.log2_sigma": -47.79}
    params = load_parameters("speed/tfhe_rs_4bit").with_settings(deviations)
    predicted = _core.Technique("ks-pbs", params.checked()).predict().log2_failure
    assert predicted == pytest.approx(-129.6, abs=5)


def test_security_is_bracketed_and_exported(toruslab):
    gate = dict(load_parameters("lmss23/tfhe").settings)
    assert str(bracket(gate)) == "112 to 128 bits"
    assert bracket(gate | {"lwe.log2_sigma": -13.51, "ring.log2_sigma": -23.63}).reached == 128
    assert bracket(gate | {"lwe.log2_sigma": -13.52, "ring.log2_sigma": -23.63}).reached == 112
    assert bracket(gate | {"lwe.dimension": 449, "lwe.log2_sigma": -1}).reached is None
    assert bracket(gate | {"ring.degree": 4096, "ring.log2_sigma": -31}).reached is None
    lwe, ring = secrets(load_parameters("lmss23/block4").settings)
    assert (lwe.binary_dimension, ring.binary_dimension) == pytest.approx((630, 1024 - 158))

    sets = {entry["name"]: entry for entry in toruslab("security", "--json").json()["sets"]}
    assert (sets["ly23/IV"]["claim"]["bits"], sets["ly23/IV"]["inside_fit"]) == (128, True)
    script = toruslab("security", "--params", "lmss23/block4", "--script").stdout
    ast.parse(script)
    assert "n=788" in script
    assert "DiscreteGaussian(2 ** (32 + -15" in script
    assert "--params" in toruslab("security", "--script").refusal()


@pytest.mark.parametrize(
    ("changes", "text"),
    [
        ({"lwe.dimension": 449}, "lwe key outside the fit (dimension 449 < floor of 450)"),
        ({"lwe.log2_sigma": -32}, "lwe key below 80 bits"),
        (
            {"lwe.log2_sigma": -25, "ring.log2_sigma": -31},
            "lwe key below 80 bits; ring key outside the fit (σ = 2 < floor of 4 units)",
        ),
    ],
)
def test_a_set_that_reaches_no_line_names_the_key_and_the_limit(changes, text):
    assert str(bracket({**load_parameters("lmss23/tfhe").settings, **changes})) == text


def test_failure_rates_are_read_in_three_forms():
    for text in ("-64", "2^-64", "2**(-64)", " 2^{−64}", "5.421e-20"):
        assert parse_failure(text) == pytest.approx(-64, abs=1e-3)
    assert parse_failure("1e-400") == pytest.approx(-400 * math.log2(10))
    for text in ("64", "0", "1", "2^64", "2^0.5", "nan", "-inf", "-1e999", "", "often"):
        with pytest.raises(InputError, match="5e-20"):
            parse_failure(text)
    # Two and four deviations.
    assert 2 ** rescaled_failure(math.log2(0.0455003), 1 / 4, 1) == pytest.approx(6.334e-5, 1e-3)


def test_formulas_are_tabulated():
    assert tabulate("max(x, 0)", 3, signed=True).table == (0, 1, 2, 3, 0, 0, 0, 0)
    assert tabulate("-x", 2, signed=True) == Function((0, 7, 2, 1), 3, "-x, signed")
    assert tabulate("x / 2 if 0 < x <= 2 or x == 3 else 9", 2).table == (9, 1, 1, 2)
    assert tabulate("pow(x, -1, 5) if x else 0", 2, output_bits=8).table == (0, 1, 3, 2)
    assert (
        Function.of([1, 0], "not") == Function.of({1: 0, 0: 1}, "not") == Function((1, 0), 1, "not")
    )
    for formula in ("round(2**60 + 1)", "2**60 + round(0.5)"):
        assert tabulate(formula, 1).table == (2**60 + 1,) * 2
    assert tabulate("2.0**52 + 1 if x else round(-1.5) + 1", 1).table == (0, 2**52 + 1)
    assert sorted(Function.random(5).table) == [*range(32)]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("__import__('os').getcwd()", "may not hold"),
        ("x.real", "may not hold"),
        ("'a' * x", "may not hold"),
        ("[x for x in x]", "may not hold"),
        ("max(x, key=abs)", "may not hold"),
        ("open(x)", "unknown function"),
        ("y", "unknown name"),
        ("9**9**9", "more than 1024 bits"),
        ("1 << 10**18", "more than 1024 bits"),
        ("1 / x", "at x = 0"),
        ("(-1) ** 0.5", "not real"),
        ("exp(1e9)", "at x = 0"),
        ("1e999 - 1e999", "at x = 0"),
        ("x - 1", "--signed"),
        ("2**70", "needs 71 bits"),
        ("-" * 500 + "x", "nested"),
        ("x +", "not a formula"),
        ("x" * 1001, "limit"),
    ],
    ids=lambda text: text[:20],
)
def test_a_formula_is_never_run_as_code(formula, cause):
    with pytest.raises(InputError, match=cause):
        tabulate(formula, 2)


@pytest.mark.usefixtures("no_keys")
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "--lut FILE"),
        ("--bits 21", "from 1 to 20"),
        ("--bits 2 --signed", "--function"),
        ("--bits 2 --lut t.txt", "one or the other"),
        ("--lut t.txt --output-bits 1", "t.txt, line 3"),
        ("--bits 2 --security 256", "nearest that can be met is 132"),
        ("--bits 2 --input-norm nan", "input norm"),
        ("--bits 2 --seconds 0", "--seconds"),
        ("--bits 2 --technique tre", "tree"),
        ("--bits 2 --rotation blok", "block"),
        ("--bits 2 --set rotation.level=2", "rotation.levels"),
        ("--bits 2 --rotation cggi --set rotation.method=block", "Give one"),
        ("--bits 2 --technique pbs", "cannot be its inputs"),
        ("--bits 17 --technique ks-pbs", "accumulator longer"),
        ("--bits 2 --technique gate", "fixed function"),
        ("--bits 2 --out t.txt/here", "not a folder"),
        ("--bits 2 --technique ks-pbs --rotation cggi --max-key-size 1M", "met is --max-key-size"),
    ],
)
def test_bad_input_is_refused(toruslab, options, cause):
    Path("t.txt").write_text("0\n1\n2\n3\n")
    outcome = toruslab("compare", *options.split())
    assert (outcome.status, outcome.stdout) == (2, "")
    assert cause in outcome.stderr.splitlines()[-1]
    assert not Path("comparison").exists()


def test_a_comparison_gives_records_tables_and_sets_that_run(toruslab, require):
    Path("=s_1 & $x$\n.txt").write_text("5\n0\n7\n2\n")
    pins = [f"--set={key}={value}" for key, value in SMALL.items()]
    options = "--technique ks-pbs,tree,pbs --rotation cggi --security 80 --failure 2^-12"
    limits = "--seconds 1 --samples 24 --max-key-size 32M --seed 1 --json"
    found = toruslab(
        "compare", "--lut", "=s_1 & $x$\n.txt", *pins, *options.split(), *limits.split()
    ).json()
    assert {row["technique"] for row in found["rows"]} == {"ks-pbs", "tree"}
    assert [one["technique"] for one in found["excluded"]] == ["pbs"]
    for row in found["rows"]:
        metrics = row["metrics"]
        assert row["probes"] == ["time", "noise", "size", "correctness"]
        assert (metrics["wrong"]["value"], metrics["trials"]["value"]) == (0, 24)
        assert metrics["predicted_log2_failure"]["value"] <= -12
        assert metrics["key_bytes"]["value"] <= 32 << 20
        # The file's first line is the command that evaluates it.
        command = Path("comparison", row["file"]).read_text().splitlines()[0].split()[2:]
        paths = [f"comparison/{word}" if "." in word else word for word in command]
        evaluated = toruslab(*paths, "--json", "--seed", 1).json()
        assert (evaluated["outputs"], evaluated["params"]) == ([5, 0], row["params"])

    with Path("comparison/comparison.csv").open() as file:
        *rows, left_out = csv.DictReader(file)
    assert [row["file"] for row in rows] == [row["file"] for row in found["rows"]]
    assert f"{left_out['technique']} {left_out['excluded']}" == found["excluded"][0]["reason"]
    assert json.loads(Path("comparison/comparison.json").read_text()) == found
    assert r"=s\_1 &amp; \$x\$?.txt" in Path("comparison/comparison.md").read_text()
    latex = Path("comparison/comparison.tex").read_text()
    assert r"tree~\cite{gba21}" in latex
    assert "$2^{-12}$" in latex
    assert "Left out: pbs" in latex
    assert "output digit 0" in latex
    assert "{gba21," in Path("comparison/references.bib").read_text()
    assert Path("comparison/comparison.png").read_bytes().startswith(b"\x89PNG")
    compiler = [require("pdflatex"), "-halt-on-error", "-interaction=batchmode", "comparison.tex"]
    subprocess.run(compiler, cwd="comparison", check=True, capture_output=True)


def test_an_exclusive_or_is_not_typeset_as_a_power(toruslab, tiny_file):
    options = "--bits 2 --function 3&(2^-1&x) --technique ks-pbs --seconds 0.1 --samples 4 --json"
    toruslab("compare", "--params", tiny_file, *options.split()).json()
    assert r"2\textasciicircum{}-1\&x" in Path("comparison/comparison.tex").read_text()


@pytest.mark.usefixtures("no_keys")
@pytest.mark.parametrize("name", ["references.bib", "table.txt", "sets/tree-cggi-digits.toml"])
def test_a_file_of_the_user_stops_a_comparison_at_once(toruslab, name):
    Path("paper/sets").mkdir(parents=True)
    Path("paper", name).write_text("mine")
    assert f"paper/{name} would be" in toruslab("compare", "--bits", 2, "--out", "paper").refusal()
    assert Path("paper", name).read_text() == "mine"


def test_only_files_that_a_comparison_left_are_replaced(tmp_path):
    write_files(tmp_path, {"a": "1", "sets/b": b"1"})
    write_files(tmp_path, {"a": "2"})
    write_files(tmp_path, {"a": "3", "sets/b": "3"})
    (tmp_path / "sets/b").write_text("edited")
    with pytest.raises(InputError, match="sets/b would be replaced"):
        write_files(tmp_path, {"a": "4", "sets/b": "4"})
    assert [(tmp_path / name).read_text() for name in ("a", "sets/b")] == ["3", "edited"]


def test_remarks_follow_the_interval_of_the_count():
    def remarks(wrong, expected):
        rate = proportion([wrong], [4096])
        return " ".join(remarks_on(-6, math.log2(expected / 4096), rate, 4096))

    assert remarks(30, 37) == "30 of 4096 outputs were wrong."
    assert "a loose bound: it expects 37 wrong outputs" in remarks(18, 37)
    assert remarks(18, 37).endswith("11.4 to 28.4 (95%). This is unexplained.")
    assert "prediction is too low" in remarks(60, 37)
    assert "target is a loose bound" in remarks(5, 9)
    assert "unexplained" not in remarks(5, 9)


def test_rows_are_kept_by_the_objective(tiny, host):
    """There is time for one of a fast row and a slow one with smaller keys."""
    function = Function.random(2)
    winner = Problem("ks-pbs", function, Targets(), Speed()).on(tiny)
    fast, small = replace(winner, seconds=1, cost=2), replace(winner, seconds=2, cost=1)
    for objective, best in (("latency", fast), ("key-size", small), ("throughput", small)):
        targets = Targets(objective=objective)
        run = comparison_module._Run(function, targets, Effort(10), host, Speed(), {}, None)
        assert run.affordable([fast, small]) == [best]
        assert len(run.excluded) == 1


def test_throughput_is_optimised_and_ranked(host):
    def winner(objective):
        targets = Targets(-20, 80, objective=objective)
        problem = Problem("ks-pbs", Function.random(2), targets, Speed(), threads=2)
        return problem.on(params)

    params = optimise(
        "ks-pbs", 2, Targets(-20, 80), pinned=SMALL | {"rotation.extension": 0}
    ).params
    # Two threads halve the cost of a batch, and do nothing for one evaluation.
    assert winner("throughput").cost <= winner("latency").cost / 1.99
    assert winner("throughput").seconds == winner("latency").seconds
    rows = compare(
        Function.random(2),
        Targets(-20, 80, objective="throughput"),
        Effort(seconds=1, samples=8),
        techniques=["comp", "ks-pbs"],
        rotations=["cggi"],
        pinned=SMALL,
    ).rows
    first, second = (row["throughput"].value for row in rows)
    assert first >= second


def test_a_step_in_python_is_charged_for_each_call(tiny):
    def seconds(technique, method, **options):
        problem = Problem(technique, Function.random(2), Targets(), Speed(**options))
        return problem.on(tiny.with_settings({"keyswitch.method": method})).seconds

    def charge(technique, method):
        return seconds(technique, method) - seconds(technique, method, charge_python=False)

    assert charge("ks-pbs", "multiply") == 0
    assert charge("ks-pbs", "compensated") >= 1e-4
    assert charge("tota", "compensated") == pytest.approx(2 * charge("ks-pbs", "compensated"))


def test_the_calibration_recovers_the_rates_of_a_machine(monkeypatch, host):
    """The clock is that of a machine three times as slow as the fixed rates."""
    nominal = Speed()

    def assessed(technique, settings):
        found = _core.Assessor(technique).assess(settings)
        return dict(_core.Parameters(settings).settings), found

    def clock(_, contenders):
        return [3 * nominal.seconds(*assessed(*one)) for one in contenders], 1e-8

    params = optimise("ks-pbs", 4, pinned={"rotation.method": "cggi"}).params
    monkeypatch.setattr(Speed, "_time", clock)
    calibrated, case = Speed(host), assessed("ks-pbs", dict(params.settings))
    assert calibrated.seconds(*case) == pytest.approx(3 * nominal.seconds(*case), rel=0.02)
    assert calibrated.keygen_seconds(10**8) == pytest.approx(1)


def test_the_calibration_runs_on_this_machine(host):
    speed = Speed(host)
    assert 0 < optimise("ks-pbs", 2, Targets(-20, 80), pinned=SMALL, speed=speed).seconds < math.inf
    assert 0 < speed.keygen_seconds(1) != Speed().keygen_seconds(1)


def test_a_constant_table_cannot_fail(toruslab, tiny_file):
    options = "--bits 3 --function 0 --technique tree --seconds 0.1 --samples 4 --json"
    [row] = toruslab("compare", "--params", tiny_file, *options.split()).json()["rows"]
    assert row["metrics"]["extrapolated_log2_failure"]["high"] < -1e6
    assert row["metrics"]["key_bytes"]["value"] == 0


def test_a_fixed_set_is_measured_at_the_next_rotation(tiny):
    """Every compared technique that the set serves: the model's variance there, on both sides."""
    params = tiny.with_settings({"rotation.levels": 2, "rotation.log2_base": 7})
    effort = Effort(seconds=60, samples=512)
    found = compare(Function.random(2), Targets(input_norm=3), effort, params=params)
    assert {"ks-pbs", "tota", "comp"} <= {row.winner.technique for row in found.rows}
    for row in found.rows:
        ratio = row["decisive_variance"].value / row["predicted_decisive_variance"].value
        assert ratio == pytest.approx(1, abs=0.22), row.winner.technique
    assert any("refuses the set" in one.reason for one in found.excluded)


def test_a_measurement_that_rules_the_target_out_starts_a_new_search(monkeypatch):
    """The library is made to be twice as noisy as its model, at the rotation's input."""
    real = Verifier._decisive_variance

    def doubled(*arguments):
        variance, predicted = real(*arguments)
        return variance, predicted / 2

    monkeypatch.setattr(Verifier, "_decisive_variance", doubled)
    targets, pinned = Targets(-20, 80), SMALL | {"rotation.method": "cggi"}
    first = optimise("ks-pbs", 2, targets, pinned=pinned)
    effort = Effort(seconds=1, samples=64)
    [row] = compare(Function.random(2), targets, effort, techniques=["ks-pbs"], pinned=pinned).rows
    assert first.log2_failure > -32 > row.winner.log2_failure
    assert row["extrapolated_log2_failure"].low <= -20


def test_every_cell_of_the_matrix_runs_or_is_refused(toruslab):
    cells = toruslab("list", "--matrix", "--json").json()["cells"]
    keys = _core.KeyStore(1)
    for cell in cells:
        name = {key: cell[key] for key in ("technique", "rotation", "ring", "extended")}

        def build(cell=cell):
            return _core.Technique(cell["technique"], _core.Parameters(cell["settings"]))

        if cell["refusal"]:
            with pytest.raises(_core.ParameterError) as caught:
                build()
            assert str(caught.value) == cell["refusal"], name
            assert cell["refusal"].startswith("extension_unavailable"), name
        else:
            trials = _core.run_trials(build(), keys, 0, 1)
            assert (trials.outputs == trials.expected).all(), name
    untried = [c for c in cells if (c["rotation"], c["technique"]) == ("block", "fdfb")]
    assert [cell["refusal"] for cell in untried] == [None] * 6
    assert "With the extension" in toruslab("list", "--matrix").stdout
