"""The variance of a key switch, as rounding takes over from the errors of the key."""

from toruslab.experiment import Figure, Lab, Measurement, Panel, Table, largest

METHODS = ("multiply", "compensated")


def build(lab: Lab) -> tuple[Table, Figure]:
    samples = lab.by_scale(smoke=16, quick=4096, full=2**16)
    protocol = f"{samples} key switches on rdv25/plain, with digits of 2 bits."
    table = Table("The key switch with and without compensation", "Levels", protocol)
    panel = Panel("", "Levels", "σ", "log2")
    reductions = []
    for levels in lab.by_scale(smoke=[4], quick=[4, 5, 6, 8], full=[3, 4, 5, 6, 7, 8]):
        row, variances = str(levels), []
        for method in METHODS:
            changes = {"keyswitch.levels": levels, "base": 2}
            params = lab.params("rdv25/plain", {**changes, "keyswitch.method": method})
            noise = lab.measure(Measurement("keyswitch", params, ("noise",), samples=samples))
            variances.append(noise["variance"])
            table.add(row, f"σ, {method}", noise["variance"].log2_stddev(), "log2")
            table.add(row, f"Model, {method}", noise["predicted_variance"].log2_stddev(), "log2")
            panel.add(method, levels, noise["variance"].log2_stddev())
        reductions.append(variances[0] / variances[1])
        table.add(row, "Reduction", reductions[-1], "x")
    claim, caveat = "rdv25/s0/variance_reduction", "On a set of ours, in which rounding dominates."
    table.add("Largest", "Reduction", largest(reductions), "x", id=claim, caveat=caveat)
    return table, Figure("Noise after a key switch", [panel], protocol)
