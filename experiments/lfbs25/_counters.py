"""What an evaluation really runs, from the library's counters."""

from collections.abc import Sequence
from dataclasses import dataclass

from toruslab import _core
from toruslab.experiment import Context, Lab, ParameterSet, Table, Value

from ._sets import TECHNIQUES, Method, for_table

OPERATIONS = ("rotations", "packings", "external_products", "ring_key_switches")
DIMENSION = 16
PROTOCOL = (
    "Counted while one evaluation runs, beside the paper's formula. An external product is two "
    "gadget products and a ring key switch one."
)
DEPARTURE = (
    f"The LWE dimension n is {DIMENSION}, to save time. Only the gadget products depend on it."
)
# Counts do not depend on how a switch reads its key, and these keys are small.
SMALL_KEYS = {"lwe.dimension": DIMENSION, "keyswitch.method": "multiply"}


@dataclass(frozen=True)
class Counted:
    rotations: Value
    packings: Value
    products: Value
    """External products outside the rotations."""
    ring_switches: Value

    @property
    def gadget_products(self) -> Value:
        return 2 * (DIMENSION * self.rotations + self.products) + self.ring_switches


def run_counters(
    context: Context, technique: str, params: ParameterSet, table: Sequence[int] | None
) -> dict[str, float]:
    keys = _core.KeyStore(context.seed, kernel=context.kernel, threads=context.threads)
    found = _core.count_operations(_core.Technique(technique, params.checked(), table), keys)
    return {operation: found.get(operation, 0) for operation in OPERATIONS}


def count(
    lab: Lab, technique: str, params: ParameterSet, table: Sequence[int] | None = None
) -> Counted:
    small = params.with_settings(SMALL_KEYS)
    if technique == "tree" and params["packing.method"] == "lookup":
        small = small.with_settings({"packing.method": "multiply"})
    found = lab.compute(run_counters, technique, small, table, seconds=2)
    return Counted(
        found["rotations"],
        found["packings"],
        found["external_products"] - DIMENSION * found["rotations"],
        found["ring_key_switches"],
    )


def count_table(lab: Lab, method: Method, base: int, digits: int, outputs: int) -> Counted:
    bits = base.bit_length() - 1
    return count(
        lab, TECHNIQUES[method], for_table(lab, method, base, digits * bits, outputs * bits)
    )


def add_pair(table: Table, row: str, column: str, counted: Value, formula: float) -> None:
    table.add(row, column, counted, "count")
    table.add(row, f"{column}, formula", formula, "count")
