"""What the optimiser makes of the noise that compensation saves."""

from toruslab.experiment import Lab, Table

from ._variants import VARIANTS, best_set


def build(lab: Lab) -> Table:
    protocol = (
        "Predicted for the best set that the search finds, at 128 bits and 2^-64. The key switch "
        "is priced as if it were compiled."
    )
    table = Table("The fastest ks-pbs", "Table, compensated in", protocol)
    for bits in lab.by_scale(smoke=[2], quick=[2, 4, 6, 8], full=[2, 3, 4, 5, 6, 7, 8]):
        best = {variant: lab.compute(best_set, bits, variant, seconds=2) for variant in VARIANTS}
        for variant, found in best.items():
            row, seconds = f"{bits} bits, {variant}", found["predicted_seconds"]
            table.add(row, "Time", seconds, "ms")
            table.add(row, "Speed-up", best["nowhere"]["predicted_seconds"] / seconds, "x")
            table.add(row, "Keys", found["key_bytes"], "MiB")
    return table
