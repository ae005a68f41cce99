"""ly23's sets and formulas at full size, and its use of timings, which are made up here."""

from collections import Counter

import pytest

from toruslab import load_parameters
from toruslab.experiment import Context, Lab, Value, probes
from toruslab.experiment.item import Item
from toruslab.experiment.values import Missing
from toruslab.judge.papers import find_papers
from toruslab.judge.verdicts import judge_item
from toruslab.machine import Host


class Clock(Lab):
    """A rotation takes a second for each part that a thread has, and all else half a second."""

    def time(self, contenders, rounds=None):
        return {label: Value.of(self.seconds(m)) for label, m in contenders.items()}

    @staticmethod
    def seconds(measurement):
        parts = 2 ** measurement.params["rotation.extension"]
        rotations = measurement.cost.operations["rotations"]
        return 0.5 + rotations * parts / (measurement.threads or 1)


@pytest.fixture(scope="module")
def judged():
    paper = find_papers()["ly23"]
    items = {}
    for name in paper.item_names:
        lab = Clock(paper, "quick", 1, None, lambda _: Missing("this machine", "Not measured."))
        built = paper.import_item(name).build(lab)
        table = built[0] if isinstance(built, tuple) else built
        items[name] = judge_item(Item("ly23", name, "quick", table), paper.published)
    return items


@pytest.fixture(scope="module")
def judgements(judged):
    return {id: found for item in judged.values() for id, found in item.judgements.items()}


def test_every_result_has_a_cell_and_only_the_statistical_ones_need_a_measurement(judgements):
    missing = [found.published.kind for found in judgements.values() if found.ours is None]
    assert (len(judgements), missing) == (397, ["statistical"] * 83)


def test_the_sets_are_the_published_ones(judged):
    cells = [
        (cell, item.published[cell.id])
        for item in (judged["table2"], judged["table3"])
        for cell in item.item.table.cells
        if cell.id and cell.value is not None
    ]
    assert len(cells) == 82
    assert [cell.value.value for cell, _ in cells] == [number.value for _, number in cells]


def test_every_formula_reproduces_but_the_sines_lipschitz_constant(judgements):
    exact = {id: j for id, j in judgements.items() if j.published.kind in ("analytic", "size")}
    others = {id: (j.verdict, j.cause) for id, j in exact.items() if j.verdict != "reproduced"}
    assert (len(exact), others) == (95, {"ly23/f3/sine/lipschitz": ("differs", "paper")})


def test_the_times_that_share_a_shape_take_turns_and_hold_their_keys_alike():
    groups = []

    class Recording(Clock):
        def time(self, contenders, rounds=None):
            groups.append(contenders.values())
            return super().time(contenders)

    paper = find_papers()["ly23"]
    paper.import_item("table6").build(Recording(paper, "quick", 1, None, None))
    [group] = groups
    assert {member.params["rotation.key_storage"] for member in group} == {"double"}


def test_a_composed_time_is_marked_and_counts_each_rotation(judgements):
    timed, composed = (judgements[f"ly23/t6/fdfb_parallel/nu4/{s}"].ours for s in ("i1", "iv"))
    assert composed.value == timed.value == 1000 * (0.5 + 6 * 16 / 2)
    assert composed.basis == "extrapolated" != timed.basis


@pytest.mark.parametrize(
    ("change", "rounding", "shown"), [(0, -1, True), (0.5, -1, False), (0, 1, False)]
)
def test_the_fft_is_cleared_only_by_both_controls(change, rounding, shown):
    reason = find_papers()["ly23"].import_item("decomposition").truncation_reason
    assert reason(Value.of(change), Value.of(rounding)).control.holds == shown


def test_times_are_grouped_by_the_authors_threads_and_not_by_set(judged):
    cells = judged["table6"].item.table.cells
    assert len({cell.group for cell in cells}) == 1
    assert Counter(cell.threads for cell in cells) == {1: 80, 2: 32, 4: 32, 8: 32, 16: 32, 24: 8}


def test_the_control_sees_an_fft_that_matters(tiny_file):
    trace_products = find_papers()["ly23"].import_item("decomposition").trace_products
    wide = ["torus_bits=64", "ring.log2_sigma=-60", "rotation.levels=2", "rotation.log2_base=24"]
    changes = [
        trace_products(Context(1, 4, 1, "portable", Host()), load_parameters(str(tiny_file), own))
        for own in ([], wide)
    ]
    assert changes[0]["round/change"] < 0.01 < 10 < changes[1]["round/change"]


def test_seeded_switching_keys_change_no_trace_and_fit_a_laptop():
    paper = find_papers()["ly23"]
    lab = Lab(paper, "quick", 1, None, lambda _: Missing("this machine", "Not measured."))
    paper.import_item("table4").build(lab)
    assert max(request.memory_bytes for request in lab.requests.values()) < 6 << 30

    small = {"lwe.dimension": 16, "ring.degree": 256, "keyswitch.log2_base": 3}
    seeded = next(iter(lab.requests.values())).arguments[0].with_settings(small)
    whole = seeded.with_settings({key: None for key in seeded.given if key.startswith("seeded.")})

    def errors(params, threads):
        context = Context(1, 4, threads, "portable", Host())
        tracer = probes.NoiseTracer(context, params, abs, "fdfb")
        return [trace.output for trace in tracer.trace(range(5), 4)]

    # One thread rotates four trials together, and three take one at a time.
    assert errors(seeded, 1) == errors(whole, 3)


def test_two_threads_saturate_after_one_extension(judgements):
    assert judgements["ly23/f2/parallel/saturation_nu"].ours.value == 1
