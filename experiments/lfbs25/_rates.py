"""The failure rates of table 6, and why they differ."""

import itertools
import math

from toruslab.experiment import Lab, Reason, Scatter, Value

from ._bounds import Bounds
from ._sets import load

PROTOCOL = (
    "For one digit, by the paper's formulas: section 4.3's variance, the switches to q = 2N with "
    "the printed ϑ = 3 in the external-product tree, and section 5.2's Gaussian with t = 2B. The "
    "rounding's variance grows by 4^ϑ, where appendix A.3 has 2^ϑ. The item `failures` counts them."
)


def bounds(lab: Lab, name: str) -> Bounds:
    return Bounds(load(lab, name), lab.given("lfbs25/s5.2/all/noise_variance"))


def reasons(printed: Bounds, depth: int) -> list[Reason]:
    variances = (printed.error_variance, printed.error_variance**2)
    least = min(
        Bounds(printed.params, variance).log2_failure(depth, theta, ratio)
        for variance, theta, ratio in itertools.product(variances, (0, printed.theta), (1, 2))
    )
    formulas = (
        f"On this set the paper's formulas give {least:.1f} at best, whether q is N or 2N, ϑ is 0 "
        "or as printed, and 3.2 is a variance or a deviation."
    )
    floor = printed.log2_floor()
    switches = f"Even with ϑ = 0, the key switch and the modulus switch alone give {floor:.1f}."
    return [Reason("paper", formulas, _below(least)), Reason("paper", switches, _below(floor))]


def _below(limit: float) -> Scatter:
    """Holds if the published number is below `limit`."""
    return Scatter(Value(limit, -math.inf, limit))
