"""The paper's speed-ups from operation counts, at the authors' balance of costs instead of ours.

The unit is a digit product: one digit of a gadget, transformed and multiplied by a ring sample. It
is taken to cost the same in a rotation, a ring key switch and an external product. Nothing is
timed, and the LWE key switches are left out.
"""

import math
from dataclasses import dataclass

from toruslab.experiment import Reason, Scatter, Value

from ._timings import Case, Timings, counts, packed_samples, tree_products

PROTOCOL = (
    "Counted, with a whole rotation tree for each output as in Algorithm 4. Every product of a "
    "gadget's digit costs the same, and the LWE key switches nothing."
)

# Printed figures in base 16. Each is an input only to the controls of other figures.
PRINTED_SECONDS = {8: 0.63, 12: 1.12}
"""Of the external-product tree, by bits."""
PRINTED_GAINS = {
    (Case("base-aware", 8), Case("trace", 8)): 8.9,
    (Case("base-aware", 12), Case("lfbs", 12)): 180,
    (Case("trace", 12), Case("lfbs", 12)): 11.7,
}

Pair = tuple[Case, Case]
"""The slower evaluator and the faster one."""


@dataclass(frozen=True)
class Work:
    """The digit products in each kind of operation, and the samples that packings add."""

    rotations: float
    ring_switches: float
    products: float
    samples: float

    def total(self, sample_price: float = 0) -> float:
        return self.rotations + self.ring_switches + self.products + sample_price * self.samples


def work(timings: Timings, case: Case) -> Work:
    case, trees = timings.as_printed(case)
    measurement, units = timings.measurements[case], timings.units[case.method]
    count = counts(measurement)

    def levels(section: str) -> int:
        return trees * int(measurement.params.settings.get(f"{section}.levels", 0))

    products = tree_products(measurement, units)
    return Work(
        2 * (count["external_products"] - products) * levels("rotation"),
        count.get("ring_key_switches", 0) * levels("trace"),
        2 * products * levels("conversion"),
        trees * packed_samples(measurement, units),
    )


def gain(timings: Timings, pair: Pair, sample_price: float = 0) -> float:
    slow, fast = (work(timings, case).total(sample_price) for case in pair)
    return slow / fast


def implied_sample_price(base16: Timings, pair: Pair) -> float:
    """In digit products: what adding one sample must have cost, for this pair's printed gain."""
    slow, fast = (work(base16, case) for case in pair)
    return (PRINTED_GAINS[pair] * fast.total() - slow.total()) / slow.samples


def our_sample_price(timings: Timings) -> Value:
    packing, rotation = (timings.units["base-aware"][name] for name in ("packing", "rotation"))
    samples = counts(packing)["sample_additions"]
    digits = 2 * counts(rotation)["external_products"] * int(rotation.params["rotation.levels"])
    seconds = timings.unit("base-aware", "packing") / timings.unit("base-aware", "rotation")
    return seconds * (digits / samples)


def counted_reason(counted: float) -> Reason:
    """For a gain with packing by trace on both sides."""
    text = (
        "Our operations do not cost in proportion to their digit products. Counting those gives "
        f"{counted:.3g}."
    )
    return Reason("our kernel", text, Value.of(counted))


def packing_reason(
    timings: Timings, pair: Pair, base16: Timings, source: Pair, *, in_orders: bool = False
) -> Reason:
    """For a gain over base-aware packing, with the price that the printed gain `source` implies."""
    price = implied_sample_price(base16, source)
    counted = gain(timings, pair, price)
    text = (
        f"Adding a sample of the base-aware key costs us {our_sample_price(timings):.2f} of a "
        f"rotation's digit product. Another printed gain, {PRINTED_GAINS[source]} at "
        f"{source[0].bits} bits in base 16, implies {price:.2f} for the authors, with the "
        "gadget length that we inferred there. Counting operations at that price gives a gain of "
        f"{counted:.3g}."
    )
    if in_orders:
        counted = round(math.log10(counted))
        text += f" That rounds to {counted} orders of magnitude."
    return Reason("our kernel", text, Value.of(counted))


def gain_from_printed_times(base16: Timings, bits: int) -> float:
    """The two printed times fix two prices: that of the rotations, and that of all else."""

    def split(width: int) -> tuple[float, float]:
        own = work(base16, Case("lfbs", width))
        return own.rotations, own.total() - own.rotations

    (narrow, first), (wide, second) = PRINTED_SECONDS.items()
    (a, b), (c, d), (rotations, rest) = split(narrow), split(wide), split(bits)
    seconds = (rotations * (first * d - second * b) + rest * (second * a - first * c)) / (
        a * d - b * c
    )
    baseline = second * PRINTED_GAINS[Case("trace", wide), Case("lfbs", wide)]
    return baseline * gain(base16, (Case("trace", bits), Case("trace", wide))) / seconds


def excess_reason(base16: Timings, bits: int) -> Reason:
    """Holds if the printed gain over packing by trace is more than either derivation allows."""
    slow, fast = (work(base16, Case(method, bits)) for method in ("trace", "lfbs"))
    free = slow.total() / (fast.total() - fast.products)
    from_times = gain_from_printed_times(base16, bits)
    text = (
        "It does not follow from the paper's algorithms. Counting their digit products gives "
        f"{slow.total() / fast.total():.0f}, or {free:.0f} if the tree's external products were "
        "free. Scaling the paper's own figures for 8 and 12 bits by those counts gives "
        f"{from_times:.0f}."
    )
    most = max(free, from_times)
    return Reason("paper", text, Scatter(Value(most, most, math.inf)))
