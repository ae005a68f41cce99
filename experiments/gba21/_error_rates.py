"""What the printed error rates imply, for the tables in which they are not ours."""

from collections.abc import Sequence

import numpy as np

from toruslab.experiment import Check, Lab, Reason

from ._bounds import SETS, Bounds
from ._inferred import LOG2_ERROR_RATES

# The rates that do follow from the paper's bounds give counts within 0.003 of whole numbers.
_WHOLE = 0.01


def implied_counts(bounds: Sequence[Bounds], log2_rates: Sequence[float]) -> list[float]:
    """The bootstraps and packings whose noise gives these rates on the two sets."""
    terms = [[each.bootstrap, each.packing] for each in bounds]
    outputs = [each.output_variance_at(rate) for each, rate in zip(bounds, log2_rates, strict=True)]
    return [float(count) for count in np.linalg.solve(terms, outputs)]


def error_rate_reasons(lab: Lab, function: str, name: str, packings: int) -> list[Reason]:
    """For a function whose outputs have passed `packings` packings, on the set `name`."""
    if function not in LOG2_ERROR_RATES:
        return []
    bounds = {each: Bounds(lab.params(f"gba21/{each}")) for each in SETS}
    rates = LOG2_ERROR_RATES[function]
    room, packed = bounds[name].output_variance_at(rates[name]), packings * bounds[name].packing
    too_low = Reason(
        "paper",
        "The printed rate cannot include the noise of the packing that an output has passed, as "
        f"those of tables 4, 5 and 7 do. It leaves a variance of {room:.2E} for an output, and the "
        f"paper's bound for that packing is {packed:.2E}.",
        Check(0 < room < packed),
    )
    counts = implied_counts([*bounds.values()], [rates[each] for each in SETS])
    no_count = Reason(
        "unexplained",
        "No whole number of operations gives the printed rates. Solving those of both sets gives "
        f"{counts[0]:.2f} bootstraps and {counts[1]:.2f} packings, where tables 4, 5 and 7 give "
        "whole numbers. We have not found how they were computed.",
        Check(any(abs(count - round(count)) > _WHOLE for count in counts)),
    )
    return [too_low, no_count]
