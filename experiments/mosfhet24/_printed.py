"""The authors' own times, as inputs to controls. They are never shown as results of ours.

A test compares each with the published number.
"""

from toruslab.experiment import Measurement, Reason, Value
from toruslab.experiment.values import Cause
from toruslab.judge.rules import RATIO_TOLERANCE

from ._multi_value import Phases

SWITCH_MICROSECONDS = {"memory": 41_263, "xoshiro": 32_506, "vaes": 34_089}
"""Table 4's private key switch, by storage."""

PHASE_MICROSECONDS = {
    ("set4", "fbs"): (0, 33_066),
    ("set4", "rgsw_bootstrap"): (212_798, 40),
    ("set4", "ubr_u4"): (68_463, 6_926),
    ("set4", "ubr_u8"): (431_239, 3_284),
    ("set2", "ubr_u4"): (20_816, 2_742),
}
"""Table 5's set-up and time for a table, by set and method."""


def printed_phases(name: str, method: str) -> Phases:
    setup, table = PHASE_MICROSECONDS[name, method]
    return Phases(Value.of(setup), Value.of(table))


def composed_microseconds(measurement: Measurement, storage: str) -> float:
    """A procedure on set 4, as our counts of its rotations and switches at the authors' times."""
    count = measurement.build().cost.operations
    rotations = count.get("rotations", 0) * PHASE_MICROSECONDS["set4", "fbs"][1]
    return rotations + count.get("ring_switches", 0) * SWITCH_MICROSECONDS[storage]


def table5_reasons(ours: Value, on_spqlios: Value, unrounded: Value) -> list[Reason]:
    """For a figure of the prose that is rounded down from a ratio of the authors' times."""

    def near(cause: Cause, where: str, value: Value) -> Reason:
        text = (
            f"{where} it is {value:.3g}, within {RATIO_TOLERANCE:.0%} of the {unrounded:.3g} that "
            "the paper's table 5 gives and its text rounds down."
        )
        return Reason(cause, text, value.within(RATIO_TOLERANCE, of=unrounded))

    return [near("paper", "Here", ours), near("our kernel", "On SPQLIOS", on_spqlios)]
