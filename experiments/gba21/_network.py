"""The time of the binarised network of section 4.4, from the times of its functions."""

from toruslab.experiment import Value

from ._bounds import SETS
from ._inferred import LAYERS, NETWORK_BY_GATE_ROWS, NETWORK_BY_OWN_ROWS
from ._timings import Speedup, Timed, Timings

BASELINE = "zlpl20_127"


def layer_time(timings: Timings, row: str, layer: str) -> Timed:
    one = timings.timed(row, LAYERS[layer])
    implied = NETWORK_BY_OWN_ROWS if row in SETS else NETWORK_BY_GATE_ROWS
    return Timed(
        (one.seconds * NETWORK_BY_GATE_ROWS[layer]).extrapolated(),
        (one.as_implied * implied[layer]).extrapolated(),
        (one.on_spqlios * NETWORK_BY_GATE_ROWS[layer]).extrapolated(),
        (one.as_implied_on_spqlios * implied[layer]).extrapolated(),
    )


def total_time(timings: Timings, row: str) -> Timed:
    layers = [layer_time(timings, row, layer) for layer in LAYERS]
    return Timed(
        sum((layer.seconds for layer in layers), Value.of(0)),
        sum((layer.as_implied for layer in layers), Value.of(0)),
        sum((layer.on_spqlios for layer in layers), Value.of(0)),
        sum((layer.as_implied_on_spqlios for layer in layers), Value.of(0)),
    )


def network_speedup(timings: Timings, row: str) -> Speedup:
    caveat = "The operation counts are inferred from the published gate rows."
    return Speedup.of(total_time(timings, row), total_time(timings, BASELINE), [caveat])
