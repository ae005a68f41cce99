"""What an evaluation really runs, from the library's counters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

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


class Evaluation(NamedTuple):
    technique: str
    params: ParameterSet
    table: Sequence[int] | None = None


def of_digits(lab: Lab, method: Method, base: int, digits: int, outputs: int) -> Evaluation:
    bits = base.bit_length() - 1
    params = for_table(lab, method, base, digits * bits, outputs * bits)
    return Evaluation(TECHNIQUES[method], params)


def run_counters(
    context: Context,
    techniques: Sequence[str],
    tables: Sequence[Sequence[int] | None],
    *sets: ParameterSet,
) -> dict[str, float]:
    keys = _core.KeyStore(context.seed, kernel=context.kernel, threads=context.threads)
    counts: dict[str, float] = {}
    for position, (name, params, table) in enumerate(zip(techniques, sets, tables, strict=True)):
        found = _core.count_operations(_core.Technique(name, params.checked(), table), keys)
        counts |= {f"{position}/{operation}": found.get(operation, 0) for operation in OPERATIONS}
    return counts


def count(lab: Lab, evaluations: Sequence[Evaluation]) -> list[Counted]:
    """Runs them all in one job."""
    techniques, sets, tables = zip(*evaluations, strict=True)
    small = map(_with_small_keys, sets)
    found = lab.compute(
        run_counters, techniques, tables, *small, seconds=len(sets), memory_bytes=1 << 30
    )
    counted = []
    for position in range(len(sets)):
        rotations, packings, products, switches = (found[f"{position}/{o}"] for o in OPERATIONS)
        counted.append(Counted(rotations, packings, products - DIMENSION * rotations, switches))
    return counted


def _with_small_keys(params: ParameterSet) -> ParameterSet:
    """Counts do not depend on how a switch reads its key."""
    small = params.with_settings({"lwe.dimension": DIMENSION, "keyswitch.method": "multiply"})
    if params.settings.get("packing.method") == "lookup":
        return small.with_settings({"packing.method": "multiply"})
    return small


def add_pair(table: Table, row: str, column: str, counted: Value, formula: float) -> None:
    table.add(row, column, counted, "count")
    table.add(row, f"{column}, formula", formula, "count")
