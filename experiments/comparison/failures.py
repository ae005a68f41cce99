"""Each technique optimised to fail once in 64 evaluations, and its failures counted."""

from toruslab.compare.verification import loose_bound
from toruslab.experiment import Lab, Table

from ._runs import MEMORY_BYTES, OPTIMISER, checked, techniques

BITS = 3
LOG2_FAILURE = -6


def build(lab: Lab) -> Table:
    trials = lab.by_scale(smoke=16, quick=4096, full=2**16)
    table = Table(
        f"Failures of each technique's winner for 2^{LOG2_FAILURE}",
        "Technique",
        protocol=f"{trials} trials of a permutation on {BITS} bits, on one key, under cggi and at "
        "128 bits. Inputs are as noisy as the noisiest output.",
    )
    for name in techniques(lab):
        found = lab.compute(
            checked,
            name,
            BITS,
            LOG2_FAILURE,
            trials,
            False,
            OPTIMISER,
            seconds=5 + trials * 0.01,
            memory_bytes=MEMORY_BYTES,
        )
        predicted, rate = found["predicted_log2_failure"], found["failure_rate"]
        table.add(name, "Wrong", found["wrong"], "count")
        table.add(name, "Rate / target", rate / 2**LOG2_FAILURE, "x")
        table.add(name, "Predicted", predicted, "log2")
        table.add(name, "From the noise", found["extrapolated_log2_failure"].extrapolated(), "log2")
        if rate.gap is None:
            loose = loose_bound(LOG2_FAILURE, predicted.value, rate.value, trials)
            table.add(name, "Loose bound", loose or "none")
    return table
