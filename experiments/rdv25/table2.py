"""How often a whole bootstrap fails, and what compensation costs."""

from toruslab.experiment import Lab, Measurement, Table, combine

from ._variants import VARIANTS


def build(lab: Lab) -> Table:
    samples = lab.by_scale(smoke=16, quick=2048, full=2**16)
    sets = {variant: lab.params("rdv25/plain", steps) for variant, steps in VARIANTS.items()}
    seconds = lab.time({variant: Measurement("ks-pbs", sets[variant]) for variant in sets})
    table = Table("Failures of ks-pbs", "Compensated in", f"{samples} trials on rdv25/plain.")
    for variant, params in sets.items():
        trials = lab.measure(Measurement("ks-pbs", params, ("correctness",), samples=samples))
        table.add(variant, "Failures", trials["failure_rate"], "%")
        table.add(variant, "Model", combine(lambda x: 2**x, trials["predicted_log2_failure"]), "%")
        table.add(variant, "Time", seconds[variant] / seconds["nowhere"], "x")
    return table
